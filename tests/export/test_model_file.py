"""A saved rule is the rule, holds no rows, and runs nothing; a bad file gets one line."""

import datetime
import json
import pickle
import re
import subprocess
import sys
import warnings
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.naive_bayes import GaussianNB

import formda
from formda import FormdaError, FormdaWarning
from formda.export import model_file, writer
from formda.plugin import Method
from tests.support import simulate
from tests.test_every_method import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

DATA = simulate(67, 3, 3, seed=2, effect=1.5).assign(
    kind=[*"uvw" * 22, "u"], count=np.arange(67) % 7
)
GAPS = DATA.assign(x1=DATA["x1"].mask(DATA.index % 7 == 0), kind=DATA["kind"].mask(DATA.index == 3))
A, B, _ = sorted(DATA["group"].unique())
RICH = "group ~ bs(x0, df=3) + C(kind, Sum) + center(x1) + log(x2 + 20)"
QUICK = {"mlp": {"decay": 1}, "ensemble": {"methods": ["lda", ("knn", {"k": 3})]}}
ROWS_HELD = {"knn", "kmedoids", "kernel", "ensemble"}


def saved(fit, folder):
    fit.save(path := folder / "rule.json")
    return path


def reloaded(fit, folder, **options):
    return formda.load(saved(fit, folder), **options)


def answers(fit, data):
    members = [name for name in ("predict", "transform", "assign") if hasattr(fit, name)]
    members += ["predict_proba"] * fit.is_classifier
    return {name: getattr(fit, name)(data) for name in members}


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        pair = pd.DataFrame(found[name]), pd.DataFrame(values)
        pd.testing.assert_frame_equal(*pair, rtol=0, atol=1e-12)


def without_validation(fit):
    """Ten more fits would only slow the test."""
    vars(fit.classifier if hasattr(fit, "classifier") else fit)["validation"] = fit.assess()
    return fit


