"""From a file to a sprite sheet."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path, PureWindowsPath

from ...engine.data.sprites import Flipbook, SpriteSheet
from ...engine.errors import log
from ..clip_names import usable_stem
from ..files import read_text
from ..json_text import Mistakes, describe, parse_json
from .records import Entry, known_fields, read_entries, read_tags, whole_numbers
from .tagging import Animation, animations_of

_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:frames|meta)"')
# 1.3.1 and later. The versions of development builds, such as "1.3-dev" and "1.x-dev", do not tell their age.
_KEEPS_TAGS = re.compile(r"1\.(?:[3-9]|[1-9][0-9])\.[0-9]|[2-9]\.")
_MOST_FRAMES = 1_000_000  # in all the flipbooks of a file, with their repeats


def is_sprite_json(path: Path) -> bool:
    """Whether a file opens as Aseprite's do, which no curve or model does."""
    try:
        if path.suffix.lower() != ".json" or not path.is_file():
            return False
        with path.open("rb") as file:
            return _OPENING.match(file.read(256)) is not None
    except (OSError, ValueError):
        return False


def read_sprites(path: Path, name: str) -> SpriteSheet:
    """Errors call the file `name`."""
    mistakes = Mistakes(name)
    data = parse_json(read_text(path, name=name), name)
    if not isinstance(data, Mapping) or "frames" not in data:
        mistakes.stop("", 'is not a sprite sheet, as it has no "frames"; in Aseprite, export one with "JSON Data"')
    meta = known_fields(data.get("meta") or {}, "meta", mistakes, (), ("image", "size", "frameTags", "version"))
    entries = read_entries(data["frames"], whole_numbers(meta, "size", "wh"), mistakes)
    tags = read_tags(meta)
    image = meta.text("image", "", empty=True)
    mistakes.raise_if_any()
    animations = []
    total = 0
    may_move_tags = not _KEEPS_TAGS.match(str(meta.get("version")))
    for animation in animations_of(entries, tags, usable_stem(path), mistakes, may_move_tags=may_move_tags):
        animations.append(animation)
        total += len(animation.entries) * max(animation.tag.repeat, 1)
        if total > _MOST_FRAMES:
            mistakes.stop("meta.frameTags", f"with their repeats, the tags come to more than {_MOST_FRAMES:,} frames")
    mistakes.raise_if_any()

    flipbooks: dict[str, Flipbook] = {}
    # One cause tends to show in many flipbooks, so only the first is named.
    repairs = [f"{animation.tag.place}: {animation.warning}" for animation in animations if animation.warning][:1]
    for animation, unique_name in zip(animations, _unique_names(animations), strict=True):
        if unique_name != animation.name:
            cause = f"an earlier tag is named {describe(animation.name)} too"
            repairs.append(f"{animation.tag.place}: {cause}, so this one is {describe(unique_name)}")
        played = _in_playing_order(animation.entries, animation.tag.direction, animation.tag.repeat)
        flipbooks[unique_name] = Flipbook([each.frame for each in played], durations=[each.seconds for each in played])
    for repair in repairs:
        log.warning("%s: %s", name, repair)
    picture = _picture(path, image) if image else None
    return SpriteSheet._loaded(flipbooks, name=name, source=str(path), image=picture, repairs=tuple(repairs))


def _unique_names(animations: Sequence[Animation]) -> Iterator[str]:
    taken = {animation.name for animation in animations}
    spare_names: dict[str, Iterator[str]] = {}
    for animation in animations:
        name = animation.name
        if name in spare_names:
            name = next(spare for spare in spare_names[name] if spare not in taken)
            taken.add(name)
        else:
            spare_names[name] = map(f"{name} ".__add__, map(str, count(2)))
        yield name


def _in_playing_order(entries: Sequence[Entry], direction: str, repeat: int) -> list[Entry]:
    """A ping-pong shows the frame at which it turns once, and each way counts as one of its repeats."""
    way = [*entries][:: -1 if direction.endswith("reverse") else 1]
    if not direction.startswith("pingpong") or len(way) == 1:
        return way * max(repeat, 1)
    if not repeat:  # there and back, up to where the loop begins again
        return way + way[-2:0:-1]
    played = way[:1]
    for _ in range(repeat):
        played += way[1:]
        way.reverse()
    return played


def _picture(path: Path, written: str) -> Path:
    """Old releases wrote the path on the artist's machine, and new ones write the bare name."""
    given = PureWindowsPath(written)  # which takes either kind of slash
    if not given.anchor and os.path.isfile(relative := path.parent.joinpath(*given.parts)):
        return relative
    return path.parent / given.name
