"""Find the labelled codes, such as "Don't know", that are probably off their column's scale.

The places of the codes tell, not their words.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from formda.errors import printed

Meanings = Mapping[float, str]

_NINES = re.compile(r"9+[789]")


def doubted_codes(items: Mapping[str, tuple[list[float], Meanings]]) -> dict[str, list[float]]:
    """By item, those of the codes that it holds which may be no points of its scale."""
    apart = {name: _off_the_scale(*item) for name, item in items.items()}
    # A label that is off the scale of one item is no point of another's.
    known = {items[name][1][code].casefold() for name in items for code in apart[name]}
    doubted = {}
    for name, (codes, meanings) in items.items():
        on_scale = {code: text for code, text in meanings.items() if code not in apart[name]}
        found = apart[name] | _beyond_the_ends([c for c in codes if c not in meanings], on_scale)
        if len(meanings) > 2:
            found |= {code for code, text in meanings.items() if text.casefold() in known}
        doubted[name] = sorted(found.intersection(codes))
    return doubted


def _off_the_scale(codes: Sequence[float], meanings: Meanings) -> set[float]:
    """The labelled codes that are negative, beyond a gap, or such as 98 and 999."""
    points = np.array(sorted({*codes, *meanings}))
    bare = [code for code in codes if code not in meanings]
    if (points[0] != -points[-1]) and min(bare, default=0) >= 0:
        points = points[points >= 0]
    # The scale holds the unlabelled values, and its usual ends if a low and a high one have labels:
    # with answers from 20 to 80, the labelled 0 and 100 are on it, but 100 alone would not be.
    top = min(max(bare, default=0) + 1, 10)
    ends = [end for end in sorted((0, 1, top, 10, 100)) if end in meanings]
    core = [*bare, *(ends if bare and ends and ends[0] <= 1 < ends[-1] else [])]
    inside = np.flatnonzero(np.isin(points, core or points[:2]))
    scale = set()
    if inside.size:
        low, high, steps = inside[0], inside[-1], np.diff(points)
        widest = steps[low:high].max(initial=1)
        runs = np.r_[0, np.cumsum(steps > widest)]
        scale = set(points[runs == runs[low]].tolist())
    # A rating's end that nobody chose may lie beyond a gap too.
    scale |= {code for code in meanings if 0 <= code <= 10 or -code in meanings}.difference(codes)
    return {code for code in meanings if code not in scale or _NINES.fullmatch(printed(code))}


def _beyond_the_ends(bare: Sequence[float], meanings: Meanings) -> set[float]:
    """The labelled codes that continue a scale whose inner points have no labels.

    Such a scale has a label at each of its ends, or at neither. Any further one is in doubt,
    unless it states its own number, as "10 or more" does.
    """
    if not bare:
        return set()
    low, high = min(bare), max(bare)
    below = sorted((code for code in meanings if code < low), reverse=True)
    above = sorted(code for code in meanings if code > high)
    further = {*below, *above}
    if below and above:
        runs = (pair for side in (below, above) for pair in pairwise(side))
        further = {outer for inner, outer in runs if abs(outer - inner) <= 1}
    # With more labels than that, it is a labelled item that has a stray code.
    if len(further) > len(bare):
        return set()
    # If every label begins with its code, as in "6 Refused", that says nothing.
    numbered = len(meanings) > 1 and all(t.startswith(printed(c)) for c, t in meanings.items())
    return {code for code in further if numbered or not _states(meanings[code], code)}


def _states(label: str, code: float) -> bool:
    """Whether a label has its code as a number; not as in "9. Refused", which only repeats it."""
    number = re.escape(printed(code))
    return bool(re.search(rf"(?<![\d.]){number}(?![.,]?\d| ?[-–.:=)\]] ?[^\W\d])", label))
