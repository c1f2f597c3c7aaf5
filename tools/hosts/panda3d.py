"""Gambol's characters in Panda3D. It needs OpenGL 3.3."""

from typing import Any

import numpy as np

from ... import Instances
from ...engine.arrays import Floats
from ...engine.data.material import Filter, Material, Wrap
from ...engine.data.mesh import Mesh, vertex_key
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ..drawing import glsl
from ..drawing.geometry import Shared
from ..drawing.requirements import importing, require_opengl
from ..drawing.scene_graph import Body, SceneGraphRenderer
from ..drawing.tables import TABLE_WIDTH, CharacterLayout, Part, deformers_of, pack
from ..drawing.uniforms import DEFAULT_LIGHT, NO_SHADOW, Direction, TextureState, unit_light
from ..surface import texture_of

with importing("panda3d", for_module=__name__):
    import panda3d.core

__all__ = ["Renderer"]

_core: Any = panda3d.core  # it has no stubs
_MAIN = """
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_ModelMatrix;
uniform mat4 to_gambol_axes;
uniform int character;

void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(emit_skinned(character, to_gambol_axes * p3d_ModelMatrix), 1.0);
}
"""


class Renderer(SceneGraphRenderer[Any, "_Body"]):
    """Keeps a `NodePath` for each character under `parent`, such as `base.render`.

    Gambol's (x, y, z) is (x, -z, y) there, so a character stands upright and faces -Y.
    `light` points toward the sun, on Gambol's axes. The scene's own lights do not reach the characters.
    """

    def __init__(self, parent: Any, *, light: Direction = DEFAULT_LIGHT) -> None:
        """Make it once the window is open."""
        if not isinstance(parent, _core.NodePath) or parent.is_empty():
            raise ArgumentError(f"parent must be a NodePath, such as base.render, not {parent!r:.80}")
        super().__init__()
        unit_light(light)
        self.light = light
        """The direction toward the sun, of any length."""
        self._parent = parent
        self._resources = _Resources()

    def release(self) -> None:
        """Remove every node and free every mesh, as when a level ends. A later draw makes what it needs again."""
        super().release()
        self._resources.clear()

    def _begin_frame(self) -> None:
        self._resources.to_light[0] = _core.LVecBase3f(*unit_light(self.light))

    def _new_node(self, name: str) -> Any:
        return self._parent.attach_new_node(name)

    def _enable_node(self, node: Any, enabled: bool) -> None:
        _set_stashed(node, not enabled)

    def _remove_node(self, node: Any) -> None:
        node.remove_node()

    def _place(self, nodes: list[Any], world_matrices: Floats) -> None:
        # Panda3D multiplies row vectors, so a column-major matrix is already in its order.
        axes = self._resources.axes
        matrices = np.nan_to_num(axes.T @ world_matrices @ axes, copy=False).reshape(-1, 16).tolist()
        for node, numbers in zip(nodes, matrices, strict=True):
            node.set_mat(_core.LMatrix4f(*numbers))

    def _new_body(self, model: Model, node: Any) -> "_Body":
        return _Body(model, node, self._resources)

    def _pose(self, model: Model, bodies: list["_Body"], instances: Instances) -> None:
        self._resources.write_table(
            self._resources.characters(model), model._prepared(CharacterLayout).columns(instances)
        )
        for row, body in enumerate(bodies):
            body.row[0] = row


class _Body(Body):
    """A node that turns Gambol's axes into the engine's, so that the game's own nodes beside it are not turned."""

    def __init__(self, model: Model, node: Any, resources: "_Resources") -> None:
        super().__init__(model)
        self._resources = resources
        self.row = _core.PTA_int.empty_array(1)  # in the `characters` table; a change needs no new render state
        self._path = node.attach_new_node(model.name)
        self._path.set_mat(resources.to_engine_axes)
        self._path.set_state(resources.state)
        self._path.set_shader_inputs(character=self.row, characters=resources.characters(model))
        # Panda3D sees only the rest vertices, so it must not cull by them.
        self._path.node().set_bounds(_core.OmniBoundingVolume())
        self._path.node().set_final(True)

    def remove(self) -> None:
        self._path.remove_node()

    def _new_part(self, number: int) -> Any:
        return self._resources.prototype(self.model, number).copy_to(self._path)

    def _show_part(self, part: Any, shown: bool) -> None:
        _set_stashed(part, not shown)


