"""The `When` language, compiled to postfix. Precedence and chained comparisons are Python's."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, NoReturn

from ...engine.data.controller import Condition, Op
from ...engine.errors import no_such
from ...engine.limits import limits
from ..json_text import describe

Instruction = tuple[Op, float]

KEYWORDS = frozenset({"and", "or", "not", "true", "false"})  # in any letter case, unless that is a declared name
RESERVED = ("False", "True", "and", "not", "or")  # as Python spells them

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)|(?P<name>[^\W\d]\w*)|&&|\|\||[<>=!~]=|=[<>]|<>|\S"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ALIASES = {"&&": "and", "||": "or", "!": "not"}
_MEANT = {"=": "==", "&": "and", "|": "or", "~=": "!=", "<>": "!=", "=>": ">=", "=<": "<=", ",": "."}
_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN = range(7)
_BINARY = {
    "or": (_OR, Op.OR),
    "and": (_AND, Op.AND),
    "<": (_COMPARISON, Op.LESS),
    "<=": (_COMPARISON, Op.LESS_EQUAL),
    ">": (_COMPARISON, Op.GREATER),
    ">=": (_COMPARISON, Op.GREATER_EQUAL),
    "==": (_COMPARISON, Op.EQUAL),
    "!=": (_COMPARISON, Op.NOT_EQUAL),
    "+": (_SUM, Op.ADD),
    "-": (_SUM, Op.SUBTRACT),
    "*": (_PRODUCT, Op.MULTIPLY),
    "/": (_PRODUCT, Op.DIVIDE),
}
_FUNCTIONS = {"abs": Op.ABS, "min": Op.MIN, "max": Op.MAX}  # only before a bracket, so parameters may have these names
# A chain such as a < b < c repeats b, so chains nested in chains would double the program at each level.
_MOST_STEPS_PER_CHARACTER = 8


def compile_condition(
    text: str, names: Mapping[str, Instruction], word: Callable[[str, str, Collection[str]], str] = no_such
) -> tuple[Condition, list[str]]:
    """The condition and its mistakes. `names` has the instruction that pushes each name; `word` words a wrong one."""
    parser = _Parser(text, names)
    causes = []
    try:
        parser.parse()
    except _Malformed as error:
        causes.append(str(error))
    except RecursionError:
        causes.append("is nested too deeply")
    causes += [word("parameter", name, names) for name in list(parser.unknown)[:20]]
    return Condition(text.strip(), () if causes else tuple(parser.program)), causes


def _as_letter(character: re.Match[str]) -> str:
    """A plain letter for whatever an identifier may hold, since `\\w` leaves out combining marks and more."""
    return "x" if f"x{character[0]}".isidentifier() else character[0]


class _Malformed(Exception):
    """The text is no condition."""


class _Token(NamedTuple):
    kind: str  # "number", "name", "end", or the operator or keyword itself
    text: str
    start: int


class _Parser:
    """Precedence climbing: it loops along a chain of operators, and recurses only into what is nested."""

    def __init__(self, text: str, names: Mapping[str, Instruction]) -> None:
        self.text = text
        self.names = names
        self.program: list[Instruction] = []
        self.unknown: dict[str, None] = {}
        self._matches = _TOKEN.finditer(_NOT_ASCII.sub(_as_letter, text))
        self._next = _Token("end", "", 0)
        self._take()

    def parse(self) -> None:
        if self._next.kind != "end":
            self._expression(_OR, 0)
        if self._next.kind != "end":
            self._fail(self._next, "an operator such as and, or, > or ==")

    def _take(self) -> _Token:
        taken = self._next
        match = next(self._matches, None)
        if match is None:
            self._next = _Token("end", "", len(self.text))
        else:
            text = self.text[match.start() : match.end()]
            word = text.lower()
            is_keyword = word in KEYWORDS and text not in self.names
            kind = word if is_keyword else match.lastgroup or _ALIASES.get(word, word)
            self._next = _Token(kind, text, match.start())
        return taken

    def _expression(self, loosest: int, depth: int) -> None:
        self._operand(loosest, depth)
        compared: slice | None = None  # the right side of the comparison just made
        while self._next.kind in _BINARY and _BINARY[self._next.kind][0] >= loosest:
            level, op = _BINARY[self._take().kind]
            chained = level == _COMPARISON and compared is not None
            if chained and compared:
                self.program += self.program[compared]
                if len(self.program) > _MOST_STEPS_PER_CHARACTER * len(self.text):
                    raise _Malformed("has too many chained comparisons inside one another; join them with and")
            start = len(self.program)
            self._expression(level + 1, depth)
            compared = slice(start, len(self.program)) if level == _COMPARISON else None
            self.program += [(op, 0.0), (Op.AND, 0.0)] if chained else [(op, 0.0)]

    def _operand(self, loosest: int, depth: int) -> None:
        if depth > limits.expression_depth:
            raise _Malformed(f"is nested more than {limits.expression_depth} deep (gambol.limits.expression_depth)")
        token = self._take()
        match token.kind:
            case "number":
                if not math.isfinite(number := float(token.text)):
                    self._fail(token, "a finite number")
                self.program.append((Op.NUMBER, number))
            case "true" | "false":
                self.program.append((Op.NUMBER, float(token.kind == "true")))
            case "name" if self._next.kind == "(" and token.text.lower() in _FUNCTIONS:
                self._call(token, depth + 1)
            case "name" if name := self._declared(token.text):
                self.program.append(self.names[name])
            case "name":
                self.unknown[token.text] = None
            case "not":
                self._expression(max(loosest, _NOT), depth + 1)
                self.program.append((Op.NOT, 0.0))
            case "-":
                self._operand(_SIGN, depth + 1)
                self.program.append((Op.NEGATE, 0.0))
            case "+":
                self._operand(_SIGN, depth + 1)
            case "(":
                self._expression(_OR, depth + 1)
                if self._next.kind != ")":
                    self._fail(self._next, f'the ")" that closes column {token.start + 1}')
                self._take()
            case _:
                self._fail(token, "a number, a parameter or a trigger")

    def _call(self, function: _Token, depth: int) -> None:
        op = _FUNCTIONS[function.text.lower()]
        self._take()
        self._expression(_OR, depth)
        if op == Op.ABS:
            self.program.append((op, 0.0))
        elif self._next.kind != ",":
            self._fail(self._next, f"a comma, since {function.text} takes two values or more")
        while op != Op.ABS and self._next.kind == ",":
            self._take()
            self._expression(_OR, depth)
            self.program.append((op, 0.0))
        if self._next.kind != ")":
            self._fail(self._next, f'the ")" that closes {function.text}')
        self._take()

    def _declared(self, name: str) -> str | None:
        """An accented letter is the same whether it is one character or two."""
        spellings = name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)
        return next(filter(self.names.__contains__, spellings), None)

    def _fail(self, token: _Token, wanted: str) -> NoReturn:
        where = f"column {token.start + 1} of {describe(self.text)}"
        if token.kind == "end":
            raise _Malformed(f"expected {wanted} at the end of {describe(self.text)}")
        hint = f'; did you mean "{_MEANT[token.text]}"?' if token.text in _MEANT else ""
        raise _Malformed(f"expected {wanted}, not {describe(token.text)}, at {where}{hint}")
