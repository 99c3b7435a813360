"""The checks. Each one's docstring is the promise that it tests, as its failure prints it."""

import contextlib
import pickle
import tempfile
from collections.abc import Callable
from dataclasses import fields, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from formda.api import load
from formda.design.model_frame import ModelFrame
from formda.errors import FormdaError, Unavailable, attempt
from formda.export.model_file import as_json
from formda.export.writer import NotPlainError
from formda.model.training import train
from formda.numerics.arrays import Array
from formda.registry import known_for_now
from formda.testing.trial import NUMBERS, Trial, require
from formda.validation.assessment import PLOTS

# The core draws these from nothing but predictions, which the other checks test.
SHARED_PLOTS = {*PLOTS, "partition", "importance", "permutation_importance", "learning"}

Promise = Callable[[Trial], None]
PROMISES: list[Promise] = []


def _promise(check: Promise) -> Promise:
    PROMISES.append(check)
    return check


@_promise
def _far_rows(t: Trial) -> None:
    """Predictions are finite and posteriors are probabilities, also far from the training rows."""
    t.require_valid(t.base, pd.concat([t.new, t.new[:2].assign(x=[1e4, -1e4])]))


@_promise
def _learning(t: Trial) -> None:
    """It does well on new rows that are easy to predict."""
    t.require_learned(t.fit(t.data, NUMBERS), t.new)


@_promise
def _two_groups(t: Trial) -> None:
    """It learns two groups, or refuses them."""
    _learns_groups(t, 2)


@_promise
def _six_groups(t: Trial) -> None:
    """It learns six groups, or refuses them."""
    _learns_groups(t, 6)


def _learns_groups(t: Trial, n_groups: int) -> None:
    other = t.with_groups(n_groups)
    if t.classifies and n_groups != t.n_groups and (fit := other.fit_or_refusal(other.data)):
        other.require_learned(fit, other.new)


@_promise
def _one_column(t: Trial) -> None:
    """It takes a single predictor, or refuses it with a FormdaError."""
    if fit := t.fit_or_refusal(t.data[:60], "x"):
        t.require_valid(fit, t.new)


@_promise
def _later_columns(t: Trial) -> None:
    """It reads the columns that come after six of noise, or refuses so many."""
    noise = pd.DataFrame(np.random.default_rng(4).standard_normal((200, 6)), t.new.index)
    data, new = (d.join(noise.add_prefix("w")) for d in (t.data, t.new))
    if fit := t.fit_or_refusal(data, " + ".join([*data.filter(like="w"), NUMBERS])):
        gap = abs(t.answers(fit, new) - t.answers(fit, new.assign(x=0, y=0, z=0))).max()
        require(gap > 1e-6, "no prediction depends on them")


@_promise
def _input(t: Trial) -> None:
    """With a `decide`, which is given the same array next, predict_proba leaves `x` as it was."""
    fitted = t.base.fitted_model
    decides = t.classifies and getattr(fitted.parameters, "decide", None)
    if decides and t.spec.method.encoding != "design":
        given = fitted.encoder.read(fitted.design(t.new)).T
        fitted.parameters.predict_proba(x := given.copy())
        require(np.array_equal(x, given), "it changes it")


@_promise
def _wide_data(t: Trial) -> None:
    """It takes more columns than rows, or refuses them with a FormdaError."""
    noise = np.random.default_rng(2).standard_normal((40, 30))
    data = t.data[:40].join(pd.DataFrame(noise, t.data.index[:40]).add_prefix("w"))
    if fit := t.fit_or_refusal(data[:24], " + ".join([NUMBERS, *data.filter(like="w")])):
        t.require_valid(fit, data[24:])


@_promise
def _dependent_column(t: Trial) -> None:
    """It takes a column that repeats another, or refuses it with a FormdaError."""
    if fit := t.fit_or_refusal(t.data[:60], f"{NUMBERS} + I(x * 2)"):
        t.require_valid(fit, t.new)


