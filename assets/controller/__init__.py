"""`.cairnanimator` files: the reader, the condition language and the JSON Schema."""

from .reader import read_controller, read_draft

__all__ = ["read_controller", "read_draft"]
