"""Work that shares the cores unasked gives what it gives on one."""

import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import formda
from formda.numerics.threads import ahead
from formda.validation import workers
from formda.validation.resampling import resample
from tests.support import simulate

DATA = simulate(120, 4, 3, effect=0.6)
pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


@pytest.fixture
def eager(threads, monkeypatch):
    """Threads for any data, and workers as soon as there is a pace."""
    monkeypatch.setattr(workers, "MIN_THREADED_CELLS", 0)
    monkeypatch.setattr(workers, "WATCH_SECONDS", 0)
    monkeypatch.setattr(workers, "START_SECONDS", -np.inf)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    with joblib.parallel_config(backend="threading"):
        yield


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.mark.parametrize("name", formda.methods().query("source == 'formda'").index)
def test_every_method_validates_alike(name, eager, monkeypatch):
    fit = formda.fit(name, "group ~ .", DATA)
    shared = fit.cross_validate(4).proba
    monkeypatch.setattr(workers, "MAX_CELLS", 0)
    pd.testing.assert_frame_equal(shared, fit.cross_validate(4).proba, rtol=1e-9)


def test_tests_by_refits_come_out_alike(eager):
    fit = formda.logistic("group ~ .", DATA)
    for call, options in [
        (fit.permutation_test, {"n": 12}),
        (fit.permutation_importance, {}),
        (fit.learning_curve, {"sizes": [0.5, 1]}),
    ]:
        pd.testing.assert_frame_equal(call(**options), call(**options, n_jobs=1), rtol=1e-9)


def test_items_keep_their_order_from_threads_to_workers(eager, monkeypatch):
    handed, hand_over = [], workers.in_workers
    monkeypatch.setattr(workers, "in_workers", lambda *a: handed.append(a) or hand_over(*a))
    assert list(resample(abs, range(20), n_jobs=workers.IdleCores(True))) == list(range(20))
    assert len(handed) == 1


def test_what_cannot_be_sent_is_done_here(eager, tmp_path):
    with (tmp_path / "open").open("w") as file:
        found = resample(lambda i: i + file.tell(), range(20), n_jobs=workers.IdleCores(True))
        assert list(found) == list(range(20))


def test_a_failure_leaves_no_thread_and_no_limit(eager):
    before = blas_threads(), threading.active_count()
    with pytest.raises(ZeroDivisionError):
        list(resample(lambda i: 1 / (i - 1), range(9), n_jobs=workers.IdleCores(True)))
    assert (blas_threads(), threading.active_count()) == before


def test_own_code_and_large_matrices_stay_in_one_thread(monkeypatch):
    def twice(x):
        return 2 * x

    def jobs(fit):
        return workers.jobs_for([fit.fitted_model.spec], fit.sample)

    assert jobs(formda.knn("group ~ .", DATA, k=formda.tune([1, 3]))) != 1
    assert jobs(formda.lda("group ~ twice(x0)", DATA)) == 1
    assert jobs(formda.knn("group ~ .", DATA, k=3, metric=lambda a, b: abs(a - b).sum())) == 1
    monkeypatch.setattr(workers, "MAX_OBJECTS", 100)
    assert jobs(formda.kmedoids("group ~ .", DATA)) == 1
    assert jobs(formda.kmedoids("group ~ .", DATA, sample_size=100)) != 1


def test_own_metric_may_keep_its_work_in_one_array(threads, monkeypatch):
    monkeypatch.setattr("formda_knn.search.SCAN_CELLS", 1)
    gaps = np.empty(4)

    def own(a, b):
        gaps[:] = abs(a - b)
        time.sleep(1e-5)  # which would let another thread write
        return gaps.sum()

    found, expected = (
        formda.knn("group ~ .", DATA[20:], k=3, metric=metric).predict_proba(DATA[:20])
        for metric in (own, "cityblock")
    )
    pd.testing.assert_frame_equal(found, expected)


def jobs_of_a_plain_fit():
    fit = formda.logistic("group ~ .", DATA)
    return workers.jobs_for([fit.fitted_model.spec], fit.sample)


def test_the_users_own_workers_start_none(monkeypatch):
    assert jobs_of_a_plain_fit() != 1
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(jobs_of_a_plain_fit).result() == 1
    monkeypatch.setattr(workers, "_IMPORTED_IN", -1)  # as after a bare fork
    assert jobs_of_a_plain_fit() == 1


def test_a_failure_drops_the_work_that_waits():
    begun = []

    def task(i):
        begun.append(i)
        time.sleep(0.3 * i)
        return 1 / i

    with pytest.raises(ZeroDivisionError):
        list(ahead(task, range(3), 1))
    assert 2 not in begun
