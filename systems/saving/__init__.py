"""Saving a whole world as JSON-ready data, and resuming it in another."""
