"""Every way into a method gives the same answer."""

import dataclasses
import functools
import pickle
import types
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, PredefinedSplit
from threadpoolctl import threadpool_info

import formda
from formda.api import fit_method
from formda.cli import main
from formda.numerics import threads as thread_module
from formda.plugin import CanonicalResults, DerivedDiscriminant, Method, Spec, find_method, train
from tests.support import simulate
from tests.test_every_method import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

ALL = simulate(150, 3, 3, seed=4, effect=1.2).round(3).assign(f=np.resize([*"uvvuw"], 150))
DATA, NEW = ALL[:110], ALL[110:].reset_index(drop=True)
FORMULA, PRIORS = "group ~ x0 + x1 + I(x2^2) + f", [0.2, 0.3, 0.5]


class Centroids:
    """A plugin that depends on units and on the coding of factors, and needs no rows."""

    def __init__(self, sample):
        self.means, self.shares = sample.moments.means, sample.counts / sample.counts.sum()

    def predict_proba(self, x):
        odds = self.shares * np.exp(-((x[:, None] - self.means) ** 2).sum(axis=2) / 8)
        return odds / odds.sum(axis=1, keepdims=True)


for _encoding in ("contrasts", "indicators", "codes"):
    _settings = {"scaled": True, "weights": True, "encoding": _encoding, "chunks": len}
    formda.register(Method(f"by_{_encoding}", Centroids, **_settings), replace=True)
PLUGINS = ["by_contrasts", "by_indicators", "by_codes"]


def direct(name, data=DATA, **options):
    return formda.fit(name, FORMULA, data, **{"priors": PRIORS, **options})


def by_fold(name, tmp_path):
    whole = direct(name, pd.concat([DATA, NEW], ignore_index=True))
    return whole.cross_validate(PredefinedSplit([-1] * len(DATA) + [0] * len(NEW))).proba


def by_command(name, tmp_path):
    paths = [str(tmp_path / file) for file in ("data.csv", "new.csv", "out.csv")]
    DATA.to_csv(paths[0], index=False), NEW.to_csv(paths[1], index=False)
    main(
        [name, FORMULA, paths[0], "--priors=.2,.3,.5", "--predict", paths[1], "--output", paths[2]]
    )
    return pd.read_csv(paths[2]).filter(like="p_")


def by_dask(name, tmp_path):
    with dask.config.set(scheduler="synchronous"):
        fit = direct(name, dd.from_pandas(DATA, npartitions=4))
        return fit.predict_proba(dd.from_pandas(NEW, npartitions=2)).compute()


def by_ensemble(name, tmp_path):
    return direct("ensemble", methods={"a": name, "b": name}).predict_proba(NEW)


def by_train(name, tmp_path):
    return train(Spec.of(find_method(name)), direct("cart").sample).predict_proba(NEW)


def by_estimator(name, tmp_path):
    estimator = formda.FormulaClassifier(name, FORMULA, priors=PRIORS)
    return estimator.fit(DATA, DATA["group"]).predict_proba(NEW)


def by_comparison(name, tmp_path):
    return formda.compare(FORMULA, DATA, [name], test=NEW, priors=PRIORS).assessments[name].proba


ROUTES = {
    "polars": lambda name, _: direct(name, pl.from_pandas(DATA)).predict_proba(NEW),
    "chunks": lambda name, _: direct(name, iter([DATA[:7], DATA[7:60], DATA[60:]])).predict_proba(
        NEW
    ),
    "dask": by_dask,
    "weights of 1": lambda name, _: direct(name, weights=np.ones(len(DATA))).predict_proba(NEW),
    "pickle": lambda name, _: pickle.loads(pickle.dumps(direct(name))).predict_proba(NEW),
    "assess": lambda name, _: direct(name).assess(NEW).proba,
    "fold": by_fold,
    "train": by_train,
    "ensemble": by_ensemble,
    "compare": by_comparison,
    "scikit-learn": by_estimator,
    "command": by_command,
}


@functools.cache
def expected(name):
    return direct(name).predict_proba(NEW)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", NAMES + PLUGINS)
