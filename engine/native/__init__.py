"""What kernels are made of: structs, spans, vectors, pools, and the compiler with its cache."""
