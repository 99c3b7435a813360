"""Trees on incomplete rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

import formda
from formda import FormdaError
from formda_cart import growing
from tests.plugins.test_cart import STUMP, all_subsets, best_gain, cart, mixed, seeds
from tests.support import frozen, incomplete_data

pytestmark = pytest.mark.filterwarnings("ignore:The tree has no split")

RPART = frozen("incomplete")["trees"]


def holed(seed, share=0.15, **options):
    data = mixed(seed, **options)
    data["c"] = np.random.default_rng(seed).normal(-data["a"], 0.3)
    data["h"] = pd.cut(data["a"], 4, labels=[*"qspr"]).astype(str)
    gaps = np.random.default_rng(seed + 1).random(data.shape) < share
    gaps[:, data.columns == "y"] = False
    return data.mask(gaps).dropna(thresh=2)


@pytest.mark.parametrize("name", RPART)
def test_trees_and_surrogates_are_rparts(name):
    r = RPART[name]
    data, options = incomplete_data(r), dict(r["options"])
    if "costs" in options:
        groups = sorted(data[r["label"]].unique())
        options["costs"] = pd.DataFrame(options["costs"], groups, groups)
    fit = formda.cart(f"{r['label']} ~ .", data, missing="keep", **options)
    ours = fit.model.tree.leaf_of(fit.sample.x)
    assert len(set(zip(ours, r["leaf"], strict=True))) == fit.n_leaves == max(r["leaf"])
    assert_allclose(fit.cp_table[["CP", "nsplit", "rel error"]], r["cp_table"], atol=1e-10)
    found = fit.surrogates.query("adjusted > 0")
    columns = [rule.split()[0] for rule in found["surrogate"]]
    ours = zip(columns, found["agreement"].round(8), found["adjusted"].round(8), strict=True)
    theirs = [
        (c, round(a, 8), round(b, 8)) for c, a, b in zip(*r["surrogates"].values(), strict=True)
    ]
    assert sorted(ours) == sorted(theirs)


@pytest.mark.parametrize("g", [1, 2, 3])
@given(seed=seeds)
def test_a_split_is_the_best_on_the_rows_that_have_its_value(g, seed):
    data, gains = holed(seed, 0.3, n=40, g=g), []
    w = np.random.default_rng(seed).integers(1, 4, len(data))
    for name in "abf":
        seen = data[name].notna().to_numpy()
        x = data[name][seen]
        sides = all_subsets(x) if name == "f" else [x < cut for cut in np.unique(x)[1:]]
        gains.append(best_gain(data[seen], w[seen], sides))
    fit = cart(data, "y ~ a + b + f + c + h + o", missing="keep", weights=w, **STUMP)
    tree = growing.grow(fit.sample.select([0, 1, 2]), [np.arange(len(data))], fit.model.limits)
    assert tree.gain[0] == pytest.approx(max(gains))


@given(seed=seeds)
def test_a_row_is_predicted_in_the_leaf_that_counted_it(seed):
    fit = cart(holed(seed), missing="keep", cp=0.005)
    tree = fit.model.tree
    reached = np.bincount(tree.leaf_of(fit.sample.x), minlength=len(tree))
    assert_allclose(reached, tree.cases * ~tree.splits)


def test_folds_that_grow_together_grow_as_they_would_alone():
    fit = cart(holed(1), missing="keep", cp=0)
    sample, limits = fit.sample, fit.model.limits
    parts, rows = [train for train, _ in sample.folds(3)], np.arange(len(sample))
    together = growing.grow(sample, parts, limits)
    for root, part in enumerate(parts):
        alone = growing.grow(sample, [part], limits)
        leaves = together.leaf_of(sample.x, np.full(len(rows), root))
        assert_allclose(together.value[leaves], alone.value[alone.leaf_of(sample.x)])


def test_the_printed_surrogates_say_where_a_row_goes():
    data = holed(2, n=400).assign(y=lambda d: d["a"].gt(0.3).astype(float)).dropna(subset="a")
    fit = cart(data, missing="keep", **STUMP)
    table, new = fit.surrogates, data.assign(a=np.nan).dropna(thresh=2)
    expected = pd.Series(float("≥" in table["branch"].iloc[-1]), new.index)
    for rule in table["surrogate"].iloc[-2::-1]:
        expected = expected.mask(new[rule.split()[0]].notna(), 1.0 - new.eval(rule))
    assert len(table) > 2
    assert_allclose(fit.predict(new), expected)
    assert "Surrogate splits" in str(fit.summary(full=True))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_under_drop_only_a_gap_on_the_path_is_an_obstacle(iris, task):
    data = iris if task == "classification" else iris.assign(species=np.arange(150) // 50)
    options = {"task": task, "cp": 0.05}
    fit, kept = (formda.cart("species ~ .", data, missing=m, **options) for m in ("drop", "keep"))
    new = data.iloc[[50, 0, 100, 1, 101]].reset_index(drop=True).assign(sepal_width=np.nan)
    new.loc[[0, 1], "petal_width"] = new.loc[3, "petal_length"] = np.nan
    whole = fit.predict(data.iloc[[50, 0, 100, 1, 101]].reset_index(drop=True))
    assert fit.predict(new).equals(whole.mask(new.index.isin([0, 3])))
    assert kept.predict(new).notna().all()
    if task == "classification":
        assert fit.predict_proba(new).isna().any(axis=1).equals(fit.predict(new).isna())
        assert kept.predict(new, missing="drop").equals(fit.predict(new))
    with pytest.raises(FormdaError, match="missing='keep'"):
        _ = fit.surrogates


def test_keeping_changes_nothing_on_complete_rows():
    data = mixed(4)
    assert cart(data, missing="keep").cp_table.equals(cart(data).cp_table)
