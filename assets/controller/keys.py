"""The keys of each object in a controller file, as the docs and the schema spell them."""

_MACHINE = ("Start", "States", "Transitions")

CONTROLLER = ("$schema", "Parameters", "Triggers", *_MACHINE, "Layers")
LAYER = ("Name", "Mask", "Mode", "Weight", "Reference", *_MACHINE)
STATE = ("Name", "Clip", "Blend", "Loop", "Speed", "Events", "Reference")
BLEND = ("X", "Y", "Clips")
BLEND_CLIP = ("Clip", "X", "Y", "Events")
EVENT = ("Time", "Function", "Args")
TRANSITION = ("From", "To", "When", "Fade", "AtEnd", "After", "Self", "Sync", "Mode")

LAYER_MODES = ("Override", "Additive")
TRANSITION_MODES = ("Crossfade", "Inertial")
ANY = "Any"
