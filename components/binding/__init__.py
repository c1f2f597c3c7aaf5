"""From property paths to accessors, and from selectors to entities.

`lookup` takes a path through three stages: parse it, find the object that owns the property (`owners`), and make the
accessor (`accessors` for Python objects, `spatial` for Transforms and the nodes of a model).
"""
