"""Small pieces of APA style."""

import re
from collections.abc import Sequence

from formda.errors import plural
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
    """A number that cannot pass 1: two decimals, or more to keep it from 0 and 1; no leading 0.

    Examples
    --------
    >>> bounded(0.456), bounded(0.9991)
    ('.46', '.999')
    """
    places = next((k for k in range(2, 8) if 0.1 ** (k - 1) / 2 <= abs(value) < 1 - 0.1**k / 2), 2)
    return f"{value:.{places}f}".replace("0.", ".", 1).replace("-", "−")
