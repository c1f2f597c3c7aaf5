"""The text of a BVH file: a hierarchy of joints, and then a row of numbers for each frame."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Doubles
from ...engine.errors import AssetError, no_such
from ...engine.limits import limits

POSITIONS = ("Xposition", "Yposition", "Zposition")
ROTATIONS = ("Xrotation", "Yrotation", "Zrotation")  # in degrees
SCALES = ("Xscale", "Yscale", "Zscale")

_CHANNELS = {name.upper(): name for name in (*POSITIONS, *ROTATIONS, *SCALES)}
_WORD = re.compile(r"[\s:]*+([{}]|[^\s{}:]*+)")
_NAME = re.compile(r"\s*+([^{}\r\n]{0,1000}+)")
_LINE = re.compile(r"[^\r\n]++")
_LARGEST_NUMBER = 1e30  # sums of these still fit a 32-bit float
_BYTES_PER_VALUE = 64  # as it is parsed, turned into keys and loaded


@dataclass
class Joint:
    """A `ROOT`, a `JOINT` or an `End Site`."""

    name: str
    parent: int | None
    is_end_site: bool
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)  # from its parent, in the file's units
    columns: dict[str, int] = field(default_factory=dict)  # of each of its channels in a frame, in the file's order


class Take(NamedTuple):
    joints: list[Joint]  # parents first
    frames: Doubles  # (frames, channels)
    frame_time: float  # seconds
    stated_frames: int


def parse(text: str, name: str) -> Take:
    """Keywords match in any letter case, and any white space separates words."""
    scanner = _Scanner(text, name)
    scanner.expect("HIERARCHY")
    joints = _joints(scanner)
    width = sum(len(joint.columns) for joint in joints)
    if not scanner.accept("MOTION"):
        scanner.expect("")
        return Take(joints, np.zeros((0, width)), 0.0, 0)
    scanner.expect("Frames")
    stated = scanner.count("the number of frames")
    scanner.expect("Frame")
    scanner.expect("Time")
    frame_time = scanner.number()
    if stated > 1 and not 1e-6 <= frame_time <= 1e6:
        raise scanner.error(f"the frame time is {frame_time:g}; it is the seconds between frames, such as 0.0333333")
    frames = _frames(scanner, width, stated)
    if width and len(frames) < stated - 1:  # writers are often out by one
        raise AssetError(f'{name}: is truncated: it has {len(frames):,} of the {stated:,} frames that "Frames:" states')
    return Take(joints, frames, frame_time, stated)


class _Scanner:
    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        self._at = 0

    def error(self, cause: str) -> AssetError:
        line_feeds, returns, both = (self._text.count(end, 0, self._at) for end in ("\n", "\r", "\r\n"))
        return AssetError(f"{self._name}: line {line_feeds + returns - both + 1}: {cause}")

    def unexpected(self, word: str, wanted: str) -> AssetError:
        if not word:
            return self.error(f"the file is truncated: it ends before {wanted}")
        return self.error(f"expected {wanted}, not {word[:40]!r}")

    def _take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        assert match  # both patterns match the empty string
        self._at = match.end()
        return match[1]

    def word(self) -> str:
        """The next word or brace, or "" at the end."""
        return self._take(_WORD)

    def joint_name(self) -> str:
        """The rest of the line, since a name may hold spaces and colons."""
        return " ".join(self._take(_NAME).split())

    def accept(self, keyword: str) -> bool:
        start = self._at
        if self.word().upper() == keyword.upper():
            return True
        self._at = start
        return False

    def expect(self, keyword: str) -> None:
        if not self.accept(keyword):
            raise self.unexpected(self.word(), f'"{keyword}"' if keyword else '"ROOT" or "MOTION"')

    def number(self) -> float:
        return self.as_number(self.word())

    def as_number(self, word: str) -> float:
        try:
            number = float(word.replace(",", "."))
        except ValueError:
            number = math.nan
        if not abs(number) < _LARGEST_NUMBER:
            raise self.unexpected(word, "a finite number")
        return number

    def count(self, what: str) -> int:
        number = self.number()
        if number < 0 or not number.is_integer():
            raise self.error(f"{what} is {number:g}, and must be a whole number")
        return int(number)

    def lines(self) -> Iterator[str]:
        for match in _LINE.finditer(self._text, self._at):
            self._at = match.end()
            yield match[0]


def _joints(scanner: _Scanner) -> list[Joint]:
    joints: list[Joint] = []
    open_joints: list[int] = []
    width = 0
    scanner.expect("ROOT")
    word = "ROOT"
    while True:
        keyword = word.upper()
        if keyword in ("ROOT", "JOINT", "END", "ENDSITE"):
            if len(joints) == limits.nodes:
                raise scanner.error(f"its joints exceed the {limits.nodes:,} of gambol.limits.nodes")
            name = scanner.joint_name()
            scanner.expect("{")
            is_end_site = keyword.startswith("END")
            parent = open_joints[-1] if open_joints else None
            open_joints.append(len(joints))
            joints.append(Joint(name, parent, is_end_site))
        elif keyword == "OFFSET":
            joints[open_joints[-1]].offset = (scanner.number(), scanner.number(), scanner.number())
        elif keyword == "CHANNELS":
            width = _add_channels(scanner, joints[open_joints[-1]], width)
        elif keyword == "}":
            open_joints.pop()
        else:
            raise scanner.unexpected(word, '"OFFSET", "CHANNELS", "JOINT", "End Site" or "}"')
        if open_joints:
            word = scanner.word()
        elif scanner.accept("ROOT"):
            word = "ROOT"
        else:
            return joints


def _add_channels(scanner: _Scanner, joint: Joint, column: int) -> int:
    """Give the joint's channels the columns from `column` on, and return the next free one."""
    for _ in range(scanner.count("the number of channels")):
        word = scanner.word()
        channel = _CHANNELS.get(word.upper())
        if channel is None:
            raise scanner.error(no_such("channel", word[:40], _CHANNELS.values()))
        if channel in joint.columns:
            raise scanner.error(f'"{joint.name}" has the channel {channel} twice')
        joint.columns[channel] = column
        column += 1
    return column


def _frames(scanner: _Scanner, width: int, stated: int) -> Doubles:
    """A frame begins on a new line, and may be wrapped over several."""
    if width == 0:
        return np.zeros((0, 0))
    most_values = limits.decoded_bytes // _BYTES_PER_VALUE
    values = array("d")
    for line in scanner.lines():
        filled = len(values) % width
        words = line.replace(",", ".").split(None, width)  # some locales write a decimal comma
        if filled + len(words) > width:
            frame = len(values) // width + 1
            raise scanner.error(f"frame {frame:,} does not have one number for each of the {width:,} channels")
        if max(len(values) + len(words), stated * width) > most_values:
            raise scanner.error("its frames would unpack to more than gambol.limits.decoded_bytes")
        values.extend(_numbers(scanner, words))
    if len(values) % width:
        raise scanner.error(f"the file is truncated: its last frame has {len(values) % width:,} of {width:,} numbers")
    return np.frombuffer(values).reshape(-1, width)


def _numbers(scanner: _Scanner, words: list[str]) -> list[float]:
    """Convert a whole line at once, and go through its words only to find a fault."""
    try:
        numbers = list(map(float, words))
    except ValueError:
        numbers = [math.nan]
    return numbers if math.hypot(*numbers) < _LARGEST_NUMBER else list(map(scanner.as_number, words))
