"""SPSS, Stata and SAS files, whose codes have value labels."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from formda.errors import FormdaError, import_extra, printed

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_labeled(
    file: Path, labels: bool, encoding: str | None, missing: frozenset[str]
) -> pd.DataFrame:
    """User-missing codes become missing, and labelled codes become categories in code order."""
    pyreadstat = import_extra("pyreadstat", "spss", "An SPSS, Stata or SAS file")
    if file.suffix.lower() == ".xpt" and file.stat().st_size % 80:
        raise FormdaError("it is cut short, or no .xpt file.")
    options = {} if encoding is None else {"encoding": encoding}
    data, meta = getattr(pyreadstat, READERS[file.suffix.lower()])(str(file), **options)
    meanings = meta.variable_value_labels
    if (catalogue := file.with_suffix(".sas7bcat")).is_file():
        formats = pyreadstat.read_sas7bcat(str(catalogue), **options)[1].value_labels
        meanings = {name: formats.get(key, {}) for name, key in meta.variable_to_label.items()}
    columns = {}
    for name, column in data.items():
        if pd.api.types.is_string_dtype(column):
            column = column.str.strip().replace("", None)
        if missing:
            column = column.mask(
                column.isin([v for v in column.unique().tolist() if printed(v) in missing])
            )
        level = meta.variable_measure.get(name)
        columns[name] = _labeled(column, meanings.get(name, {}), level) if labels else column
    return pd.DataFrame(columns)


def _labeled(column: pd.Series[Any], meanings: dict[Any, str], level: str | None) -> pd.Series[Any]:
    """A scale with labels on a few values only, such as its two ends, stays a number."""
    codes = sorted(column.dropna().unique().tolist()) if meanings else []
    covered = sum(code in meanings for code in codes)
    mostly = covered > len(codes) / 2 and (
        level == "nominal" or column.isin(meanings).sum() >= 0.9 * column.count()
    )
    if not mostly:
        return column
    plain = list(map(printed, codes))
    texts = [
        meanings.get(code, "").strip() or text for code, text in zip(codes, plain, strict=True)
    ]
    repeats = Counter(texts)
    names = [
        text if repeats[text] == 1 else f"{text} ({code})"
        for text, code in zip(texts, plain, strict=True)
    ]
    categories = pd.Categorical(column, codes, ordered=level == "ordinal").rename_categories(
        dict(zip(codes, names, strict=True))
    )
    return pd.Series(categories, column.index)