def test_every_route_gives_the_same_posteriors(name, route, tmp_path):
    if route in {"chunks", "dask"} and not find_method(name).chunks:
        with pytest.raises(formda.FormdaError, match="all the rows at once"):
            ROUTES[route](name, tmp_path)
    else:
        slack = 1e-6 if (name, route) == ("logistic", "fold") else 1e-9  # it stops a step sooner
        assert_allclose(ROUTES[route](name, tmp_path), expected(name), atol=slack)


@pytest.mark.parametrize("covariance", ["pooled", "separate"])
def test_printed_statistics_give_the_same_posteriors(covariance):
    fit = formda.discriminant("group ~ x0 + x1 + x2", DATA, covariance=covariance, priors=PRIORS)
    statistics = fit.means, fit.group_covs, fit.counts
    printed = formda.discriminant_from_stats(*statistics, covariance=covariance, priors=PRIORS)
    assert_allclose(printed.predict_proba(NEW), fit.predict_proba(NEW), atol=1e-12)


@pytest.mark.parametrize("cv", [5, KFold(4, shuffle=True, random_state=0), "loo"], ids=str)
@pytest.mark.parametrize(
    "name",
    ["lda", "qda", "rda", "stepwise", "logistic", "linear", "cart", "knn", "sparse", "kernel"],
)
def test_frequencies_validate_and_tune_as_repeated_rows(name, cv, rng):
    data = DATA[: 30 if cv == "loo" else 70].assign(w=lambda d: rng.integers(1, 4, len(d)))
    options = {"penalty": "cv"} if name == "logistic" else {}
    counted = formda.fit(name, "group ~ x0 + x1", data, weights="w", **options)
    repeated = formda.fit(
        name, "group ~ x0 + x1", data.loc[data.index.repeat(data["w"])], **options
    )
    assert_allclose(counted.predict_proba(NEW), repeated.predict_proba(NEW), atol=1e-4)
    found, wanted = counted.cross_validate(cv), repeated.cross_validate(cv)
    assert_allclose(found.metrics, wanted.metrics, atol=1e-3)
    assert found.predicted.index.equals(data.index)


def test_a_regression_is_weighted_as_repeated_rows(homes):
    data = homes.assign(w=homes.index % 3 + 1)
    longer, options = data.loc[data.index.repeat(data["w"])], {"task": "regression", "cp": 0.01}
    counted = formda.cart("price ~ lot + group", data, weights="w", **options)
    repeated = formda.cart("price ~ lot + group", longer, **options)
    assert_allclose(counted.assess(data[:50]), repeated.assess(longer.loc[:49]))
    assert_allclose(counted.cross_validate(), repeated.cross_validate())


def test_counts_of_millions_are_dealt_without_repeating_them():
    table = {"dose": [1, 1, 2, 2], "g": [*"nyny"], "n": [9e9 + 3, 1e9, 2e9 + 1, 8e9]}
    validated = formda.cart("g ~ dose", table, weights="n").cross_validate()
    assert (validated.nobs, validated.accuracy) == (20e9 + 4, pytest.approx(0.85))


def test_a_predefined_split_names_rows_though_they_have_copies():
    fit, split = direct("lda", weights=DATA.index % 3 + 1), PredefinedSplit([0] * 10 + [-1] * 100)
    assert fit.cross_validate(split).predicted.index.tolist() == list(range(10))


@pytest.mark.parametrize("name", [n for n in NAMES if n not in {"mlp", "ensemble"}])
def test_leave_one_out_holds_the_priors(name):
    noise = simulate(24, 2, 2, effect=0).assign(group=np.arange(24) % 2)
    fit = formda.fit(name, "group ~ .", noise)
    refits = [
        formda.fit(name, "group ~ .", noise.drop(i), priors="equal").predict_proba(noise.loc[[i]])
        for i in (0, 1)
    ]
    assert_allclose(fit.loo().proba[:2], pd.concat(refits), atol=1e-3)


