"""Small pieces of APA style."""

import math
import re
from collections.abc import Sequence

import numpy as np

from formda.errors import plural
from formda.report.formats import show
from formda.report.prose import say

ALPHA = 0.05
INDENT = "\u2003"  # of a row under a heading row

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def series(items: Sequence[object], last: str = "and") -> str:
    """Items as a sentence lists them: a, b, and c.

    Examples
    --------
    >>> series(["price", "lot"])
    'price and lot'
    """
    if len(items) < 3:
        return say(f" {last} ".join(["{}"] * len(items)), *items)
    return say("{}, " * (len(items) - 1) + last + " {}", *items)


def left_to_right(text: str) -> str:
    """Keep a list of Persian, Arabic or Hebrew names in its order, by a mark after each."""
    return re.sub("(?<=[\u0590-\u06ff])(?=[,;.)]| \\()", "\u200e", text)


def in_sentence(title: str) -> str:
    """A title without its first capital, unless that begins an abbreviation.

    Examples
    --------
    >>> in_sentence("Logistic regression"), in_sentence("PLS regression")
    ('logistic regression', 'PLS regression')
    """
    return title if title[1:2].isupper() else title[0].lower() + title[1:]


def in_words(count: int, noun: str) -> str:
    """A count with its noun; under ten, in words.

    Examples
    --------
    >>> in_words(3, "component")
    'three components'
    """
    return f"{number_word(count)} {plural(noun, count)}"


def number_word(count: int) -> str:
    """A count alone; under ten, in words."""
    return _WORDS[count] if count < len(_WORDS) else f"{count:,}"


def bounded(value: float) -> str:
    """A setting that cannot pass 1, with no leading 0: as it was typed, or to three decimals.

    Examples
    --------
    >>> bounded(0.5), bounded(0.0625), bounded(2 / 3)
    ('.50', '.0625', '.667')
    """
    shown = float(show(value, "setting"))
    if value > 0.001 and not math.isclose(shown, value):
        return show(value, "bounded")
    return np.format_float_positional(shown, min_digits=2).removeprefix("0")
