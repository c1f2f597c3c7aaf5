"""Gambol's characters in pygfx, as its own skinned meshes and materials. It needs Vulkan, Metal or Direct3D 12."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pyglm import glm

from ... import Instances
from ...components.material_animation import material_animations
from ...engine.arrays import Floats
from ...engine.data.material import Filter, Material, Wrap
from ...engine.data.mesh import Mesh, vertex_key
from ...engine.data.model import Model
from ...engine.errors import ArgumentError, GambolError, warn_once
from ...engine.pose.skeleton import skeleton_of
from ..drawing.geometry import Shared, strongest_four
from ..drawing.requirements import importing
from ..drawing.scene_graph import Body, SceneGraphRenderer
from ..drawing.uniforms import DEFAULT_LIGHT, Direction, unit_light
from ..extent import posed_corners
from ..surface import surface_of, texture_of

with importing("pygfx", for_module=__name__):
    import pygfx

__all__ = ["Renderer"]

_gfx: Any = pygfx  # its annotations refuse much that it takes
_WRAPS = {Wrap.REPEAT: "repeat", Wrap.CLAMP_TO_EDGE: "clamp", Wrap.MIRRORED_REPEAT: "mirror"}
# Linear RGB, fitted to the light of the other renderers' shader.
_AMBIENT = (0.36, 0.36, 0.385)
_KEY = (0.735, 0.715, 0.65)
_FILL = (0.13, 0.15, 0.19)


class Renderer(SceneGraphRenderer[Any, "_Body"]):
    """Keeps a `pygfx.Group` for each character under `parent`, such as the scene. The axes are Gambol's.

    It adds an ambient light and two directional ones, with the sun toward `light`. With None it adds no light, and
    your own light the characters.
    """

    def __init__(self, parent: Any, *, light: Direction | None = DEFAULT_LIGHT) -> None:
        """Nothing is added until the first draw."""
        if not isinstance(parent, _gfx.WorldObject):
            raise ArgumentError(f"parent must be a pygfx WorldObject, such as the scene, not {parent!r:.80}")
        if light is not None:
            unit_light(light)
        super().__init__()
        self.light = light
        """The direction toward the sun, of any length, or None for no lights."""
        self._parent = parent
        self._resources = _Resources()
        self._lights: Any = None
        self._lit_from: glm.vec3 | None = None

    def release(self) -> None:
        """Remove every node and free every mesh, as when a level ends. A later draw makes what it needs again."""
        super().release()
        self._light_from(None)
        self._resources.clear()

    def _begin_frame(self) -> None:
        self._light_from(None if self.light is None else unit_light(self.light))

    def _light_from(self, direction: glm.vec3 | None) -> None:
        if direction == self._lit_from:
            return
        self._lit_from = direction
        if direction is None:
            self._remove_node(self._lights)
            self._lights = None
            return
        if self._lights is None:
            self._lights = _new_lights()
            self._parent.add(self._lights)
        _, key, fill = self._lights.children
        key.local.position = tuple(direction)
        fill.local.position = -direction.x, 0, -direction.z
        fill.intensity = math.pi * math.hypot(direction.x, direction.z)

    def _new_node(self, name: str) -> Any:
        node = _gfx.Group(name=name)
        node.local.state_basis = "matrix"  # which keeps shear, and spares a decomposition
        self._parent.add(node)
        return node

    def _enable_node(self, node: Any, enabled: bool) -> None:
        node.visible = enabled

    def _remove_node(self, node: Any) -> None:
        if node.parent is not None:
            node.parent.remove(node)

    def _place(self, nodes: list[Any], world_matrices: Floats) -> None:
        for node, matrix in zip(nodes, world_matrices.mT, strict=True):
            node.local.matrix = matrix

    def _new_body(self, model: Model, node: Any) -> "_Body":
        return _Body(model, node, self._resources)

    def _pose(self, model: Model, bodies: list["_Body"], instances: Instances) -> None:
        for body, palette in zip(bodies, instances.palettes, strict=True):
            body.skeleton.write(palette)
        if instances.morph_weights.size:
            for body, weights in zip(bodies, instances.morph_weights, strict=True):
                body.morph(weights)
        for material, animation in model._prepared(material_animations).items():
            scalars = instances._scalars
            values = animation.base_colors(scalars), animation.uv_matrices(scalars), animation.alpha_cutoffs(scalars)
            for body, color, uv_matrix, (cutoff,) in zip(bodies, *values, strict=True):
                body.paint(material, color, uv_matrix, cutoff)


class _Palette(_gfx.Skeleton):
    """A skeleton whose matrices come from Gambol, and not from its bones."""

    def __init__(self, rows: int) -> None:
        super().__init__([_gfx.Bone()] * rows, [np.eye(4)] * rows)
        self.matrices = self.bone_matrices_buffer.data["bone_matrices"]  # column-major, as Gambol's are

    def write(self, palette: Floats) -> None:
        self.matrices[:] = palette
        self.bone_matrices_buffer.update_full()

    def update(self) -> None:
        pass


class _Part(_gfx.SkinnedMesh):
    def __init__(self, mesh: Mesh, geometry: Any, material: Any, skeleton: _Palette) -> None:
        super().__init__(geometry, material)
        self._mesh = mesh
        self.bind_mode = "detached"  # the palette gives model space, and the node gives the rest
        self.bind(skeleton, np.eye(4))

    def get_bounding_box(self) -> np.ndarray | None:
        """For `camera.show_object`. pygfx would go by the bones."""
        return posed_corners(self._mesh, self.skeleton.matrices.mT) if self.visible else None


class _Body(Body):
    def __init__(self, model: Model, node: Any, resources: "_Resources") -> None:
        super().__init__(model)
        if len(model.palette_nodes) > resources.most_joints:
            raise GambolError(
                f"{model.name} has {len(model.palette_nodes):,} joints and rigid parts, "
                f"and on this GPU pygfx takes {resources.most_joints:,}"
            )
        self.skeleton = _Palette(max(len(model.palette_nodes), 1))
        self._node = node
        self._resources = resources
        self._morphed: list[tuple[_Part, slice]] = []  # with their places among the morph weights
        self._weights = b""  # that they show
        self._own_materials: dict[Material, list[Any]] = {}  # those that a clip animates

    def morph(self, weights: Floats) -> None:
        if weights.tobytes() != self._weights:
            self._weights = weights.tobytes()
            for part, place in self._morphed:
                part.morph_target_influences = weights[place]

    def paint(self, material: Material, color: np.ndarray, uv_matrix: np.ndarray, cutoff: float) -> None:
        for own in self._own_materials.get(material, ()):
            own.color = _srgb(color)
            if material.alpha_mode == "MASK":
                own.alpha_test = cutoff
            if own.map is not None:
                own.map.uniform_buffer.data["transform"][:, :2] = uv_matrix.T
                own.map.uniform_buffer.update_full()

    def remove(self) -> None:
        self._node.remove(*self.parts.values())

    def _new_part(self, number: int) -> _Part:
        mesh = self.model.meshes[number]
        if mesh.material in self.model._prepared(material_animations):
            material = self._resources.new_material(mesh)
            self._own_materials.setdefault(mesh.material, []).append(material)
        else:
            material = self._resources.material(mesh)
        part = _Part(mesh, self._resources.geometry(mesh, self.model), material, self.skeleton)
        part.name = self.model.nodes[mesh.node].name
        if mesh.targets:
            first = skeleton_of(self.model).morph_starts[mesh.node]
            self._morphed.append((part, slice(first, first + len(mesh.targets))))
            self._weights = b""
        self._node.add(part)
        return part

    def _show_part(self, part: _Part, shown: bool) -> None:
        part.visible = shown


class _Resources(Shared):
    """The geometries, textures and materials that all characters share."""

    def __init__(self) -> None:
        super().__init__()
        try:
            limits = _gfx.renderers.wgpu.get_shared().device.limits
        except RuntimeError as error:
            raise GambolError(
                "pygfx found no GPU: install your GPU's current driver, or Mesa's (mesa-vulkan-drivers on Debian)"
            ) from error
        self._largest = limits["max-texture-dimension-2d"]
        self.most_joints = limits["max-uniform-buffer-binding-size"] // 64

    def geometry(self, mesh: Mesh, model: Model) -> Any:
        return self.once(lambda: self._new_geometry(mesh, model), "geometry", mesh)

    def material(self, mesh: Mesh) -> Any:
        return self.once(lambda: self.new_material(mesh), "material", mesh.material, mesh.normals is None)

    def new_material(self, mesh: Mesh) -> Any:
        surface = surface_of(mesh.material)
        is_flat = mesh.normals is None
        settings = {
            "color": _srgb(mesh.material.base_color),
            "map": self._new_map(mesh.material),
            "side": "both" if surface.double_sided or is_flat else "front",  # as the other renderers have it
            "flat_shading": is_flat,
            "alpha_mode": "blend" if surface.blended else "solid",
            "alpha_test": max(surface.cutoff, 0),
            "depth_write": True,
            "pick_write": True,
        }
        if surface.unlit:
            return _gfx.MeshBasicMaterial(**settings)
        return _gfx.MeshPhongMaterial(specular="#000", **settings)

    def _new_geometry(self, mesh: Mesh, model: Model) -> Any:
        if mesh.weights[:, 4:].any():
            warn_once(f"{model.name}: pygfx takes four joints a vertex, so the strongest four are used")
        joints, weights = self.once(lambda: strongest_four(mesh), "influences", vertex_key(mesh))
        positions, uvs, _, _ = self.attributes(mesh)
        arrays = {"positions": positions, "texcoords": uvs, "normals": mesh.normals, "colors": mesh.colors}
        arrays |= {"skin_indices": joints, "skin_weights": weights}
        buffers = {name: self.converted(values, _gfx.Buffer) for name, values in arrays.items() if values is not None}
        geometry = _gfx.Geometry(indices=mesh.indices.reshape(-1, 3), **buffers)
        if mesh.targets:
            still = np.zeros_like(positions)
            geometry.morph_targets_relative = True
            geometry.morph_positions = [still if each.positions is None else each.positions for each in mesh.targets]
            if any(each.normals is not None for each in mesh.targets):
                geometry.morph_normals = [still if each.normals is None else each.normals for each in mesh.targets]
        return geometry

    def _new_map(self, material: Material) -> Any:
        if material.pixels is None:
            return None
        mag_filter, min_filter, wrap_s, wrap_t = material.sampler
        within_level, _, between_levels = min_filter.name.lower().partition("_mipmap_")
        has_mipmaps = min_filter not in (Filter.NEAREST, Filter.LINEAR)

        def upload() -> Any:
            pixels = np.asarray(texture_of(material, largest=self._largest))
            return _gfx.Texture(pixels, dim=2, colorspace="tex-srgb", generate_mipmaps=has_mipmaps)

        return _gfx.TextureMap(
            self.once(upload, "image", material.image, has_mipmaps),
            mag_filter=mag_filter.name.lower(),
            min_filter=within_level,
            mipmap_filter=between_levels or "nearest",
            wrap_s=_WRAPS[wrap_s],
            wrap_t=_WRAPS[wrap_t],
        )


def _new_lights() -> Any:
    """pygfx divides what a surface reflects by pi."""
    group = _gfx.Group(name="Gambol's lights")
    group.add(_gfx.AmbientLight(_srgb(_AMBIENT), math.pi))
    group.add(*(_gfx.DirectionalLight(_srgb(color), math.pi, target=group) for color in (_KEY, _FILL)))
    return group


def _srgb(linear: Sequence[float] | Any) -> Any:
    return _gfx.Color.from_physical(*np.clip(linear, 0, 1).tolist())
