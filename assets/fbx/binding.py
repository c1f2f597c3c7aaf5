"""The only user of ufbx, which copies a scene into plain data. Import it only in the child process.

The binding hands out references that it does not own, so freeing a scene or any element of one corrupts memory.
"""

import ctypes
import gc
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import ufbx as _ufbx

from ...engine.arrays import Doubles, Ints
from ...engine.data.clip import ChannelPath
from ...engine.errors import AssetError
from .scene import BlendChannel, BlendShape, Keys, Material, Mesh, Node, Scene, Skin, Take, Texture

ufbx: Any = _ufbx  # its stubs lack the types of its options
_PATHS: dict[str, ChannelPath] = {"Lcl Translation": "translation", "Lcl Rotation": "rotation", "Lcl Scaling": "scale"}
_LEAST_BAKE_RATE = 48  # keys a second, along a curved stretch
_MOST_BAKED_KEYS = 2**14  # between two of the file's keys


def read_scene(data: bytes) -> Scene:
    gc.disable()
    try:
        scene = _load(data)
        nodes = list(scene.nodes)[1:]  # the first is a root that ufbx adds
        takes = [_take(scene, stack) for stack in scene.anim_stacks if any(_curves(stack))]
        return Scene([*map(_node, nodes)], [*map(_mesh, scene.meshes)], [*map(_material, scene.materials)], takes)
    except ufbx.OutOfMemoryError:
        raise MemoryError from None
    except ufbx.UfbxError as error:
        raise AssetError(f"is not an FBX file, or a damaged one: {str(error)[:200].lower()}") from None


def _never_free(thing: Any) -> Any:
    ctypes.c_ssize_t.from_address(id(thing)).value += 2**30  # its reference count
    return thing


def _load(data: bytes) -> Any:
    header = _never_free(ufbx.load_memory(data, file_format=ufbx.FileFormat.FBX, ignore_all_content=True))
    # Either way ends in metres, and the right one leaves joints with a scale of 1. Blender writes metres under a
    # scale of 100; other programs write the lengths themselves in their own unit.
    from_blender = header.metadata.exporter in (ufbx.Exporter.BLENDER_BINARY, ufbx.Exporter.BLENDER_ASCII)
    conversions = ufbx.SpaceConversion
    axis = ufbx.CoordinateAxis
    scene = ufbx.load_memory(
        data,
        file_format=ufbx.FileFormat.FBX,
        target_axes=ufbx.CoordinateAxes(axis.POSITIVE_X, axis.POSITIVE_Y, axis.POSITIVE_Z),
        target_unit_meters=1.0,
        space_conversion=conversions.ADJUST_TRANSFORMS if from_blender else conversions.MODIFY_GEOMETRY,
        handedness_conversion_axis=ufbx.MirrorAxis.X,
        geometry_transform_handling=ufbx.GeometryTransformHandling.MODIFY_GEOMETRY,
        inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE,
        generate_missing_normals=True,
    )
    for element in _never_free(scene).elements:
        _never_free(element)
    return scene


def _index(node: Any) -> int | None:
    return None if node is None or node.is_root else node.typed_id - 1


def _doubles(items: Any, width: int) -> Doubles:
    return np.array(items if len(items) else [], np.float64).reshape(-1, width)


def _ints(items: Any) -> Ints:
    return np.fromiter(items, np.uint32, len(items)).astype(np.int32)


def _matrix(columns: Any) -> Doubles:
    return np.column_stack([np.array(columns), (0, 0, 0, 1)])


def _node(node: Any) -> Node:
    rest = {path: tuple(value) for path, value in node.local_transform._asdict().items()}
    mesh = None if node.mesh is None else node.mesh.typed_id
    # A helper that ufbx added has no materials of its own.
    owner = node.parent if node.is_geometry_transform_helper and not len(node.materials) else node
    materials = [material.typed_id for material in owner.materials]
    return Node(node.name, _index(node.parent), rest, mesh, materials, node.visible)


def _by_corner(attribute: Any, width: int) -> Doubles | None:
    return _doubles(attribute.values, width)[_ints(attribute.indices)] if attribute.exists else None


