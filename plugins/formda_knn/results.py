"""The results of nearest neighbours."""

from functools import cached_property

import pandas as pd

from formda.plugin import Axes, ClassifierResults, Drawing, Table, in_words, show
from formda_knn.model import Neighbors
from formda_knn.tuning import choose_k


class NeighborsResults(ClassifierResults[Neighbors]):
    """A nearest-neighbour classifier.

    Examples
    --------
    >>> import formda
    >>> fit = formda.knn("species ~ .", formda.datasets.load("iris"))
    >>> bool(fit.k == fit.k_table["brier"].idxmin()), fit.metric
    (True, 'euclidean')
    """

    @property
    def k(self) -> int:
        """The number of neighbours that vote, ties apart."""
        return self.model.k

    @property
    def smoothing(self) -> float:
        """The votes added to every count, which the groups share by their priors."""
        return self.model.smoothing

    @property
    def temperature(self) -> float:
        """How far the posteriors are drawn toward the priors; 1 leaves them alone."""
        return self.model.temperature

    @property
    def metric(self) -> str:
        """The name of the metric used."""
        return self.model.voters.search.metric.name

    @property
    def k_table(self) -> pd.DataFrame:
        """Leave-one-out `accuracy`, `brier` and `log_loss` of each k tried, at its `smoothing`.

        If k was given, these are the values that ``k="cv"`` would have chosen from.
        """
        assert self._tuned.trials is not None
        return pd.DataFrame(self._tuned.trials._asdict()).set_index("k")

    @cached_property
    def _tuned(self) -> Neighbors:
        if self.model.trials is not None:
            return self.model
        given = self.options["smoothing"]
        return choose_k(self.model, self.sample, None if given == "auto" else self.smoothing)

    @property
    def _scheme(self) -> str:
        scheme = "Leave-one-out" if self.sample.units is None else "Leave-one-subject-out"
        used, n = self._tuned.n_queries, self.sample.n_cases
        rows = f" on {used:,} of the {n:,} rows" if used < n else ""
        return scheme + rows + self.decision_rule.weighting

    def _own_tuning(self) -> pd.DataFrame:
        return self.k_table

    def _header(self) -> dict[str, str]:
        how = "given" if self.model.trials is None else "chosen"
        scaled = self.options["standardize"] and self.metric != "gower"
        return super()._header() | {
            "Neighbours (k)": f"{self.k:,} ({how})",
            "Metric": f"{self.metric}, standardized" if scaled else self.metric,
        }

    def _tables(self, full: bool) -> list[Table]:
        if self.model.trials is None:
            return super()._tables(full)
        data = self.k_table
        data["chosen"] = ["*" if k == self.k else "" for k in data.index]
        table = Table(
            "Choice of k",
            data,
            {
                "accuracy": "percent",
                "brier": "fixed",
                "log_loss": "fixed",
                "smoothing": "statistic",
            },
            [
                f"{self._scheme}. * The least Brier score. It flatters the k that it chose; "
                "cross-validation chooses k again in each fold."
            ],
            {
                "accuracy": "Hit rate",
                "brier": "Brier score",
                "log_loss": "Log loss",
                "smoothing": "Smoothing",
                "chosen": "Chosen",
            },
        )
        return [*super()._tables(full), table]

    def _conventions(self) -> list[str]:
        votes = show(self.smoothing, "setting")
        added = (
            f", with {votes} added to the count and shared by the priors" if self.smoothing else ""
        )
        if self.temperature > 1:
            added += f", flattened by a temperature of {self.temperature:.3g} from leave-one-out"
        return [
            f"Posteriors are shares of the neighbours' votes{added}. "
            "Cases tied with the last neighbour all vote; a tied vote goes to the nearer group.",
            "Each training row is its own nearest neighbour, so the original hit rate flatters.",
            *super()._conventions(),
        ]

    def _method_sentences(self) -> list[str]:
        scaled = "standardized " * (self.options["standardize"] and self.metric != "gower")
        sentences: list[str] = [
            f"Each case was assigned by the votes of its {in_words(self.k, 'nearest neighbour')}, "
            f"by {self.model.voters.search.metric.title} on the {scaled}predictors."
        ]
        if self.model.trials is not None:
            sentences.append(
                "That number had the least leave-one-out Brier score, and was chosen again in "
                "every fold of the validation."
            )
        return sentences

    def _plots(self) -> dict[str, Drawing]:
        return {"k": self._draw_k, **super()._plots()}

    def _figure_captions(self) -> dict[str, str]:
        return {"k": "Error rate and Brier score by the number of neighbours."}

    def _draw_k(self, ax: Axes) -> None:
        from formda.plugin import drawing

        table = self.k_table
        curves = {"Error rate": 1 - table["accuracy"], "Brier score": table["brier"]}
        for j, (label, curve) in enumerate(curves.items()):
            look = drawing.line(j)
            ax.plot(table.index, curve, label=label, marker=drawing.marker(j), markersize=5, **look)
        how = "Given" if self.model.trials is None else "Chosen"
        ax.axvline(self.k, color=drawing.INK, linestyle=":", label=f"{how}, k = {self.k:,}")
        ax.set(xscale="log", xlabel="Number of neighbours, k", ylabel="Error rate or Brier score")
        ax.set_ylim(0, 1.1 * max(0.01, *map(max, curves.values())))
        ax.set_xticks(table.index, [f"{k:,}" for k in table.index], fontsize=8)
        ax.minorticks_off()
        drawing.legend(ax)
        drawing.caption(ax, f"{self._scheme}.")
