"""Random tables, in random dialects and layouts, are read back right or refused."""

import csv
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import formda
from formda.files.reading import read_written

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

LABELS = [
    ["a", "b", "c"],
    ["None", "Low", "SD", "Total"],
    ["k__A;p__B;c__C", "k__A;p__D;c__E"],
    ["Paris, TX", "New York", "Győr"],
    ['5" disk', "two\nlines", "#1"],
    ["plot 1", "plot 2"],
]
COLUMNS = {
    "group": lambda rng, n: np.resize(LABELS[rng.integers(len(LABELS))], n),
    "name": lambda rng, n: [f"s{i}" for i in rng.permutation(n)],
    "zip": lambda rng, n: [*map(str, rng.integers(10000, 99999, n - 1)), "02134"],
    "row": lambda rng, n: np.arange(n),
    "item": lambda rng, n: rng.integers(1, 6, n),
    "pay": lambda rng, n: rng.integers(500, 90_000, n),
    "length": lambda rng, n: rng.normal(5, 3, n).round(2),
    "density": lambda rng, n: rng.integers(1001, 1999, n) / 1000,
    "gappy": lambda rng, n: np.where(np.arange(n) % 4 == 2, np.nan, rng.normal(50, 9, n).round(1)),
}
LAYOUTS = ["title", "comments", "units", "questions", "statistics", "source", "gaps", "no names"]


@dataclass
class Saved:
    data: pd.DataFrame
    text: str
    layout: list[str]


def save(rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n = pick(8, 15, 40, 320)
    kinds = [pick("item", "pay", "length", "density"), *rng.choice([*COLUMNS], rng.integers(1, 6))]
    data = pd.DataFrame(
        {f"{kind}{j}": COLUMNS[kind](rng, n) for j, kind in enumerate(rng.permutation(kinds))}
    )
    sep, decimal = pick(",.", ",,", ";,", ";.", "\t.", "\t,", "|.", " .")
    mark, numeric = pick("NA", "?", "NA" if sep == " " else ""), data.select_dtypes("number")
    layout = [part for part in LAYOUTS if rng.random() < 0.15]

    def written(cell):
        if isinstance(cell, str):
            return cell
        return mark if pd.isna(cell) else str(cell).replace(".", decimal)

    rows = [list(map(written, row)) for row in data.astype(object).to_numpy().tolist()]
    if "gaps" in layout:
        rows.insert(n // 2, [])
    if "statistics" in layout and data.columns[0] not in numeric:
        for label, values in {"Média": numeric.mean(), "DP": numeric.std()}.items():
            cells = values.round(3).to_dict() | {data.columns[0]: label}
            rows.append([written(cells.get(name, mark)) for name in data])
    heading = [list(data)]
    if "no names" in layout:
        heading = []
    elif "questions" in layout:
        heading += [
            [f"What, in all, is your {name}?" for name in data],
            [f'{{"ImportId":"QID{j}"}}' for j in range(data.shape[1])],
        ]
    elif "units" in layout and sep != " ":
        heading.append(["mm" if name in numeric else "" for name in data])
    buffer = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    csv.writer(buffer, delimiter=sep, quoting=quoting, lineterminator="\n").writerows(
        heading + rows
    )
    text = buffer.getvalue()
    if "title" in layout and heading:  # or else nothing tells it from names
        text = pick("Results\n", "Table 1. Size, by group\n\n") + text
    if "comments" in layout:
        text = "# logger; v2, 2020\n# sites: a, b, c\n" + text
    if "source" in layout:
        text += "\nSource: own data, collected in May\n"
    return Saved(data, text, layout)


def check(saved, path):
    """Whether the file was read. If it was, that must be right."""
    path.write_bytes(saved.text.encode())
    options = {"header": 0} if saved.layout == ["no names"] else {}
    try:
        found = formda.read(path, **options)
    except formda.FormdaError:
        return False
    expected = saved.data.set_axis(found.columns, axis=1) if options else saved.data
    assert_frame_equal(found, expected, check_dtype=False, rtol=1e-12)
    assert read_written(path, True, **options)[1].cells.shape == found.shape
    return True


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_a_table_is_read_right_or_refused(tmp_path_factory, seed):
    check(save(np.random.default_rng(seed)), tmp_path_factory.mktemp("t") / "t.csv")


def test_few_tables_are_refused(tmp_path):
    files = [save(np.random.default_rng(seed)) for seed in range(60)]
    named = [saved for saved in files if "no names" not in saved.layout]
    assert np.mean([check(saved, tmp_path / "t.csv") for saved in named]) > 0.85
