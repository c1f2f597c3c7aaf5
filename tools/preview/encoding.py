"""Pictures as a GIF or a PNG contact sheet."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ...assets.files import write_atomically

_LONGEST_FRAME = 600.0  # seconds; a GIF can hold little more


def write_gif(path: Path, pictures: Sequence[Image.Image], interval: float) -> None:
    """Write a looping GIF. One palette serves every frame, so nothing flickers and still pixels are stored once."""
    sampled = _tile(pictures[:: math.ceil(len(pictures) / 8)], columns=1)
    # One method keeps rare colours, such as an eye's, and the other keeps wide gradients smooth.
    palette_parts = [sampled.quantize(175, Image.Quantize.MAXCOVERAGE), sampled.quantize(80, Image.Quantize.MEDIANCUT)]
    colors = np.concatenate([np.asarray(palette_part.getpalette()) for palette_part in palette_parts]).reshape(-1, 3)
    nearest = np.full(1 << 24, 255, np.uint8)  # by packed colour, filled as colours turn up
    first, *rest = (_indexed(picture, colors, nearest) for picture in pictures)
    # A GIF counts in hundredths of a second, and players slow down anything under two.
    ends = np.round(np.arange(len(pictures) + 1) * min(max(interval, 0.02), _LONGEST_FRAME / len(pictures)) * 100)
    durations = (np.diff(ends).clip(2) * 10).astype(int).tolist()
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations if rest else durations[0], loop=0)
    write_atomically(path, file.getvalue())


def _indexed(picture: Image.Image, colors: np.ndarray, nearest: np.ndarray) -> Image.Image:
    # Pillow's own lookup drops two bits of each channel, which bands the pale ground.
    packed = np.asarray(picture.convert("RGBX")).view("<u4")[..., 0] & 0xFFFFFF
    new = np.unique(packed[nearest[packed] == 255])
    channels = (new[:, None] >> np.array([0, 8, 16]) & 255).astype(np.float32)
    nearest[new] = np.argmin((colors**2).sum(axis=1) - 2 * channels @ colors.T, axis=1)
    indexed = Image.fromarray(nearest[packed])
    indexed.putpalette(colors.astype(np.uint8).tobytes())
    return indexed


def write_sheet(path: Path, pictures: Sequence[Image.Image]) -> None:
    """Write pictures side by side as a PNG, about twice as wide as it is high."""
    rows = max(round(math.sqrt(len(pictures) / 2)), 1)
    file = io.BytesIO()
    _tile(pictures, columns=math.ceil(len(pictures) / rows)).save(file, "PNG")
    write_atomically(path, file.getvalue())


def _tile(pictures: Sequence[Image.Image], *, columns: int) -> Image.Image:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (width * columns, height * math.ceil(len(pictures) / columns)), "white")
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place % columns * width, place // columns * height))
    return sheet
