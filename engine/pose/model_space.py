"""Model-space layers, whose joints keep their aim whatever the joints above the mask do."""

from ..math.geometry import Quat, conjugate, multiply, slerp
from ..native.compiler import routine
from ..native.structs import Float32, Span
from .layout import Pose, SkeletonData, read_rotation, write_rotation


@routine
def to_model_space_layer(
    skeleton: SkeletonData, base: Pose, layer: Pose, mask: Span[Float32], blended_model: Pose, layer_model: Pose
) -> None:
    """Change a layer's local rotations so that, blended over `base` by the mask, they give its own in model space.

    The last two poses are scratch, for the model-space rotations of that blend and of the layer.
    """
    for joint, parent in enumerate(skeleton.parents):
        blended_parent = layer_parent = Quat(0.0, 0.0, 0.0, 1.0)
        if parent >= 0:
            blended_parent = read_rotation(blended_model, parent)
            layer_parent = read_rotation(layer_model, parent)
        aim = multiply(layer_parent, read_rotation(layer, joint))
        local = multiply(conjugate(blended_parent), aim)
        write_rotation(layer_model, joint, aim)
        write_rotation(layer, joint, local)
        if mask[joint] < 1.0:
            below = read_rotation(base, joint)
            local = slerp(below, local, mask[joint] * 1.0) if mask[joint] > 0.0 else below
        write_rotation(blended_model, joint, multiply(blended_parent, local))
