"""glTF 2.0 files to engine data."""

from .reader import read_model

__all__ = ["read_model"]
