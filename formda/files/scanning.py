"""Searches through all the bytes of a text. A regular expression would be far slower."""

import codecs
import mmap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from formda.numerics.arrays import Array

Bytes = bytes | mmap.mmap
T = TypeVar("T")

LF, CR, QUOTE, ZERO, PLUS = b'\n\r"0+'
_BLOCK_BYTES = 2**20


def line_bounds(raw: Bytes, sep: int, has_quotes: bool) -> tuple[Array, bool]:
    """Where each line starts and the last ends; and whether quotes and line ends are plain."""

    def scan(block: Array, start: int) -> tuple[Array, bool]:
        breaks = np.flatnonzero(block == LF)
        has_returns = raw.find(b"\r", start, start + len(block)) >= 0
        is_plain = (not has_quotes or _has_plain_quotes(block, breaks, sep)) and (
            not has_returns or np.count_nonzero(block == CR) == (block[breaks - 1] == CR).sum()
        )
        return breaks + (start + 1), is_plain

    ends, are_plain = zip(*_by_block(scan, raw), strict=True)
    bounds = np.concatenate([[_first_byte(raw)], *ends])
    if not all(are_plain):  # a line break between quotes ends no line
        quotes = np.flatnonzero(np.frombuffer(raw, np.uint8) == QUOTE)
        bounds = bounds[np.searchsorted(quotes, bounds) % 2 == 0]
    return bounds, all(are_plain)


def initials(raw: Bytes, starts: Array, sep: int) -> Array:
    """The first byte of each line that is no separator, space or quote."""
    byte, is_padding = np.frombuffer(raw, np.uint8), _among(sep, *' \t\f\r\xa0"'.encode())
    found: Array = byte[starts]
    left = np.flatnonzero(is_padding.take(found))
    at = starts[left]
    while left.size:
        at += 1
        found[left] = following = np.where(at < len(byte), byte.take(at, mode="clip"), LF)
        more = is_padding.take(following)
        left, at = left[more], at[more]
    return found


def odd_integers(raw: Bytes, sep: int, decimal: str | None) -> Array:
    """A place in each cell such as 007 or +49, or else 1.000, which pandas takes for an integer."""
    return np.concatenate(_by_block(partial(_odd_integers, sep, decimal), raw))


def _odd_integers(sep: int, decimal: str | None, block: Array, start: int) -> Array:
    def is_edge(byte: Array) -> Array:
        # Line ends, tabs and spaces come before the quote.
        found: Array = (byte <= QUOTE) | (byte == sep)
        return found

    is_zero = block == ZERO
    is_first = (is_zero | (block == PLUS))[:-1] & is_edge(np.roll(block, 1)[:-1])
    at, found = np.flatnonzero(is_first & (block[1:] >= ZERO)) + 1, [np.zeros(0, int)]
    while (at := at[block[at] - ZERO < 10] + 1).size:
        found.append(at[is_edge(block[at])])
    if decimal:
        at = np.flatnonzero((block[:-2] == ord(decimal)) & is_zero[1:-1] & is_zero[2:]) + 3
        at = at[is_zero[at]] + 1
        found.append(at[is_edge(block[at])])
    return np.concatenate([ends + (start - 1) for ends in found])


def _has_plain_quotes(block: Array, breaks: Array, sep: int) -> bool:
    """Whether all quotes enclose whole cells, and none a line break or a lone separator."""
    quotes, is_edge = np.flatnonzero(block == QUOTE), _among(sep, CR, LF, QUOTE)
    opening, closing = quotes[::2], quotes[1::2]
    return bool(
        not (np.searchsorted(quotes, breaks) & 1).any()
        and is_edge.take(block.take(opening - 1)).all()
        and is_edge.take(block.take(closing + 1)).all()
        and sep not in block[opening[closing - opening == 2] + 1]
    )


def _among(*chosen: int) -> Array:
    return np.isin(np.arange(256), chosen)


def _first_byte(raw: Bytes) -> int:
    return len(codecs.BOM_UTF8) if raw[:3] == codecs.BOM_UTF8 else 0


def _by_block(scan: Callable[[Array, int], T], raw: Bytes) -> list[T]:
    """What a scan finds in each block of whole lines, the last of which has its line break too."""
    byte, cuts = np.frombuffer(raw, np.uint8), [_first_byte(raw)]
    while cuts[-1] < len(raw):
        cuts.append(raw.find(b"\n", cuts[-1] + _BLOCK_BYTES) + 1 or len(raw))
    blocks = [byte[start:stop] for start, stop in pairwise(cuts)]
    if blocks[-1][-1] != LF:
        blocks[-1] = np.append(blocks[-1], np.uint8(LF))
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(scan, blocks, cuts))
