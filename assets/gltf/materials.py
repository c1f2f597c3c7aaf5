"""Materials. No fault in one stops a load: a model without its texture still moves."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from pyglm import glm

from ...engine.data.material import EncodedImage, Filter, Material, Sampler, UvTransform, Wrap
from ...engine.errors import AssetError, warn_once
from . import schema
from .document import Document
from .storage import Storage

_BYTES_PER_MATERIAL = 8192
_METALLIC_TEXTURE = "pbrMetallicRoughness/baseColorTexture"
_GLOSSY_TEXTURE = "extensions/KHR_materials_pbrSpecularGlossiness/diffuseTexture"
_TRANSFORM_POINTER = re.compile(r"(/materials/[0-9]+/.*/KHR_texture_transform)/(?:offset|rotation|scale)")
_SAMPLER_KEYS = {
    "magFilter": (Filter.NEAREST, Filter.LINEAR),
    "minFilter": tuple(Filter),
    "wrapS": tuple(Wrap),
    "wrapT": tuple(Wrap),
}


class Surface(NamedTuple):
    """A material, and where on its base-colour texture a vertex lies."""

    material: Material
    uv_set: int = 0
    uv_transform: schema.TextureTransform | None = None


def default_surface() -> Surface:
    return Surface(Material(None, "", glm.vec4(1), {}))


def read_materials(storage: Storage) -> list[Surface]:
    """Every material, in file order."""
    storage.document.claim(len(storage.document.gltf.materials) * _BYTES_PER_MATERIAL, "materials")
    images: dict[int, EncodedImage | None] = {}
    return [_surface(storage, index, data, images) for index, data in enumerate(storage.document.gltf.materials)]


def note_unshown_transforms(document: Document, surfaces: list[Surface], pointers: Iterable[str]) -> None:
    """List the animated texture transforms that do not reach `uvs`."""
    applied = {each.pointer: each for surface in surfaces if (each := surface.material._uv_transform)}
    for match in filter(None, map(_TRANSFORM_POINTER.fullmatch, pointers)):
        place = match[1][:200]
        if match[1] not in applied:
            document.repair(place, "is animated, but is not the base-colour texture's; only material.data follows it")
        elif applied[match[1]].scale[0] * applied[match[1]].scale[1] == 0:
            document.repair(place, "is animated, but has a scale of 0 at rest; only material.data follows it")


def read_image(storage: Storage, index: int) -> bytes | None:
    """An image as it is encoded, or None, with a warning, if it cannot be had."""
    document = storage.document
    place = f"images[{index}]"
    try:
        image = msgspec.convert(document.item(document.gltf.images, index, "image", place), schema.Image, strict=False)
        if image.buffer_view is not None:
            data = storage.view(image.buffer_view, f"{place}.bufferView")
            document.claim(len(data), place)
            return bytes(data)
        if image.uri:
            return storage.fetch(image.uri, f"{place}.uri")
        cause = "has neither a URI nor a buffer view"
    except (AssetError, msgspec.ValidationError) as error:
        cause = str(error).removeprefix(f"{document.name}: ").removeprefix(f"{place}.uri: ").removeprefix(f"{place}: ")
    document.repair(place, f"{cause}; left out")
    warn_once(f"{document.name}: {place}: {cause}; the model loads without this texture")
    return None


def _surface(storage: Storage, index: int, data: schema.Object, images: dict[int, EncodedImage | None]) -> Surface:
    document = storage.document
    place = f"materials[{index}]"
    metallic = _part(data, "pbrMetallicRoughness")
    glossy = _part(_part(data, "extensions"), "KHR_materials_pbrSpecularGlossiness")
    factor = metallic.get("baseColorFactor") or glossy.get("diffuseFactor") or (1, 1, 1, 1)
    texture = metallic.get("baseColorTexture") or glossy.get("diffuseTexture")
    color = glm.vec4(1)
    image = None
    sampler = Sampler()
    uv_set = 0
    transform = None
    applied = None
    try:
        color = glm.clamp(glm.vec4(msgspec.convert(factor, tuple[float, float, float, float])), 0, 1)
    except msgspec.ValidationError:
        document.repair(place, "its base colour is not four numbers; white is used")
    try:
        info = msgspec.convert(texture, schema.TextureInfo | None, strict=False)
    except msgspec.ValidationError:
        info = None
    textures = document.gltf.textures
    source = texture_image(textures[info.index]) if info and info.index < len(textures) else None
    if info and source is not None:
        transform = info.extensions and info.extensions.transform
        uv_set = info.tex_coord if transform is None or transform.tex_coord is None else transform.tex_coord
        if source not in images:
            encoded = read_image(storage, source)
            images[source] = None if encoded is None else EncodedImage(encoded)
        image = images[source]
        sampler = _sampler(document, info.index)
        path = _METALLIC_TEXTURE if metallic.get("baseColorTexture") else _GLOSSY_TEXTURE
        values = (transform.offset, transform.rotation, transform.scale) if transform else ()
        applied = UvTransform(f"/materials/{index}/{path}/extensions/KHR_texture_transform", *values)
    elif texture:
        document.repair(place, "its base-colour texture leads to no image; left out")
    name = data.get("name")
    name = name if isinstance(name, str) else ""
    return Surface(Material(index, name, color, data, sampler, _image=image, _uv_transform=applied), uv_set, transform)


def _sampler(document: Document, texture: int) -> Sampler:
    index = document.gltf.textures[texture].get("sampler")
    samplers = document.gltf.samplers if isinstance(document.gltf.samplers, list) else []
    if index is None:
        return Sampler()
    if index not in range(len(samplers)) or not isinstance(samplers[int(index)], dict):
        document.repair(f"textures[{texture}].sampler", "leads to no sampler; the default is used")
        return Sampler()
    settings = []
    for (key, choices), default in zip(_SAMPLER_KEYS.items(), Sampler(), strict=True):
        value = samplers[int(index)].get(key)
        if value is not None and value not in choices:
            document.repair(f"samplers[{int(index)}].{key}", "is not one of glTF's values; the default is used")
        settings.append(choices[choices.index(value)] if value in choices else default)
    return Sampler(*settings)


def _part(data: Any, key: str) -> schema.Object:
    part = data.get(key)
    return part if isinstance(part, dict) else {}


def texture_image(texture: schema.Object) -> int | None:
    """The PNG or JPEG if there is one, else the WebP, KTX2 or other image that an extension names."""
    extensions = _part(texture, "extensions")
    sources = [texture.get("source"), *(_part(extensions, name).get("source") for name in extensions)]
    return next((int(source) for source in sources if isinstance(source, int | float) and source >= 0), None)