@_promise
def _rows(t: Trial) -> None:
    """One row comes out for each that goes in, whatever other rows come with it."""
    new = t.new[:5].copy()
    new.loc["case1", ["x", "y"]] = np.nan
    blank = t.base.predict(new).isna()
    require(blank.tolist() == [0, 1, 0, 0, 0], f"{blank.sum()} rows are blank for 1 incomplete one")
    require(t.base.predict(new[:0]).empty, "no rows give some")
    gap = abs(t.answers(t.base, new[3:4]) - t.answers(t.base)[3:4]).max()
    require(gap < 1e-6, f"a row's prediction moves by {gap:.3g} when it comes alone")


@_promise
def _gaps(t: Trial) -> None:
    """With missing="keep" it learns from incomplete rows, and predicts such rows."""
    t.require_learned(t.fit(_with_gaps(t.data), NUMBERS, missing="keep"), _with_gaps(t.new))


def _with_gaps(data: pd.DataFrame) -> pd.DataFrame:
    turn = np.arange(len(data)) % 7
    return data.assign(x=data["x"].mask(turn == 0), y=data["y"].mask(turn == 1))


@_promise
def _repeatability(t: Trial) -> None:
    """A second fit is the same, and leaves the data as it was."""
    t.require_same(t.fit(t.data))
    require(t.data.equals(t.cases(len(t.data), 0)), "the data was changed")


@_promise
def _units(t: Trial) -> None:
    """Predictions do not depend on the columns' units or offsets."""
    data, new = (d.assign(x=d["x"] * 1e-8, y=d["y"] * 1e8, z=d["z"] + 1e9) for d in (t.data, t.new))
    t.require_same(t.fit(data), new, slack=5e-3)


@_promise
def _constant_column(t: Trial) -> None:
    """A constant column changes nothing."""
    t.require_same(t.fit(t.data.assign(c=0.1), f"{t.terms} + c"), t.new.assign(c=0.1))


@_promise
def _priors_and_costs(t: Trial) -> None:
    """A high prior for a group, or a high cost of missing it, draws cases to it."""
    if not t.classifies:
        return
    others = t.base.groups[:-1]
    settings = {
        "priors": [*[0.001] * len(others), 1 - 0.001 * len(others)],
        "costs": {(t.last, other): 1000 for other in others},
    }
    before = (t.base.predict(t.new) == t.last).sum()
    for name, value in settings.items():
        if fit := t.fit_or_refusal(t.data, None, **{name: value}):
            after = (fit.predict(t.new) == t.last).sum()
            require(
                after > before or t.is_certain,
                f"with such {name} it gets {after} cases, and without {before}",
            )


@_promise
def _weights(t: Trial) -> None:
    """Weights count, if the method says that it takes them."""
    if t.spec.method.weights:
        data = t.data
        high = data["group"] == t.last if t.classifies else data["amount"] > data["x"] + data["y"]
        heavy = t.fit(data, weights=np.where(high, 20, 1))
        after, before = (t.answers(fit)[:, -1].mean() for fit in (heavy, t.base))
        text = f"heavy cases move the mean prediction from {before:.3f} only to {after:.3f}"
        require(after > before + 1e-9 or t.is_certain, text)


@_promise
def _chunks(t: Trial) -> None:
    """Data in chunks gives the same fit, if the method says that it takes them."""
    takes = t.spec.method.chunks
    if takes and not isinstance(attempt(lambda: takes(t.spec.options)), Unavailable):
        ordered = t.data.sort_values("group")  # so that a chunk lacks some group
        t.require_same(t.fit(ordered[start : start + 50] for start in (0, 50, 100)), slack=1e-7)


@_promise
def _subjects(t: Trial) -> None:
    """Its own folds keep each subject's rows together."""
    taken: list[Array] = []
    subjects = np.random.default_rng(3).permutation(len(t.data)) // 4

    class Watched(ModelFrame):
        def take(self, cases: Array, weights: Array | None = None) -> ModelFrame:
            if len(self) == len(subjects):
                taken.append(np.isin(np.arange(len(self)), cases))
            return super().take(cases, weights)

    frame = replace(t.base.sample.frame, subjects=subjects)
    parts = {field.name: getattr(frame, field.name) for field in fields(frame)}
    train(t.spec, replace(t.base.sample, data=Watched(**parts)))
    for one, other in combinations(np.unique(taken, axis=0) if taken else [], 2):
        if (one != other).all():
            divided = len(np.intersect1d(subjects[one], subjects[other]))
            require(not divided, f"a split divides {divided} subjects; use sample.folds()")


