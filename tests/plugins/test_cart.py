import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import formda
from formda import FormdaError, FormdaWarning
from formda.plugin import tempered
from formda.testing import check_method
from formda_cart import growing, pruning, subsets
from tests.calibration.populations import normal_groups
from tests.support import frozen, reference_data, simulate

pytestmark = pytest.mark.filterwarnings("ignore:The tree has no split")

RPART = frozen("cart")
seeds = st.integers(0, 10_000)
STUMP = {"cp": 0, "max_depth": 1, "min_split": 2, "min_leaf": 1}


def mixed(seed, n=150, g=3, levels=5):
    """Numbers with and without ties, and factors. With g=1, `y` is a number."""
    rng = np.random.default_rng(seed)
    f, o = rng.integers(0, levels, n), rng.integers(0, 4, n)
    a, b = rng.standard_normal((2, n))
    utility = np.c_[a, b, o] @ rng.normal(0, 0.7, (3, g)) + rng.standard_normal((levels, g))[f]
    utility += rng.gumbel(size=(n, g)) - utility.mean(axis=0)
    return pd.DataFrame(
        {
            "a": a,
            "b": b.round(1),
            "f": [f"f{k}" for k in f],
            "o": pd.Categorical.from_codes(o, ["none", "low", "mid", "high"], ordered=True),
            "y": utility[:, 0] if g == 1 else [f"g{k}" for k in utility.argmax(axis=1)],
        }
    )


def cart(data, formula="y ~ .", **options):
    task = "regression" if data["y"].dtype == float else "classification"
    return formda.cart(formula, data, task=task, **options)


def grown(fit, **limits):
    """The fit's tree before pruning."""
    limits = growing.Limits(**vars(fit.model.limits) | limits)
    return growing.grow(fit.sample, [np.arange(len(fit.sample))], limits)


def impurity(y, w):
    points = y[:, None] if y.dtype == float else y[:, None] == np.unique(y)
    return (w @ (points - np.average(points, axis=0, weights=w)) ** 2).sum()


def best_gain(data, w, sides):
    y, sides = data["y"].to_numpy(), np.array(sides)
    return impurity(y, w) - min(impurity(y[s], w[s]) + impurity(y[~s], w[~s]) for s in sides)


def all_subsets(column):
    levels = column.unique()[1:]
    sizes = range(1, len(levels) + 1)
    return [column.isin(some) for k in sizes for some in itertools.combinations(levels, k)]


def test_contract_at_a_given_cp():
    check_method("cart", cp=0.01)


@pytest.mark.parametrize("name", RPART)
def test_trees_and_cp_tables_are_rparts(name):
    r = RPART[name]
    data, options = reference_data(r["data"]).dropna(), dict(r["options"])
    data = data.astype(dict.fromkeys(r["ordered"], pd.CategoricalDtype(ordered=True)))
    if "costs" in options:
        groups = sorted(data[r["formula"].split()[0]].unique())
        options["costs"] = pd.DataFrame(options["costs"], groups, groups)
    fit, leaf = formda.cart(r["formula"], data, **options), np.array(r["leaf"]) - 1
    ours = fit.model.tree.leaf_of(fit.sample.x)
    assert len(set(zip(ours, leaf, strict=True))) == fit.n_leaves == len(r["value"])
    if options["task"] == "regression":
        assert_allclose(fit.predict(), np.ravel(r["value"])[leaf])
    else:
        n = np.bincount(leaf, fit.sample.frequencies)[:, None]
        smoothed = (n * r["value"] + 2 * fit.priors.to_numpy()) / (n + 2)
        assert_allclose(fit.predict_proba(), smoothed[leaf], atol=1e-10)
        assert fit.predict().tolist() == np.array(r["predicted"])[leaf].tolist()
    assert_allclose(fit.cp_table[["CP", "nsplit", "rel error"]], r["cp_table"], atol=1e-10)
    importance = pd.Series(r["importance"]).reindex(fit.importance.index, fill_value=0)
    assert_allclose(fit.importance, importance / importance.sum(), atol=1e-9)