def test_leave_one_out_holds_the_priors_for_a_guest():
    from sklearn.linear_model import LogisticRegression

    noise = simulate(40, 1, 2, effect=0).assign(group=np.arange(40) % 2)
    table = formda.compare("group ~ .", noise, {"weak": LogisticRegression(C=1e-9)}, cv="loo").table
    assert table.loc["weak", "accuracy"] > 0.2


@pytest.mark.parametrize("option", ["subject", "weights"])
@pytest.mark.parametrize(
    "form", [lambda s: s, np.asarray, lambda s: s.rename("other"), lambda s: s * 2.5]
)
def test_an_option_taken_from_a_column_leaves_it_out_of_the_dot(option, form):
    data = DATA.drop(columns="f").assign(who=DATA.index % 20 + 1)
    fit = formda.discriminant("group ~ .", data, **{option: form(data["who"])})
    assert fit.predictors.tolist() == ["x0", "x1", "x2"]


def test_weights_computed_from_a_predictor_leave_it_in():
    assert "x0" in formda.discriminant("group ~ .", DATA, weights=DATA["x0"] ** 2 + 1).predictors


@pytest.mark.parametrize("in_chunks", [False, True])
@pytest.mark.parametrize(
    ("term", "change", "cause"),
    [
        ("I(k == 1)", {"k": "1"}, "'k'"),
        ("k.isin([1])", {"k": "1"}, "'k'"),
        ("ifelse(b, 1, 0)", {"b": "False"}, "'b' has 'False'"),
        ("I(!b)", {"b": 2}, "'b' has 2"),
        ('I(f == "u")', {"f": "U"}, "'f' has 'U'"),
        ('I(f == "u")', {"f": 1}, "'f' has 1"),
        ('f.str.contains("u")', {"f": 1}, "'f' holds numbers"),
    ],
)
def test_a_column_in_an_expression_keeps_its_type_and_levels(term, change, cause, in_chunks):
    data = DATA.assign(k=DATA.index % 3, b=DATA.index % 4 == 0).sort_values("f")
    fit = formda.discriminant(f"group ~ x0 + {term}", [data[:30], data[30:]] if in_chunks else data)
    assert fit.predict(data.assign(b=data["b"].astype(int))).equals(fit.predict(data))
    with pytest.raises(formda.FormdaError, match=cause):
        fit.predict(data.assign(**change))


def test_a_variant_is_found_on_every_route():
    data = DATA.assign(twin=DATA["x0"])
    sample = formda.cart("group ~ x0 + twin", data).sample
    assert len(train(Spec.of(find_method("logistic"), penalty=1), sample).encoder.columns) == 2


def best_column(sample):
    moments = sample.moments
    best = ((moments.between_root**2).sum(axis=0) / moments.squares.sum(axis=0)).argmax()
    return dataclasses.replace(find_method("lda").fit(sample.select([best])), used=np.array([best]))


def test_a_plugin_made_from_lda_is_refitted_and_not_downdated(rng):
    noise = pd.DataFrame(rng.standard_normal((30, 25))).assign(group=np.arange(30) % 2)
    method = dataclasses.replace(find_method("lda"), name="best", fit=best_column)
    fit = fit_method(method, "group ~ .", noise, {})
    assert_allclose(fit.loo().proba, fit.cross_validate(KFold(30)).proba)


def principal(sample, *, n=4):
    return DerivedDiscriminant.fit(sample, np.linalg.svd(sample.x)[2][:n].T)


def test_a_derived_discriminant_on_all_components_is_lda(iris):
    settings = {"scaled": True, "weights": True, "priors": True, "results": CanonicalResults}
    options = {"weights": iris.index % 2 + 1, "priors": PRIORS}
    fit = fit_method(Method("pca", principal, **settings), "species ~ .", iris, options)
    lda = formda.discriminant("species ~ .", iris, **options)
    assert_allclose(fit.predict_proba(), lda.predict_proba(), atol=1e-9)
    for member in ("params", "standardized_params", "structure", "centroids", "eigenvalues"):
        assert_allclose(getattr(fit, member), getattr(lda, member), atol=1e-8, err_msg=member)
    assert "Structure matrix" in fit.summary()
    for kind in fit.plot_kinds:
        fit.plot(kind).draw_without_rendering()