def test_every_method_predicts_alike_in_another_process(tmp_path):
    expected, shared = {}, {"missing": "keep", "costs": {(A, B): 4}, "priors": "equal"}
    for name in NAMES:
        fit = without_validation(formda.fit(name, RICH, GAPS, **shared, **QUICK.get(name, {})))
        fit.save(tmp_path / f"{name}.json")
        expected[name] = answers(fit, GAPS)
    (tmp_path / "asked").write_bytes(pickle.dumps((GAPS, {k: [*v] for k, v in expected.items()})))
    script = (
        "import formda, pandas as pd; data, asked = pd.read_pickle('asked');"
        "rules = {name: formda.load(name + '.json') for name in asked};"
        "[(str(rule.summary(full=True)), rule.describe()) for rule in rules.values()];"
        "found = {k: {m: getattr(rules[k], m)(data) for m in v} for k, v in asked.items()};"
        "pd.to_pickle(found, 'b')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for name, found in pd.read_pickle(tmp_path / "b").items():
        assert_same(found, expected[name])


@pytest.mark.parametrize("name", NAMES)
def test_no_row_is_in_the_file_unless_it_says_so(name, tmp_path):
    fit = without_validation(formda.fit(name, "group ~ x0 + x1 + x2", DATA, **QUICK.get(name, {})))
    with warnings.catch_warnings(record=True, action="always") as said:
        text = saved(fit, tmp_path).read_text()
    shapes = [json.loads(shape) for shape in re.findall(r'"shape": (\[.*?\])', text)]
    has_rows = any(len(DATA) in shape for shape in shapes)
    assert has_rows == json.loads(text)["holds_training_rows"] == (name in ROWS_HELD)
    assert any("holds training rows" in str(w.message) for w in said) == has_rows
    assert has_rows or not any(repr(value)[:12] in text for value in DATA["x0"])


def test_a_group_of_two_or_a_leaf_of_one_is_as_good_as_its_rows(tmp_path):
    with pytest.warns(FormdaWarning, match="leaf of one case"):
        formda.cart("x0 ~ x1", DATA, task="regression", cp=0, min_split=2, min_leaf=1).as_json()
    few = DATA.assign(group=DATA["group"].mask(DATA.index < 2, "rare"))
    with pytest.warns(FormdaWarning, match="so small a group as 'rare'"):
        saved(formda.lda("group ~ x0 + x1", few), tmp_path)


@pytest.mark.parametrize(
    ("name", "formula", "options"),
    [
        ("lda", "group ~ poly(x0, 2) * kind + ns(x1, 2) + cr(x2, 3)", {"shrinkage": "auto"}),
        ("lda", "group ~ x0 + cut(x1, c(-Inf, 0, Inf)) + I(kind == 'u')", {"robust": True}),
        ("lda", "group ~ np.abs(x0) + I(x1 * np.pi) + kind.str.upper()", {"rotate": "varimax"}),
        ("lda", "group ~ x0 + x1", {"subject": "count", "test": 0.3}),
        ("stepwise", "group ~ x0 + x1 + kind", {}),
        ("logistic", "group ~ x0 + x1", {"penalty": "cv"}),
        ("logistic", "I(x2 > 0) ~ x0 + x1", {"subject": "count"}),
        ("logistic", "I(x2 > 0) ~ x0 + x1", {"weights": DATA["count"] + 0.5}),
        ("logistic", "I(x2 > 0) ~ x0", {"penalty": "firth"}),
        ("logistic", "I(x0 > 0) ~ copy + x1", {}),
        ("logistic", "cbind(count, 6 - count) ~ x0", {}),
        ("cart", "x0 ~ .", {"task": "regression", "cp": 0.01}),
        ("knn", "group ~ x0 + x1", {"k": 3, "metric": "mahalanobis", "weights": "count"}),
        ("ensemble", "group ~ x0 + x1", {"methods": ["lda", "qda"], "combine": "stack"}),
        ("kmeans", "~ x0 + x1", {"k": range(2, 4)}),
        ("hierarchical", "~ x0 + kind", {"linkage": "average", "k": 3}),
        ("mds", "~ x0 + x1 + x2", {"scaling": "ordinal", "n_init": 1}),
    ],
)
def test_a_loaded_rule_prints_no_figure_that_the_fit_does_not(name, formula, options, tmp_path):
    data = DATA.assign(copy=DATA["x0"])
    fit = formda.fit(name, formula, data, **options)
    rule = reloaded(fit, tmp_path)
    assert_same(answers(rule, data), answers(fit, data))
    pd.testing.assert_frame_equal(rule.performance, fit.performance.dropna(how="all"))
    own = fit.summary()
    for table in rule.summary().tables:
        if table.title not in {"Performance when saved", "Centres"}:  # those replace the profile
            numbers = table.data.select_dtypes("number")
            known = own[table.title].reindex_like(numbers).astype(float)
            assert np.allclose(numbers.fillna(known), known, equal_nan=True), table.title
            assert numbers.notna().any(axis=None) or not numbers.size, table.title
    assert rule.as_json() == fit.as_json()


@pytest.mark.parametrize("name", ["kmedoids", "hierarchical", "mds"])
def test_fits_to_dissimilarities(name, tmp_path):
    cities = formda.datasets.load("cities")
    fit = getattr(formda, name)(dissimilarities=cities, **{"k": 2} if name != "mds" else {})
    assert_same(answers(reloaded(fit, tmp_path), cities[:4]), answers(fit, cities[:4]))


def test_fits_without_rows(tmp_path):
    parts = (DATA[:30], DATA[30:])
    whole, chunked = (formda.lda("group ~ x0 + kind", d) for d in (DATA, iter(parts)))
    ranges = [reloaded(fit, tmp_path).fitted_model.ranges for fit in (whole, chunked)]
    assert ranges[0] == ranges[1] != {}
    assert_same(answers(reloaded(chunked, tmp_path), DATA), answers(whole, DATA))
    means = pd.DataFrame({"x0": [0, 1]}, ["a", "b"])
    printed = formda.discriminant_from_stats(means, [[1]], [20, 30])
    assert_same(answers(reloaded(printed, tmp_path), DATA), answers(printed, DATA))


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [2.5, 1e100],
        [2**62 + 1, 2**62],
        ["@", 'é "\n☃'],
        ["nan", 1],
        [("a", 1), ("a", 2)],
        [Decimal("1.1"), Decimal(2)],
        [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)],
        [datetime.time(8), datetime.time(9, 30)],
        pd.to_datetime(["2020-01-01", "2020-07-01"]).tz_localize("Europe/Oslo"),
        pd.to_timedelta([1, 2], "D"),
        pd.period_range("2020Q1", periods=2, freq="Q"),
        pd.cut([0, 5], [-np.inf, 1, np.inf]),
        pd.array([1, 2], "Int64"),
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_labels_of_any_type(labels, tmp_path):
    column = pd.Series(labels).take((DATA["x0"] > 0).to_numpy(int)).reset_index(drop=True)
    data = DATA.assign(g=column, f=column[::-1].reset_index(drop=True))
    fit = formda.lda("g ~ x1 + factor(f)", data)
    rule = reloaded(fit, tmp_path)
    assert rule.predict(data).tolist() == fit.predict(data).tolist()
    assert rule.assess(data).accuracy == fit.assess().accuracy


def test_the_record_is_the_validation_and_the_hold_out(tmp_path):
    fit = formda.lda("group ~ x0 + x1", DATA, test=0.3)
    record = reloaded(fit, tmp_path).performance
    assert record.loc["accuracy"].tolist() == [fit.loo().accuracy, fit.holdout.accuracy]
    assert record.loc["n"].sum() == len(DATA)


