"""Every image, moved into the written file as it is encoded."""

from io import BytesIO

from PIL import Image

from ...assets.glb import Binary
from ...assets.gltf.document import objects
from ...assets.gltf.materials import read_image, texture_image
from ...assets.gltf.schema import Object
from ...assets.gltf.storage import Storage

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"WEBP": "webp", b"KTX 20": "ktx2", b"ftypavi": "avif"}


def write_images(storage: Storage, binary: Binary, tree: Object) -> None:
    """One that cannot be had becomes a white pixel, which keeps the others' numbers, and no material uses it."""
    found = set()
    for index, image in enumerate(tree.get("images", [])):
        data = read_image(storage, index)
        if data:
            found.add(index)
        data = data or _white_pixel()
        image.pop("uri", None)
        image["bufferView"] = binary.view(data)
        kind = next((kind for signature, kind in _SIGNATURES.items() if signature in data[:12]), None)
        image["mimeType"] = f"image/{kind}" if kind else image.get("mimeType", "application/octet-stream")
    usable = {index for index, texture in enumerate(tree.get("textures", [])) if texture_image(texture) in found}
    for part in objects(tree.get("materials")):
        for key in [key for key, value in part.items() if key.endswith("Texture") and isinstance(value, dict)]:
            if not isinstance(index := part[key].get("index"), int) or index not in usable:
                del part[key]


def _white_pixel() -> bytes:
    file = BytesIO()
    Image.new("RGB", (1, 1), "white").save(file, "PNG")
    return file.getvalue()
