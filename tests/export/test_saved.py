"""The files that earlier releases wrote still open, and give the answers that they gave."""

import json
import re

import pandas as pd
import pytest

import formda
from formda.export import record_types
from formda.export.model_file import VERSION
from tests.export.write_saved import FOLDER, answers
from tests.test_every_method import NAMES

FILES = sorted(FOLDER.glob("*/*.json"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_file(path):
    rule, expected = formda.load(path), json.loads(path.with_suffix(".answers").read_text())
    found = answers(rule, pd.read_csv(path.with_name("new.csv")))
    for member, rows in expected.items():
        assert found[member] == [pytest.approx(row, abs=1e-6) for row in rows], member
    assert rule.formula in " ".join(str(rule.summary()).split())


def test_the_present_format_has_a_file_for_every_method_and_class():
    texts = [path.read_text("utf-8") for path in FILES if path.parent.name == str(VERSION)]
    assert {json.loads(text)["method"] for text in texts} == set(NAMES)
    stored = set(re.findall(r'"@": "(\w+)"', "".join(texts)))
    # A plugin's own fit returns the first, and a fold with nothing to learn the second.
    assert record_types._core().keys() - stored == {"DerivedDiscriminant", "Constant"}
