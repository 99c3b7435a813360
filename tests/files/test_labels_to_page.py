import numpy as np
import pandas as pd
import pyreadstat
import pytest

import formda


@pytest.fixture
def survey(tmp_path, rng):
    data = pd.DataFrame({"g": np.arange(60) % 2 + 1, "q": rng.integers(1, 4, 60)}, dtype=float)
    codes = {"g": {1: "Loyal", 2: "Lost"}, "q": {1: "Low", 2: "Middle", 3: "High"}}
    levels = {"g": "scale", "q": "scale"}
    pyreadstat.write_sav(
        data, tmp_path / "s.sav", variable_value_labels=codes, variable_measure=levels
    )
    return tmp_path / "s.sav"


def test_items_are_numbers_while_the_groups_keep_their_names(survey):
    data = formda.read(survey)
    fit = formda.lda("g ~ .", data)
    assert (fit.groups.tolist(), fit.predictors.tolist()) == (["Loyal", "Lost"], ["q"])
    assert fit.assess({"g": [1, 2, 2], "q": [1.5, 2.5, 0.5]}).confusion.sum(axis=1).tolist() == [
        1,
        2,
    ]
    assert formda.lda("g ~ q", [data[:25], data[25:]]).groups.equals(fit.groups)
    assert formda.lda("g ~ q", formda.read(survey, labels=False)).groups.tolist() == [1, 2]


def test_numbers_that_name_a_files_rows_name_its_cases(tmp_path):
    (tmp_path / "~r.csv").write_text('"",g,x\n3,a,1\n7,b,2\n12,a,Inf\n15,b,4\n')
    with pytest.raises(formda.FormdaError, match="row 12"):
        formda.lda("g ~ x", formda.read(tmp_path / "~r.csv"))