def test_a_leafs_cases_decide_where_the_priors_tip_its_posteriors():
    data = pd.DataFrame({"x": [0] * 50 + [1] * 7, "y": [*"a" * 53, *"b" * 4]})
    fit, posterior = formda.cart("y ~ x", data, cp=0), (4 + 2 * 4 / 57) / 9
    assert fit.predict({"x": [1]}).item() == "b"
    assert fit.predict_proba({"x": [1]})["b"].item() == pytest.approx(posterior)
    assert fit.rules().endswith("then b (n = 7)")
    for table in fit.leaves, fit.summary()["Tree"]:
        assert table.iloc[-1][["predicted", "posterior"]].tolist() == [
            "b",
            pytest.approx(posterior),
        ]
    assert [text.get_text() for text in fit.plot().axes[0].texts][-2:] == ["b", "n = 7, prob. 0.46"]


def test_subjects_withhold_the_printed_standard_error():
    plain, repeated = (cart(mixed(0), subject=ids) for ids in (None, np.arange(150) // 3))
    assert ["xstd" in fit.summary()["Pruning"] for fit in (plain, repeated)] == [True, False]
    assert "10-fold" in repeated.plot("cp").axes[0].get_legend_handles_labels()[1]


@given(seeds, st.integers(1, 6))
def test_the_first_split_is_the_best_of_all(seed, g):
    data = mixed(seed, 24, g, levels=4)
    w = np.random.default_rng(seed).uniform(1, 3, len(data))
    sides = [data[c] > v for c in "abo" for v in data[c].sort_values().unique()[:-1]]
    tree = grown(cart(data, weights=w, weight_type="frequency", **STUMP))
    assert tree.gain[0] == pytest.approx(best_gain(data, w, sides + all_subsets(data["f"])))


def test_ordering_many_levels_comes_close_to_trying_all_subsets(monkeypatch):
    fits = [cart(mixed(seed, 400, 4, levels=14), "y ~ f", **STUMP) for seed in range(20)]
    ordered = np.array([grown(fit).gain[0] for fit in fits])
    monkeypatch.setattr(subsets, "MAX_EXHAUSTIVE", 14)
    ratio = ordered / [grown(fit).gain[0] for fit in fits]
    assert 0.9 < ratio.min() <= ratio.max() < 1 + 1e-9
    assert ratio.mean() > 0.99


def test_hundreds_of_levels_are_divided_by_their_groups(rng):
    level = rng.integers(0, 300, 3000)
    data = pd.DataFrame({"f": [f"f{k}" for k in level], "y": [f"g{k % 5}" for k in level]})
    fit = cart(data)
    assert (fit.n_leaves, fit.assess().accuracy) == (5, 1)
    assert "others" in fit.summary().as_text()


@given(seeds, st.integers(1, 3), st.floats(0, 0.1))
def test_pruning_finds_the_least_cost_complexity(seed, g, cp):
    fit = cart(mixed(seed, g=g), cp=cp, min_split=6, min_leaf=2)
    full, tree = grown(fit, cp=0), fit.model.tree
    alpha = cp * full.risk[0]

    def least(node):
        split = sum(map(least, full.children[node])) if full.splits[node] else np.inf
        return min(full.risk[node] + alpha, split)

    assert tree.risk[~tree.splits].sum() + alpha * fit.n_leaves == pytest.approx(least(0))


@pytest.mark.parametrize("g", [1, 3])
def test_cross_validated_errors_equal_refits(g, rng):
    data, w = mixed(4, 90, g), rng.integers(1, 3, 90)
    options = {"min_split": 30, "min_leaf": 12}
    if g > 1:
        options["costs"] = {("g0", "g1"): 3}
    fit = cart(data, weights=w, **options)
    table, losses, data = fit.cp_table, [], data.loc[data.index.repeat(w)].reset_index(drop=True)
    for cp in [1, *np.sqrt(table["CP"] * table["CP"].shift())[1:]]:
        predicted = pd.concat(
            cart(data.iloc[train], cp=cp, **options).predict(data.iloc[test])
            for train, test in cart(data, **options).sample.folds()
        ).sort_index()
        pairs = zip(data["y"], predicted, strict=True)
        loss = [(y - p) ** 2 if g == 1 else fit.costs.loc[y, p] for y, p in pairs]
        losses.append(np.array(loss) / fit.model.tree.risk[0])
    assert len(table) > 2
    assert_allclose(table["xerror"], np.sum(losses, axis=1))
    assert_allclose(table["xstd"], np.std(losses, axis=1) * np.sqrt(w.sum()))
    assert fit.n_leaves == table["nsplit"][table["xerror"].round(9).idxmin()] + 1
    assert cart(data, cp=fit.cp, **options).rules() == fit.rules()


def test_blocks_and_batches_change_nothing(monkeypatch):
    data = mixed(1, 300, 4)
    whole = cart(data, priors="equal")
    monkeypatch.setattr(growing, "BLOCK", 500)
    monkeypatch.setattr(pruning, "BATCH", 4000)
    pd.testing.assert_frame_equal(cart(data, priors="equal").cp_table, whole.cp_table)


def test_a_numeric_cp_is_cross_validated_only_for_its_table(iris, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(formda.plugin.Sample, "folds", None)
        fit = formda.cart("species ~ .", iris, cp=0)
    pd.testing.assert_frame_equal(fit.cp_table, formda.cart("species ~ .", iris).cp_table)
    assert fit.cp_table.columns.tolist() == ["CP", "nsplit", "rel error", "xerror", "xstd"]
    assert fit.without_data().cp_table["xerror"].isna().all()


@given(seeds, st.integers(1, 4), st.sampled_from([5, 16]), st.booleans())
def test_integer_weights_equal_repeated_rows_in_any_order(seed, g, levels, equal):
    data, w = mixed(seed, 80, g, levels), np.random.default_rng(seed).integers(0, 5, 80)
    options = {"cp": 0, "priors": "equal"} if equal and g > 1 else {"cp": 0}
    weighted = cart(data, weights=w, **options)
    repeated = cart(data.loc[data.index.repeat(w)].sample(frac=1, random_state=0), **options)
    pd.testing.assert_frame_equal(weighted.leaves, repeated.leaves)
    assert_allclose(weighted.cp_table.iloc[:, :3], repeated.cp_table.iloc[:, :3], atol=1e-12)


@given(seeds, st.integers(1, 3), st.integers(1, 12), st.integers(2, 40), st.integers(1, 5))
def test_limits_hold(seed, g, min_leaf, min_split, max_depth):
    limits = {"min_leaf": min_leaf, "min_split": min_split, "max_depth": max_depth}
    fit = cart(mixed(seed, g=g), cp=0, **limits)
    tree = fit.model.tree
    assert tree.cases.min() >= min_leaf
    assert (tree.cases[tree.splits] >= min_split).all()
    assert (
        len(list(tree.descend(fit.sample.x, np.arange(150), np.zeros(150, int)))) <= max_depth + 1
    )


@given(seeds, st.integers(1, 3), st.sampled_from([(1, 0), (1e-8, 0), (1e8, 0), (1, 1e9)]))
def test_rules_reproduce_the_predictions(seed, g, units):
    def converted(data):
        return data.assign(b=data["b"] * units[0] + units[1])

    data = converted(mixed(seed, g=g))
    fit, new = cart(data, cp=0), mixed(seed + 1, g=g)
    new = pd.concat([data, converted(new.assign(b=new["b"] + 0.013))], ignore_index=True)
    predicted, reached = fit.predict(new), []
    for leaf, line in zip(fit.leaves.itertuples(), fit.rules().splitlines(), strict=True):
        rows = new.query(leaf.rule, engine="python").index if fit.n_leaves > 1 else new.index
        assert line.startswith(f"if {leaf.rule} then ")
        assert (predicted[rows] == leaf.predicted).all()
        assert (rows < len(data)).sum() == leaf.n
        reached += rows.tolist()
    assert sorted(reached) == new.index.tolist()


@pytest.mark.parametrize(
    "convert",
    [lambda x: x + 1e9, lambda x: x * 1e-8, lambda x: x * 1e8, lambda x: x.astype("float32")],
)
def test_units_change_nothing_even_at_a_midpoint(iris, convert):
    x = iris.drop(columns="species")
    new = pd.concat([x, x + 0.05, x - 0.05], ignore_index=True)
    options = {"cp": 0, "min_split": 2, "min_leaf": 1}
    fit = formda.cart("species ~ .", convert(x).assign(species=iris["species"]), **options)
    expected = formda.cart("species ~ .", iris, **options).predict(new)
    assert fit.predict(convert(new)).equals(expected)


@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0), (1e8, 0), (1, 1e9)])
def test_the_units_of_a_numeric_left_side_change_nothing(scale, offset):
    data = mixed(2, 300, 1)
    fit, other = cart(data), cart(data.assign(y=data["y"] * scale + offset))
    assert other.leaves["rule"].equals(fit.leaves["rule"])
    assert_allclose(other.cp_table, fit.cp_table, atol=1e-6)


