"""Awkward data, tried on every method."""

import pickle
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formda
from formda.testing import check_method
from tests.support import quick_plots, simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

NAMES = (
    "lda qda rda stepwise logistic linear cart mlp knn ensemble kmeans kmedoids hierarchical mds"
    " plsda pca_lda sparse kernel"
).split()
each_method = pytest.mark.parametrize("name", NAMES)
ALL = simulate(200, 3, 3, seed=2, effect=1.5).round(3)
DATA, NEW = ALL[:90], ALL[90:]


@cache
def base(name):
    return formda.fit(name, "group ~ .", DATA)


def test_these_are_all_the_bundled_methods():
    table = formda.methods()
    assert set(table.index[(table["source"] == "formda") & (table["status"] == "ok")]) == set(NAMES)


@each_method
def test_the_contract(name):
    check_method(name)


CHANGES = {
    "offset": lambda d: d.assign(x0=d["x0"] + 1e9, x1=d["x1"] + 1e9, x2=d["x2"] + 1e9),
    "units": lambda d: d.assign(x0=d["x0"] * 1e-8, x1=d["x1"] * 1e8, x2=d["x2"] / 1000),
    "float32": lambda d: d.astype({"x0": "float32", "x1": "float32", "x2": "float32"}),
    "nullable": lambda d: d.convert_dtypes(),
    "constant": lambda d: d.assign(c=0.1, k="same"),
}


@each_method
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_form_changes_no_prediction(name, change):
    fit = formda.fit(name, "group ~ .", CHANGES[change](DATA))
    assert fit.predict(CHANGES[change](NEW)).tolist() == base(name).predict(NEW).tolist()
    assert any("'c', 'k' were dropped" in note for note in fit.notes) == (change == "constant")


@pytest.mark.parametrize("name", ["lda", "qda", "rda", "logistic", "linear"])
def test_a_sum_of_columns_is_dropped_and_named(name):
    fit = formda.fit(name, "group ~ .", DATA.assign(x4=DATA["x0"] + DATA["x1"]))
    assert "'x4' was dropped: it is a linear combination of 'x0', 'x1'." in fit.notes
    assert_allclose(fit.predict_proba(NEW), base(name).predict_proba(NEW), atol=1e-8)


