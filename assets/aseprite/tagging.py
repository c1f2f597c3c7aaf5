"""Works out which of a file's frames belong to each tag.

A tag counts frames in the sprite, and Aseprite writes it unchanged whatever the export does to them. Split Layers
lists them again for each layer, Split Tags for each tag, and Ignore Empty and a frame range leave some out. Only the
frames' names tell of that. By default they are "{title} ({layer}) #{tag} {frame}.{extension}", less the parts that do
not apply. `{frame}` counts blank frames too, but starts from 0 wherever a range or a split tag starts.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from ..json_text import Mistakes, describe
from .records import Entry, Tag

_EXTENSION = re.compile(r"\.(?:[A-Za-z][A-Za-z0-9]{1,7})?$")  # a sprite that was never saved leaves just the dot
_SPRITE_FILE = re.compile(r"\.ase(prite)?$", re.IGNORECASE)
_LAST_NUMBER = re.compile(r"(.*?)(?<![0-9])([0-9]{1,9})([^0-9A-Za-z]*)", re.DOTALL)
_LAYER = re.compile(r"(.*) \(((?:[^()]|\([^()]*\))*)\)\s*", re.DOTALL)
_TAG_MARK = re.compile(" #")
_WORD = re.compile(r"[^\W_]+|.", re.DOTALL)  # or one of the characters between words
_SEPARATORS = " #_-:/."
_IGNORE_EMPTY = 'export without "Ignore Empty", which drops blank frames and their time'
_ALL_FRAMES = 'export all frames, without "Ignore Empty" or --frame-range'


class Animation(NamedTuple):
    """What becomes one flipbook."""

    name: str
    tag: Tag
    entries: Sequence[Entry]
    warning: str  # why these may not be all of the tag's frames, if anything suggests so


class _Label(NamedTuple):
    """What a frame's name says."""

    entry: Entry
    strip: str  # the rest of the name, which the frames of one layer or sprite have in common
    tag: str | None
    number: int | None


_Tagged = Iterable[tuple[Tag, list[_Label]]]  # the frames of each tag, within one layer or sprite


def animations_of(
    entries: Sequence[Entry], tags: Sequence[Tag], title: str, mistakes: Mistakes, *, may_move_tags: bool
) -> Iterator[Animation]:
    """`title` names the one animation of a file that tells of no other.

    `may_move_tags` is for an old release, which moved the tags up over the frames that Ignore Empty left out.
    """
    labels = _in_number_order(_labels(entries, tags))
    strips = _grouped(labels, "strip")
    if _is_one_strip(strips, tags):
        strips = {"": labels}
    has_several_sprites = len({*map(_title, strips)}) > 1 and _are_sprite_files(labels)
    if tags and has_several_sprites and any(label.tag is None for label in labels):
        cause = 'holds several sprites, and does not say whose each tag is; export them apart, or with "Split Tags"'
        mistakes.stop("meta.frameTags", cause)
    counts_from_0 = any(label.number == 0 for label in labels)
    counts_as_tags = counts_from_0 and not may_move_tags  # so a gap in the names' numbers moves no tag
    # One tag's name in a strip may be just that of its layer or sprite.
    names_tags = any(len({label.tag for label in strip} - {None}) > 1 for strip in strips.values())
    overlapping = _overlapping(tags)
    for variant, strip in zip(_variant_names([*strips]), strips.values(), strict=True):
        is_split = any(label.tag for label in strip) and (has_several_sprites or not _lies_in_order(strip, tags))
        # Where the other sprites or layers name their tags, one that names none has no frame in any.
        own_tags = () if names_tags and not any(label.tag for label in strip) else tags
        if is_split:
            tagged = _by_names(strip, tags, mistakes)
        else:
            tagged = _by_places(strip, own_tags, mistakes, counts_from_0=counts_from_0, counts_as_tags=counts_as_tags)
        for tag, members in tagged:
            name = f"{tag.name} ({variant})" if tag.name and variant else tag.name or variant or title
            sign = _skipped_number(members, may_restart=tag.place in overlapping)
            if own_tags and members and len(strip) > 1 and not (sign or is_split):
                sign = _late_start(tag, members[0], counts_as_tags)
            warning = sign and f"{sign}, so {describe(name)} may lack frames or have the wrong ones; {_ALL_FRAMES}"
            yield Animation(name, tag, [label.entry for label in members], warning)