def test_a_wild_value_does_not_hide_the_splits_beside_it():
    data = pd.DataFrame({"x": np.arange(41) * 2, "y": np.repeat([1e12, 0.1, 0.2], [1, 20, 20])})
    fit = cart(data, "y ~ x", cp=0, min_split=2, min_leaf=1)
    assert fit.leaves["rule"].tolist() == ["x < 1", "1 <= x < 41", "x >= 41"]


def test_neighbouring_floats_are_told_apart():
    data = pd.DataFrame({"x": [0, 1, 1, 1 + 2**-52, 1 + 2**-52], "y": list("aaabb")})
    fit = cart(data, **STUMP)
    assert fit.predict().tolist() == list("aaabb")
    assert data.query(fit.leaves["rule"][1]).index.tolist() == [0, 1, 2]


@pytest.mark.parametrize(("larger", "smaller"), [("p", "q"), ("q", "p")])
def test_a_level_that_a_node_did_not_see_joins_the_larger_branch(larger, smaller):
    rows = [(0, larger, "a")] * 30 + [(0, smaller, "b")] * 10 + [(1, f, "c") for f in "pqr" * 20]
    fit = cart(pd.DataFrame(rows, columns=["x", "f", "y"]), cp=0)
    assert fit.predict({"x": [0, 0, 0], "f": ["r", larger, smaller]}).tolist() == ["a", "a", "b"]
    with pytest.raises(FormdaError, match="'s'"):
        fit.predict({"x": [0], "f": ["s"]})


