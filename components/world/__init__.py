"""Each world's state and registries."""
