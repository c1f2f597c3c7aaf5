"""The one table of file suffixes, and how files begin. Suffixes are in lower case, and match in any."""

import re

BVH_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+HIERARCHY", re.IGNORECASE)
FBX_STARTS = (b"Kaydara FBX Binary", b"; FBX", b"\xef\xbb\xbf; FBX")

BVH_SUFFIX = ".bvh"
FBX_SUFFIX = ".fbx"
VRM_ANIMATION_SUFFIX = ".vrma"
MODEL_SUFFIXES = (".glb", ".gltf", ".vrm", FBX_SUFFIX, BVH_SUFFIX)
GLTF_SUFFIXES = (*MODEL_SUFFIXES, VRM_ANIMATION_SUFFIX)  # all that becomes a glTF document
OTHER_THAN_GLB_SUFFIXES = (".gltf", FBX_SUFFIX, BVH_SUFFIX)
CONTROLLER_SUFFIX = ".cairnanimator"
CURVE_SUFFIXES = (".json", ".curve")

MODEL_SUFFIX_PATTERN = rf"\.(?:{'|'.join(suffix[1:] for suffix in GLTF_SUFFIXES)})"  # for regular expressions
MODEL_SUFFIX_TEXT = f"{', '.join(MODEL_SUFFIXES[:-1])} or {MODEL_SUFFIXES[-1]}"  # for help and errors
