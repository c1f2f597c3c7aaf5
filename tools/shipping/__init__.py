"""Compiling the kernels ahead of time, into libraries that a game ships."""
