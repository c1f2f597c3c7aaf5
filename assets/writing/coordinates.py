"""Textures that a primitive has no coordinates for."""

from collections.abc import Iterator
from copy import deepcopy

from ..gltf.document import Document, objects
from ..gltf.schema import Object

_TRANSFORM = "KHR_texture_transform"


def drop_unmapped_textures(document: Document, tree: Object) -> None:
    """Change `tree`, a copy of the source's JSON. A material that other primitives can show whole is copied first."""
    users: dict[int, dict[frozenset[str], list[Object]]] = {}  # by material, and by the sets that they have
    for mesh in tree.get("meshes", []):
        for primitive in mesh["primitives"]:
            if "material" in primitive:
                sets = frozenset(name for name in primitive["attributes"] if name.startswith("TEXCOORD_"))
                users.setdefault(primitive["material"], {}).setdefault(sets, []).append(primitive)
    materials = tree.get("materials", [])
    for index, groups in users.items():
        original = materials[index]
        variants: list[tuple[Object, int]] = []
        for sets in sorted(groups, key=len, reverse=True):  # the fullest keeps the material's number
            material = _limited_to(sets, original)
            if material != original:
                document.repair(f"materials[{index}]", "has a texture with no coordinates; taken off, or given set 0")
            place = next((place for variant, place in variants if variant == material), None)
            if place is None:
                place = len(materials) if variants else index
                materials[place : place + 1] = [material]
                variants.append((material, place))
            for primitive in groups[sets]:
                primitive["material"] = place


def texture_slots(materials: object) -> Iterator[tuple[Object, str]]:
    """Each object and key that holds a reference to a texture. The caller may delete it."""
    for part in objects(materials):
        yield from [(part, key) for key, value in part.items() if key.endswith("Texture") and isinstance(value, dict)]


def _limited_to(sets: frozenset[str], original: Object) -> Object:
    material = deepcopy(original)
    for part, key in texture_slots(material):
        extensions = part[key].get("extensions")
        transform = extensions.get(_TRANSFORM) if isinstance(extensions, dict) else None
        readers = [part[key], transform] if isinstance(transform, dict) and "texCoord" in transform else [part[key]]
        lacking = [reader for reader in readers if f"TEXCOORD_{reader.get('texCoord', 0)}" not in sets]
        if "TEXCOORD_0" in sets:  # which the loader falls back on too
            for reader in lacking:
                reader["texCoord"] = 0
        elif lacking:
            del part[key]
    return material