@_promise
def _validation(t: Trial) -> None:
    """Cross-validation by subject survives a rare level, and finds nothing in noise."""
    data = t.data[:45].copy()
    data[["group", "amount"]] = t.new[:45][["group", "amount"]]
    data.loc["case0", "kind"] = "rare"
    data = data.assign(id=data.index).loc[data.index.repeat(2)].reset_index(drop=True)
    data["x"] += np.tile([-0.01, 0.01], 45)
    fit = t.fit_or_refusal(data, subject="id") or t.fit(data, NUMBERS, subject="id")
    found = fit.cross_validate(cv=3)
    score = found.metrics["kappa"] if t.classifies else found["r2"]
    require(score < 0.5, f"held-out cases score {score:.2f} of 1, so the fit must have seen them")


@_promise
def _pickling(t: Trial) -> None:
    """A pickled fit predicts the same."""
    t.require_same(pickle.loads(pickle.dumps(t.base)))


@_promise
def _saving(t: Trial) -> None:
    """A saved rule predicts the same to 1e-12, unless it is refused for not being plain data."""
    data, new = _with_gaps(t.data[:80]), _with_gaps(t.new)
    terms = t.terms.replace(NUMBERS, "scale(x) + y + log(z + 10)")
    costs = {(t.last, "a"): 3} if t.classifies else None
    fit = t.fit_or_refusal(data, terms, missing="keep", costs=costs)
    fit = fit or t.fit(data, terms, missing="keep")
    with known_for_now(t.method), tempfile.TemporaryDirectory() as folder:
        try:  # as `save` does, but without the validation that it records
            (path := Path(folder, "rule.json")).write_bytes(as_json(fit.fitted_model).encode())
        except FormdaError as error:
            if isinstance(error.__context__, NotPlainError):
                return
            raise
        loaded = load(path, functions={k: v for k, v in t.spec.options.items() if callable(v)})
    gap = abs(t.answers(loaded, new) - t.answers(fit, new)).max()
    require(gap <= 1e-12, f"predictions moved by up to {gap:.3g}")
    same = not t.classifies or loaded.predict(new).equals(fit.predict(new))
    require(same, "some rows are assigned to other groups")


@_promise
def _without_data(t: Trial) -> None:
    """without_data() predicts the same and holds no rows, or is refused."""
    if isinstance(light := attempt(t.base.without_data), Unavailable):
        return
    t.require_same(light)
    light.summary()
    stored = pickle.dumps(light)
    for column in (t.data["x"].to_numpy(), t.base.sample.x[:, 0]):
        kept = sum(value.tobytes() in stored for value in column)
        require(kept < len(column) / 4, f"{kept} values of a column are still there")


@_promise
def _blindness(t: Trial) -> None:
    """A clusterer or an embedding does not see the labels."""
    if t.spec.method.unsupervised:
        shuffled = t.fit(t.data.assign(group=t.data["group"].to_numpy()[::-1]))
        member = "labels" if t.spec.method.kind == "clusterer" else "points"
        same = getattr(shuffled, member).equals(getattr(t.base, member))
        require(same, f"its {member} change when the groups are shuffled")


@_promise
def _output(t: Trial) -> None:
    """The summary fits 100 columns; the default plot draws, and the others draw or refuse."""
    summary = t.base.summary(full=True)
    summary.as_html()
    width = max(map(len, summary.as_text().splitlines()))
    require(width <= 100, f"a line has {width} columns")
    for position, kind in enumerate(t.base.plot_kinds):
        if kind not in SHARED_PLOTS:
            with contextlib.suppress(*[FormdaError] if position else []):
                t.base.plot(kind).draw_without_rendering()