@each_method
def test_rows_line_up_and_the_data_is_shielded(name):
    data = DATA.set_axis(DATA.index // 2)
    data.iloc[0, 3], data.iloc[1, :3] = None, np.nan
    before = data.copy()
    fit = formda.fit(name, "group ~ .", data)
    assert data.equals(before)
    data.iloc[:, :3] = 0.0
    predicted = fit.predict()
    assert predicted.index.equals(data.index)
    assert predicted.isna().tolist() == [i == 1 for i in range(90)]
    assert predicted.equals(pickle.loads(pickle.dumps(fit)).predict(before.iloc[:, ::-1]))
    assert fit.nobs == 88


@each_method
def test_a_wild_cell_and_a_group_of_one_row(name):
    data = DATA.copy()
    data.loc[5, "x1"], data.loc[6, "group"] = 999, "lone"
    if name == "qda":
        data.loc[6, "group"] = "g0"  # it refuses a group of one row, which its own tests show
    fit = formda.fit(name, "group ~ .", data)
    assert_allclose(fit.cross_validate(3).proba.sum(axis=1), 1)


@each_method
def test_splines_and_labels_of_any_type(name):
    codes, formula = {"g0": 0.5, "g1": 1.0, "g2": 7.0}, "group ~ bs(x0, df=3) + x1"
    fit = formda.fit(
        name,
        formula,
        DATA.assign(group=DATA["group"].map(codes)),
        priors={7.0: 0.2, 0.5: 0.5, 1.0: 0.3},
    )
    named, beyond = (
        formda.fit(name, formula, DATA, priors=[0.5, 0.3, 0.2]),
        NEW.assign(x0=NEW["x0"] * 3),
    )
    assert fit.predict(beyond).tolist() == named.predict(beyond).map(codes).tolist()
    assert fit.cross_validate(3).proba.notna().all(axis=None)


@each_method
@pytest.mark.parametrize("rounding", [0, 1e-16])
def test_a_copy_of_the_label_never_passes_in_silence(name, rounding):
    code = DATA["group"].str[1].astype(int) * 0.3 + 0.3 + rounding * (DATA["x0"] > 0)
    try:
        said = formda.fit(name, "group ~ .", DATA.assign(code=code)).notes
    except formda.FormdaError as error:
        said = [str(error)]
    assert any("'code'" in text for text in said)


@each_method
def test_equal_group_means_give_the_priors_on_average(name):
    rows = DATA[:30].drop(columns="group")
    fit = formda.fit(
        name, "g ~ .", pd.concat([rows.assign(g="a"), rows.assign(g="b"), rows.assign(g="b")])
    )
    assert_allclose(fit.predict_proba().mean(), [1 / 3, 2 / 3], atol=0.05)


@each_method
def test_factors_in_new_rows_and_rare_levels_in_folds(name):
    kinds = np.where(DATA.index % 2, "u", "v")
    data = DATA.assign(kind=np.where(DATA.groupby("group").cumcount() == 0, "rare", kinds))
    keep_all = {"stepwise": {"keep": ["kind", "x0"]}, "sparse": {"n_selected": 5}}
    fit = formda.fit(name, "group ~ .", data, **keep_all.get(name, {}))
    assert fit.cross_validate(3).proba.notna().all(axis=None)
    assert_allclose(fit.predict_proba(data[5:6]), fit.predict_proba(data)[5:6], atol=1e-6)
    for cause, new in {
        "'kind' has 'w'": data.assign(kind="w"),
        "'x0' should hold numbers": data.assign(x0="?"),
    }.items():
        with pytest.raises(formda.FormdaError, match=cause):
            fit.predict(new)


@each_method
def test_which_methods_refuse_what(name):
    attempts = {
        "weights": lambda: formda.fit(name, "group ~ .", DATA, weights=DATA.index % 2 + 1),
        "costs": lambda: formda.fit(name, "group ~ .", DATA, costs={("g0", "g1"): 3}),
        "without_data": base(name).without_data,
    }
    expected = {
        "hierarchical": ["weights"],
        "mds": ["weights"],
        **{n: ["without_data"] for n in ("knn", "kmedoids", "ensemble", "kernel")},
    }
    refused = []
    for what, attempt in attempts.items():
        try:
            attempt()
        except formda.FormdaError:
            refused.append(what)
    assert refused == expected.get(name, [])


@each_method
def test_labels_are_drawn_literally_in_every_plot(name):
    labels = {"g0": "_other", "g1": r"$\frac$", "g2": "北京"}
    fit = formda.fit(
        name,
        "group ~ .",
        DATA.assign(group=DATA["group"].map(labels)).rename(columns={"x0": r"$\y$"}),
    )
    for kind in set(quick_plots(fit)) - ({"regions", "qq"} if name == "rda" else set()):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # no Chinese font
            fit.plot(kind).draw_without_rendering()  # either label would fail as mathematics
    assert {text.get_text() for text in fit.plot("confusion").axes[0].get_yticklabels()} == set(
        labels.values()
    )


@each_method
def test_many_predictors_and_groups_fit_the_page(name):
    wide = name in {"lda", "stepwise", "linear", "kmeans", "hierarchical", "mds"}
    data = simulate(400, 260 if wide else 8, 3 if wide else 12).rename(
        columns=lambda c: c if c == "group" else c + "_long" * 9
    )
    options = (
        {"max_steps": 3}
        if name == "stepwise"
        else {"decay": 1}
        if name == "mlp"
        else {"methods": ["lda", "qda"]}
        if name == "ensemble"
        else {}
    )
    assert (
        max(map(len, str(formda.fit(name, "group ~ .", data, **options).summary()).splitlines()))
        <= 100
    )


@each_method
def test_bad_input_is_refused_with_its_cause(name):
    attempts = {
        "infinite.* in row 4": (DATA.assign(x0=DATA["x0"].mask(DATA.index == 3, np.inf)), {}),
        "only one group": (DATA.assign(group="a"), {}),
        "too many groups": (DATA.assign(group=DATA["x0"]), {}),
        "identifier": (DATA.assign(id=DATA.index.map("p{}".format)), {}),
        r"holds '\?'": (DATA.assign(x0=["?", *DATA["x0"][1:].astype(str)]), {}),
        "Every predictor is constant": (DATA.assign(x0=1, x1=2, x2=3), {}),
        "'priors'": (DATA, {"prior": "equal"}),
    }
    for cause, (data, options) in attempts.items():
        with pytest.raises(formda.FormdaError, match=cause):
            formda.fit(name, "group ~ .", data, **options)


@each_method
def test_awkward_labels_stay_text_in_every_format(name, tmp_path):
    labels = {"g0": "R&D_50% <b>", "g1": "=1+1", "g2": "$\\x$ a|b"}
    data = DATA.assign(group=DATA["group"].map(labels)).rename(columns={"x0": "$\\y$ <u>"})
    summary = formda.fit(name, "group ~ .", data).summary()
    # Each of the last two draws the figures again, by code that all methods share.
    for ending in ("txt", "md", "html", "xlsx", *(("tex", "docx") if name in NAMES[::6] else ())):
        summary.save(tmp_path / f"report.{ending}")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "R&amp;D_50% &lt;b&gt;" in page
    assert "<b>" not in page
    assert "<u>" not in page
    assert "<img" in page
    assert (
        "=1+1"
        in pd.read_excel(tmp_path / "report.xlsx", "Cases", header=None, engine="calamine")[
            0
        ].tolist()
    )
