"""The window of `gambol view`."""
