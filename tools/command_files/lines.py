"""Reading commands a line at a time, and answering each before the next is read."""

import io
from collections.abc import Generator, Mapping
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from ...assets.json_text import Fields, Mistakes, parse_json
from ...engine.errors import AssetError, GambolError, no_such
from ...engine.limits import limits
from ...systems.worlds import scratch_world
from .session import COMMANDS, Answer, Session


def answers(stream: BinaryIO, *, name: str, root: Path) -> Generator[Answer, None, None]:
    """Run each command in a world of its own. One that fails is answered with its error, and reading goes on."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    with scratch_world():
        session = Session(root)
        for number in count(1):
            try:
                line = text.readline(limits.text_bytes + 1)
            except UnicodeDecodeError:
                yield _failure(number, f"{name}: line {number} or a later one is not UTF-8 text; save it as UTF-8")
                return
            if len(line) > limits.text_bytes:
                yield _failure(number, f"{name}: line {number}: its length exceeds gambol.limits.text_bytes")
                return
            if not line:
                return
            if line.strip() and not line.lstrip().startswith(("#", "//")):
                yield _answer(session, line.rstrip(), name, number)


def _failure(number: int, message: str) -> Answer:
    return {"ok": False, "line": number, "error": message}


def _answer(session: Session, line: str, name: str, number: int) -> Answer:
    try:
        request = parse_json(line, name, first_line=number)
    except AssetError as error:
        advice = "; a command is written on one line" if str(error).endswith("ends too early") else ""
        return _failure(number, f"{error}{advice}")
    try:
        return {"ok": True, "line": number, **_run(session, request)}
    except GambolError as error:
        return _failure(number, "\n".join(f"{name}: line {number}: {cause}" for cause in str(error).split("\n")))


def _run(session: Session, request: Any) -> Answer:
    keys = request if isinstance(request, Mapping) else ()
    written = next((request[key] for key in keys if key.casefold() == "command"), None)
    if not isinstance(written, str):
        raise AssetError('expected an object that names its command, such as {"command": "tick", "seconds": 1}')
    command = COMMANDS.get(written.casefold()) or COMMANDS.get(written.casefold().removeprefix("animator."))
    if command is None:
        raise AssetError(no_such("command", written, COMMANDS))
    mistakes = Mistakes("")
    fields = Fields(request, "", mistakes, ("command", *command.required, *command.optional), required=command.required)
    mistakes.raise_if_any()
    return command.run(session, fields)
