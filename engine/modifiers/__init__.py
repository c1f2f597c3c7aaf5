"""Modifiers: an ordered stack that changes a pose after local-to-model, one kind a file."""
