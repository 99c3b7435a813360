"""Read a data file, as people save it, into a clean DataFrame."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from formda.checks import check_choice, check_count, checked
from formda.errors import FormdaError, import_extra, quote_all, warn
from formda.files.cells import Dialect
from formda.files.delimited import read_delimited
from formda.files.labeled import READERS, read_labeled
from formda.files.sheets import read_sheet
from formda.numerics.arrays import MAX_BYTES

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat")
SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# The kinds of file that each option is for.
SCOPES = {
    "sheet": SHEETS,
    "sep": TEXT,
    "decimal": TEXT + SHEETS,
    "header": TEXT + SHEETS,
    "missing": (*TEXT, *SHEETS, *READERS),
    "encoding": (*TEXT, *READERS),
    "labels": tuple(READERS),
}


@checked
def read(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    missing: Sequence[str] | None = None,
    encoding: str | None = None,
    labels: bool | None = None,
) -> pd.DataFrame:
    r"""Read CSV or TSV, Excel or ODS, SPSS, Stata, SAS or Parquet.

    The options are for the few files that leave something open; the error then names the one
    that settles it.

    Parameters
    ----------
    path : str or Path
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    sep : str, optional
        The character between cells.
    decimal : str, optional
        The decimal mark: a point or a comma.
    header : int, optional
        The line that holds the column names, from 1; 0 if there is none.
    missing : list of str, optional
        Exactly the marks that mean missing, in every column, beside the empty cell.
    encoding : str, optional
        Such as cp1250, where the one detected is wrong.
    labels : bool, optional
        Whether SPSS, Stata and SAS codes are replaced by their value labels, as by default.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "doses.csv")
    ...     _ = file.write_text("Trial 7\n\narm;dose\nNone;0,0\nHigh;2,5\nHigh;NA\n")
    ...     read(file)
        arm  dose
    0  None   0.0
    1  High   2.5
    2  High   NaN
    """
    given = {
        name: value for name, value in locals().items() if name in SCOPES and value is not None
    }
    file = Path(path).expanduser()
    suffix, known = file.suffix.lower(), (*TEXT, *SHEETS, *READERS, ".parquet")
    if not file.is_file():
        raise FormdaError(f"There is no file {str(path)!r}.")
    if suffix not in known:
        raise FormdaError(
            f"Cannot read {file.name!r}: its name must end in {quote_all(known, 20)}."
        )
    if unused := [name for name in given if suffix not in SCOPES[name]]:
        raise FormdaError(f"{unused[0]} does not apply to a {suffix} file.")
    dialect = Dialect(
        None if decimal is None else check_choice("decimal", decimal, (".", ",")),
        None
        if missing is None
        else frozenset(map(str, missing if pd.api.types.is_list_like(missing) else [missing])),
        None if header is None else check_count("header", header, 0),
    )
    try:
        if not 0 < file.stat().st_size <= MAX_BYTES:
            raise FormdaError(
                "it is over the limit of 4 GiB; pass it in chunks."
                if file.stat().st_size
                else "it is empty."
            )
        if suffix in TEXT:
            data = read_delimited(file, dialect, sep, encoding)
        elif suffix in SHEETS:
            data = read_sheet(file, dialect, sheet)
        elif suffix in READERS:
            data = read_labeled(file, labels is not False, encoding, dialect.missing or frozenset())
        else:
            import_extra("pyarrow", "arrow", "A Parquet file")
            data = pd.read_parquet(file)
        if data.empty:
            raise FormdaError("it has no rows of data.")
    except FormdaError as error:
        raise FormdaError(f"Cannot read {file.name!r}: {error}") from error
    except OSError as error:
        raise FormdaError(f"Cannot read {file.name!r}: {error.strerror or error}.") from error
    except Exception as error:  # each library has its own errors for a damaged file
        reason = " ".join(str(error).split()).rstrip(".")
        raise FormdaError(
            f"Cannot read {file.name!r}: it is cut short, damaged or no {suffix} file ({reason})."
        ) from error
    warn(dialect.notes)
    return data
