"""Names for clips that their authors did not name."""

import re
from pathlib import Path

_DEFAULT = re.compile(
    r"|.*mixamo\.com.*|(.*\|)?(unreal )?(take|anim|animation|animstack|action|scene|layer)[ _.]?\d*", re.IGNORECASE
)


def is_default_name(name: str) -> bool:
    """Whether this is what an exporter calls a clip that nobody named, such as "Take 001"."""
    return _DEFAULT.fullmatch(name) is not None


def usable_stem(path: Path) -> str:
    """A file's name, less what a reference would split at and any bytes that are not text."""
    return "".join(letter if letter.isprintable() and letter not in "#\\" else "_" for letter in path.stem)