@pytest.mark.parametrize("name", ["kmeans", "mds"])
def test_without_groups_there_is_no_classifier(name):
    fit = formda.fit(name, "~ x0 + x1", DATA)
    for member in ("assess", "loo", "cross_validate", "predict_proba", "priors", "groups"):
        assert not hasattr(fit, member)
    with pytest.raises(formda.FormdaError, match="left side"):
        fit.assess()


@pytest.mark.parametrize("metric", ["correlation", "cosine", "hamming", "braycurtis"])
def test_a_constant_column_counts_where_the_metric_needs_it(metric):
    from sklearn.neighbors import KNeighborsClassifier

    x, new = (abs(d[["x0", "x1", "x2"]]).assign(c=2.0) for d in (DATA, NEW))
    x, new = (x.round(0), new.round(0)) if metric == "hamming" else (x, new.assign(c=new["x0"]))
    options = {"k": 1, "metric": metric, "standardize": False}
    data = x.assign(group=DATA["group"])
    fit = formda.knn("group ~ .", data, **options)
    assert fit.predictors.tolist() == list(x)
    wrapped = formda.ensemble("group ~ .", data, methods=dict.fromkeys("ab", ("knn", options)))
    assert_allclose(wrapped.predict_proba(new), fit.predict_proba(new))
    if metric != "hamming":  # whose ties scikit-learn breaks by the order of the rows
        peer = KNeighborsClassifier(1, metric=metric).fit(x, DATA["group"])
        assert fit.predict(new).tolist() == peer.predict(new).tolist()


def test_a_constant_column_counts_in_gowers_mean():
    data = {"a": [0, 1, 4], "f": [*"uuv"], "c": [7, 7, 7]}
    heights = formda.hierarchical("~ .", data, k=2, linkage="single").linkage_matrix[:, 2]
    assert_allclose(heights, [0.25 / 3, 1.75 / 3])


def parts(value):
    yield value
    if isinstance(value, Method):
        return
    if dataclasses.is_dataclass(value):
        value = vars(value)
    children = value.values() if isinstance(value, dict) else value
    for child in children if isinstance(value, dict | list | tuple) else ():
        yield from parts(child)


@pytest.mark.parametrize("name", NAMES)
def test_a_fitted_model_holds_no_closure_and_no_frame(name):
    formula = "group ~ poly(x0, 2) + bs(x1, df=3) + cr(x2, df=3, constraints='center')"
    held = {type(part) for part in parts(formda.fit(name, formula, ALL).fitted_model)}
    assert not held & {types.FunctionType, types.MethodType, functools.partial}
    assert not {kind.__name__ for kind in held} & {"Sample", "ModelFrame", "Design", "Frame"}


def test_threads_give_the_same_answer_as_one(threads, monkeypatch):
    data, pools = simulate(300_000, 3, 3), []
    monkeypatch.setattr(
        thread_module, "ThreadPoolExecutor", lambda n: pools.append(n) or ThreadPoolExecutor(n)
    )

    def answers():
        fit = formda.discriminant("group ~ .", data)
        return fit.params, fit.predict_proba(), fit.loo().proba

    threaded = answers()
    assert max(pools) > 1
    with thread_module.one_thread():
        assert all(a.equals(b) for a, b in zip(threaded, answers(), strict=True))


def test_fits_on_two_threads_leave_blas_as_it_was(threads):
    before, data, wide = threadpool_info(), simulate(3000, 4, 2), simulate(200, 40, 2)
    jobs = [
        lambda: formda.kmeans("group ~ .", data, n_init=2),
        lambda: formda.lda("group ~ .", wide),
    ]
    with ThreadPoolExecutor(2) as pool:
        for _ in range(5):
            list(pool.map(lambda job: [job() for _ in range(5)], jobs))
            assert threadpool_info()[: len(before)] == before
