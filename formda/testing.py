"""The contract that every method must keep, as checks that a plugin's own tests can run."""

import contextlib
import pickle
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from formda.api import fit_method
from formda.errors import FormdaError, FormdaWarning
from formda.model.method import Method
from formda.registry import find_method

FORMULA = "group ~ x + y + z + kind"


def check_method(method: str | Method, **options: Any) -> None:
    """Test a classifier, clusterer or embedding against the contract.

    Parameters
    ----------
    method : str or Method
    **options
        For every fit, as to make a slow method quick.

    Raises
    ------
    AssertionError
        With a line for each check that failed.

    Examples
    --------
    >>> check_method("qda")
    """
    checks = _Checks(find_method(method) if isinstance(method, str) else method, options)
    failures = []
    with warnings.catch_warnings(action="ignore", category=FormdaWarning):
        for name in [name for name in vars(_Checks) if name.startswith("check_")]:
            try:
                getattr(checks, name)()
            except Exception as error:
                promise = getattr(checks, name).__doc__
                failures.append(
                    f"{promise} {type(error).__name__}: {' '.join(str(error).split())[:300]}"
                )
    if failures:
        raise AssertionError("\n".join([f"{checks.method.name} breaks the contract:", *failures]))


def _cases(n: int, seed: int) -> pd.DataFrame:
    """Three overlapping groups of unequal size."""
    rng = np.random.default_rng(seed)
    codes = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    x = rng.standard_normal((n, 3)) + np.array([[0, 0, 0], [3, 2, 0], [0, 3, 3]])[codes]
    kind = np.where(rng.random(n) < 0.15 + 0.35 * codes, "v", "u")
    data = pd.DataFrame(x, columns=["x", "y", "z"]).assign(
        kind=kind, group=np.array([*"abc"])[codes]
    )
    return data.set_axis([f"case{i}" for i in range(n)])


def _require(condition: Any, found: str = "") -> None:
    if not condition:
        raise AssertionError(found)


def _require_refusal(call: Callable[[], object]) -> None:
    try:
        call()
    except FormdaError:
        return
    raise AssertionError("it was accepted")


