"""Each shortcut gives what plain refits through the one loop give."""

import pickle
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import formda
from formda.api import fit_method
from formda.discriminants.regularization import tune_amounts
from formda.discriminants.results.analysis import _WILKS
from formda.model.training import train as train_on
from formda.plugin import Spec, brier, cross_predict, find_method, tune, tune_calibrated
from formda.validation.bootstrapping import one_row_each
from formda.validation.permutation import HIT_RATE, shuffles, with_groups
from formda.validation.resampling import by_shortcut, refit
from formda.validation.schemes import Scheme
from formda_sparse.model import log_densities
from tests.support import simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

DATA = simulate(60, 3, 3, seed=6).assign(id=np.arange(60) // 3)
FORMULA = "group ~ x0 + x1 + x2"
SETTINGS = {
    "plain": {},
    "priors": {"priors": [0.2, 0.3, 0.5]},
    "costs": {"costs": {("g0", "g1"): 4}},
    "frequencies": {"weights": np.arange(60) % 3 + 1, "priors": "equal"},
    "fractions": {"weights": np.linspace(0.5, 2.2, 60), "costs": {("g2", "g1"): 4}},
    "subjects": {"subject": "id"},
    "weighted subjects": {"subject": "id", "weights": np.arange(60) % 3 + 1},
}
each_setting = pytest.mark.parametrize("shared", SETTINGS.values(), ids=SETTINGS)


@each_setting
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("lda", {}),
        ("qda", {}),
        ("rda", {"pooling": 0, "shrinkage": 0}),
        ("stepwise", {"keep": ["x0", "x2"], "max_steps": 0}),
    ],
)
def test_the_closed_form_of_leave_one_out(name, options, shared):
    fit = formda.fit(name, FORMULA, DATA, **options, **shared)
    assert (by_shortcut(fit.fitted_model, fit.sample) is None) == ("subject" in shared)
    plain = fit_method(replace(fit.method, leave_one_out=None), FORMULA, DATA, options | shared)
    assert_allclose(fit.loo().proba, plain.loo().proba, atol=1e-10)
    assert fit.loo().confusion.equals(plain.loo().confusion)


@each_setting
def test_the_path_of_rda(shared):
    sample = formda.lda(FORMULA, DATA, **shared).sample
    quick, _ = tune_amounts(sample, [1, 0.5, 0], [0, 1e-4, 0.25])
    grid = [{"pooling": a, "shrinkage": b} for a, b in quick.candidates]
    plain = tune(
        sample, grid, find_method("rda"), folds=sample.folds(5, part_copies=True), loss="brier"
    )
    assert_allclose(quick.losses, plain.losses)


@each_setting
def test_the_path_of_sparse(shared):
    sample = formda.sparse(FORMULA, DATA, **shared).sample
    for split in sample.folds(3, part_copies=True):
        for size, densities in enumerate(log_densities(sample, [1, 2, 3], None, *split), 1):
            spec = Spec.of(find_method("sparse"), n_selected=size)
            plain, held_out = refit(spec, sample, lambda *both: both, split)
            densities = densities / plain.parameters.analysis.temperature + np.log(sample.priors)
            assert_allclose(softmax(densities, axis=1), plain.posteriors(held_out))


@each_setting
def test_the_warm_started_path_of_logistic(shared):
    """The path penalizes slopes by the sds of the whole sample, and so is a few per cent off."""
    fit = formda.logistic(FORMULA, DATA, penalty="cv", **shared)
    quick, method = fit.model.tuning, replace(fit.method, priors=True, variant=None)
    plain = tune(fit.sample, [{"penalty": p} for p in quick.candidates], method, priors=False)
    assert_allclose(quick.losses, plain.losses, rtol=0.02)


@each_setting
def test_the_warm_started_path_of_the_network(shared):
    """Short runs from the last weights end near the optimum, so the choice is nearly the best."""
    fit = formda.mlp(FORMULA, DATA, hidden=3, **shared)
    quick, method = fit.model.tuning, replace(fit.method, priors=True)
    grid = [{"decay": decay, "hidden": 3} for decay in quick.candidates]
    plain = tune(
        fit.sample, grid, method, folds=fit.sample.folds(4, part_copies=True), priors=False
    )
    assert plain.losses[quick.chosen] < plain.losses.min() + 0.1


@each_setting
def test_the_one_search_of_knn(shared):
    fit = formda.knn(FORMULA, DATA, standardize=False, **shared)
    sample, method = fit.sample, fit.method
    for k, row in fit.k_table.iterrows():
        # The search weighs votes as the whole sample does, so the folds are told to as well.
        spec = Spec.of(method, k=k, smoothing=row["smoothing"], standardize=False)
        spec = replace(spec, method=replace(method, fit=_with_class_weights(method.fit, sample)))
        (found,) = cross_predict(spec, sample, Scheme.of(sample, "loo"))
        weights = sample.frequencies * sample.class_weights[sample.y]
        assert row["brier"] == pytest.approx(
            np.average(brier(found.y, found.proba), weights=weights)
        )
        assert row["accuracy"] == pytest.approx(
            np.average(found.assigned == found.y, weights=weights)
        )


def _with_class_weights(fit, whole):
    return lambda sample, **options: replace(
        fit(sample, **options), class_weights=whole.class_weights
    )


