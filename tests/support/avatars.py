"""A small VRM avatar with everything, in either version, and an animation for it."""

from support.gltf_builder import GltfBuilder, keys, turn


def _skeleton(front, prefix=""):
    """In a T-pose that faces +Z, or with a `front` of -1 the other way."""
    builder, bones = GltfBuilder(), {}

    def bone(name, parent, x, y, z=0):
        bones[name] = builder.node(prefix + name, parent=bones.get(parent), translation=(front * x, y, front * z))

    bone("hips", None, 0, 0.9)
    for name, parent, y in ("spine", "hips", 0.1), ("chest", "spine", 0.2), ("neck", "chest", 0.2):
        bone(name, parent, 0, y)
    bone("head", "neck", 0, 0.1)
    for side, x in ("left", 1), ("right", -1):
        bone(f"{side}UpperArm", "chest", x * 0.15, 0.15)
        bone(f"{side}LowerArm", f"{side}UpperArm", x * 0.25, 0)
        bone(f"{side}Hand", f"{side}LowerArm", x * 0.25, 0)
        bone(f"{side}UpperLeg", "hips", x * 0.1, -0.05)
        bone(f"{side}LowerLeg", f"{side}UpperLeg", 0, -0.4)
        bone(f"{side}Foot", f"{side}LowerLeg", 0, -0.4)
        bone(f"{side}Toes", f"{side}Foot", 0, -0.05, 0.1)
    return builder, bones


def _humanoid(bones):
    return {"humanBones": {name: {"node": node} for name, node in bones.items()}}


def avatar(version=1):
    """Its Face has the morph targets Smile, Shut and Open. Tail0 to Tail3 swing, and in 1.0 three nodes follow."""
    builder, bones = _skeleton(1 if version else -1)
    tail = builder.chain("Tail0", "Tail1", "Tail2", "Tail3", parent=bones["hips"], translation=(0, 0, -0.2))
    mesh = builder.mesh(targets=[[(0, 0, size)] * 3 for size in (1, 2, 3)], morph_names=["Smile", "Shut", "Open"])
    face = builder.node("Face", parent=bones["head"], mesh=mesh)
    builder.clip("Lower", keys(bones["leftUpperArm"], "rotation", {0: turn("z", 0), 1: turn("z", -80)}))
    extensions = _new_extensions(builder, bones, tail, face) if version else _old_extensions(bones, tail, mesh)
    builder.json |= {"extensions": extensions, "extensionsUsed": [*extensions, *["VRMC_node_constraint"] * version]}
    return builder


def _new_extensions(builder, bones, tail, face):
    for name, constraint in {
        "Sleeve": {"rotation": {"source": bones["leftUpperArm"]}},
        "Twist": {"roll": {"source": bones["leftUpperArm"], "rollAxis": "Z", "weight": 0.5}},
        "Pointer": {"aim": {"source": bones["leftHand"], "aimAxis": "PositiveX"}},
    }.items():
        builder.node(name, parent=bones["chest"], extensions={"VRMC_node_constraint": {"constraint": constraint}})

    def binding(index, **fields):
        return {"morphTargetBinds": [{"node": face, "index": index, "weight": 1.0}], **fields}

    preset = {"happy": binding(0, overrideBlink="blend", overrideMouth="block"), "blink": binding(1), "aa": binding(2)}
    custom = {"Wink": binding(1, isBinary=True)}
    capsule = {"capsule": {"offset": [0.0, 0.0, 0.0], "tail": [0.0, -0.4, 0.0], "radius": 0.1}}
    joints = [{"node": node, "dragForce": 0.4, "gravityPower": 0.5, "hitRadius": 0.02} for node in tail]
    return {
        "VRMC_vrm": {"humanoid": _humanoid(bones), "expressions": {"preset": preset, "custom": custom}},
        "VRMC_springBone": {
            "colliders": [{"node": bones["leftUpperLeg"], "shape": capsule}],
            "colliderGroups": [{"colliders": [0]}],
            "springs": [{"joints": joints, "colliderGroups": [0]}],
        },
    }


def _old_extensions(bones, tail, mesh):
    groups = [{"name": "Joy", "presetName": "joy", "binds": [{"mesh": mesh, "index": 0, "weight": 50}]}]
    groups += [{"name": "Wink", "presetName": "unknown", "binds": [{"mesh": mesh, "index": 1}], "isBinary": True}]
    springs = {
        "boneGroups": [{"bones": tail[:1], "center": bones["hips"], "stiffiness": 1.0, "colliderGroups": [0]}],
        "colliderGroups": [{"node": bones["hips"], "colliders": [{"offset": {"x": 0, "y": 0, "z": 0}, "radius": 0.1}]}],
    }
    humanoid = {"humanBones": [{"bone": name, "node": node} for name, node in bones.items()]}
    return {
        "VRM": {"humanoid": humanoid, "blendShapeMaster": {"blendShapeGroups": groups}, "secondaryAnimation": springs}
    }


def animation():
    """In one second it raises the left arm straight up, moves 0.9 m forward, and becomes happy."""
    builder, bones = _skeleton(1, "Their:")
    happy = builder.node("Mood")
    builder.clip(
        "Cheer",
        keys(bones["leftUpperArm"], "rotation", {0: turn("z", 0), 1: turn("z", 90)}),
        keys(bones["hips"], "translation", {0: (0, 0.9, 0), 1: (0, 0.9, 0.9)}),
        keys(happy, "translation", {0: (0, 0, 0), 1: (1, 0, 0)}),
    )
    extension = {"humanoid": _humanoid(bones), "expressions": {"preset": {"happy": {"node": happy}}}}
    builder.json |= {"extensions": {"VRMC_vrm_animation": extension}, "extensionsUsed": ["VRMC_vrm_animation"]}
    return builder
