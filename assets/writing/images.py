"""Every image, moved into the written file. One in a format that glTF has keeps its encoding."""

from io import BytesIO
from typing import Any

from ..glb import Binary
from ..gltf.document import Document
from ..gltf.materials import read_image, texture_image
from ..gltf.schema import Object
from ..gltf.storage import Storage
from .coordinates import texture_slots

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"WEBP": "webp", b"KTX 20": "ktx2", b"ftypavi": "avif"}
_CONVERTED_FORMATS = ("BMP", "GIF", "PSD", "TIFF", "DDS", "TGA")


def write_images(storage: Storage, binary: Binary, tree: Object) -> None:
    """One that cannot be had becomes a white pixel, which keeps the others' numbers, and no material uses it."""
    found = set()
    # An extension may name an image of any format, and knows what to do with it.
    plain = [texture.get("source") for texture in tree.get("textures", [])]
    for index, image in enumerate(tree.get("images", [])):
        data = read_image(storage, index)
        if data and not _kind_of(data) and index in plain:
            data = _converted(storage.document, index, data)
        if data:
            found.add(index)
        data = data or _white_pixel()
        image.pop("uri", None)
        image["bufferView"] = binary.view(data)
        kind = _kind_of(data)
        image["mimeType"] = f"image/{kind}" if kind else image.get("mimeType", "application/octet-stream")
    usable = {index for index, texture in enumerate(tree.get("textures", [])) if texture_image(texture) in found}
    for part, key in texture_slots(tree.get("materials")):
        if not isinstance(index := part[key].get("index"), int) or index not in usable:
            del part[key]


def _kind_of(data: bytes) -> str | None:
    return next((kind for signature, kind in _SIGNATURES.items() if signature in data[:12]), None)


def _converted(document: Document, index: int, data: bytes) -> bytes | None:
    """A TGA, a TIFF or the like, as FBX files often have, as a PNG."""
    from PIL import Image  # it is slow to import

    place = f"images[{index}]"
    try:
        with Image.open(BytesIO(data), formats=_CONVERTED_FORMATS) as image:
            document.claim(4 * image.width * image.height, place)
            return _png(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        document.repair(place, "is in no known format of image; left out")
        return None


def _white_pixel() -> bytes:
    from PIL import Image

    return _png(Image.new("RGB", (1, 1), "white"))


def _png(image: Any) -> bytes:
    file = BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