@each_setting
def test_the_trees_that_grow_together(shared):
    options = {"min_split": 20, "min_leaf": 8}
    fit = formda.cart(FORMULA, DATA, **options, **shared)
    sample, table = fit.sample, fit.cp_table
    errors = np.zeros(len(table))
    for i, cp in enumerate([1, *np.sqrt(table["CP"] * table["CP"].shift())[1:]]):
        for train, test in sample.folds(part_copies=True):
            # As in rpart, a case weighs in a fold what it weighs in the whole sample.
            fold, held_out = sample.take(train), sample.take(test)
            mass = fold.counts * sample.class_weights
            fold = replace(fold, rule=replace(fold.rule, priors=mass / mass.sum()))
            assigned = fit.method.fit(fold, cp=cp, **options).predict(held_out.x)
            costs = sample.costs[held_out.y, assigned] * sample.class_weights[held_out.y]
            errors[i] += costs @ held_out.frequencies
    assert len(table) > 1
    assert_allclose(table["xerror"], errors / fit.model.tree.risk[0])


def test_the_tuner_stops_when_patience_runs_out_and_skips_what_fails(iris):
    sample, tried = formda.lda("species ~ .", iris).sample, []

    def path(train, test):
        for sureness in (None, 0.5, 0.9, 0.8, 0.7, 0.99):
            tried.append(sureness)
            yield sureness and np.where(np.eye(3)[sample.y[test]], sureness, (1 - sureness) / 2)

    tuning = tune(sample, "abcdef", path, patience=2)
    assert (tuning.best, 0.99 in tried) == ("c", False)
    assert_allclose(tuning.losses, [np.inf, *-np.log([0.5, 0.9, 0.8, 0.7])])


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_a_pickled_fit_keeps_its_closed_form(iris, method):
    fit = pickle.loads(pickle.dumps(formda.fit(method, "species ~ .", iris)))
    assert fit.validation.label == "Leave-one-out"


@each_setting
@pytest.mark.parametrize("name", ["plsda", "pca_lda"])
def test_the_components_that_share_one_decomposition(name, shared):
    fit = formda.fit(name, FORMULA, DATA, **shared)
    sample, sizes = fit.sample, fit.tuning.index.tolist()

    def path(train, test):
        for k in sizes:
            fold, whole = (fit.method.fit(s, n_components=k) for s in (sample.take(train), sample))
            fold_size, size = (1 + m.analysis.canonical.eigenvalues.sum() for m in (fold, whole))
            yield (
                -0.5
                * fold.analysis.squared_distances(fold.derive(sample.x[test]))
                * size
                / fold_size
            )

    plain, _ = tune_calibrated(sample, sizes, path, folds=sample.folds(part_copies=True))
    assert_allclose(fit.tuning["log_loss"], plain.losses)


def test_tuning_says_why_no_candidate_fits():
    sample = formda.lda(FORMULA, DATA).sample
    with pytest.raises(formda.FormdaError, match=r"No candidate.*shrinkage"):
        tune(sample, [{"shrinkage": 7}, {"shrinkage": 8}], find_method("lda"))


TWO = {"subject": np.tile(np.arange(15), 4)}  # subjects in several groups
WIDE = simulate(24, 40, 3, seed=1, effect=0.4)
SHUFFLED = {
    "lda": ("lda", DATA, {}),
    "lda, costs": ("lda", DATA, SETTINGS["priors"] | SETTINGS["costs"]),
    "lda, subjects": ("lda", DATA, {"subject": "id"}),
    "lda, ties": ("lda", DATA[:9].round(0), {"weights": np.arange(9) % 2 + 1}),
    "stepwise": ("stepwise", DATA, {"f_enter": 1.2, "f_remove": 1.1, "priors": "equal"}),
    "stepwise by p": ("stepwise", DATA, {"p_enter": 0.3, **TWO, **SETTINGS["costs"]}),
    "stepwise, wide": ("stepwise", WIDE, {"max_steps": 5}),
    "shrinkage": ("lda", WIDE, {"shrinkage": 0.3}),
    "Ledoit and Wolf's": ("lda", WIDE, {"shrinkage": "auto"}),
}


@pytest.mark.parametrize(("name", "data", "options"), SHUFFLED.values(), ids=SHUFFLED)
def test_the_shuffles_that_are_fitted_together(name, data, options):
    fit = formda.fit(name, "group ~ . - id" if "id" in data else "group ~ .", data, **options)
    spec, sample = fit.fitted_model.spec, replace(one_row_each(fit.sample), in_fold=True)
    labels = np.array([*islice(shuffles(sample, np.random.default_rng(0)), 4)])
    samples = [with_groups(sample, y) for y in labels]
    priors = np.array([shuffled.priors for shuffled in samples])
    quick = fit.method.permutations(train_on(spec, sample), sample)
    for statistic, measure in (_WILKS | HIT_RATE).items():
        plain = np.array([measure(partial(train_on, spec, s), spec, s)[1] for s in samples])
        found = quick[statistic](labels, priors, -np.inf)
        assert np.isnan(found).sum() < 2
        assert_allclose(np.where(np.isnan(found), plain, found), plain, atol=1e-9)
        bounds = quick[statistic](labels, priors, bar := plain.mean())
        assert not ((bounds < plain - 1e-9) | ((bounds >= bar) != (found >= bar))).any()


@pytest.mark.parametrize("name", ["lda", "stepwise"])
def test_a_batch_gives_the_pvalues_of_the_loop_where_shuffles_tie_or_fail(name):
    data = {"x": [0, 0, 1, 0, 1, 1], "z": [1, 2, 4, 3, 3, 5], "group": [*"aaabbb"]}
    fit = formda.fit(name, "group ~ x + z", data)
    plain = fit_method(replace(fit.method, permutations=None), "group ~ x + z", data, {})
    assert fit.permutation_test(30).equals(plain.permutation_test(30))
