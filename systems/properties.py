"""The step that animates properties."""

from .step import Step

PROPERTY_STEPS: tuple[type[Step], ...] = ()
