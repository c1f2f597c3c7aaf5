"""Transforms and their hierarchy."""
