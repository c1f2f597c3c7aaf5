"""Packs frames into one picture, and describes them in Aseprite's JSON."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from ...assets.aseprite import is_sprite_json
from ...assets.files import write_atomically
from ...engine.errors import ArgumentError
from .baking import Picture

_GAP = 1  # pixels between frames, so that filtering does not blend one into the next
_LONGEST_SIDE = 16_384  # of a texture, on most graphics cards

_Key = tuple[tuple[int, int], bytes]  # of frames that look the same


def refuse_other_files(path: Path) -> None:
    """The picture's name may well be that of the model's own texture."""
    if not is_sprite_json(path):
        for each in filter(Path.exists, (path, path.with_suffix(".png"))):
            raise ArgumentError(f"{each}: is there already, and is not a sprite sheet's; choose another folder")


def write_sprites(path: Path, tags: Mapping[str, Sequence[Picture]]) -> tuple[int, int]:
    """Write the JSON, and a PNG beside it. Returns the picture's size."""
    pictures = [picture for frames in tags.values() for picture in frames]
    keys = [(picture.image.size, picture.image.tobytes()) for picture in pictures]
    places, size = _pack([*dict.fromkeys(keys)])
    if max(size) > _LONGEST_SIDE:
        raise ArgumentError(
            f"the sheet would be {size[0]} x {size[1]} pixels; lower --size, or choose clips with --clip"
        )
    sheet = Image.new("RGBA", size)
    for picture, key in zip(pictures, keys, strict=True):
        sheet.paste(picture.image, places[key])
    file = io.BytesIO()
    sheet.save(file, "PNG")

    reach = _reach(pictures)
    frames = {
        f"{path.stem} {number}.png": _frame(picture, places[key], reach)
        for number, (picture, key) in enumerate(zip(pictures, keys, strict=True))
    }
    meta = {"app": "gambol sprites", "image": path.with_suffix(".png").name, "format": "RGBA8888"}
    meta |= {"size": dict(zip("wh", size, strict=True)), "scale": "1", "frameTags": _tags(tags)}
    write_atomically(path.with_suffix(".png"), file.getvalue())
    write_atomically(path, json.dumps({"frames": frames, "meta": meta}, indent=1).encode())
    return size


def _pack(keys: Sequence[_Key]) -> tuple[dict[_Key, tuple[int, int]], tuple[int, int]]:
    """In rows, tallest first, in a picture that is about square."""
    area = sum((width + _GAP) * (height + _GAP) for (width, height), _ in keys)
    sheet_width = max(math.isqrt(area), *(width for (width, _), _ in keys))
    places = {}
    x = y = bottom = 0
    for key in sorted(keys, key=lambda key: -key[0][1]):
        width, height = key[0]
        if x + width > sheet_width:
            x = 0
            y = bottom + _GAP
        places[key] = x, y
        x += width + _GAP
        bottom = max(bottom, y + height)
    return places, (sheet_width, bottom)


def _reach(pictures: Sequence[Picture]) -> list[int]:
    """How far any frame goes from the origin, across and up or down. An untrimmed frame is twice that."""
    return [
        max(max(-each.corner[axis], each.corner[axis] + each.image.size[axis]) for each in pictures) for axis in (0, 1)
    ]


def _frame(picture: Picture, place: tuple[int, int], reach: Sequence[int]) -> dict[str, Any]:
    size = {"w": picture.image.width, "h": picture.image.height}
    return {
        "frame": {"x": place[0], "y": place[1], **size},
        "rotated": False,
        "trimmed": True,
        "spriteSourceSize": {"x": reach[0] + picture.corner[0], "y": reach[1] + picture.corner[1], **size},
        "sourceSize": {"w": 2 * reach[0], "h": 2 * reach[1]},
        "duration": picture.milliseconds,
    }


def _tags(tags: Mapping[str, Sequence[Picture]]) -> list[dict[str, Any]]:
    listed = []
    first = 0
    for name, frames in tags.items():
        listed.append({"name": name, "from": first, "to": first + len(frames) - 1, "direction": "forward"})
        first += len(frames)
    return listed
