"""Running a benchmark: its figures, simulations, failures, workers and cache."""

import importlib
import json
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import formda
from formda import FormdaError, FormdaWarning, registry
from formda.benchmarking.cells import Cell
from formda.benchmarking.fingerprint import Fingerprint
from formda.plugin import Spec, find_method
from tests.support import code_blocks, simulate

A, B = simulate(40, 2, 2), simulate(50, 3, 3, seed=1)
SETS = {"a": ("group ~ .", A), "b": ("group ~ .", B)}
NOTEBOOK = """
import functools
import numpy as np
from formda.plugin import Method

SETTINGS, calls = {"power": 2}, []

@functools.cache
def floor():
    return 0.001

def distances(x, means, scale=1.0):
    return scale * (abs(x[:, None] - means) ** SETTINGS["power"]).sum(axis=2)

class Model:
    def __init__(self, means):
        self.means = means

    def predict_proba(self, x):
        odds = 1 / (floor() + distances(x, self.means))
        return odds / odds.sum(axis=1, keepdims=True)

def fit(sample):
    calls.append(1)
    return Model(sample.moments.means * 1)

METHOD = Method("mine", fit)
"""


def draw(rng):
    return simulate(30, 2, 2, seed=rng)


def bend(x, power=3):
    return x**power


def plugin(source=NOTEBOOK):
    exec(source, scope := {"__name__": "notebook"})
    return scope["METHOD"]


def digest(method, **options):
    found = Fingerprint(Spec.of(method, **options), registry.names())
    assert not found.obstacle
    return found.digest


@pytest.fixture
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_loaded", dict(registry._loaded))


@pytest.fixture
def computed(monkeypatch):
    """The methods of the cells that were computed."""
    names, compute = [], Cell.of

    def counting(spec, *rest):
        names.append(spec.method.name)
        return compute(spec, *rest)

    monkeypatch.setattr(Cell, "of", counting)
    return names


@pytest.mark.parametrize("rank_by", [None, "auc"])
def test_each_figure_is_that_of_compare(rank_by):
    methods, own = {"lda": "lda", "3-nn": ("knn", {"k": 3})}, {"priors": "equal"}
    options = {"cv": 3, "repeats": 2, "rank_by": rank_by, "seed": 4}
    result = formda.benchmark({k: (*entry, own) for k, entry in SETS.items()}, methods, **options)
    assert result.criterion == (rank_by or "expected_cost")
    table = formda.compare(*SETS["b"], methods, **options, **own).table
    assert result.table.loc["b"].to_dict() == table[result.criterion].drop("baseline").to_dict()
    assert result.monte_carlo_errors.isna().all(axis=None) and (result.seconds > 0).all(axis=None)


def test_methods_share_the_draws_and_other_cells_do_not_move_them():
    drawn = []
    sets = {"x": ("group ~ .", lambda rng: drawn.append(draw(rng)) or drawn[-1])}
    one = formda.benchmark(sets, {"lda": "lda", "again": "lda"}, cv=3, repeats=4)
    assert len(drawn) == len({data.iloc[0, 0] for data in drawn}) == 4
    assert one.draws["lda"].equals(one.draws["again"])
    assert one.monte_carlo_errors.loc["x", "lda"] == pytest.approx(one.draws["lda"].sem())
    assert "count as one" in one.describe()
    for member in (one.friedman, one.tests, lambda: one.plot("cd")):
        with pytest.raises(FormdaError, match="at least two data sets"):
            member()
    more = formda.benchmark({"y": ("group ~ .", draw)} | sets, ["qda", "lda"], cv=3, repeats=4)
    assert more.table.loc["x", "lda"] == one.table.loc["x", "lda"] != more.table.loc["y", "lda"]
    assert more.friedman()["df2"] == 1