def test_an_ordered_factor_is_cut_in_its_order():
    data = mixed(0, 200).assign(y=lambda d: np.where(d["o"].isin(["none", "high"]), "end", "mid"))
    assert cart(data, "y ~ o").n_leaves == 3
    assert cart(data.astype({"o": str}), "y ~ o").n_leaves == 2


def test_a_group_of_prior_zero_or_of_one_row_does_no_harm(iris):
    assert set(formda.cart("species ~ .", iris, priors=[0, 0.5, 0.5]).predict()) == {
        "versicolor",
        "virginica",
    }
    assert formda.cart("species ~ .", iris[:101]).cross_validate().accuracy == 100 / 101


def test_noise_validates_at_chance():
    fits = [formda.cart("group ~ .", simulate(150, 8, 2, seed, effect=0)) for seed in range(6)]
    assert np.mean([fit.cross_validate(cv=5).metrics["kappa"] for fit in fits]) < 0.05


def test_noise_seldom_keeps_a_split(rng):
    fits = [formda.cart("g ~ .", normal_groups(rng, [50, 50], 8)) for _ in range(40)]
    assert sum(fit.cp_table["xerror"].idxmin() > 1 for fit in fits) > 20
    assert sum(fit.n_leaves > 1 for fit in fits) < 10


@pytest.mark.parametrize("priors", ["proportional", "equal"])
def test_the_temperature_is_that_of_trees_refitted_in_the_folds(priors, monkeypatch):
    data, found = mixed(1, 300), []
    monkeypatch.setattr(pruning, "BATCH", 4000)
    monkeypatch.setattr(pruning, "choose_temperature", lambda *given: found.extend(given) or 1.25)
    fit = cart(data, priors=priors)
    folds, plain = fit.sample.folds(), cart(data, cp=fit.cp, priors=priors)
    refits = [cart(data.iloc[train], cp=fit.cp, priors=fit.priors) for train, _ in folds]
    pairs = zip(refits, folds, strict=True)
    y, proba, weights, shares = found
    # A refit weighs the groups by the fold's own shares, which differ a little from the whole's.
    gaps = proba - np.vstack([tree.predict_proba(data.iloc[test]) for tree, (_, test) in pairs])
    assert np.quantile(abs(gaps), 0.9) < 0.01
    assert_allclose(np.bincount(y, weights) / 300, fit.priors)
    assert_allclose(fit.predict_proba(), tempered(plain.predict_proba().to_numpy(), 1.25, shares))


