"""The game as a GIF that is small enough for a web page."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

GIF_FRAME_TIME = 0.06  # seconds
_SIZE = (576, 324)
_COLORS = 40


def write_gif(path: Path, pictures: Sequence[Image.Image]) -> None:
    """One small palette and no dithering leave long runs of one colour, and store what stands still only once."""
    frames = [picture.resize(_SIZE, Image.Resampling.BOX) for picture in pictures]
    samples = frames[::8]
    strip = Image.frombytes("RGB", (_SIZE[0], _SIZE[1] * len(samples)), b"".join(each.tobytes() for each in samples))
    palette = strip.quantize(_COLORS, Image.Quantize.MAXCOVERAGE, kmeans=20)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=GIF_FRAME_TIME * 1000, loop=0)