def test_a_failure_in_one_draw_or_a_missing_measure_is_shown():
    sizes = iter([30, 6, 30])
    sets = SETS | {"x": ("group ~ .", lambda rng: simulate(next(sizes), 3, 2))}
    with pytest.warns(FormdaWarning, match="failed|left out"):
        result = formda.benchmark(sets, ["qda", LinearSVC()], cv=2, repeats=3, rank_by="brier")
    assert result.table["qda"].isna().tolist() == [False, False, True]
    assert result.status.loc["x", "qda"].startswith("failed in 1 of 3 draws; draw 2 failed: Sep")
    assert "gives no probabilities" in result.status.loc["a", "LinearSVC"]
    assert result.ranks.to_dict() == {"qda": 1}
    assert "On x, qda failed in 1 of 3 draws" in str(result.summary())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datasets": {"a": SETS["a"]}}, "at least two data sets"),
        ({"datasets": [A, B]}, "datasets must map"),
        ({"datasets": SETS | {"c": A}}, r"'c' must be \(formula, data\)"),
        ({"datasets": SETS | {"c": ("group ~ z", A)}}, "data set 'c': There is no column 'z'"),
        ({"datasets": SETS | {"c": ("group ~ .", lambda rng: None)}}, "draw 1 .* return a frame"),
        ({"datasets": SETS | {"c": ("group ~ .", A, {"prior": 1})}}, "Did you mean 'priors'"),
        ({"datasets": SETS | {"c": ("group ~ .", A, {"test": 0.3})}}, "cannot have test"),
        ({"methods": []}, "methods is empty"),
        ({"control": "qda"}, "control must be one of the methods"),
        ({"rank_by": "speed"}, "rank_by must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"datasets": {"x": ("group ~ .", draw)}, "repeats": 10**9}, "the limit is"),
        ({"cache": True}, "path of a folder"),
        ({"cache": __file__}, "Cannot keep a cache"),
    ],
)
def test_bad_input_is_refused_before_any_work(changes, message, computed):
    with pytest.raises(FormdaError, match=message):
        formda.benchmark(**{"datasets": SETS, "methods": ["lda"]} | changes)
    assert not computed


def test_workers_give_the_same_table_and_know_registered_methods(own_registry):
    from distributed import Client

    formda.register(plugin())
    sets = SETS | {"x": ("group ~ bend(x0)", draw)}
    methods = ["mine", ("ensemble", {"methods": ["mine", "lda"]})]
    options = {"cv": 2, "repeats": 2, "rank_by": "brier"}
    serial = formda.benchmark(sets, methods, **options).draws
    assert serial.notna().all(axis=None)
    assert serial.equals(formda.benchmark(sets, methods, **options, n_jobs=2).draws)
    cluster = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
        "threads_per_worker": 2,
        "worker_dashboard_address": None,
    }
    with Client(**cluster) as client, joblib.parallel_config(backend="dask"):
        assert serial.equals(formda.benchmark(sets, methods, **options).draws)
        assert client.cluster.scheduler.n_tasks


