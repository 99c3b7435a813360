"""Bootstrap intervals for the canonical analysis, and the .632+ error rate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.discriminants.model.canonical import Canonical, correlations_with
from formda.discriminants.results.statistics import Statistics
from formda.errors import FormdaError
from formda.fitting.draws import draw_counts, drawn_moments, one_row_each
from formda.fitting.method import Method
from formda.fitting.training import train
from formda.numerics.arrays import Array, check_size
from formda.numerics.moments import spectrum
from formda.numerics.rank import TOLERANCE
from formda.numerics.whitening import Whitener
from formda.options import check_choice, check_count, check_number
from formda.progress import progress
from formda.report.numbers import show
from formda.report.summary import Summary
from formda.report.table import Table

# The error rate settles long before the tails of an interval do.
ERROR_RESAMPLES = 200

TITLES = {
    "eigenvalues": "Eigenvalues",
    "canonical_correlations": "Canonical correlations",
    "params": "Coefficients",
    "standardized_params": "Standardized coefficients",
    "structure": "Structure matrix",
    "centroids": "Centroids",
}


class Bootstrap:
    """Resamples of a discriminant analysis, drawn within groups and with subjects whole.

    After stepwise selection the intervals are those of the selected terms, and so too narrow;
    the error rate repeats the selection.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("species ~ .", formda.datasets.load("iris"))
    >>> interval = fit.bootstrap(n=500).conf_int("structure")
    >>> bool((interval["lower"] < fit.structure).all(axis=None))
    True
    """

    def __init__(
        self, fit: Statistics, method: Method, options: Mapping[str, Any], n: int, seed: int
    ) -> None:
        self._fit, self._method, self._options = fit, method, options
        self._n, self._seed = check_count("n", n, 10, 1_000_000), seed
        self._sample = sample = one_row_each(fit.sample)
        if (
            sample.subjects is not None
            and pd.Series(sample.subjects).groupby(sample.y).nunique().min() < 2
        ):
            raise FormdaError("The bootstrap needs at least two subjects in each group.")

    def conf_int(self, name: str = "structure", alpha: float = 0.05) -> pd.DataFrame:
        """Percentile intervals, with each resample's functions turned to agree with the fit's.

        Parameters
        ----------
        name : str
            ``"structure"``, ``"params"``, ``"standardized_params"``, ``"centroids"``,
            ``"eigenvalues"`` or ``"canonical_correlations"``.
        alpha : float

        Returns
        -------
        DataFrame
            ``["lower"]`` and ``["upper"]`` each have the shape of the fit's member of that name.
        """
        check_choice("name", name, TITLES)
        tail, like = check_number("alpha", alpha, 0, 1) / 2, getattr(self._fit, name)
        lower, upper = np.quantile(self._replicates[name], [tail, 1 - tail], axis=0)
        return pd.concat({"lower": 0 * like + lower, "upper": 0 * like + upper}, axis=1)

    @cached_property
    def error_632plus(self) -> float:
        """Efron and Tibshirani's estimate of the error rate, from up to 200 refits."""
        sample, rng = self._sample, np.random.default_rng(self._seed)
        errors, tries = np.zeros((2, len(sample)))
        for _ in progress(range(min(self._n, ERROR_RESAMPLES)), "Bootstrap refits"):
            drawn = draw_counts(sample, 1, rng)[0].astype(float)
            out = np.flatnonzero(drawn == 0)
            fold, held_out = replace(sample, weights=drawn).split(np.flatnonzero(drawn), out)
            try:
                trained = train(self._method, fold, self._options)[0]
            except FormdaError:
                continue
            errors[out] += trained.assign(held_out) != sample.y[out]
            tries[out] += 1
        if not tries.any():
            raise FormdaError("The groups are too small: no resample could be fitted.")
        shares = self._fit.assess().confusion.to_numpy() / len(sample)
        apparent, blind = 1 - np.trace(shares), 1 - shares.sum(axis=1) @ shares.sum(axis=0)
        left_out = min((errors[tries > 0] / tries[tries > 0]).mean(), blind)
        overfit = (left_out - apparent) / (blind - apparent) if left_out > apparent else 0
        return float(apparent + 0.632 / (1 - 0.368 * overfit) * (left_out - apparent))

    @cached_property
    def _replicates(self) -> dict[str, Array]:
        model = self._fit.model
        if self._fit.shrinkage or not len(model.used):
            raise FormdaError(
                "Intervals need functions that are not shrunk, since shrinkage biases them."
            )
        sample = replace(self._sample, encoder=self._fit.encoder)
        rng = np.random.default_rng(self._seed)
        p, s = model.canonical.coefficients.shape
        check_size(3 * self._n * p * s, f"Keeping {self._n:,} resamples", "Ask for fewer.")
        step = int(np.clip(min(2e8 // len(sample), 4e6 // p**2), 1, 1000))
        parts = []
        for start in progress(range(0, self._n, step), "Bootstrap"):
            draws = draw_counts(sample, min(step, self._n - start), rng)
            parts.append(self._analyse(*drawn_moments(sample, model.moments.means, draws)))
        replicates = {name: np.concatenate([part[name] for part in parts]) for name in TITLES}
        if len(replicates["params"]) < self._n / 2:
            raise FormdaError(
                "Most resamples have a singular covariance: there are too few cases for the "
                "predictors, or a factor has a very rare level."
            )
        return replicates

    def _analyse(self, counts: Array, means: Array, within: Array) -> dict[str, Array]:
        """The canonical analyses of the resamples that have every group and full rank."""
        model = self._fit.model
        covariances = within / (counts.sum(axis=1) - counts.shape[1])[:, None, None]
        sd, values, vectors = spectrum(covariances)
        varied = (sd > 1e-6 * model.pooled.sd).all(axis=1)
        ok = (values[:, 0] > TOLERANCE) & varied & counts.all(axis=1)
        found = Canonical.of(counts[ok], means[ok], Whitener(sd[ok], values[ok], vectors[ok]))
        agreement = (
            found.coefficients * model.moments.within_times(model.canonical.coefficients)
        ).sum(axis=1)
        found = replace(
            found, coefficients=found.coefficients * np.where(agreement < 0, -1, 1)[:, None]
        )
        v = found.coefficients
        return {
            "eigenvalues": found.eigenvalues,
            "canonical_correlations": found.correlations,
            "params": found.params,
            "standardized_params": found.standardized,
            "structure": correlations_with(v, covariances[ok] @ v, found.sd**2),
            "centroids": found.scores(means[ok]),
        }

    def summary(self) -> Summary:
        """Estimates with their 95% intervals, and the error rate."""
        header = {
            "Formula": self._fit.formula,
            "Error rate (.632+)": show(self.error_632plus, "percent"),
        }
        if self._fit.shrinkage:
            return Summary("Bootstrap Results", header, [], ["Shrunk functions have no intervals."])
        header["Resamples used"] = f"{len(self._replicates['params']):,} of {self._n:,}"
        tables = []
        for name, title in TITLES.items():
            interval = self.conf_int(name)
            parts = {
                "Estimate": getattr(self._fit, name),
                "2.5%": interval["lower"],
                "97.5%": interval["upper"],
            }
            data = pd.concat(parts, axis=1)
            if data.columns.nlevels > 1:
                data = data.swaplevel(axis=1)[self._fit.functions]
            tables.append(Table(title, data, "number" if name == "params" else "fixed"))
        notes = [
            "Percentile intervals. Those of the eigenvalues lie too high, as the estimates do."
        ]
        return Summary("Bootstrap Results", header, tables, notes)

    def __repr__(self) -> str:
        return f"<Bootstrap of {self._n:,} resamples; see conf_int(), error_632plus and summary()>"
