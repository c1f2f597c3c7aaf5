"""The one table of file suffixes. They are in lower case, and match in any."""

MODEL_SUFFIXES = (".glb", ".gltf", ".vrm")
GLTF_SUFFIXES = (*MODEL_SUFFIXES, ".vrma")  # a .vrma file holds only animation
CONTROLLER_SUFFIX = ".cairnanimator"
CURVE_SUFFIXES = (".json", ".curve")

MODEL_SUFFIX_PATTERN = rf"\.(?:{'|'.join(suffix[1:] for suffix in MODEL_SUFFIXES)})"  # for regular expressions
MODEL_SUFFIX_TEXT = f"{', '.join(MODEL_SUFFIXES[:-1])} or {MODEL_SUFFIXES[-1]}"  # for help and errors
