"""Sampling, blending and posing a rig."""