class _Checks:
    """Each check's docstring is the promise that it tests."""

    def __init__(self, method: Method, options: dict[str, Any]) -> None:
        self.method, self.options = method, options
        self.data, self.new = _cases(120, 0), _cases(200, 1)
        self._base: Any = None

    def fit(self, data: pd.DataFrame, formula: str = FORMULA, **options: Any) -> Any:
        return fit_method(self.method, formula, data, {**self.options, **options})

    @property
    def base(self) -> Any:
        self._base = self._base or self.fit(self.data)
        return self._base

    def same(self, fit: Any, new: pd.DataFrame | None = None, slack: float = 1e-9) -> None:
        gaps = fit.predict_proba(self.new if new is None else new) - self.base.predict_proba(
            self.new
        )
        _require(
            abs(gaps).mean(axis=None, skipna=False) <= slack,
            f"posteriors moved by {abs(gaps).max(axis=None):g}",
        )

    def check_posteriors(self) -> None:
        """Posteriors lie between 0 and 1 and sum to 1, also far from the training rows."""
        proba = self.base.predict_proba(pd.concat([self.new, self.new[:2].assign(x=[1e4, -1e4])]))
        _require((proba >= 0).all(axis=None) and np.allclose(proba.sum(axis=1), 1))

    def check_learning(self) -> None:
        """It beats the largest group on new rows that are easy to tell apart."""
        assessment = self.fit(self.data, "group ~ x + y + z").assess(self.new)
        _require(
            assessment.accuracy > assessment.metrics["chance_largest"] + 0.05, repr(assessment)
        )

    def check_rows(self) -> None:
        """One row comes out for each that goes in, whatever other rows come with it."""
        new = self.new[:5].assign(
            x=lambda d: d["x"].mask(d.index == "case1"), y=lambda d: d["y"].mask(d.index == "case1")
        )
        _require(self.base.predict(new).isna().tolist() == [False, True, False, False, False])
        _require(self.base.predict(new[:0]).empty)
        _require(
            np.allclose(
                self.base.predict_proba(new[3:4]), self.base.predict_proba(self.new)[3:4], atol=1e-6
            )
        )

    def check_gaps(self) -> None:
        """With missing="keep" it learns from incomplete rows, and classifies such rows."""

        def spoilt(data: pd.DataFrame) -> pd.DataFrame:
            turn = np.arange(len(data)) % 7
            return data.assign(x=data["x"].mask(turn == 0), y=data["y"].mask(turn == 1))

        fit = self.fit(spoilt(self.data), "group ~ x + y + z", missing="keep")
        _require(np.allclose(fit.predict_proba(spoilt(self.new)).sum(axis=1), 1), "no posteriors")
        found = fit.assess(spoilt(self.new))
        _require(found.accuracy > found.metrics["chance_largest"] + 0.05, repr(found))

    def check_repeatability(self) -> None:
        """A second fit is the same, and leaves the data as it was."""
        self.same(self.fit(self.data))
        _require(self.data.equals(_cases(120, 0)))

    def check_units(self) -> None:
        """Predictions do not depend on the columns' units or offsets."""

        def converted(data: pd.DataFrame) -> pd.DataFrame:
            return data.assign(x=data["x"] * 1e-8, y=data["y"] * 1e8, z=data["z"] + 1e9)

        self.same(self.fit(converted(self.data)), converted(self.new), slack=5e-3)

    def check_constant_column(self) -> None:
        """A constant column changes nothing."""
        self.same(self.fit(self.data.assign(c=0.1), FORMULA + " + c"), self.new.assign(c=0.1))

    def check_priors_and_costs(self) -> None:
        """A high prior for a group, or a high cost of missing it, draws cases to it."""
        for option in (
            {"priors": [0.001, 0.001, 0.998]},
            {"costs": {("c", "a"): 1000, ("c", "b"): 1000}},
        ):
            try:
                drawn = (self.fit(self.data, **option).predict(self.new) == "c").sum()
            except FormdaError:
                continue  # a refusal is honest
            _require(drawn > (self.base.predict(self.new) == "c").sum(), f"{option} did nothing")

    def check_weights(self) -> None:
        """Weights count, or are refused."""
        weights = np.where(self.data["group"] == "c", 20, 1)
        if not self.method.weights:
            return _require_refusal(lambda: self.fit(self.data, weights=weights))
        heavy = self.fit(self.data, weights=weights).predict_proba(self.new)["c"].mean()
        return _require(heavy > self.base.predict_proba(self.new)["c"].mean())

    def check_options(self) -> None:
        """An unknown option is refused."""
        _require_refusal(lambda: self.fit(self.data, no_such_option=1))

    def check_validation(self) -> None:
        """Cross-validation survives a level that only one row has."""
        data = self.data.assign(kind=lambda d: d["kind"].mask(d.index == "case0", "rare"))
        try:
            fit = self.fit(data)
        except FormdaError:
            fit = self.base
        _require(fit.cross_validate(cv=3).proba.notna().all(axis=None))

    def check_pickling(self) -> None:
        """A pickled fit predicts the same."""
        self.same(pickle.loads(pickle.dumps(self.base)))

    def check_without_data(self) -> None:
        """without_data() predicts the same and holds no rows, or is refused."""
        try:
            light = self.base.without_data()
        except FormdaError:
            return
        self.same(light)
        light.summary()
        stored = pickle.dumps(light)
        for column in (self.data["x"].to_numpy(), self.base.sample.x[:, 0]):
            kept = sum(value.tobytes() in stored for value in column)
            _require(kept < len(column) / 4, f"{kept} values of a column are still there")

    def check_output(self) -> None:
        """The summary fits 100 columns; the default plot draws, and the others draw or refuse."""
        summary = self.base.summary(full=True)
        _require(max(map(len, summary.as_text().splitlines())) <= 100 and summary.as_html())
        self.base.plot().draw_without_rendering()
        for kind in set(self.base.plot_kinds[1:]) - {
            "importance",
            "permutation_importance",
            "learning",
        }:
            with contextlib.suppress(FormdaError):
                self.base.plot(kind).draw_without_rendering()

    def check_blindness(self) -> None:
        """A clusterer or an embedding does not see the labels."""
        if self.method.unsupervised:
            shuffled = self.fit(self.data.assign(group=self.data["group"].to_numpy()[::-1]))
            member = "labels" if self.method.kind == "clusterer" else "points"
            _require(getattr(shuffled, member).equals(getattr(self.base, member)))