def test_tuning_keeps_subjects_whole(rng):
    data = simulate(60, 3, 2, effect=0).rename_axis("id").reset_index()
    data = data.loc[data.index.repeat(8)]
    assert formda.cart("group ~ . - id", data).cp_table["xerror"].iloc[-1] < 0.5
    assert formda.cart("group ~ .", data, subject="id").cp_table["xerror"].iloc[-1] > 0.7
    with pytest.raises(FormdaError, match="two subjects"):
        formda.cart("group ~ .", data.assign(id=1), subject="id")


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        (mixed(0, 15), {}, "15 cases are too few"),
        (mixed(0), {"cp": 1}, "cp=1"),
        (mixed(0).assign(y=0.1), {}, "none lowers"),
        (mixed(0).assign(y=np.random.default_rng(0).random(150)), {}, "cross-validation"),
    ],
)
def test_a_tree_without_a_split_says_why_and_still_reports(data, options, reason):
    with pytest.warns(FormdaWarning, match=reason):
        fit = cart(data, **options)
    assert (fit.n_leaves, fit.importance.sum(), fit.predict().nunique()) == (1, 0, 1)
    assert fit.summary()["Tree"]["Split"].tolist() == ["All *"]
    for kind in "tree", "importance", "cp":
        fit.plot(kind).draw_without_rendering()


@pytest.mark.parametrize(
    "option",
    [
        {"cp": "auto"},
        {"cp": -1},
        {"min_split": 2.5},
        {"min_leaf": 0},
        {"max_depth": 0},
        {"task": 1},
    ],
)
def test_bad_options_are_named(iris, option):
    with pytest.raises(FormdaError, match=next(iter(option))):
        formda.cart("species ~ .", iris, **option)


def test_regression_refuses_priors_and_labels(homes):
    with pytest.raises(FormdaError, match="priors"):
        formda.cart("price ~ lot", homes, task="regression", priors="equal")
    with pytest.raises(FormdaError, match="group"):
        formda.cart("group ~ lot", homes, task="regression")


def test_a_shared_regression_tree_predicts_and_reports(homes):
    fit = formda.cart("price ~ .", homes, task="regression")
    light = pickle.loads(pickle.dumps(fit.without_data()))
    assert light.predict(homes).equals(fit.predict())
    assert light.summary()["Pruning"].equals(fit.summary()["Pruning"])
    assert fit.cross_validate()["r2"] > 0.7


def test_a_small_tree_is_drawn_whole_and_a_large_one_is_cut(iris):
    def texts(fit):
        return [text.get_text() for text in fit.plot().axes[0].texts]

    assert {"petal_length", "< 2.45", "setosa"} <= set(texts(formda.cart("species ~ .", iris)))
    large = cart(mixed(0, 2000, 12, levels=20), cp=0)
    assert f"{large.n_leaves} leaves, cut at depth" in texts(large)[-1]
    light = large.without_data()
    assert len(light.summary()["Tree"]) < 40
    assert len(light.summary(full=True)["Tree"]) == 2 * large.n_leaves - 1


def test_a_chain_of_ten_leaves_is_drawn_whole():
    x = np.repeat(np.arange(10), 2)
    tree = formda.cart(
        "y ~ x", {"x": x, "y": 4.0**x}, task="regression", cp=0, min_split=2, min_leaf=1
    )
    texts = [text.get_text() for text in tree.plot().axes[0].texts]
    assert tree.n_leaves == sum(text.startswith("n = ") for text in texts) == 10
    assert "Cut at depth" not in tree.summary().as_text()


def test_the_summary_relates_its_cp_to_the_starred_row(penguins):
    tree = formda.cart("species ~ .", penguins)
    assert f"the {tree.cp:.3g} in the header" in " ".join(tree.summary().as_text().split())
    least = tree.cp_table["CP"].iloc[tree.model.chosen]
    for cp in (tree.cp, least * 1.001):
        assert formda.cart("species ~ .", penguins, cp=cp).rules() == tree.rules()


@pytest.mark.parametrize(("n", "folds"), [(2000, 10), (2001, 5)])
def test_the_summary_says_how_many_folds_chose_the_tree(n, folds, monkeypatch):
    grown, grow = [], pruning.grow
    monkeypatch.setattr(pruning, "grow", lambda *a: grown.extend(a[1]) or grow(*a))
    fit = formda.cart("group ~ .", simulate(n, 2, 2), max_depth=2)
    assert len(grown) == folds
    assert f"({folds}-fold)" in str(fit.summary())
