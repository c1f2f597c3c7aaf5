"""The animation graph: what a controller compiles to, and one tick of it."""
