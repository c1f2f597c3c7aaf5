"""Teaches numba what kernels are made of, and writes their LLVM code."""
