"""Recognising the parts of a rig, and carrying a clip to another rig or to the other side, at load."""
