"""Find where the cases end, above any footnotes and rows of statistics."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from formda.errors import FormdaError, printed
from formda.files import numbers
from formda.files.cells import is_mark
from formda.files.options import Options
from formda.files.page import Row

FOOT_ROWS = 20
_REMARK = re.compile(r"[*#]+ |[^\W\d]+:( |$)|```|\(\d+ \w+\)$")
_JUDGED_COLUMNS = 12
# In a longer table, statistics are worked out only if the last row's label stands out.
_ALWAYS_JUDGED = 20_000
# Rows are statistics, or may be, if the chance that cases would match so well is below these.
_SURE, _SURE_IF_LABELED, _SUSPECT = 1e-4, 0.05, 3e-3


def count_footnotes(last_rows: Sequence[Row], spaced: int | None) -> int:
    """How many last rows are remarks, such as "Source: …", or lone cells after an empty row.

    Where spaces separate so many cells, a line of words that is unlike the cases is one cell.
    """
    if spaced:
        counts = [any(map(numbers.is_number, row)) for row in last_rows]
        last_rows = [
            row if len(row) == spaced and (has or not counts[0]) else [" ".join(row)]
            for row, has in zip(last_rows, counts, strict=True)
        ]
    filled = [[cell for cell in row if str(cell).strip()] for row in last_rows]
    if (width := max(map(len, filled), default=0)) < 2:
        return 0
    end = len(filled)
    earlier = filled[: len(filled) // 4 + 1]
    labels_are_remarks = any(cells and _REMARK.match(str(cells[0])) for cells in earlier)
    for i in reversed(range(1, len(filled))):
        cells = filled[i]
        # A remark may be cut at its commas too, but spaces follow those.
        has_columns = len(last_rows[i]) >= width and not all(str(c)[0] == " " for c in cells[1:])
        if has_columns or (len(cells) == width and any(map(numbers.is_number, cells[1:]))):
            break
        if not cells or (_REMARK.match(str(cells[0]).strip()) and not labels_are_remarks):
            end = i
        elif len(cells) > 1 or numbers.is_number(cells[0]):
            break
    return len(filled) - end


def count_statistics(data: pd.DataFrame, options: Options) -> int:
    """How many last rows are totals, means and the like, as their values show."""
    texts = [column for _, column in data.items() if column.dtype == "str"]
    numeric = [column for _, column in data.items() if column.dtype.kind in "if"]
    most = min([FOOT_ROWS, len(data) - 3, *map(_count_new_labels, texts)])
    if most < 1 or not numeric:
        return 0
    if len(data) > _ALWAYS_JUDGED and not any(_stands_out(c.iloc[-1000:], most) for c in texts):
        return 0
    values = np.column_stack([column.to_numpy(float) for column in numeric[:_JUDGED_COLUMNS]])
    chances = {k: _chances(values[:-k], values[-k:]) for k in range(1, most + 1)}
    # The best split explains the most rows, and among equals has the least luck in it.
    k = min(chances, key=lambda k: (k - 2 * len(chances[k]), np.prod(chances[k]), k))
    if not chances[k]:
        # Rows that an empty line sets off are suspect, whatever their values.
        gaps = np.diff(data.index[-most - 1 :])[::-1] > 1
        if not gaps.any():
            return 0
        k = int(gaps.argmax()) + 1
    chance, odd = np.prod(chances[k]), any(_stands_out(column, k) for column in texts)
    found = data.index[-k:].tolist()
    if len(chances[k]) == k and chance < (_SURE_IF_LABELED if odd else _SURE):
        options.notes.append(f"Lines {found} hold statistics of the rows above, and were left out.")
        return k
    if options.skip is None and (odd or chance < _SUSPECT):
        raise _may_be_statistics(found)
    return 0


def refuse_odd_ending(last: pd.DataFrame, options: Options) -> None:
    """Refuse last rows whose labels stand out, where the rows above are no longer at hand."""
    texts = [column for _, column in last.items() if column.dtype == "str"]
    most = min([FOOT_ROWS, *map(_count_new_labels, texts)])
    if most and options.skip is None and any(_stands_out(column, most) for column in texts):
        raise _may_be_statistics(last.index[-most:].tolist())


def _may_be_statistics(lines: list[int]) -> FormdaError:
    return FormdaError(
        f"its last rows may be totals, means or the like of those above. Pass skip={lines} to "
        "leave them out, or skip=[] if they are cases."
    )


def refuse_subtotals(data: pd.DataFrame, options: Options) -> None:
    """Refuse rows, each with a label of its own, that sum or average the group of rows above."""
    numeric = data.select_dtypes("number").iloc[:, :_JUDGED_COLUMNS]
    if options.skip is not None or numeric.empty or len(data) > _ALWAYS_JUDGED:
        return
    for labels in [column for _, column in data.items() if column.dtype == "str"][:_JUDGED_COLUMNS]:
        alone = np.flatnonzero(labels.isna() | ~labels.duplicated(keep=False))
        if not 2 <= len(alone) <= min(len(data) / 3, 200):
            continue
        starts, values = np.append(0, alone[:-1] + 1), numeric.to_numpy(float)
        found = [
            end
            for start, end in zip(starts, alone, strict=True)
            if end - start > 1 and _sums_up(values[end], values[start:end])
        ]
        if len(found) > 1 and 2 * len(found) >= len(alone):
            rows = [int(data.index[i]) for i in alone.tolist() if i in found or i > found[-1]]
            raise FormdaError(
                f"it seems to have subtotals among its cases. Pass skip={rows} to leave them out, "
                "or skip=[] if they are cases."
            )


def _sums_up(row: Any, above: Any) -> bool:
    known = ~np.isnan(row) & (np.ptp(np.nan_to_num(above), axis=0) > 0)
    sums, counts = np.nansum(above, axis=0)[known], (~np.isnan(above)).sum(axis=0)[known]
    return bool(known.any()) and any(
        np.allclose(row[known], v, 1e-4) for v in (sums, sums / counts)
    )


def _count_new_labels(column: pd.Series[Any]) -> int:
    """How many last rows have a label, if any, that no row further up has."""
    for k, label in enumerate(reversed(column.iloc[-FOOT_ROWS:].tolist())):
        # The near rows settle most columns, without a pass over a long one.
        above = column.iloc[: -k - 1]
        is_label = pd.notna(label) and not is_mark(label)
        if is_label and (above.iloc[-1000:].eq(label).any() or above.eq(label).any()):
            return k
    return FOOT_ROWS


def _stands_out(column: pd.Series[Any], k: int) -> bool:
    """Whether the last rows have labels of their own in a column of groups or of numbers."""
    counts, last = column.iloc[:-k].value_counts(), column.iloc[-k:].dropna()
    if last.empty or any(map(numbers.is_number, last)):
        return False
    return bool((counts > 1).all()) or all(map(numbers.is_number, counts.index))


def _chances(cases: Any, rows: Any) -> list[float]:
    """For each row that is one statistic in most of its cells, the chance that this is luck."""
    columns = [column[np.isfinite(column)] for column in cases.T]
    statistics = {j: _statistics(column) for j, column in enumerate(columns) if len(column) > 1}
    chances = []
    for row in rows:
        lucks = np.array(
            [_luck(row[j], columns[j], *statistics[j]) for j in statistics if np.isfinite(row[j])]
        )
        if lucks.size and (matched := 2 * (lucks <= 1).sum(axis=0) > len(lucks)).any():
            chances.append(min(1, lucks.prod(axis=0)[matched].min()))
    return chances


def _statistics(x: Any) -> tuple[list[float], list[float]]:
    """Those that are computed from the values, and the quartiles, range and count."""
    with np.errstate(all="ignore"):
        sd = x.std(ddof=1)
        computed = [x.sum(), x.mean(), sd, x.std(), sd**2, sd / np.sqrt(len(x))]
        return computed, [*np.quantile(x, [0, 0.25, 0.5, 0.75, 1]), np.ptp(x), len(x)]


def _luck(value: float, x: Any, computed: list[float], picked: list[float]) -> Any:
    """By statistic, the chance that a case would round to it; 10 if this value does not."""
    # Among fractions, a small whole number was 2.0, not something rounded to 2.
    least = int(abs(value) < 100 and (x % 1).any())
    decimals = max(-int(Decimal(printed(value)).as_tuple().exponent), least)
    rounding = 0.51 * 10.0**-decimals + 1e-9 * abs(value)
    low, first, _, third, high = picked[:5]
    # Any case may equal a median or a maximum, or repeat a value: that proves nothing.
    luck = np.ones(len(computed) + len(picked))
    if value not in x:
        beyond = max(low - value, value - high) * len(x)
        spread = beyond if beyond > 2 * rounding * len(x) else 2 * (third - first)
        luck[: len(computed)] = 4 * rounding / max(spread, 4 * rounding)
    return np.where(np.abs(np.r_[computed, picked] - value) <= rounding, luck, 10)
