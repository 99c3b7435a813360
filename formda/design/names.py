"""Decide what each name in a variable means: a column, a function, or the caller's scalar."""

import ast
import builtins
import keyword
import unicodedata
import warnings
from collections.abc import Collection, Mapping, Set
from itertools import pairwise
from typing import Any

import pandas as pd

from formda.design.frames import no_column
from formda.design.functions import FUNCTIONS, INSTEAD
from formda.design.tokens import Token, tokenize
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
# How these functions get a column that is their first argument: by its labels, or by its codes.
_VIEWS = {
    **dict.fromkeys(["C", "factor", "as.factor", "relevel"], "levels"),
    **dict.fromkeys(["as.numeric", "as.integer"], "numbers"),
}


def resolve(tokens: list[Token], text: str, columns: Collection[str]) -> Variable:
    """Turn a variable's tokens into Python in which every name is a safe alias."""
    tokens = _with_sequences(_unquote(tokens))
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
        elif token.kind == "name" and after == "=":  # R writes include.lowest, Boundary.knots
            code.append(word.replace(".", "_").lower() if "." in word else word)
            continue
        elif token.kind != "name":
            code.append(_LITERALS.get(word, word) if token.kind == "symbol" else word)
            continue
        else:
            head, tail = _split_column(word, columns, called=after == "(")
        # A column may be called `class` or `in`, but an operator never follows an operator.
        if head is None or (keyword.iskeyword(word) and i and _ends_operand(tokens[i - 1])):
            code.append(_other_name(word, before, after, scope, columns))
        else:
            is_first = before == "(" and after in {",", ")"} and not tail
            view = _VIEWS.get(call, "column") if is_first else "column"
            if view == "levels" and after == ")" and _VIEWS.get(words[i - 2]) == "numbers":
                view = "numbers"  # as.numeric(factor(x)) must remember its positions too
            whole = (not tail or tail.startswith(".cat.")) and not after.startswith(".")
            if view == "column" and whole:
                bare.append(head)
            code.append(f"_{view}{used.setdefault(head, len(used))}{tail}")
    try:
        ast.parse(" ".join(code), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        advice = (
            "For a function of each column in a range write across(v1:v9, log)."
            if ":" in words
            else "Join terms with +, and put a name that has spaces or symbols between backticks."
        )
        raise FormdaError(f"Cannot read {text[:200]!r} in the formula. {advice}") from error
    if not used:
        raise FormdaError(f"{text!r} in the formula uses no column of the data.")
    learners = tuple(a.text for a, b in pairwise(tokens) if a.text in LEARNERS and b.text == "(")
    return Variable(text, tuple(used), " ".join(code), scope, learners, tuple(bare))


def column_of(tokens: list[Token], columns: Collection[str]) -> str | None:
    """The column that the tokens name, or None if they are more than a name."""
    match _unquote(tokens):
        case [token]:
            return _column(literal(token) if token.kind == "string" else token.text, columns)
    return None


def literal(token: Token) -> str:
    """The text inside quotes."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of an escape such as \d in a pattern
            return str(ast.literal_eval(token.text))
    except (SyntaxError, ValueError):
        raise FormdaError(f"Cannot read the text {token.text} in the formula.") from None


def _with_sequences(tokens: list[Token]) -> list[Token]:
    """Make R's 1:5 a call, except where the colon is Python's, in a slice or a dict."""
    if any(token.text in {"[", "{"} for token in tokens):
        return tokens
    result: list[Token] = []
    for token in tokens:
        result.append(token)
        match result[-4:]:
            case [
                (_, "=" | "(" | "," | "%in%", _),
                ("number", a, _),
                (_, ":", _),
                ("number", b, _),
            ]:
                result[-3:] = tokenize(f"seq({a}, {b})")
    return result


def _unquote(tokens: list[Token]) -> list[Token]:
    """Make `a b` and Q("a b") one token that holds the bare name."""
    result: list[Token] = []
    for token in tokens:
        result.append(token._replace(text=token.text[1:-1]) if token.kind == "quoted" else token)
        match result[-4:]:
            case [("name", "Q", start), (_, "(", _), ("string", _, _) as text, (_, ")", _)]:
                result[-4:] = [Token("quoted", literal(text), start)]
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
    # In I(x * T), T is more likely a column that the data lacks than R's TRUE.
    is_column = head in {"T", "F"} and before not in {"=", "==", "!=", ","}
    ours = (head in FUNCTIONS or head in LEARNERS) and not is_column
    frame, _ = caller()
    theirs = {**frame.f_globals, **frame.f_locals}
    if ours and (after == "(" or head not in theirs):
        return f"_ours[{head!r}]{dot}{tail}"
    if head not in theirs:
        if hasattr(builtins, head) and (after == "(" or isinstance(vars(builtins)[head], type)):
            return word
        if after == "(":
            functions = [*LEARNERS, *filter(lambda name: callable(FUNCTIONS[name]), FUNCTIONS)]
            advice = INSTEAD.get(word) or suggestion(word, functions)
            raise FormdaError(f"Cannot use the function {word!r} here. {advice}")
        if word == ".":
            raise FormdaError("For a function of each column write across(., log).")
        if word == "NA":
            raise FormdaError("A formula cannot make a value missing. Leave rows out with subset=.")
        raise no_column(word, columns)
    value = theirs[head]
    if dot:
        try:
            for attribute in tail.split("."):
                value = getattr(value, attribute)
        except AttributeError:
            raise no_column(word, columns) from None
    # A sequence can be a setting, as in knots=k, but never stands in for a column.
    if pd.api.types.is_list_like(value) and not isinstance(value, Mapping | Set) and before != "=":
        raise no_column(word, columns)
    scope[word] = value
    return f"_theirs[{word!r}]"
