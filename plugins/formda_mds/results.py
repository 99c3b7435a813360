"""The results of multidimensional scaling."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    Axes,
    Drawing,
    EmbeddingResults,
    FormdaError,
    Heading,
    Objects,
    Passage,
    Table,
    Unavailable,
    attempt,
    check_count,
    paragraph,
    progress,
    say,
    show,
)
from formda_mds import reporting, tables
from formda_mds.cautions import collapsed
from formda_mds.chance import N_REFERENCES, stress_test
from formda_mds.maps import Map, all_eigenvalues, fit_map
from formda_mds.measures import NAMES, Measures, fitted_pairs, measure
from formda_mds.pairs import Dissimilarities
from formda_mds.placement import Projection

# All eigenvalues cost n³, so beyond this many objects only the full summary has them.
MAX_DECOMPOSED = 2000
# Up to this many objects, a report also fits maps of other dimensions.
MAX_REFITTED = 100


class MDSResults(EmbeddingResults[Map]):
    """A map and its fit. Below, d is a pair's distance in the map and e its disparity.

    Examples
    --------
    >>> import formda
    >>> fit = formda.mds(dissimilarities=formda.datasets.load("cities"))
    >>> round(fit.rsq, 3), fit.stress_by_point["share"].idxmax(), int((fit.eigenvalues < 0).sum())
    (0.972, 'Rome', 9)
    """

    @property
    def stress(self) -> float:
        """Kruskal's stress-1, √(Σ(d − e)²/Σd²), as a fraction."""
        return float(self._measures.overall[0])

    @property
    def sstress(self) -> float:
        """S-stress, √(Σ(d² − e²)²/Σe⁴)."""
        return float(self._measures.overall[1])

    @property
    def rsq(self) -> float:
        """The squared correlation of distances and disparities."""
        return float(self._measures.overall[2])

    @property
    def stress_by_point(self) -> pd.DataFrame:
        """The `stress` of each object's pairs, and its `share` of the squared error."""
        return pd.DataFrame(self._measures.by_point, self.fitted_index, ["stress", "share"])

    @property
    def stress_by_subject(self) -> pd.DataFrame:
        """The `stress`, `sstress` and `rsq` of each matrix."""
        return pd.DataFrame(self._measures.by_matrix, self.matrix_names, NAMES)

    @property
    def subject_weights(self) -> pd.DataFrame:
        """Each subject's weight on the squared differences along each dimension; they average 1."""
        if self.model.weights is None:
            raise FormdaError("Subject weights need several matrices and individual=True.")
        return pd.DataFrame(self.model.weights, self.matrix_names, self.dimensions)

    @property
    def eigenvalues(self) -> pd.Series[float]:
        """All eigenvalues of classical scaling, from the largest to the most negative."""
        index = pd.RangeIndex(1, len(self._eigenvalues) + 1, name="dimension")
        return pd.Series(self._eigenvalues, index, name="eigenvalue")

    @property
    def stress_history(self) -> pd.Series[float]:
        """The stress at the start and after each iteration; classical scaling has only a start."""
        history = [self.stress] if self.model.descent is None else self.model.descent.history
        return pd.Series(history, name="stress").rename_axis("iteration")

    @property
    def n_iter(self) -> int:
        """The number of iterations, which for classical scaling is 0."""
        return 0 if self.model.descent is None else len(self.model.descent.history) - 1

    @property
    def converged(self) -> bool:
        """False if ``max_iter`` ended the fit."""
        descent = (self.model.guide or self.model).descent
        return descent is None or descent.converged

    def shepard(self) -> pd.DataFrame:
        """A row for each known pair: `dissimilarity`, `distance` and `disparity`."""
        names, parts = self.fitted_index, []
        i, j = np.triu_indices(len(names), 1)
        codes, labels = names.to_flat_index().factorize(use_na_sentinel=False)
        levels = [labels.tolist()] * 2
        for each, d, e in fitted_pairs(self.model, self._data):
            pairs = [codes[i[each.known]], codes[j[each.known]]]
            index = pd.MultiIndex(levels, pairs, names=["first", "second"])  # type: ignore[arg-type]
            values = {"dissimilarity": each.delta, "distance": d, "disparity": e}
            parts.append(pd.DataFrame(values, index))
        if len(parts) == 1:
            return parts[0]
        return pd.concat(parts, keys=self.matrix_names.to_flat_index(), names=["subject"])

    def stress_by_dims(self, max_dims: int | None = None) -> pd.DataFrame:
        """The `stress`, `sstress` and `rsq` of new fits in 1 to `max_dims` dimensions.

        By default that is 5, or one more than this map has.
        """
        data, settings = self._data, self.model.settings
        most = len(data.objects) - 1
        if max_dims is None:
            max_dims = min(max(5, settings.n_dims + 1), most)
        index = pd.RangeIndex(1, check_count("max_dims", max_dims, 1, most) + 1, name="n_dims")
        rows = [
            self._measures
            if n_dims == settings.n_dims
            else measure(fit_map(data, replace(settings, n_dims=n_dims)), data)
            for n_dims in progress(index, "Dimensions")
        ]
        return pd.DataFrame([row.overall for row in rows], index, NAMES)

    def stress_test(self, n: int = N_REFERENCES) -> pd.Series[float]:
        """Test whether the stress is lower than that of random matrices, mapped in the same way.

        They come from shuffling each given matrix, or each column of the data. Of more than 100
        objects, a seeded sample is tested.

        Parameters
        ----------
        n : int
            The number of random matrices. The p-value is at least 1 / (n + 1).

        Returns
        -------
        Series
            The `objects` tested, their `stress`, the mean of the `reference`, and the `pvalue`.

        References
        ----------
        Mair, P., Borg, I., & Rusch, T. (2016). Goodness-of-fit assessment in multidimensional
        scaling and unfolding. *Multivariate Behavioral Research*, 51, 772–789.
        """
        n = check_count("n", n, 1, 1_000_000)
        return stress_test(self.fitted_sample, self.options["metric"], self.model.settings, n)

    @cached_property
    def _test(self) -> pd.Series[float] | Unavailable:
        return attempt(self.stress_test)

    @property
    def _verdict(self) -> str:
        test = self._test
        return (
            test.reason
            if isinstance(test, Unavailable)
            else tables.verdict(test, len(self.model.points))
        )

    @cached_property
    def _data(self) -> Dissimilarities:
        seen = self.fitted_sample
        objects = Objects.of(seen, self.options["metric"], allow_missing=True)
        return Dissimilarities(objects, seen.given)

    @cached_property
    def _measures(self) -> Measures:
        return measure(self.model, self._data)

    @cached_property
    def _eigenvalues(self) -> Array:
        if self.model.eigenvalues is None:
            raise FormdaError("Only scaling='classical' has eigenvalues; see stress_by_dims().")
        return all_eigenvalues(self.model, self._data) if self.has_rows else self.model.eigenvalues

    def _header(self) -> dict[str, str]:
        settings = self.model.settings
        header = {"Scaling": settings.scaling, "Dimensions": str(settings.n_dims)}
        if settings.scaling == "ordinal":
            header["Ties"] = (
                "untied (primary)" if settings.ties == "primary" else "kept (secondary)"
            )
        if self.model.descent is not None:
            header["Iterations"] = f"{self.n_iter:,}" + (
                "" if self.converged else ", not converged"
            )
        if self.has_rows:
            data = self._data
            if data.given is None:
                header["Metric"] = data.objects.name
            if data.n_matrices > 1:
                model = "subjects (INDSCAL)" if settings.individual else "replications"
                header["Matrices"] = f"{data.n_matrices:,} {model}"
            if data.n_missing:
                header["Missing pairs"] = show(data.n_missing, "count")
        return super()._header() | header

    def _tables(self, full: bool) -> list[Table]:
        found, leading = super()._tables(full), self.model.eigenvalues
        if self.has_rows:
            found.append(tables.fit_table(self._measures.overall, self._verdict))
        if leading is not None:
            cheap = isinstance(self.model.placement, Projection)
            if full or cheap or len(self.model.points) <= MAX_DECOMPOSED:
                found.append(tables.eigenvalue_table(self.eigenvalues, len(self.dimensions)))
            else:
                found.append(tables.leading_eigenvalue_table(leading))
        if not self.has_rows:
            return found
        if self.model.weights is not None:
            found.append(tables.weight_table(self.subject_weights))
        if self._data.n_matrices > 1:
            found.append(tables.subject_table(self.stress_by_subject))
        points = pd.DataFrame(self.model.points, self.fitted_sample.case_names, self.dimensions)
        found.append(tables.point_table(points, self.stress_by_point, full))
        return found

    def _conventions(self) -> list[str]:
        return [*tables.conventions(self.model), *super()._conventions()]

    @property
    def _metric_name(self) -> str:
        return self._data.objects.name if self.has_rows else ""

    def _method_sentences(self) -> list[str]:
        if not self.has_rows:
            return reporting.method_sentences(self.model, None)
        tested = not isinstance(self._test, Unavailable)
        return [*reporting.method_sentences(self.model, self._data), reporting.procedure(tested)]

    def _result_sentences(self) -> list[str]:
        if self.model.settings.individual:
            return []
        return ["Only the distances have meaning, and not the directions of the axes."]

    def _findings(self) -> list[Passage]:
        n, rsq = len(self.model.points), say(" and *R*² was {:bounded}", self.rsq)
        shepard = self._picture("shepard", "Shepard diagram of distances against dissimilarities")
        said: list[str] = [
            say("Stress-1 was {:bounded}{}.", self.stress, "" if np.isnan(self.rsq) else rsq),
            reporting.verdict(self._test, n),
            *reporting.doubts(self.converged, collapsed(self.model, self._data)),
        ]
        shown: list[Passage] = []
        if n <= MAX_REFITTED:
            shown.append(table := reporting.dimensions_table(self.stress_by_dims()))
            said.append(say("{} gives the fit by number of dimensions.", table))
        said.append(say("{} shows the fit of the pairs.", shepard))
        passages = [Heading("Fit", 3), paragraph(*said), *shown, shepard]
        if n <= tables.MAX_LISTED:
            points = pd.DataFrame(self.model.points, self.fitted_sample.case_names, self.dimensions)
            passages += reporting.points_passages(
                points, self.stress_by_point["share"], self.stress
            )
        if self.model.weights is not None:
            passages += reporting.weights_passages(self.subject_weights)
        return passages

    def _plots(self) -> dict[str, Drawing]:
        inherited = super()._plots()
        own: dict[str, Drawing] = {"shepard": self._draw_shepard, "stress": self._draw_stress}
        if self.model.weights is not None:
            own["weights"] = self._draw_weights
        return {"map": inherited["map"]} | own | inherited

    def _figure_captions(self) -> dict[str, str]:
        captions = {
            "map": f"The map from {self.model.settings.scaling} scaling.",
            "shepard": "Shepard diagram: distances in the map against the dissimilarities.",
            "weights": "Each subject's weights on the dimensions.",
        }
        return {kind: text for kind, text in captions.items() if kind in self.plot_kinds}

    def _draw_shepard(self, ax: Axes) -> None:
        from formda_mds import plots

        pairs = fitted_pairs(self.model, self._data)
        plots.shepard(ax, [(each.delta, d, *each.curve(e)) for each, d, e in pairs])

    def _draw_stress(self, ax: Axes) -> None:
        from formda_mds import plots

        plots.stress_curve(ax, self.stress_by_dims()["stress"], len(self.dimensions))

    def _draw_weights(self, ax: Axes) -> None:
        from formda_mds import plots

        plots.subject_weights(ax, self.subject_weights)
