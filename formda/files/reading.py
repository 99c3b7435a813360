"""Read a data file, as people save it, into a clean DataFrame."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from formda.checks import checked
from formda.errors import FormdaError, quote_all, warn
from formda.files.delimited import TextPage
from formda.files.options import Options
from formda.files.packing import PACKED, as_utf8, signature, unpacked
from formda.files.page import Page
from formda.files.r_data import R_FILES, read_r
from formda.files.sheets import SheetPage
from formda.files.spss import READERS, read_spss
from formda.files.table import Written, read_table
from formda.numerics.arrays import MAX_BYTES

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LABELED = (*READERS, *R_FILES)
ENDINGS = (*TEXT, *SHEETS, *LABELED, ".parquet")
# The kinds of file that each option is for. Text is often saved under the name of a workbook.
SCOPES = {
    "sheet": (*SHEETS, *R_FILES, *PACKED),
    "sep": (*TEXT, ".xls", *PACKED),
    "decimal": (*TEXT, *SHEETS, *PACKED),
    "header": (*TEXT, *SHEETS, *PACKED),
    "skip": (*TEXT, *SHEETS, *PACKED),
    "missing": (*TEXT, *SHEETS, *LABELED, *PACKED),
    "encoding": (*TEXT, ".xls", *LABELED, *PACKED),
    "labels": (*LABELED, *PACKED),
}
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@checked
def read(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    skip: Sequence[int] | None = None,
    missing: Sequence[str | float] | Mapping[str, Sequence[str | float]] | None = None,
    encoding: str | None = None,
    labels: bool | Sequence[str] | None = None,
) -> pd.DataFrame:
    r"""Read CSV or TSV, Excel or ODS, SPSS, Stata, SAS, R or Parquet.

    The options are for the few files that leave something open; the error then names the one
    that settles it.

    Parameters
    ----------
    path : str or Path
        The file, which may be packed with gzip, bzip2, xz or zip.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1; or the name of an R data frame.
    sep : str, optional
        The character between cells.
    decimal : str, optional
        The decimal mark: a point or a comma.
    header : int, optional
        The line that holds the column names, from 1; 0 if there is none.
    skip : list of int, optional
        The lines to leave out, from 1.
    missing : list or dict, optional
        The marks that mean missing, in every column or by column. Words take the place of the
        usual marks; numbers such as -99 add to them.
    encoding : str, optional
        Such as cp1250, where the one detected is wrong.
    labels : bool or list of str, optional
        Whether labelled codes become categories, as by default; or the columns that do.

    Returns
    -------
    DataFrame
        Its ``attrs`` hold any ``variable_labels``, ``value_labels``, ``weights`` and more.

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
    given = {name: value for name, value in locals().items() if name in SCOPES}
    return read_written(path, False, **given)[0]


def read_written(
    path: str | os.PathLike[str], keep_lines: bool, **given: Any
) -> tuple[pd.DataFrame, Written | None]:
    """What `read` gives, and for text or a sheet the same cases as they are written."""
    options = Options(**given)
    with opened(path, options, given) as (file, kind):
        found = read_opened(file, kind, options, keep_lines)
    warn(dict.fromkeys(options.notes))
    return found


def read_opened(
    file: Path, kind: str, options: Options, keep_lines: bool
) -> tuple[pd.DataFrame, Written | None]:
    """The same, of a plain file of this kind."""
    check_size(file)
    written = None
    if kind in TEXT + SHEETS:
        data, written = read_table(page_of(file, kind, options), options, keep_lines)
    elif kind in READERS:
        data = read_spss(file, options)
    elif kind in R_FILES:
        data = read_r(file, options)
    else:
        data = pd.read_parquet(file)
    if data.empty:
        raise FormdaError("it has no rows of data.")
    options.check_columns(data.columns)
    return data, written


def page_of(file: Path, kind: str, options: Options) -> Page:
    """The lines of a text or a sheet."""
    return TextPage(file, options) if kind in TEXT else SheetPage(file, options)


def check_size(file: Path) -> None:
    """Refuse a file or folder that is too large to hold at once."""
    if sum(part.stat().st_size for part in (file, *file.rglob("*"))) > MAX_BYTES:
        raise FormdaError("it is over the limit of 4 GiB; pass it in chunks.")


@contextmanager
def opened(
    path: str | os.PathLike[str], options: Options, given: dict[str, Any]
) -> Iterator[tuple[Path, str]]:
    """The plain file, and the ending of its kind."""
    file = Path(os.path.expanduser(Path(path)))
    if not file.is_file() and not (file.is_dir() and any(file.rglob("*.parquet"))):
        raise FormdaError(f"There is no file {str(path)!r}.")
    with _naming(file, given), nullcontext(file) if file.is_dir() else unpacked(file) as inner:
        kind = _kind(inner, given)
        with as_utf8(inner, options) if kind in TEXT else nullcontext(inner) as plain:
            yield plain, kind


@contextmanager
def _naming(file: Path, given: dict[str, Any]) -> Iterator[None]:
    """Any failure inside becomes one clear line that names the file."""
    try:
        yield
    except MemoryError as error:
        raise FormdaError(f"Cannot read {file.name!r}: there is not enough memory.") from error
    except FormdaError as error:
        raise FormdaError(f"Cannot read {file.name!r}: {error}") from error
    except UnicodeError as error:
        raise FormdaError(
            f"Cannot read {file.name!r}: it is not {given.get('encoding') or 'Unicode'} text "
            "throughout. Name its encoding with encoding=."
        ) from error
    except OSError as error:
        raise FormdaError(f"Cannot read {file.name!r}: {error.strerror or error}.") from error
    except Exception as error:  # each library has its own errors for a damaged file
        reason = " ".join(str(error).split()).rstrip(".")
        raise FormdaError(
            f"Cannot read {file.name!r}: it is cut short, damaged or no {file.suffix} file "
            f"({reason})."
        ) from error


def _kind(file: Path, given: dict[str, Any]) -> str:
    """The ending that a file should have: its content tells text from a workbook."""
    suffix = ".parquet" if file.is_dir() else file.suffix.lower()
    if suffix not in ENDINGS:
        raise FormdaError(f"its name must end in {quote_all(ENDINGS, 30)}.")
    for name, value in given.items():
        if value is not None and suffix not in SCOPES[name]:
            raise FormdaError(f"{name} does not apply to a {suffix} file.")
    if file.is_file() and not file.stat().st_size:
        raise FormdaError("it is empty.")
    if suffix in TEXT + SHEETS:
        return ".xlsx" if signature(file).startswith(_WORKBOOK_SIGNATURES) else ".csv"
    return suffix
