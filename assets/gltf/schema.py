"""The parts of glTF's JSON that bear on animation, as types that msgspec checks while it parses."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import field

Natural = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Object = dict[str, Any]
ComponentType = Literal[5120, 5121, 5122, 5123, 5124, 5125, 5126]
ElementType = Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
POINTER = "KHR_animation_pointer"


class _Part(msgspec.Struct, rename="camel", gc=False):
    pass


class Asset(_Part):
    version: str | float = "2.0"


class Buffer(_Part):
    byte_length: Natural = 0
    uri: str = ""


class Meshopt(_Part):
    buffer: Natural
    byte_length: Natural
    byte_stride: Natural
    count: Natural
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Natural = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(_Part):
    ext_meshopt: Meshopt | None = field(default=None, name=MESHOPT[0])
    khr_meshopt: Meshopt | None = field(default=None, name=MESHOPT[1])


class BufferView(_Part):
    buffer: Natural
    byte_length: Natural
    byte_offset: Natural = 0
    byte_stride: Natural = 0
    extensions: ViewExtensions | None = None


class SparseIndices(_Part):
    buffer_view: Natural
    component_type: Literal[5121, 5123, 5125]
    byte_offset: Natural = 0


class SparseValues(_Part):
    buffer_view: Natural
    byte_offset: Natural = 0


class Sparse(_Part):
    count: Natural
    indices: SparseIndices
    values: SparseValues


class Accessor(_Part):
    component_type: ComponentType
    count: Natural
    type: ElementType
    buffer_view: Natural | None = None
    byte_offset: Natural = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Draco(_Part):
    buffer_view: Natural
    attributes: dict[str, Natural]


class PrimitiveExtensions(_Part):
    draco: Draco | None = field(default=None, name=DRACO)


class Primitive(_Part):
    attributes: dict[str, Natural] = {}
    indices: Natural | None = None
    material: Natural | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Natural]] = []
    extensions: PrimitiveExtensions | None = None
    extras: Any = None


class Mesh(_Part):
    primitives: list[Primitive] = []
    weights: tuple[float, ...] = ()
    extras: Any = None


class Node(_Part):
    name: str = ""
    children: tuple[Natural, ...] = ()
    mesh: Natural | None = None
    skin: Natural | None = None
    matrix: tuple[float, ...] = ()
    translation: tuple[float, ...] = ()
    rotation: tuple[float, ...] = ()
    scale: tuple[float, ...] = ()
    weights: tuple[float, ...] = ()


class Skin(_Part):
    name: str = ""
    joints: tuple[Natural, ...] = ()
    inverse_bind_matrices: Natural | None = None
    skeleton: Natural | None = None


class Scene(_Part):
    nodes: tuple[Natural, ...] = ()


class Pointer(_Part):
    pointer: str


class TargetExtensions(_Part):
    pointer: Pointer | None = field(default=None, name=POINTER)


class Target(_Part):
    path: str
    node: Natural | None = None
    extensions: TargetExtensions | None = None


class Channel(_Part):
    sampler: Natural
    target: Target


class Sampler(_Part):
    input: Natural
    output: Natural
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE", 0, 1, 2] = "LINEAR"


class Animation(_Part):
    name: str = ""
    channels: list[Channel] = []
    samplers: list[Sampler] = []


class Gltf(_Part):
    asset: Asset
    extensions_used: list[str] = []
    extensions_required: list[str] = []
    scene: Natural | None = None
    scenes: list[Scene] = []
    nodes: list[Node] = []
    skins: list[Skin] = []
    meshes: list[Mesh] = []
    animations: list[Animation] = []
    accessors: list[Accessor] = []
    buffer_views: list[BufferView] = []
    buffers: list[Buffer] = []
    # Left untyped, because a fault in these does not stop a load.
    materials: list[Object] = []
    textures: list[Object] = []
    images: list[Object] = []
    samplers: Any = None


class TextureTransform(_Part):
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)
    tex_coord: Natural | None = None


class TextureExtensions(_Part):
    transform: TextureTransform | None = field(default=None, name="KHR_texture_transform")


class TextureInfo(_Part):
    index: Natural
    tex_coord: Natural = 0
    extensions: TextureExtensions | None = None


class Image(_Part):
    uri: str = ""
    buffer_view: Natural | None = None
