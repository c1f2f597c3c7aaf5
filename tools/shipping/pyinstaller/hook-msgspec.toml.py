"""Keeps setuptools, whose import would double a game's start, out of the frozen program.

Before Python 3.11 msgspec reads TOML with tomli, and PyInstaller finds a copy of that inside setuptools.
"""

excludedimports = ["tomli"]