def test_workers_run_the_users_modules_as_they_are_in_memory(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = NOTEBOOK.replace("means * 1", "means * __aide.SCALE")
    source = source.replace("calls.append(1)", "import my_aide as __aide")
    (tmp_path / "my_aide.py").write_text("SCALE = 1")
    (file := tmp_path / "my_plugin.py").write_text(source)
    mine, aide = map(importlib.import_module, ["my_plugin", "my_aide"])
    found = set()
    for change in [
        lambda: None,
        lambda: (file.write_text(source.replace("0.001", "0.5")), importlib.reload(mine)),
        lambda: mine.SETTINGS.update(power=1),
        lambda: setattr(aide, "SCALE", 2),
    ]:
        change()
        options = {"methods": [mine.METHOD], "cv": 2, "rank_by": "brier"}
        truth = formda.benchmark(SETS, **options).table
        assert truth.equals(formda.benchmark(SETS, **options, n_jobs=2, cache=tmp_path).table)
        compared = formda.compare(*SETS["a"], **options, n_jobs=2).table.loc["mine", "brier"]
        assert compared == truth.loc["a", "mine"]
        found.add(compared)
    assert len(found) == 4
    del sys.modules["my_plugin"], sys.modules["my_aide"]


def test_cached_properties_and_dispatch_go_to_workers():
    source = NOTEBOOK.replace("def distances", "@functools.singledispatch\ndef distances")
    source = source.replace("class Model:", "class Model:\n    k = functools.cached_property(id)")
    one, two = (formda.benchmark(SETS, [plugin(source)], cv=2, n_jobs=n).table for n in (1, 2))
    assert one.notna().all(axis=None) and one.equals(two)


def test_the_report_tells_which_rows_were_lost_and_the_notes_of_every_draw():
    tables = iter([A, A.assign(x0=A["x0"].mask(A.index == 3)), A.assign(x1=1.0)])
    sets = {"drawn": ("group ~ .", lambda rng: next(tables))}
    sets["counted"] = "group ~ .", B, {"weights": np.arange(50) % 5}
    with pytest.warns(FormdaWarning):
        result = formda.benchmark(sets, ["lda"], cv=2, repeats=3)
    assert "Incomplete rows were dropped from drawn." in result.describe()
    assert "Rows of zero weight were left out of counted." in result.describe()
    assert "every row. (Draw 3; such a note came in 1 of 3 draws.)" in " ".join(result.notes)


def test_the_method_section_says_what_each_label_stands_for():
    methods = {"near": ("knn", {"k": formda.tune([1, 9])}), "nb": GaussianNB(var_smoothing=0.1)}
    methods["shrunk"] = "lda", {"shrinkage": 0.2}
    for result in formda.benchmark(SETS, methods, cv=2), formda.compare(*SETS["a"], methods, cv=2):
        text = result.describe()
        assert "; k tuned over 1, 9)" in text and "GaussianNB(var_smoothing=0.1)" in text
        assert "shrunk (linear discriminant analysis; shrinkage = 0.2)" in text


def test_a_measure_that_no_method_has_is_not_called_a_failure_to_fit():
    with pytest.warns(FormdaWarning):
        result = formda.benchmark(SETS, {k: LinearSVC() for k in "pq"}, cv=2, rank_by="log_loss")
    for text in result.report().as_markdown(), str(result.summary()):
        assert "No method had a validated log loss" in text and "could be fitted" not in text


def test_ten_folds_that_are_asked_for_are_ten_folds():
    table = pd.DataFrame({"group": [*"aabb"], "x": [*"uvuv"], "n": [20, 9, 8, 21]})
    for cv, phrase in [(None, "leave-one-out"), (10, "10-fold")]:
        assert phrase in formda.compare("group ~ x", table, ["lda"], weights="n", cv=cv).describe()


def test_an_interrupted_or_extended_study_computes_only_what_is_new(tmp_path, computed):
    def stopping(rng):
        if len(computed) == 6:
            raise KeyboardInterrupt
        return draw(rng)

    def run(generate=draw, methods=("lda", "qda"), cache=tmp_path, **options):
        computed.clear()
        sets = SETS | {"x": ("group ~ .", generate)}
        return formda.benchmark(sets, methods, cv=2, repeats=3, cache=cache, **options).table

    whole = run(cache=None)
    with pytest.raises(KeyboardInterrupt):
        run(stopping)
    cut, emptied, other, *_ = tmp_path.iterdir()
    assert set(json.loads(cut.read_text())) == {"measures", "seconds", "status", "notes"}
    cut.write_text(cut.read_text()[:40]), emptied.write_text(""), other.write_text("{}")
    assert_frame_equal(run(), whole, check_exact=True)
    assert len(computed) == 4 + 3
    run(methods=["qda", GaussianNB(), "lda"], rank_by="auc")
    assert computed == ["GaussianNB"] * 5


def test_a_result_is_not_used_after_a_change(tmp_path, computed, monkeypatch):
    def is_new(formula="group ~ .", data=A, own=(), method="lda", **options):
        computed.clear()
        entry = formula, lambda rng: data.copy(), dict(own)
        formda.benchmark({"x": entry}, [method], **{"cv": 2} | options, cache=tmp_path)
        return bool(computed)

    assert is_new() and not is_new()
    assert is_new(data=A.assign(x0=A["x0"].mask(A.index == 20, 0)))
    assert is_new(data=A.assign(group=pd.Categorical(A["group"], ["g1", "g0"])))
    assert is_new("group ~ x0") and is_new(seed=1) and is_new(cv=3)
    assert is_new(own={"priors": "equal"}) and is_new(own={"subject": np.arange(40) // 2})
    assert is_new(cv=KFold(2, shuffle=True)) and is_new(cv=KFold(2, shuffle=True))
    assert is_new(method=("lda", {"shrinkage": 0.1}))
    assert is_new(method=GaussianNB()) and is_new(method=GaussianNB(var_smoothing=0.1))
    mine = plugin()
    assert is_new(method=mine) and not is_new(method=mine) and not is_new(method=plugin())
    assert is_new("group ~ bend(x0)") and not is_new("group ~ bend(x0)")
    monkeypatch.setattr(bend, "__defaults__", (5,))
    assert is_new("group ~ bend(x0)")
    monkeypatch.setitem(vars(formda), "__version__", "99")
    assert is_new()


@pytest.mark.parametrize(
    "edit",
    [
        ("* 1)", "* 2)"),
        ("1 / (", "2 / ("),
        ("abs(", "("),
        ("1.0", "2.0"),
        (": 2", ": 1"),
        ("0.001", "1"),
    ],
)
def test_any_edit_to_a_plugin_or_its_helpers_shows_even_in_an_ensemble(edit, own_registry):
    found = []
    for source in (NOTEBOOK, f"# a comment\n{NOTEBOOK}", NOTEBOOK.replace(*edit)):
        method = formda.register(plugin(source), replace=True)
        found.append([digest(method), digest(find_method("ensemble"), methods=["lda", "mine"])])
    assert found[0] == found[1] and not set(found[0]) & set(found[2])


@pytest.mark.parametrize("use", ["import aide; aide.f()", "from aide import f; f()"])
def test_an_edit_to_a_module_that_the_fit_imports_shows(use, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "aide.py").write_text("def f(): return 1")
    method = plugin(NOTEBOOK.replace("calls.append(1)", use))
    before = digest(method)
    exec("def f(): return 2", vars(sys.modules["aide"]))
    assert digest(method) != before
    del sys.modules["aide"]


@pytest.mark.parametrize(
    ("use", "counts"),
    [
        ("calls.append(1)", False),
        ("calls[0] += 1", False),
        ("global calls; calls += 1", False),
        ("calls.append(1); print(calls)", True),
        ("calls[0] += 1; print(calls)", True),
        ("global calls; calls += 1; print(calls)", True),
        ("Settable()", True),
    ],
)
def test_a_global_counts_unless_it_is_only_added_to(use, counts):
    source = NOTEBOOK.replace("calls.append(1)", use)
    source += "class Settable: k = property(None, lambda self, k: calls)\n"
    assert (digest(plugin(source)) != digest(plugin(f"{source}calls = [5]"))) == counts


@pytest.mark.parametrize(
    "use",
    [
        "globals()['floor']",
        "eval('floor')",
        "import sys; getattr(sys.modules['math'], 'floor')",
        "import importlib; importlib.import_module('math')",
    ],
)
def test_code_that_is_found_by_name_is_neither_cached_nor_sent(use, tmp_path):
    method = plugin(NOTEBOOK.replace("calls.append(1)", use))
    with pytest.warns(FormdaWarning, match="mine are not cached: .* finds through"):
        formda.benchmark(SETS, [method], cv=2, cache=tmp_path)
    assert not list(tmp_path.iterdir())
    with pytest.raises(FormdaError, match="fit finds code through"):
        formda.compare(*SETS["a"], [method], cv=2, n_jobs=2)


def test_what_cannot_be_read_is_not_cached(tmp_path):
    source = NOTEBOOK.replace("calls.append(1)", "source") + "source = (i for i in [1])"
    with pytest.warns(FormdaWarning, match="mine are not cached: a change to its generator"):
        formda.benchmark(SETS, [plugin(source)], cv=2, cache=tmp_path)
    assert not list(tmp_path.iterdir())
    with pytest.raises(FormdaError, match="cannot go to other processes"):
        formda.benchmark(SETS, [plugin(source)], cv=2, n_jobs=2)


def test_a_methods_paper_takes_ten_lines():
    (paper,) = [code for code in code_blocks("docs/comparing.md", "python") if ".docx" in code]
    assert len(paper.strip().splitlines()) <= 10


def test_cases_are_counted_as_a_fit_counts_them():
    options = {"weights": np.full(50, 1.5), "weight_type": "frequency"}
    sets = {"counted": ("group ~ .", B, options), "plain": ("group ~ .", B)}
    table = formda.benchmark(sets, ["lda"], cv=2).summary()["Data sets"]
    assert table["cases"].tolist() == [75, 50]
