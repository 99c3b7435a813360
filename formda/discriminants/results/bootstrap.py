"""Bootstrap intervals for the canonical analysis, and the .632+ error rate."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from formda.checks import check_alpha, check_choice, check_count
from formda.discriminants.inference.significance import eigenvalue_limits
from formda.discriminants.inference.tails import allowance
from formda.discriminants.results.hypothesis_tests import Fit
from formda.discriminants.results.verdicts import heteroscedastic_test
from formda.discriminants.solver.canonical import Canonical, correlations_with
from formda.errors import FormdaError, require
from formda.model.splits import count_units, units_by_group
from formda.numerics.arrays import Array, check_size
from formda.numerics.moments import spectrum
from formda.numerics.rank import TOLERANCE
from formda.numerics.whitening import Whitener
from formda.report.formats import show
from formda.report.summary import Summary
from formda.report.table import Table
from formda.results.base import labeled
from formda.validation.bootstrapping import draw_counts, drawn_moments, error_632plus, one_row_each
from formda.validation.resampling import resample

# The error rate settles long before the tails of an interval do.
ERROR_RESAMPLES = 200
# A function that is more like another of the fit's in more resamples than this is not identified.
MAX_SWAPPED = 0.01

TITLES = {
    "eigenvalues": "Eigenvalues",
    "canonical_correlations": "Canonical correlations",
    "params": "Coefficients",
    "standardized_params": "Standardized coefficients",
    "structure": "Structure matrix",
    "centroids": "Centroids",
}
UNROTATED = ("eigenvalues", "canonical_correlations")
ROTATED = "Rotated functions get no intervals, since the rotation would vary too."


class Bootstrap:
    """Resamples of a discriminant analysis, drawn within groups and with subjects whole.

    After stepwise selection there are no intervals, and the error rate repeats the selection.

    Examples
    --------
    >>> import formda
    >>> fit = formda.discriminant("species ~ .", formda.datasets.load("iris"))
    >>> interval = fit.bootstrap(n=500).conf_int("structure")
    >>> bool((interval["lower"] < fit.structure).all(axis=None))
    True
    """

    def __init__(self, fit: Fit, n: int, seed: int) -> None:
        self._fit, self._n, self._seed = fit, check_count("n", n, 10, 1_000_000), seed
        self._sample = sample = one_row_each(fit.sample)
        rotated = fit.model.is_rotated
        self._titles = {name: TITLES[name] for name in (UNROTATED if rotated else TITLES)}
        if sample.units is not None and units_by_group(sample.frame).min() < 2:
            raise FormdaError("The bootstrap needs at least two subjects in each group.")

    def conf_int(self, name: str = "structure", alpha: float = 0.05) -> pd.DataFrame:
        """Intervals that allow for the bias of the estimates, and for skew and heavy tails.

        A function whose eigenvalue may be 0, or equal to another's, has no direction of its own,
        so its other intervals are NaN.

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
        if name not in self._titles:
            raise FormdaError(ROTATED)
        alpha, like = check_alpha(alpha), getattr(self._fit, name)
        limits = self._eigenvalue_limits(alpha)
        tails = allowance(self._residuals, count_units(self._sample.frame), alpha)
        if name in UNROTATED:
            limits *= tails.eigenvalues
            limits = limits if name == "eigenvalues" else np.sqrt(limits / (1 + limits))
        else:
            # Resamples stray from the estimate as it does from the truth, on either side.
            reach = np.quantile(abs(self._replicates[name] - like.to_numpy()), 1 - alpha, axis=0)
            reach *= self._widening(limits) * tails.reach
            limits = np.array([like - reach, like + reach])
        lower, upper = limits.clip(-1, 1) if name == "structure" else limits
        return pd.concat({"lower": 0 * like + lower, "upper": 0 * like + upper}, axis=1)

    def _widening(self, eigenvalue_limits: Array) -> Array:
        """How much to widen each function's intervals; NaN if the function is not identified.

        Resamples have the overestimated eigenvalue for their truth, so they stray too little.
        """
        values, swapped = self._fit.model.canonical.eigenvalues, self._replicates["swapped"].mean(0)
        identified = (eigenvalue_limits[0] > 0) & (swapped <= MAX_SWAPPED)
        likely = np.where(identified, np.sqrt(eigenvalue_limits).mean(axis=0), np.nan)
        return np.asarray(np.maximum(np.sqrt(values) / likely, 1))

    def _eigenvalue_limits(self, alpha: float) -> Array:
        """The normal theory's, or the reflected bootstrap's where those are wider."""
        z, model = np.arcsinh(np.sqrt(self._replicates["eigenvalues"])), self._fit.model
        values, (g, p) = model.canonical.eigenvalues, model.moments.means.shape
        reflected = 2 * np.arcsinh(np.sqrt(values)) - np.quantile(z, [1 - alpha / 2, alpha / 2], 0)
        lower, upper = np.sinh(np.maximum(reflected, 0)) ** 2
        n = model.moments.n if self._sample.units is None else count_units(self._sample.frame)
        normal = eigenvalue_limits(values, n, p, g, alpha) if n >= p + g else np.array([0, np.nan])
        lower, upper = np.fmin(lower, normal[0]), np.fmax(upper, normal[1])
        second = None if self._fit.objection("pvalue") else heteroscedastic_test(self._fit)
        if second is not None:  # unequal covariances alone can give a function a large eigenvalue
            doubted = second["pvalue"].reindex(self._fit.functions).ffill().to_numpy() >= alpha
            lower[doubted] = 0
        return np.array([lower, upper])

    @cached_property
    def error_632plus(self) -> float:
        """Efron and Tibshirani's estimate of the error rate, from up to 200 refits."""
        n = min(self._n, ERROR_RESAMPLES)
        return error_632plus(self._fit.fitted_model, self._sample, n, self._seed)

    @cached_property
    def _residuals(self) -> Array:
        """The scores about their groups' centroids, (functions, rows)."""
        model, sample = self._fit.model, replace(self._sample, blueprint=self._fit.encoder)
        v, means = model.canonical.coefficients, model.moments.means
        return np.hstack([v.T @ (sample.read(b) - means[sample.y[b]].T) for b in sample.blocks()])

    @cached_property
    def _replicates(self) -> dict[str, Array]:
        require(self._fit.objection("bootstrap"))
        model = self._fit.model.with_functions()
        sample = replace(self._sample, blueprint=self._fit.encoder)
        rng = np.random.default_rng(self._seed)
        p, s = model.canonical.coefficients.shape
        check_size(3 * self._n * p * s, f"Keeping {self._n:,} resamples", "Ask for fewer.")
        step = int(np.clip(min(2e8 // len(sample), 4e6 // p**2), 1, 1000))
        draws = (draw_counts(sample, min(step, self._n - i), rng) for i in range(0, self._n, step))
        batches = (drawn_moments(sample, model.moments.means, batch) for batch in draws)
        parts = list(resample(self._analyze, batches, "Bootstrap", -(-self._n // step)))
        replicates = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if len(replicates["params"]) < self._n / 2:
            raise FormdaError(
                "Most resamples have a singular covariance: there are too few cases for the "
                "predictors, or a factor has a very rare level."
            )
        return replicates

    def _analyze(self, batch: tuple[Array, Array, Array]) -> dict[str, Array]:
        """The canonical analyses of the resamples that have every group and full rank."""
        model, (counts, means, within) = self._fit.model, batch
        covariances = within / (counts.sum(axis=1) - counts.shape[1])[:, None, None]
        sd, values, vectors = spectrum(covariances)
        varied = (sd > 1e-6 * model.pooled.sd).all(axis=1)
        ok = (values[:, 0] > TOLERANCE) & varied & counts.all(axis=1)
        found = Canonical.of(counts[ok], means[ok], Whitener(sd[ok], values[ok], vectors[ok]))
        reference = model.moments.within_times(model.canonical.coefficients)
        likeness = reference.T @ found.coefficients
        found = found.turned(np.diagonal(likeness, axis1=1, axis2=2))
        v = found.coefficients
        return {
            "eigenvalues": found.eigenvalues,
            "swapped": abs(likeness).argmax(axis=1) != np.arange(v.shape[-1]),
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
        if why := self._fit.objection("bootstrap"):
            return Summary("Bootstrap Results", header, [], [why.reason])
        header["Resamples used"] = f"{len(self._replicates['params']):,} of {self._n:,}"
        tables = []
        for name, title in self._titles.items():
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
        notes = ["Eigenvalues are overestimated, so their intervals lie lower than the estimates."]
        if "centroids" not in self._titles:
            notes.append(ROTATED)
        elif self.conf_int("centroids").isna().any(axis=None):
            notes.append(
                "A function whose eigenvalue may be 0, or equal to another's, has no direction of "
                "its own, and so no other intervals."
            )
        return Summary("Bootstrap Results", header, labeled(self._fit.fitted_model, tables), notes)

    def __repr__(self) -> str:
        return f"<Bootstrap of {self._n:,} resamples; see conf_int(), error_632plus and summary()>"
