"""Cut a formula into its operators and the variables between them."""

import re
from typing import NamedTuple

from formda.errors import FormdaError

# Beyond ASCII anything but a space may be in a name: m², vowel signs, joiners.
_LETTER = r"(?:[\w.]|[^\x00-\x7f\s])"
_TOKEN = re.compile(
    rf"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')
        |(?P<quoted>`[^`]*`)
        |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?!{_LETTER}))
        |(?P<attribute>(?<=[)\]`])\.[\w.]+)
        |(?P<name>{_LETTER}+)
        |(?P<symbol>\*\*|%in%|[=!<>]=|\S)""",
    re.VERBOSE,
)
_OPERATORS = {"~", "+", "-", "*", "/", ":", "^", "**", ")"}
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(NamedTuple):
    """A word, literal or symbol, and where it starts."""

    kind: str
    text: str
    start: int


# An operator of the formula language, or the tokens of one variable.
Piece = str | list[Token]


def tokenize(text: str) -> list[Token]:
    """The words, literals and symbols of a formula or a condition."""
    tokens = [Token(str(m.lastgroup), m.group(), m.start()) for m in _TOKEN.finditer(text)]
    for token in tokens:
        if token.text in {"`", '"', "'"}:
            raise FormdaError(f"The quote at {text[token.start :][:30]!r} is never closed.")
    return tokens


def split(formula: str) -> list[Piece]:
    """The formula as operators and variables; inside a call, operators are arithmetic."""
    pieces: list[Piece] = []
    variable: list[Token] = []
    depth = 0
    for token in tokenize(formula):
        if not depth and (token.text in _OPERATORS or (token.text == "(" and not variable)):
            pieces.append(token.text)
            variable = []
            continue
        if not variable:
            pieces.append(variable)
        variable.append(token)
        depth += _DEPTH.get(token.text, 0)
    if depth or pieces.count("(") != pieces.count(")"):
        raise FormdaError(f"The brackets in the formula {formula[:200]!r} do not match.")
    return pieces
