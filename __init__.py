"""Gambol: skeletal and property animation for Python games."""