def test_new_rows_far_outside_are_named(tmp_path):
    data = pd.DataFrame({"g": [*"aabb"] * 3, "a": [0, 4, 6, 10] * 3, "b": np.arange(12) + 0.5})
    data.loc[12] = [None, 1000, 1]  # a dropped row sets no range
    new = pd.DataFrame({"a": [15, 15.1, -5.1, np.nan], "b": [1, 1, 18.1, 18.1]}, [*"wxyz"])
    fit = formda.lda("g ~ a + log(b)", data)
    for rule in (fit, reloaded(fit, tmp_path)):
        assert rule.out_of_range(new).to_dict() == {"w": "", "x": "a", "y": "a, b", "z": "b"}


def test_the_ranges_of_wide_data_say_no_more_than_its_moments():
    wide = simulate(12, 40, 2)
    x = wide.drop(columns="group")
    mirrored = wide.assign(**(2 * x.mean() - x))
    a, b = (formda.lda("group ~ .", d, shrinkage=0.5).without_data() for d in (wide, mirrored))
    assert a.fitted_model.ranges == b.fitted_model.ranges != {}


def test_a_code_far_off_its_scale_is_named():
    item = pd.Categorical(DATA["kind"], [*"uvw"], ordered=True)
    fit = formda.lda("group ~ as.numeric(item)", DATA.assign(item=item))
    assert fit.out_of_range({"item": [3, 99]}).tolist() == ["", "item"]
    assert fit.out_of_range({"item": ["w"]}).tolist() == [""]


def squash(x, by=2):
    return np.tanh(x / by)


def test_the_users_functions_are_asked_for_and_checked(tmp_path):
    limit = 0.5  # noqa: F841
    fit = formda.lda("group ~ squash(x0) + special.expit(x1) + I(x2 > limit)", DATA)
    path, own = saved(fit, tmp_path), {"squash": squash, "special.expit": special.expit}
    assert_same(answers(formda.load(path, functions=own), DATA), answers(fit, DATA))
    with pytest.raises(FormdaError, match=r"your own function 'special.expit'"):
        formda.load(path, functions=[squash])
    with pytest.raises(FormdaError, match=r"squash\(x0\) has other values"):
        formda.load(path, functions=own | {"squash": lambda x: squash(x, 3)})


def test_a_metric_of_the_users_among_candidates(tmp_path):
    def city(a, b):
        return abs(a - b).sum()

    fit = formda.knn("group ~ x0 + x1", DATA[:30], k=1, smoothing=1, metric=formda.tune([city]))
    rule = reloaded(without_validation(fit), tmp_path, functions=[city])
    assert_same(answers(rule, DATA), answers(fit, DATA))
    assert "city" in str(rule.summary())
    with pytest.raises(FormdaError, match="the metric has other values"):
        reloaded(fit, tmp_path, functions={"city": lambda a, b: abs(a - b).max()})


def test_a_function_is_checked_where_it_is_defined(tmp_path):
    def gap(a, b):
        return np.sqrt(a - b)

    path = saved(
        formda.lda("group ~ gap(more, x0)", DATA.assign(more=DATA["x0"] + DATA["count"])), tmp_path
    )
    with pytest.raises(FormdaError, match="other values"):
        formda.load(path, functions={"gap": np.multiply})


class Slopes(NamedTuple):
    values: np.ndarray


@dataclass(slots=True)
class Slotted:
    slopes: Slopes


class Ordinary:
    made = 0

    def __init__(self, inner):
        Ordinary.made += 1
        self.inner, self.names = inner, {1: ["a"], "@": {2}}

    def predict_proba(self, x):
        return special.softmax(x @ self.inner.slopes.values, axis=1)


@dataclass
class Keeper:
    rows: np.ndarray

    def predict_proba(self, x):
        return np.full((len(x), 3), 1 / 3)


class Mortal:
    def __del__(self):
        raise AssertionError


def fit_ordinary(sample):
    return Ordinary(Slotted(Slopes(sample.moments.means.T)))


def test_a_plugin_needs_no_code_and_none_of_it_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(formda.registry, "_loaded", {})
    formda.register(Method("ordinary", fit_ordinary))
    path = saved(fit := formda.ordinary("group ~ x0 + x1", DATA), tmp_path)
    before, rule = Ordinary.made, formda.load(path)
    assert (Ordinary.made, rule.model.names) == (before, fit.model.names)
    assert_same(answers(rule, DATA), answers(fit, DATA))
    formda.register(Method("keeper", lambda sample: Keeper(sample.x)))
    with pytest.warns(FormdaWarning, match="holds training rows"):
        formda.keeper("group ~ x0 + x1", DATA).as_json()
    (tmp_path / "other.json").write_text(signed(path.read_text().replace(".Ordinary", ".Mortal")))
    with pytest.raises(FormdaError, match="Mortal', which nothing"):
        formda.load(tmp_path / "other.json")
    formda.register(Method("guest", lambda sample: GaussianNB().fit(sample.x, sample.y)))
    with pytest.raises(FormdaError, match="holds a GaussianNB from sklearn"):
        formda.guest("group ~ x0", DATA).save(path)
    monkeypatch.setattr(formda.registry, "_loaded", {})
    with pytest.raises(FormdaError, match=r"needs the method 'ordinary'. Install"):
        formda.load(path)