def _labels(entries: Sequence[Entry], tags: Sequence[Tag]) -> list[_Label]:
    names = {tag.name for tag in tags if tag.name}
    labels = [_default_label(entry, names) for entry in entries]
    if not names or _has_default_parts(labels):
        return labels
    # A format of the user's own may have a tag's name anywhere. Words that are in every name may be just the title.
    strips = [*_grouped(labels, "strip")]
    for texts in (_without_shared_words(strips), strips):
        found = {strip: _without_tag(text, names) for strip, text in zip(strips, texts, strict=True)}
        named = {tag for _, tag in found.values()}
        if len(named if texts is strips else named - {None}) > 1:
            return [label._replace(strip=found[label.strip][0], tag=found[label.strip][1]) for label in labels]
    return labels


def _has_default_parts(labels: Sequence[_Label]) -> bool:
    """Whether the names tell of tags or layers."""
    return any(label.tag for label in labels) or all(_LAYER.fullmatch(label.strip) for label in labels)


def _in_number_order(labels: list[_Label]) -> list[_Label]:
    """A tool that rewrites JSON may shuffle the keys of a hash, or sort them so that frame 10 comes before frame 2."""
    is_sorted = all(before.entry.name < after.entry.name for before, after in pairwise(labels))
    if not (labels[0].entry.is_keyed and (is_sorted or _are_sprite_files(labels))):
        return labels
    waiting: dict[tuple[str, str | None], list[_Label]] = {}
    for label in sorted(labels, key=lambda label: label.number or 0)[::-1]:
        waiting.setdefault((label.strip, label.tag), []).append(label)
    return [waiting[label.strip, label.tag].pop() for label in labels]


def _default_label(entry: Entry, tag_names: set[str]) -> _Label:
    text = _EXTENSION.sub("", entry.name)
    number = None
    # A lone frame has no number, but the name of its tag or layer may end in one.
    is_unnumbered = _LAYER.fullmatch(text) or (entry.name in tag_names and not text.isdecimal())
    is_unnumbered = is_unnumbered or any(text[mark.end() :] in tag_names for mark in _TAG_MARK.finditer(text))
    if not is_unnumbered and (match := _LAST_NUMBER.fullmatch(text)):
        text = match[1]
        number = int(match[2])
    for mark in _TAG_MARK.finditer(text):
        rest = text[mark.end() :]
        tag = next((name for name in (rest, rest[:-1]) if name in tag_names), rest.rstrip(_SEPARATORS))
        if not tag or tag in tag_names or _may_be_unlisted_tag(tag, tag_names):
            return _Label(entry, text[: mark.start()].rstrip(" _-"), tag or None, number)
    return _Label(entry, text.rstrip(" _-"), None, number)


def _may_be_unlisted_tag(text: str, tag_names: set[str]) -> bool:
    """The file may list no tags, or give them a prefix. A title may have the mark too, as in "Enemy #2"."""
    if text.partition(" ")[0].isdecimal():
        return False
    return not tag_names or any(_last_word(name, text) >= 0 for name in tag_names)


def _without_tag(text: str, tag_names: Iterable[str]) -> tuple[str, str | None]:
    """Take out the tag that is named last; of two that end together, the longer."""
    spans = [(start + len(name), len(name), name) for name in tag_names if (start := _last_word(text, name)) >= 0]
    end, length, name = max(spans, default=(0, 0, None))
    return (text[: end - length] + text[end:]).strip(_SEPARATORS), name


def _last_word(text: str, word: str) -> int:
    start = text.rfind(word) if word else -1
    return -1 if start < 0 or text[:start][-1:].isalnum() or text[start + len(word) :][:1].isalnum() else start


def _grouped(labels: Iterable[_Label], field: str) -> dict[str, list[_Label]]:
    groups: dict[str, list[_Label]] = {}
    for label in labels:
        groups.setdefault(getattr(label, field), []).append(label)
    return groups


def _is_one_strip(strips: dict[str, list[_Label]], tags: Sequence[Tag]) -> bool:
    """Whether the differences between the names mean nothing, as when a script made them up."""
    labels = [label for strip in strips.values() for label in strip]
    if _has_default_parts(labels):
        return False
    if tags:  # in an export of several layers or sprites, no tag reaches beyond the longest
        return max(tag.last for tag in tags) >= max(map(len, strips.values()))
    return len(strips) == len(labels) and not _are_sprite_files(labels)


