"""FBX to glTF, by ufbx in a child process."""

from .process import FBX_STARTS, convert_fbx

__all__ = ["FBX_STARTS", "convert_fbx"]
