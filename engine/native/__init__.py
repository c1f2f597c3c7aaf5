"""What kernels are made of: structs, spans, vectors, pools, and the compiler with its cache.

Only `machine_code`, `numba_internals` and `lowering` import numba or llvmlite. Compiled libraries need none of them.
"""