def _are_sprite_files(labels: Iterable[_Label]) -> bool:
    return all(_SPRITE_FILE.search(label.entry.name) for label in labels)


def _title(strip: str) -> str:
    return match[1] if (match := _LAYER.fullmatch(strip)) else strip


def _variant_names(strips: Sequence[str]) -> list[str]:
    """What tells each strip from the others: its layer, or else the words in which it differs."""
    if len(strips) == 1:
        return [""]
    layers = [_LAYER.fullmatch(strip) for strip in strips]
    if all(layers) and len({*map(_title, strips)}) == 1:
        return [match[2] for match in layers if match]
    return [rest or strip for rest, strip in zip(_without_shared_words(strips), strips, strict=True)]


def _without_shared_words(texts: Sequence[str]) -> list[str]:
    """Less those with which they all begin."""
    words = [_WORD.findall(text) for text in texts]
    shared = len([*takewhile(lambda column: len({*column}) == 1, zip(*words, strict=False))])
    return ["".join(each[shared:]).strip(_SEPARATORS) for each in words]


def _by_names(strip: Sequence[_Label], tags: Sequence[Tag], mistakes: Mistakes) -> _Tagged:
    groups = _grouped(strip, "tag")
    return [(_tag_of(name, members, tags, mistakes), members) for name, members in groups.items() if name]


def _by_places(
    strip: list[_Label], tags: Sequence[Tag], mistakes: Mistakes, *, counts_from_0: bool, counts_as_tags: bool
) -> _Tagged:
    numbers = [label.number for label in strip]
    if len(strip) == sum(tag.length for tag in tags) and numbers == [n for tag in tags for n in range(tag.length)]:
        ends = accumulate(tag.length for tag in tags)  # the tags were split, and the names count from each one's start
        return [(tag, strip[end - tag.length : end]) for tag, end in zip(tags, ends, strict=True)]
    if (again := _start_of_copy(strip)) and all(tag.last < again for tag in tags):
        cause = "the frames' names begin again here; give each layer a name of its own, and put {layer} in the names"
        mistakes.stop(strip[again].entry.place, cause)
    if not tags:
        return [(Tag("", "frames", 0, len(strip) - 1), strip)]
    if _has_gaps(strip, tags, counts_from_0):
        return _by_numbers(strip, tags, mistakes, counts_as_tags)
    for tag in tags:
        if tag.last >= len(strip):
            cause = f"{describe(tag.name)} ends at frame {tag.last}, and there are {len(strip)}, counted from 0"
            mistakes.add(f"{tag.place}.to", f"{cause}; {_ALL_FRAMES}")
    return ((tag, strip[tag.first : tag.last + 1]) for tag in tags)


def _start_of_copy(strip: Sequence[_Label]) -> int:
    """Where its numbered names all come a second time, or 0."""
    names = [label.entry.name for label in strip]
    count = len({*names})
    is_repeated = 1 < count < len(names) and strip[0].number is not None and names[count:] == names[:-count]
    return count if is_repeated else 0


def _has_gaps(strip: Sequence[_Label], tags: Sequence[Tag], counts_from_0: bool) -> bool:
    """Whether its frames are numbered as in their sprite, and some numbers are missing."""
    numbers = [label.number for label in strip if label.number is not None and label.tag is None]
    if len(numbers) < len(strip) or any(before >= after for before, after in pairwise(numbers)):
        return False
    spans_all = min(tag.first for tag in tags) == 0 and max(tag.last for tag in tags) == len(strip) - 1
    if len(strip) == 1 and spans_all and not counts_from_0:  # a lone frame has no number, so this one is the title's
        return False
    may_count_from_1 = not counts_from_0 and (spans_all or not _are_sprite_files(strip))
    return numbers[0] > may_count_from_1 or numbers[-1] - numbers[0] >= len(strip)


def _lies_in_order(strip: Sequence[_Label], tags: Sequence[Tag]) -> bool:
    """Whether the frames whose names have a tag stand where that tag says, as in an export of the whole sprite."""
    by_name: dict[str | None, list[Tag]] = {}
    for tag in tags:
        by_name.setdefault(tag.name, []).append(tag)
    in_place = [
        any(tag.first <= position <= tag.last for tag in by_name[label.tag])
        for position, label in enumerate(strip)
        if label.tag in by_name
    ]
    return bool(in_place) and all(in_place) and all(tag.last < len(strip) for tag in tags) and _fills_tags(strip, tags)


