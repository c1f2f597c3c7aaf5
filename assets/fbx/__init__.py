"""FBX to glTF, by ufbx in a child process."""

from .process import convert_fbx

__all__ = ["convert_fbx"]
