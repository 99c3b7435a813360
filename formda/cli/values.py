"""From the text of a flag to an option's value, and from options in a message back to flags."""

import argparse
import ast
import re
from collections.abc import Callable, Collection
from fractions import Fraction
from typing import Any

from formda.errors import printed
from formda.validation.search import tune


def literal(text: str) -> Any:
    """A number, None, a list with commas, a range such as 2:6 with both ends, or else the text.

    Any of them inside tune(…) are the candidates of an option.
    """
    if inner := re.fullmatch(r"tune\((.*)\)", text):
        values = literal(inner[1])
        return tune(values if isinstance(values, list | tuple | range) else [values])
    if span := re.fullmatch(r"(\d+)(?::|-|\.\.)(\d+)", text):
        return range(int(span[1]), int(span[2]) + 1)
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return [literal(part.strip()) for part in text.split(",")] if "," in text else text


def _pairs(text: str) -> dict[str, float]:
    """Labels may hold commas and equals signs, so an entry ends at its number."""
    entry = r"\s*(.+?)\s*=\s*([-+]?[\d./]+(?:[eE][-+]?\d+)?)\s*(?:,|$)"
    if re.sub(entry, "", text):
        raise argparse.ArgumentTypeError(f"cannot read {text!r}")
    return {label: _share(number) for label, number in re.findall(entry, text)}


def _share(text: str) -> float:
    try:
        return float(Fraction(text))
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"cannot read {text!r} as a number") from None


def _priors(text: str) -> Any:
    if "=" in text:
        return _pairs(text)
    return [_share(part) for part in text.strip("[]").split(",")] if "," in text else text


def _costs(text: str) -> dict[tuple[str, ...], float]:
    costs = {tuple(map(str.strip, pair.split(":"))): cost for pair, cost in _pairs(text).items()}
    if any(len(pair) != 2 for pair in costs):
        raise argparse.ArgumentTypeError(f"cannot read {text!r}; write true:assigned=cost")
    return costs


def _names(text: str) -> Any:
    """Split at commas, but not inside a term such as poly(x, 2)."""
    return (
        literal(text)
        if text[:1] in "[{"
        else [part.strip() for part in re.split(r",(?![^()]*\))", text)]
    )


def _by_column(text: str) -> dict[str, str]:
    """Entries such as q1=Age;q2=Income."""
    entries = [entry.partition("=") for entry in text.split(";")]
    if not all(equals for _, equals, _ in entries):
        raise argparse.ArgumentTypeError(f"cannot read {text!r}; write column=text;column=text")
    return {column.strip(): value.strip() for column, _, value in entries}


def _lines(text: str) -> list[Any]:
    parts = [literal(part.strip()) for part in text.split(",") if part]
    return [
        line for part in parts for line in (part[: 10**6] if isinstance(part, range) else [part])
    ]


def _marks(text: str) -> Any:
    def listed(marks: str) -> list[str]:
        return [mark.strip() for mark in marks.split(",") if mark]

    return {k: listed(v) for k, v in _by_column(text).items()} if "=" in text else listed(text)


def as_flags(message: str, known: Collection[str]) -> str:
    """Spell the options that a message recommends as the command line takes them."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1], literal(match[2] or "None")
        if name not in known:
            return match[0]
        if name == "missing" and not isinstance(value, str):  # the reader's, and not the fit's
            name = "na"
        name = "--" + name.replace("_", "-")
        if isinstance(value, bool):
            return name if value else f"--no-{name[2:]}"
        if value is None:
            return name
        text = _as_text(value)
        if re.fullmatch(r"\w[\w,]*", text):
            return f"{name} {text}"
        return f"{name} {text!r}" if len(text) == 1 else f'{name}="{text}"'

    value = r"""\{[^{}]*\}|\[[^][]*\]|'[^']*'|"[^"]*"|\d+(?:\.\d+)?|True|False"""
    return re.sub(rf"(?<![\w-])(?<!\w\()(\w+)=(?!=)({value})?", flag, message)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return ";".join(f"{column}={_as_text(part)}" for column, part in value.items())
    return ",".join(map(printed, value)) if isinstance(value, list) else str(value)


CONVERTERS: dict[str, Callable[[str], Any]] = {
    "priors": _priors,
    "costs": _costs,
    "methods": _names,
    "cache": str,
    "keep": lambda text: (
        [_names(block) for block in text.split(";")] if ";" in text else _names(text)
    ),
    "na": _marks,
    "skip": _lines,
    "labels": _names,
    "variable_labels": _by_column,
    **dict.fromkeys(
        "weights subject subset id test reference sheet sep decimal encoding".split(), str
    ),
}