def _fills_tags(strip: Sequence[_Label], tags: Sequence[Tag]) -> bool:
    """Whether the names change only where a tag starts or ends. They do not if frames were left out."""
    starts = {tag.first for tag in tags}
    ends = {tag.last + 1 for tag in tags}
    found = {label.tag for label in strip}
    for position, label in enumerate(strip):
        if label.tag is None:  # then it lies in no tag, unless in one whose name could not be read from any frame's
            around = [tag.name for tag in tags if tag.first <= position <= tag.last]
            if around and found.issuperset(around):
                return False
        elif position and position not in starts:
            before = strip[position - 1]
            restarts = label.number == 0 != before.number
            if restarts or (before.tag not in (None, label.tag) and position not in ends):
                return False
    return True


def _tag_of(name: str, members: Sequence[_Label], tags: Sequence[Tag], mistakes: Mistakes) -> Tag:
    """The tag that some frames are named after. The list of tags may give it a prefix, such as the sprite's title."""
    unlisted = Tag(name, "frames", 0, len(members) - 1)
    namesakes = [tag for tag in tags if tag.name == name] or [tag for tag in tags if _last_word(tag.name, name) >= 0]
    fitting = [tag for tag in namesakes if tag.length == len(members)]
    if namesakes and not fitting:
        cause = f"{describe(name)} has {namesakes[0].length} frames, and {len(members)} are named after it"
        mistakes.add(namesakes[0].place, f"{cause}; give each tag a name of its own, and {_ALL_FRAMES}")
    elif len({(tag.direction, tag.repeat) for tag in fitting}) > 1:
        mistakes.add(fitting[1].place, f"two tags that play differently are both named {describe(name)}; rename one")
    return fitting[0]._replace(name=name) if fitting else unlisted


def _by_numbers(strip: Sequence[_Label], tags: Sequence[Tag], mistakes: Mistakes, counts_as_tags: bool) -> _Tagged:
    """Some frames were left out. Old releases moved the tags up to match, and new ones do not."""
    numbered = {label.number: label for label in strip}
    may_have_moved = not counts_as_tags and all(tag.last < len(strip) for tag in tags)
    for tag in tags:
        members = [numbered.get(number) for number in range(tag.first, tag.first + min(tag.length, len(strip) + 1))]
        if None in members or (may_have_moved and members != strip[tag.first : tag.last + 1]):
            cause = f"frames were left out, so those of {describe(tag.name)} cannot be told"
            mistakes.add(tag.place, f"{cause}; {_IGNORE_EMPTY}")
        yield tag, [label for label in members if label]


def _overlapping(tags: Sequence[Tag]) -> set[str]:
    """The places of the tags that share a frame with another."""
    places: set[str] = set()
    furthest = None
    for tag in sorted(tags, key=lambda tag: tag.first):
        if furthest and tag.first <= furthest.last:
            places |= {tag.place, furthest.place}
        if furthest is None or tag.last > furthest.last:
            furthest = tag
    return places


def _skipped_number(members: Sequence[_Label], *, may_restart: bool) -> str:
    """Where the numbers of a tag's frames do not count up by 1, if anywhere. `{tagframe}` restarts in an overlap."""
    numbers = [label.number for label in members if label.number is not None]
    steps = [after - before for before, after in pairwise(numbers)]
    if len(numbers) < len(members) or not any(steps) or (may_restart and min(steps) < 1):
        return ""
    for (before, after), step in zip(pairwise(members), steps, strict=True):
        if step != 1:
            return f"{describe(after.entry.name)} follows {describe(before.entry.name)}"
    return ""


def _late_start(tag: Tag, first: _Label, counts_as_tags: bool) -> str:
    """How a tag's first frame has too high a number, if it does. A format may count from 1 as well as 0."""
    looks_default = tag.first == 0 and first.tag is None and _are_sprite_files([first])
    if (counts_as_tags or looks_default) and (first.number or 0) > tag.first:
        return f"{describe(first.entry.name)} stands where frame {tag.first} should"
    return ""