class _Resources(Shared):
    """The Geoms, textures and shader that all characters share."""

    def __init__(self) -> None:
        super().__init__()
        gsg = _core.GraphicsStateGuardianBase.get_default_gsg()
        if gsg and gsg.is_valid():
            advice = 'on macOS, call load_prc_file_data("", "gl-version 3 2") before the window opens'
            require_opengl((max(gsg.driver_version_major, 0), max(gsg.driver_version_minor, 0)), advice=advice)
        self._largest = gsg.max_texture_dimension if gsg and gsg.max_texture_dimension > 0 else 8192
        self.to_engine_axes = _core.LMatrix4f.convert_mat(_core.CS_yup_right, _core.CS_default)
        self.axes = np.array(self.to_engine_axes, np.float32)
        self.to_light = _core.PTA_LVecBase3f.empty_array(1)
        self.state = self._common_state()

    def characters(self, model: Model) -> Any:
        return self.once(_new_table, "characters", model)

    def prototype(self, model: Model, number: int) -> Any:
        """A node to copy. The copies share its Geom."""
        part = model._prepared(CharacterLayout).parts[number]
        return self.once(lambda: self._new_prototype(model.nodes[part.mesh.node].name, part), "prototype", part.mesh)

    def write_table(self, texture: Any, columns: list[np.ndarray]) -> None:
        texels = pack(columns, largest=self._largest)
        if (texture.get_x_size(), texture.get_y_size()) != (TABLE_WIDTH, len(texels)):
            texture.setup_2d_texture(TABLE_WIDTH, len(texels), _core.Texture.T_float, _core.Texture.F_rgba32)
        np.frombuffer(texture.modify_ram_image(), np.float32)[:] = texels.ravel()

    def _common_state(self) -> Any:
        # Panda3D keeps a texture's channels as BGRA, and the tables are copied in as they are.
        vertex = glsl.source(glsl.VERTEX, glsl.SKINNING, _MAIN, position="p3d_Vertex", TABLE_ORDER="bgra")
        fragment = glsl.source(glsl.FRAGMENT, TINT="p3d_ColorScale")
        path = _core.NodePath("state")
        path.set_shader(_core.Shader.make(_core.Shader.SL_GLSL, vertex, fragment))
        to_gambol_axes = _core.LMatrix4f.convert_mat(_core.CS_default, _core.CS_yup_right)
        path.set_shader_inputs(to_light=self.to_light, shadow=NO_SHADOW, to_gambol_axes=to_gambol_axes)
        path.set_two_sided(True)  # the shader discards back faces, whatever mirrors them
        path.set_attrib(_core.ColorAttrib.make_vertex())
        return path.get_state()

    def _new_prototype(self, name: str, part: Part) -> Any:
        mesh = part.mesh
        triangles = _core.GeomTriangles(_core.Geom.UH_static)
        triangles.set_index_type(_core.Geom.NT_uint32)
        triangles.modify_vertices().modify_handle().copy_data_from(mesh.indices)
        attributes = self.attributes(mesh)
        geom = _core.Geom(self.once(lambda: _new_vertices(attributes), "vertices", *map(id, attributes)))
        geom.add_primitive(triangles)
        path = _core.NodePath(_core.GeomNode(name))
        path.node().add_geom(geom)
        image = self.once(lambda: self._new_image(mesh.material), "image", mesh.material.image, mesh.material.sampler)
        deformers = self.once(lambda: self._new_deformers(mesh), "deformers", vertex_key(mesh))
        path.set_shader_inputs(image=image, vertices=deformers, **part.uniforms)
        if part.blended:
            path.set_transparency(_core.TransparencyAttrib.M_alpha)
        return path

    def _new_deformers(self, mesh: Mesh) -> Any:
        texture = _new_table()
        self.write_table(texture, [deformers_of(mesh)])
        return texture

    def _new_image(self, material: Material) -> Any:
        """The top row goes in first, as in glTF, so V needs no flip."""
        image = texture_of(material, largest=self._largest)
        texture = _core.Texture(material.name)
        texture.setup_2d_texture(*image.size, _core.Texture.T_unsigned_byte, _core.Texture.F_srgb_alpha)
        texture.set_ram_image(image.tobytes("raw", "BGRA"))
        state = TextureState.of(material)
        texture.magfilter = _filter(state.mag_filter)
        texture.minfilter = _filter(state.min_filter)
        texture.wrap_u = _wrap(state.wrap_s)
        texture.wrap_v = _wrap(state.wrap_t)
        return texture


def _new_vertices(attributes: list[Floats]) -> Any:
    """An array for each attribute, so that Gambol's are copied in whole."""
    names = "vertex", *glsl.ATTRIBUTES[1:]
    contents = _core.Geom.C_point, _core.Geom.C_texcoord, _core.Geom.C_normal, _core.Geom.C_color
    layout = _core.GeomVertexFormat()
    for name, values, content in zip(names, attributes, contents, strict=True):
        layout.add_array(_core.GeomVertexArrayFormat(name, values.shape[1], _core.Geom.NT_float32, content))
    vertices = _core.GeomVertexData("", _core.GeomVertexFormat.register_format(layout), _core.Geom.UH_static)
    for index, values in enumerate(attributes):
        vertices.modify_array_handle(index).copy_data_from(values)
    return vertices


def _new_table() -> Any:
    texture = _core.Texture("table")
    texture.minfilter = texture.magfilter = _core.SamplerState.FT_nearest
    texture.compression = _core.Texture.CM_off
    texture.keep_ram_image = True
    return texture


def _filter(kind: Filter) -> int:
    return getattr(_core.SamplerState, f"FT_{kind.name.lower()}")


def _wrap(kind: Wrap) -> int:
    return _core.SamplerState.WM_repeat if kind == Wrap.REPEAT else _core.SamplerState.WM_clamp


def _set_stashed(path: Any, stashed: bool) -> None:
    """Unlike `hide`, it leaves the game free to hide and show the same node."""
    if stashed != (path.get_stashed_ancestor() == path):
        path.stash() if stashed else path.unstash()