@pytest.fixture(scope="module")
def text():
    return formda.lda("group ~ log(x0 + 20) + x1", DATA).as_json()


def signed(text):
    content = json.loads(text)
    del content["sha256"]
    return json.dumps(content | {"sha256": model_file._checksum(content)})


@pytest.mark.parametrize(
    "code",
    [
        "open('made', 'w')",
        "__import__('pathlib').Path('made').touch()",
        "_column0.to_csv('made')",
        "_ours['np'].save('made', _column0)",
        "[_ours['np']][0].save('made', _column0)",
        "_ours['I'](_ours)['np'].log(_column0)",
        "_column0.__class__",
        "(lambda: _column0)()",
        "[x for x in _column0]",
        "f'{_column0}'",
        "_check(_column0)",
    ],
)
def test_a_file_has_only_the_formula_language(text, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    changed = re.sub(r'"code": "_ours.*?"', f'"code": {json.dumps(code)}', text)
    (tmp_path / "rule.json").write_text(signed(changed))
    with pytest.raises(FormdaError, match="expression that is not allowed"):
        formda.load("rule.json")
    assert [path.name for path in tmp_path.iterdir()] == ["rule.json"]


def test_what_cannot_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(FormdaError, match=r"has no \.apply"):
        saved(formda.lda("group ~ x0.apply(abs)", DATA), tmp_path)
    with pytest.raises(FormdaError, match=r"must end in \.json"):
        formda.lda("group ~ x0", DATA).save(tmp_path / "rule.docx")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t[: len(t) // 2], "cut short"),
        (lambda t: "", "cut short"),
        (lambda t: t.replace('"seed": 0', '"seed": 1'), "edited"),
        (lambda t: t.replace('"sha256"', '"sum"'), "edited"),
        (lambda t: t.replace('"version": 1', '"version": 2'), "version 2 .* Upgrade"),
        (lambda t: t.replace('"version": 1', '"version": "one"'), "damaged"),
        (lambda t: "[1, 2]", "not a model file"),
        (lambda t: '{"format": "other"}', "not a model file"),
        (lambda t: "a,b\n1,2\n", "not a model file"),
        (lambda t: "[" * 10**5, "damaged"),
        (lambda t: signed(t.replace('"@": "Settings"', '"@": "Summary"')), "'Summary', which"),
        (lambda t: signed(t.replace('"@": "Settings"', '"@": "lda.Path"')), "'lda.Path', which"),
        (lambda t: signed(t.replace('"@": "Settings"', '"@": "cart.Sample"')), "'cart.Sample'"),
        (lambda t: signed(t.replace('"@": "Settings"', '"@": "os.stat_result"')), "no method 'os'"),
        (lambda t: signed(t.replace('"seed"', '"grain"')), "differs in 'grain', 'seed'"),
        (lambda t: signed(t.replace('"steps"', '"stages"')), "differs in 'stages'"),
        (lambda t: signed(t.replace('"_scatters"', '"select"')), "differs in 'select'"),
        (lambda t: signed(t.replace('"float64"', '"object"')), "damaged"),
    ],
)
def test_a_bad_file_gets_one_line(text, change, message, tmp_path):
    (path := tmp_path / "rule.json").write_text(change(text))
    with pytest.raises(FormdaError, match=f"^Cannot load 'rule.json': .*{message}") as error:
        formda.load(path)
    assert "\n" not in str(error.value)


def test_line_ends_and_indentation_are_no_edit(text, tmp_path):
    again = json.dumps(json.loads(text), indent=4).replace("\n", "\r\n")
    (path := tmp_path / "rule.json").write_bytes(again.encode("utf-8-sig"))
    assert formda.load(path).as_json() == text


def test_limits(text, tmp_path, monkeypatch):
    with (path := tmp_path / "rule.json").open("wb") as file:
        file.truncate(model_file.MAX_BYTES + 1)
    with pytest.raises(FormdaError, match="over the limit of 1 GiB"):
        formda.load(path)
    path.write_text(text)
    monkeypatch.setattr(writer, "MAX_NUMBERS", 10)
    with pytest.raises(FormdaError, match="more numbers"):
        formda.lda("group ~ x0", DATA).save(path)
    assert path.read_text() == text
