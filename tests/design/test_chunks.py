"""Streams and Dask against the fit in memory."""

import io
import os
import sys
import tracemalloc

import cloudpickle
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import formda
from formda.results.cases import cases_tables
from tests.support import reference_data, simulate

# Sorted backwards, so that the first group and the reference level come last.
SURVEY = (
    reference_data("survey")
    .assign(w=lambda d: d.index % 3)
    .sort_values(["party", "region"], ascending=False)
)
FORMULAS = [
    "party ~ . - w",
    "party ~ log(income) + age * region + region:owner",
    "I(age > 45) ~ C(region, Sum) * trust + income",
]


pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


def pieces(data, size):
    return (data[start : start + size] for start in range(0, len(data), size))


def assert_same(fit, expected, data):
    assert fit.groups.tolist() == expected.groups.tolist()
    assert fit.predictors.equals(expected.predictors)
    assert_allclose(fit.params, expected.params, rtol=1e-9, atol=1e-9)
    assert_allclose(fit.box_m(), expected.box_m(), rtol=1e-9)
    assert_allclose(fit.predict_proba(data), expected.predict_proba(data), rtol=0, atol=1e-9)
    assert_allclose(
        cases_tables(fit.fitted_model, False)[0].data,
        cases_tables(expected.fitted_model, False)[0].data,
    )


@given(
    st.sampled_from(FORMULAS),
    st.integers(7, 200),
    st.sampled_from(["lda", "stepwise"]),
    st.sampled_from([None, "w"]),
)
def test_chunks_equal_the_fit_in_memory(formula, size, name, weights):
    expected = formda.fit(name, formula, SURVEY, weights=weights)
    assert_same(formda.fit(name, formula, pieces(SURVEY, size), weights=weights), expected, SURVEY)


def test_read_csv_in_chunks_with_an_offset_and_a_categorical_order(iris):
    iris["petal_width"] += 1e6
    order = pd.CategoricalDtype(["virginica", "unused", "setosa", "versicolor"])
    reader = pd.read_csv(
        io.StringIO(iris.to_csv(index=False)), chunksize=7, dtype={"species": order}
    )
    fit = formda.discriminant("species ~ .", reader, covariance="separate")
    expected = formda.discriminant(
        "species ~ .", iris.astype({"species": order}), covariance="separate"
    )
    assert fit.groups.tolist() == ["virginica", "setosa", "versicolor"]
    assert_allclose(fit.predict_proba(iris), expected.predict_proba(), atol=1e-8)
    assert fit.assess(pieces(iris, 40)).confusion.equals(expected.assess().confusion)


def test_what_one_pass_cannot_give_is_refused_with_the_reason(iris):
    fit = formda.discriminant("species ~ .", pieces(iris, 40))
    assert any("in chunks" in note for note in fit.summary(full=True).notes)
    attempts = {
        "in chunks": fit.loo,
        "read once": lambda: formda.discriminant("species ~ scale(petal_width)", pieces(iris, 40)),
        "Give a number": lambda: formda.discriminant(
            "species ~ .", pieces(iris, 40), shrinkage="auto"
        ),
        "name of a column": lambda: formda.discriminant(
            "species ~ .", pieces(iris, 40), weights=[1]
        ),
        "no frames": lambda: formda.discriminant("species ~ .", iter([])),
        "text in some chunks": lambda: formda.discriminant(
            "species ~ .", [iris.assign(k=1), iris.assign(k="a")]
        ),
        "identifier": lambda: formda.discriminant(
            "species ~ .", pieces(iris.assign(id=iris.index.map("p{}".format)), 9)
        ),
        "all the rows at once": lambda: formda.rda("species ~ .", pieces(iris, 40)),
    }
    for cause, attempt in attempts.items():
        with pytest.raises(formda.FormdaError, match=cause):
            attempt()


def test_a_stream_holds_one_chunk_at_a_time():
    chunk = simulate(50_000, 20, 3)
    tracemalloc.start()
    fit = formda.discriminant("group ~ .", (chunk.copy() for _ in range(20)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.nobs == 1_000_000
    assert peak < 3 * chunk.memory_usage().sum()


@pytest.fixture(scope="module")
def client():
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(**settings, worker_dashboard_address=None, silence_logs=50) as cluster,
        Client(cluster) as client,
    ):
        yield client


def die_once(partition, marker, partition_info=None):
    if partition_info["number"] == 7 and not os.path.exists(marker):  # noqa: PTH110
        open(marker, "w").close()  # noqa: PTH123
        os._exit(1)
    return partition


def test_dask_fits_predicts_lazily_and_survives_a_lost_worker(client, tmp_path):
    data = SURVEY.reset_index(drop=True)
    collection = dd.from_pandas(data, npartitions=11)
    for name in ("lda", "stepwise"):
        fit, expected = (formda.fit(name, FORMULAS[1], d, weights="w") for d in (collection, data))
        assert_same(fit, expected, data)
        assert fit.assess().confusion.equals(expected.assess().confusion)
    assert isinstance(fit.predict(collection), dd.Series)
    assert fit.predict().compute().fillna("").tolist() == expected.predict().fillna("").tolist()
    assert_allclose(fit.predict_proba(collection).compute(), expected.predict_proba(), atol=1e-9)
    assert_allclose(expected.transform(collection).compute(), expected.transform(), atol=1e-9)
    assert fit.assess(collection).label == "Original"
    counted = expected.assess(collection).metrics
    assert_allclose(counted.drop("auc"), expected.assess(data).metrics.drop("auc"))
    assert np.isnan(counted["auc"])

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    fragile = collection.map_partitions(die_once, str(tmp_path / "died"), meta=collection._meta)
    survivor = formda.stepwise(FORMULAS[1], fragile, weights="w")
    assert (tmp_path / "died").exists()
    assert survivor.params.equals(fit.params)


def test_a_short_last_chunk_keeps_the_warning_on_row_numbers(iris):
    assert (
        "row number" in formda.discriminant("species ~ .", pieces(iris.reset_index(), 49)).notes[0]
    )


def test_a_wrong_option_costs_no_pass(iris):
    stream = pieces(iris, 50)
    with pytest.raises(formda.FormdaError, match="rule must be"):
        formda.stepwise("species ~ .", stream, rule="bays")
    assert len(list(stream)) == 3


def test_arrow_batches_are_chunks(iris):
    import pyarrow as pa

    fit = formda.discriminant("species ~ .", pa.Table.from_pandas(iris).to_reader(40))
    assert_same(fit, formda.discriminant("species ~ .", iris), iris)
