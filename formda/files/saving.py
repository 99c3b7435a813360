"""A table of rows as the bytes of a file, in which no text can become a formula."""

from __future__ import annotations

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from formda.errors import FormdaError, import_extra, quote_all

DELIMITED = (".csv", ".tsv")
ENDINGS = (*DELIMITED, ".xlsx", ".parquet")
EXCEL_ROWS = 2**20 - 1

_FORMULA = r"(?s:\s*[=+@-].*\S.*|[\t\r].*)"
_NUMBER = r" *[+-]?[$€£]?[\d.,' ]+(?:[eE][+-]?\d+)? *[%€]? *"


def check_rows_path(path: str) -> str:
    """The ending of a file that rows can be saved in."""
    suffix = Path(path).suffix.lower()
    if suffix not in ENDINGS:
        raise FormdaError(f"Cannot save rows as {path!r}: end the name in {quote_all(ENDINGS)}.")
    return suffix


def rows_as_file(data: pd.DataFrame, path: str, sep: str = ",", decimal: str = ".") -> bytes:
    """The content of a CSV, TSV, Excel or Parquet file. Row names are kept, row numbers not."""
    suffix, buffer = check_rows_path(path), BytesIO()
    if not isinstance(data.index, pd.RangeIndex):
        data = data.reset_index(
            names=[name or "" for name in data.index.names], allow_duplicates=True
        )
    if suffix == ".parquet":
        data.to_parquet(buffer, index=False)
    elif suffix == ".xlsx":
        import_extra("xlsxwriter", "excel", "Saving an Excel file")
        if len(data) > EXCEL_ROWS:
            raise FormdaError(f"An Excel sheet holds at most {EXCEL_ROWS:,} rows. Save as .csv.")
        with pd.ExcelWriter(buffer, "xlsxwriter") as writer:
            sheet = writer.book.add_worksheet("Sheet1")
            sheet.add_write_handler(str, _write_text)
            _by_column(_without_zone, data).to_excel(writer, index=False)
    else:
        safe = _by_column(_defused, data)
        header = _defused(pd.Series(list(map(str, data.columns)))).tolist()
        # Excel reads UTF-8 only after its mark.
        safe.to_csv(
            buffer,
            sep="\t" if suffix == ".tsv" else "," if sep.isspace() else sep,
            decimal=decimal,
            index=False,
            header=header,
            encoding="utf-8-sig",
        )
    return buffer.getvalue()


def _by_column(
    change: Callable[[pd.Series[Any]], pd.Series[Any]], data: pd.DataFrame
) -> pd.DataFrame:
    return pd.concat([change(column) for _, column in data.items()], axis=1)


def _without_zone(column: pd.Series[Any]) -> pd.Series[Any]:
    """Excel has no time zones, so a time that has one is written as text."""
    if column.dtype.kind not in "MO":
        return column
    return column.map(lambda cell: cell.isoformat() if getattr(cell, "tzinfo", None) else cell)


def _write_text(sheet: Any, row: int, column: int, text: str, *look: Any) -> Any:
    return sheet.write_string(row, column, text, *look) if text else None


def _defused(column: pd.Series[Any]) -> pd.Series[Any]:
    if column.dtype.kind == "f" and (abs(column.fillna(0)) < 2**53).all():
        return column.convert_dtypes()  # SPSS holds every number as a float, and no ID is 1001.0
    if column.dtype.kind in "biufM":
        return column
    # A spreadsheet shows text that starts with an apostrophe as it is.
    text = column.astype("str")
    runs = ~text.str.fullmatch(_NUMBER).to_numpy(dtype=bool)  # the quicker test goes first
    runs[runs] = text[runs].str.fullmatch(_FORMULA).to_numpy(dtype=bool)
    return text.mask(runs, "'" + text) if runs.any() else column
