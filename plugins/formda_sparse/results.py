"""The results of a sparse discriminant analysis."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    Axes,
    CanonicalResults,
    Drawing,
    Format,
    Heading,
    Passage,
    Table,
    bounded,
    in_words,
    paragraph,
    say,
    see,
    series,
    show,
)
from formda_sparse.model import SparseDiscriminant

# The most predictors in a table of the short summary, and in a sentence; and groups in a table.
MAX_ROWS, MAX_NAMED, MAX_GROUPS = 25, 5, 6
MAX_REPORTED = 10
TICKS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


class SparseResults(CanonicalResults[SparseDiscriminant]):
    """The results of `formda.sparse`.

    Examples
    --------
    >>> import formda
    >>> fit = formda.sparse("species ~ .", formda.datasets.load("iris"), n_selected=2)
    >>> fit.ranking["selected"].tolist()
    [True, True, False, False]
    >>> fit.predict({"petal_length": 1.4, "petal_width": 0.2}).item()
    'setosa'
    """

    @property
    def n_selected(self) -> int:
        """The number of columns that the functions read."""
        return len(self.model.used)

    @property
    def selected(self) -> list[str]:
        """The names of those columns, best first."""
        return self._ranked[: self.n_selected].tolist()

    @property
    def ranking(self) -> pd.DataFrame:
        """Every column, best first, with its `rank`, its `score` and whether it is `selected`.

        The score sums the squares of `cat_scores`, each times the share of cases in other groups.
        With two groups it is the squared correlation-adjusted t.
        """
        ranks = np.arange(len(self._ranked)) + 1
        scores, selected = self.model.ranking.scores, ranks <= self.n_selected
        return pd.DataFrame({"rank": ranks, "score": scores, "selected": selected}, self._ranked)

    @property
    def cat_scores(self) -> pd.DataFrame:
        """The correlation-adjusted t of each group's mean against the overall mean, best first."""
        return pd.DataFrame(self.model.ranking.cat, self._ranked, self.groups)

    @property
    def shrinkage(self) -> float:
        """How far the correlations of the selected columns are shrunk toward 0."""
        return self.model.analysis.pooled.shrinkage

    def _own_tuning(self) -> pd.DataFrame:
        """The `log_loss` in five folds of each `n_selected` that was tried, once calibrated."""
        tuning = self.model.tuning
        sizes = np.array(tuning.candidates)
        return pd.DataFrame(
            {"n_selected": sizes, "log_loss": tuning.losses, "chosen": sizes == tuning.best}
        )

    @property
    def _ranked(self) -> pd.Index:
        columns = self.fitted_model.blueprint.columns
        names: list[str] = [columns[j].name for j in self.model.ranking.columns.tolist()]
        return pd.Index(names, dtype=str)

    @property
    def _caveat(self) -> str:
        if self._beats_chance:
            return "Even noise gives some large scores, so a high rank is no test of a predictor."
        return "The predictions were not shown to beat chance, so this order may be noise."

    def _header(self) -> dict[str, str]:
        return super()._header() | {
            "No. predictors": show(len(self._ranked), "count"),
            "No. selected": f"{self.n_selected:,} ({'chosen' if self._own_tuned else 'given'})",
            "Shrinkage": show(self.shrinkage, "fixed"),
        }

    def _tables(self, full: bool) -> list[Table]:
        ranking = self._ranking_table(max(self.n_selected if full else 0, MAX_ROWS))
        return [
            *([self._tuning_table()] if self._own_tuned else []),
            ranking,
            *super()._tables(full),
        ]

    def _function_tables(self, shown: Array, notes: list[str]) -> list[Table]:
        """In the order of the ranking."""
        best = self.predictors.get_indexer(self._ranked[: self.n_selected])
        if len(best) <= 2 * MAX_ROWS:
            return super()._function_tables(best, [])
        note = f"The best {MAX_ROWS} of the {len(best):,} selected predictors."
        return super()._function_tables(best[:MAX_ROWS], [note])

    def _tuning_table(self) -> Table:
        data = self._own_tuning().set_index("n_selected").rename_axis("Predictors")
        data["chosen"] = np.where(data["chosen"], "*", "")
        note = (
            "Five folds, each with its own ranking. * The least loss. It flatters the choice; "
            "cross-validation chooses again in each fold."
        )
        headings = {"log_loss": "Log loss", "chosen": "Chosen"}
        return Table("Choice of the number of predictors", data, "fixed", [note], headings)

    def _ranking_table(self, n_rows: int) -> Table:
        ranking = self.ranking[:n_rows].rename(columns=str.title)
        ranking["Selected"] = np.where(ranking["Selected"], "*", "")
        parts = {"": ranking}
        if len(self.groups) <= MAX_GROUPS:
            parts["CAT score"] = self.cat_scores[:n_rows].rename(columns=str)
        notes = [
            "CAT scores are correlation-adjusted t scores of a group against the overall mean."
        ]
        if n_rows < len(self._ranked):
            notes.append(f"The best {n_rows:,} of {len(self._ranked):,}.")
        notes.append(self._caveat)
        data = pd.concat(parts, axis=1)
        formats: dict[Any, Format] = dict.fromkeys(
            data.columns[1:], "statistic"
        )  # all but the rank
        return Table("Ranking", data, formats, [" ".join(notes)])

    def _method_sentences(self) -> list[str]:
        repeated = "The ranking was"
        if self._own_tuned:
            repeated = (
                "That number had the least log loss in an inner five-fold cross-validation. The "
                "ranking and this choice were"
            )
        return [
            say(
                "Predictors were ranked by correlation-adjusted *t* scores (Ahdesmäki & Strimmer, "
                "2010), and {} entered a linear discriminant analysis with correlations shrunk "
                "toward zero by {}.",
                in_words(self.n_selected, "predictor"),
                bounded(self.shrinkage),
            ),
            f"{repeated} repeated in every fold of the validation.",
        ]

    def _findings(self) -> list[Passage]:
        if not self._beats_chance:
            return super()._findings()
        best = [*map(self.label, self.selected[:MAX_NAMED])]
        were = "predictor was" if len(best) == 1 else "predictors were"
        data = self.ranking[: min(self.n_selected, MAX_REPORTED)][["rank", "score"]]
        note = f"Of {len(self._ranked):,} predictors, {self.n_selected:,} entered. {self._caveat}"
        headings = {"rank": "Rank", "score": say("Squared adjusted *t*")}
        table = Table(
            "Highest-ranked predictors",
            data.rename_axis("Predictor"),
            {"score": "statistic"},
            [note],
            headings,
        )
        picture = self._picture("tuning", "Cross-validated log loss by the number of predictors")
        text = paragraph(
            say("The highest-ranked {} {}{}.", were, series(best), see(table)),
            say("{} shows how their number was chosen.", picture),
        )
        shown = [picture] if self._own_tuned else []
        return [Heading("Selection", 3), text, table, *shown, *super()._findings()]

    def _plots(self) -> dict[str, Drawing]:
        tuning = {"tuning": self._draw_tuning} if self._own_tuned else {}
        return {**super()._plots(), "ranking": self._draw_ranking, **tuning}

    def _figure_captions(self) -> dict[str, str]:
        captions = super()._figure_captions()
        del captions["biplot"]
        return {"ranking": "Predictors ranked by correlation-adjusted t scores.", **captions}

    def _draw_ranking(self, ax: Axes) -> None:
        from formda.plugin import drawing

        best = self.ranking[:MAX_ROWS]
        label = (
            "Squared CAT score" if len(self.groups) == 2 else "Weighted sum of squared CAT scores"
        )
        drawing.bars(ax, best["score"].to_numpy(), [*map(self.label, best.index)], label)
        for bar in ax.patches[: max(len(best) - self.n_selected, 0)]:  # they run from the bottom up
            bar.set_facecolor("#CCCCCC")
        grey = "; grey ones were not" if len(best) > self.n_selected else ""
        was = "was" if self.n_selected == 1 else "were"
        count = f"Of {len(self._ranked):,} predictors, {self.n_selected:,} {was} selected{grey}."
        drawing.caption(ax, f"{count} {self._caveat}")

    def _draw_tuning(self, ax: Axes) -> None:
        from formda.plugin import drawing

        sizes, losses = self._own_tuning()["n_selected"], self._own_tuning()["log_loss"]
        priors = self.decision_rule.priors[self.decision_rule.priors > 0]
        guess = float(-priors @ np.log(priors))
        ax.plot(sizes, losses, marker="o", markersize=5, **drawing.line(0))
        chosen = f"Chosen, {self.n_selected:,}"
        ax.axvline(self.n_selected, color=drawing.INK, linestyle=":", label=chosen)
        ax.axhline(guess, color=drawing.FAINT, linewidth=0.8, label="The priors alone")
        ax.set(
            xscale="log", xlabel="Number of predictors selected", ylabel="Log loss in five folds"
        )
        ax.set_ylim(0, 1.1 * max(guess, losses.max(), 0.01))
        ticks = [size for size in TICKS if size <= sizes.max()]
        ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
        ax.minorticks_off()
        drawing.legend(ax)
