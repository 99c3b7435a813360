"""SPSS, Stata and SAS files."""

import math
import re
import struct
from pathlib import Path
from typing import Any

import pandas as pd

from formda.errors import FormdaError, import_extra
from formda.files.labeled import Variable, labeled_frame
from formda.files.options import Options
from formda.files.packing import PASSWORD, signature

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_spss(file: Path, options: Options) -> pd.DataFrame:
    """The data, with the codes that the file declares missing as missing."""
    pyreadstat = import_extra("pyreadstat", "spss", "An SPSS, Stata or SAS file")
    reader = READERS[file.suffix.lower()]
    if reader == "read_xport" and file.stat().st_size % 80:
        raise FormdaError("it is cut short, or no .xpt file.")
    if b"ENCRYPTED" in signature(file):
        raise FormdaError(PASSWORD)
    encoding = {} if options.encoding is None else {"encoding": options.encoding}
    data, meta = getattr(pyreadstat, reader)(str(file), **encoding)
    meanings = meta.variable_value_labels
    if (catalogue := file.with_suffix(".sas7bcat")).is_file():
        formats = pyreadstat.read_sas7bcat(str(catalogue), **encoding)[1].value_labels
        meanings = {name: formats.get(key, {}) for name, key in meta.variable_to_label.items()}
    variables = [
        Variable(
            name,
            column,
            meta.column_names_to_labels.get(name),
            meanings.get(name, {}),
            meta.variable_measure.get(name),
        )
        for name, column in data.items()
    ]
    return labeled_frame(variables, options, _weights(file, meta) if reader == "read_sav" else None)


def _weights(file: Path, meta: Any) -> str | None:
    """The WEIGHT BY variable, which pyreadstat omits. The header gives its 8-byte slot, from 1."""
    with file.open("rb") as content:
        header = content.read(80)
    byte_order = "<" if header[64] else ">"
    (wanted,), slot = struct.unpack_from(f"{byte_order}i", header, 76), 1
    for name in meta.column_names:
        if slot == wanted:
            return str(name)
        text = re.fullmatch(r"A(\d+)", meta.original_variable_types[name] or "")
        width = int(text[1]) if text else 8
        # Text of over 255 bytes is stored in parts of 252, each in 32 slots.
        parts = (width - 1) // 252 if width > 255 else 0
        slot += 32 * parts + math.ceil((width - 252 * parts) / 8)
    return None
