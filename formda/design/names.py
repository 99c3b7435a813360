"""Decide what each name in a variable means: a column, a function, or the caller's scalar."""

import ast
import builtins
import keyword
import unicodedata
from collections.abc import Collection, Mapping, Set
from itertools import pairwise
from types import ModuleType
from typing import Any

import pandas as pd

from formda.design.frames import no_column
from formda.design.functions import FUNCTIONS
from formda.design.tokens import Token
from formda.design.transforms import LEARNERS
from formda.design.variables import Variable
from formda.errors import FormdaError, caller, suggestion

# Python's words, unlike its symbols, have the precedence of R's logical operators.
_LITERALS = {
    "TRUE": "True",
    "FALSE": "False",
    "^": "**",
    "!": "not",
    "&": "and",
    "|": "or",
    "%in%": "in",
}
_FACTOR_CALLS = {"C", "factor", "as.factor", "relevel"}


def resolve(tokens: list[Token], formula: str, columns: Collection[str]) -> Variable:
    """Turn a variable's tokens into Python in which every name is a safe alias."""
    text = formula[tokens[0].start : tokens[-1].start + len(tokens[-1].text)]
    tokens = _unquote(tokens)
    if len(tokens) == 1 and tokens[0].kind != "string":
        return Variable.of_column(_column(tokens[0].text, columns))
    if text in columns:
        raise FormdaError(f"Put the column {text!r} between backticks: `{text}`.")

    used: dict[str, int] = {}
    scope: dict[str, Any] = {}
    words = ["", "", *(token.text for token in tokens), ""]
    code, bare = [], []
    head: str | None
    for i, token in enumerate(tokens):
        call, before, word, after = words[i : i + 4]
        if token.kind == "quoted":
            head, tail = _column(word, columns), ""
        elif token.kind != "name" or after == "=":
            code.append(_LITERALS.get(word, word) if token.kind == "symbol" else word)
            continue
        else:
            head, tail = _split_column(word, columns, called=after == "(")
        # A column may be called `class` or `in`, but an operator never follows an operator.
        if head is None or (keyword.iskeyword(word) and i and _ends_operand(tokens[i - 1])):
            code.append(_other_name(word, before, after, scope, columns))
        else:
            as_given = call in _FACTOR_CALLS and before == "(" and after in {",", ")"}
            position = used.setdefault(head, len(used))
            bare += (
                [head]
                if not as_given
                and (not tail or tail.startswith(".cat."))
                and not after.startswith(".")
                else []
            )
            code.append(f"_{'cell' if as_given else 'column'}{position}{tail}")
    try:
        ast.parse(" ".join(code), mode="eval")
    except SyntaxError as error:
        raise FormdaError(
            f"Cannot read {text!r} in the formula. Join terms with +, and put a name that has "
            "spaces or symbols between backticks."
        ) from error
    if not used:
        raise FormdaError(f"{text!r} in the formula uses no column of the data.")
    learners = tuple(a.text for a, b in pairwise(tokens) if a.text in LEARNERS and b.text == "(")
    return Variable(text, tuple(used), " ".join(code), scope, learners, tuple(bare))


def _unquote(tokens: list[Token]) -> list[Token]:
    """Make `a b` and Q("a b") one token that holds the bare name."""
    result: list[Token] = []
    for token in tokens:
        result.append(token._replace(text=token.text[1:-1]) if token.kind == "quoted" else token)
        match result[-4:]:
            case [("name", "Q", start), (_, "(", _), ("string", text, _), (_, ")", _)]:
                result[-4:] = [Token("quoted", ast.literal_eval(text), start)]
    return result


def _ends_operand(token: Token) -> bool:
    return token.text in {")", "]"} if token.kind == "symbol" else True


def _find(name: str, columns: Collection[str]) -> str | None:
    if name in columns:
        return name
    if name.isascii():
        return None
    # Keyboards and files spell µ or é in more than one way.
    normal = unicodedata.normalize("NFKC", name)
    return next((c for c in columns if unicodedata.normalize("NFKC", c) == normal), None)


def _column(name: str, columns: Collection[str]) -> str:
    found = _find(name, columns)
    if found is None:
        raise no_column(name, columns)
    return found


def _split_column(word: str, columns: Collection[str], called: bool) -> tuple[str | None, str]:
    """The longest column that starts a dotted name, and the attributes after it."""
    parts = word.split(".")
    if called and (word in FUNCTIONS or parts[0] == "np"):
        return None, ""
    for stop in range(len(parts) - called, 0, -1):
        found = _find(".".join(parts[:stop]), columns)
        if found is not None:
            return found, "".join(f".{part}" for part in parts[stop:])
    return None, ""


def _other_name(
    word: str, before: str, after: str, scope: dict[str, Any], columns: Collection[str]
) -> str:
    """Code for a name that is no column; what it takes from the caller goes into `scope`."""
    if keyword.iskeyword(word) or word in _LITERALS:
        return _LITERALS.get(word, word)
    head, dot, tail = (word, "", "") if word in FUNCTIONS else word.partition(".")
    ours = head in FUNCTIONS or head in LEARNERS
    frame, _ = caller()
    theirs = {**frame.f_globals, **frame.f_locals}
    if ours and (after == "(" or head not in theirs):
        return f"_ours[{head!r}]{dot}{tail}"
    if head not in theirs:
        if hasattr(builtins, head) and (after == "(" or isinstance(vars(builtins)[head], type)):
            return word
        if after == "(":
            raise FormdaError(
                f"There is no function {word!r}. {suggestion(word, [*LEARNERS, *FUNCTIONS])}"
            )
        raise no_column(word, columns)
    value = theirs[head]
    if dot and not isinstance(value, ModuleType):
        try:
            for attribute in tail.split("."):
                value = getattr(value, attribute)
        except AttributeError:
            raise no_column(word, columns) from None
        head, dot, tail = word, "", ""
    # A sequence can be a setting, as in knots=k, but never stands in for a column.
    if pd.api.types.is_list_like(value) and not isinstance(value, Mapping | Set) and before != "=":
        raise no_column(word, columns)
    scope[head] = value
    return f"_theirs[{head!r}]{dot}{tail}"
