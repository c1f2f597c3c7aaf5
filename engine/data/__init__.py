"""Immutable assets: models, skeletons, clips, meshes and controllers."""