def _mesh(mesh: Any) -> Mesh:
    faces = _doubles(mesh.faces, 2).astype(np.int32)
    uv_sets = {each.name: _by_corner(each.vertex_uv, 2) for each in reversed(list(mesh.uv_sets))}
    return Mesh(
        name=mesh.name,
        positions=_doubles(mesh.vertices, 3),
        corner_vertices=_ints(mesh.vertex_indices),
        faces=faces,
        face_slots=_ints(mesh.face_material) if len(mesh.face_material) else np.zeros(len(faces), np.int32),
        normals=_by_corner(mesh.vertex_normal, 3),
        colors=_by_corner(mesh.vertex_color, 4),
        uv_sets={name: uvs for name, uvs in reversed(uv_sets.items()) if uvs is not None},
        skins=[_skin(skin) for skin in mesh.skin_deformers if len(skin.clusters)],
        blend_channels=[
            _blend_channel(channel, deformer.name)
            for deformer in mesh.blend_deformers
            for channel in deformer.channels
            if len(channel.keyframes)
        ],
    )


def _skin(skin: Any) -> Skin:
    clusters = list(skin.clusters)
    return Skin(
        joints=[_index(cluster.bone_node) for cluster in clusters],
        inverse_binds=np.array([_matrix(cluster.geometry_to_bone) for cluster in clusters]),
        vertices=[_ints(cluster.vertices) for cluster in clusters],
        weights=[np.fromiter(cluster.weights, np.float64) for cluster in clusters],
        is_linear=skin.skinning_method in (ufbx.SkinningMethod.LINEAR, ufbx.SkinningMethod.RIGID),
    )


def _blend_channel(channel: Any, deformer: str) -> BlendChannel:
    shapes = []
    for key in channel.keyframes:
        shape = key.shape
        offsets = _doubles(shape.position_offsets, 3)
        if len(shape.offset_weights) == len(offsets):
            offsets *= np.fromiter(shape.offset_weights, np.float64)[:, None]
        normal_offsets = _doubles(shape.normal_offsets, 3)
        shapes.append(BlendShape(shape.name, key.target_weight, _ints(shape.offset_vertices), offsets, normal_offsets))
    return BlendChannel(channel.element_id, channel.name.removeprefix(f"{deformer}."), channel.weight, shapes)


def _material(material: Any) -> Material:
    color = material.pbr.base_color
    rgb = tuple(color.value_vec4[:3]) if color.has_value else (1.0, 1.0, 1.0)
    textures = [] if color.texture is None else list(color.texture.file_textures)  # a layered texture has several
    return Material(material.name, rgb, _texture(textures[0]) if textures else None)


def _texture(texture: Any) -> Texture:
    file = texture.relative_filename or texture.absolute_filename
    return Texture(file, texture.content, texture.uv_set, _matrix(texture.uv_to_texture))


def _curves(stack: Any) -> Iterator[tuple[Any, str]]:
    """Each element and property for which a take has keys."""
    for layer in stack.layers:
        for prop in layer.anim_props:
            if any(curve is not None and len(curve.keyframes) for curve in prop.anim_value.curves):
                yield prop.element, prop.prop_name


def _keys(baked: Any) -> Keys:
    rows = np.array([(key.time, *key.value) for key in baked])
    return Keys(rows[:, 0], rows[:, 1:])


def _take(scene: Any, stack: Any) -> Take:
    fps = scene.settings.frames_per_second
    fps = fps if 1 <= fps <= 1000 else 30.0
    rate = fps * math.ceil(_LEAST_BAKE_RATE / fps)  # so that every frame of the file is a key
    baked = _never_free(ufbx.bake_anim(scene, stack.anim, resample_rate=rate, max_keyframe_segments=_MOST_BAKED_KEYS))
    transforms: dict[tuple[int, ChannelPath], Keys] = {
        (node.typed_id - 1, path): _keys(keys)
        for node in baked.nodes
        for path in _PATHS.values()
        if node.typed_id and len(keys := getattr(node, f"{path}_keys"))
    }
    authored = {(element.typed_id - 1, _PATHS[prop]) for element, prop in _curves(stack) if prop in _PATHS}
    percents = {
        element.element_id: _keys(prop.keys)
        for element in baked.elements
        for prop in element.props
        if prop.name == "DeformPercent" and len(prop.keys)
    }
    blend_weights = {channel: Keys(keys.times, keys.values[:, :1] / 100) for channel, keys in percents.items()}
    has_range = stack.time_begin < stack.time_end
    start, end = (stack.time_begin, stack.time_end) if has_range else (baked.key_time_min, baked.key_time_max)
    return Take(stack.name, start, end, transforms, authored, blend_weights)
