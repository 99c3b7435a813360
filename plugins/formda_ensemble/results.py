"""The results of an ensemble."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    Axes,
    ClassifierResults,
    Drawing,
    Format,
    FormdaError,
    Predictions,
    Table,
    in_sentence,
    say,
    series,
)
from formda_ensemble.model import Ensemble
from formda_ensemble.stacking import N_FOLDS, OutOfFold


class EnsembleResults(ClassifierResults[Ensemble]):
    """Several classifiers, combined.

    Examples
    --------
    >>> import formda
    >>> fit = formda.ensemble("species ~ .", formda.datasets.load("iris"), methods=["lda", "qda"])
    >>> fit.member_scores.index.tolist()
    ['lda', 'qda', '(combined)']
    """

    _out_of_fold: OutOfFold | None = None  # in the folds of `validation`

    @property
    def member_weights(self) -> pd.Series[float]:
        """Each member's share in the posteriors."""
        labels = pd.Index(list(self.model.members), name="member")
        return pd.Series(self.model.weights, labels, name="weight", copy=True)

    @property
    def member_scores(self) -> pd.DataFrame:
        """The out-of-fold `accuracy` and `log_loss` of each member, and last of their mixture."""
        labels = pd.Index([*self.member_weights.index, "(combined)"], name="member")
        return pd.DataFrame(self._scores, labels, ["accuracy", "log_loss"], copy=True)

    @cached_property
    def _scores(self) -> Array:
        model = self.model
        if model.scores is not None:
            return model.scores
        if self._shares_folds:
            _ = self.validation
        found = self._out_of_fold or OutOfFold.of(model.members, self.sample)
        return found.scores(model.weights)

    @property
    def _shares_folds(self) -> bool:
        """An average learns nothing beside its members, so their folds validate it too."""
        return self.model.scores is None and not self.fitted_model.choices

    def _predictions_in(self, folds: Any) -> list[Predictions]:
        if not self._shares_folds:
            return super()._predictions_in(folds)
        self._out_of_fold = OutOfFold.of(self.model.members, self.sample, folds)
        return [self._out_of_fold.mixture(self.model.weights)]

    @property
    def _scores_note(self) -> str:
        text = f"Scores are from {N_FOLDS}-fold cross-validation"
        text = "Scores are from the folds of the validation" if self._out_of_fold else text
        text += f"{self.decision_rule.weighting}."
        stacked = " The weights were fitted to the same folds, which flatters the combination."
        return text if self.model.scores is None else text + stacked

    def _header(self) -> dict[str, str]:
        how = "average" if self.model.scores is None else "stacking"
        return super()._header() | {"No. members": str(len(self.model.members)), "Combined by": how}

    def _tables(self, full: bool) -> list[Table]:
        data = self.member_weights.to_frame()
        calls = [f"{k} is {m.spec}" for k, m in self.model.members.items() if k != str(m.spec)]
        try:
            data, note = self.member_scores.join(data), self._scores_note
            data = data[["weight", "accuracy", "log_loss"]]
        except FormdaError as error:
            note = f"There are no scores. {error}"
        formats: dict[str, Format] = {"weight": "fixed", "accuracy": "percent", "log_loss": "fixed"}
        headings = {"weight": "Weight", "accuracy": "Hit rate", "log_loss": "Log loss"}
        notes = [*(["; ".join(calls) + "."] if calls else []), note]
        table = Table("Members", data.rename_axis("Member"), formats, notes, headings)
        return [*super()._tables(full), table]

    def _conventions(self) -> list[str]:
        text = "Posteriors are the weighted mean of the members' posteriors."
        if self.model.scores is not None:
            text += " The weights have the least out-of-fold log loss; validation fits them again."
        return [text, *super()._conventions()]

    def _method_sentences(self) -> list[str]:
        members = [
            say(
                "{} (weight {:correlation})", in_sentence(m.spec.method.title or str(label)), weight
            )
            for (label, m), weight in zip(
                self.model.members.items(), self.model.weights, strict=True
            )
        ]
        stacked = "The weights had the least cross-validated log loss, again in every fold."
        return [
            say("It averaged the posterior probabilities of {}.", series(members)),
            "" if self.model.scores is None else stacked,
        ]

    def _plots(self) -> dict[str, Drawing]:
        return {"members": self._draw_members, **super()._plots()}

    def _figure_captions(self) -> dict[str, str]:
        return {"members": "Out-of-fold log loss of each member and of their combination."}

    def _draw_members(self, ax: Axes) -> None:
        from formda.plugin import drawing

        losses, weights = self.member_scores["log_loss"], self.model.weights
        rows = np.arange(len(losses))
        drawing.resize(ax, 6.5, 1.6 + 0.36 * len(rows))
        own = ax.barh(rows[:-1], losses.iloc[:-1], 0.65, color=drawing.color(0))
        ax.bar_label(own, [f"weight {w:.2f}" for w in weights], padding=4, fontsize=8)
        ax.barh(rows[-1], losses.iloc[-1], 0.65, color=drawing.color(1))
        ax.set_yticks(rows, [drawing.short(label, 30) for label in losses.index], fontsize=9)
        ax.invert_yaxis()
        ax.margins(x=0.2)
        ax.set_xlabel("Out-of-fold log loss (less is better)")
        drawing.caption(ax, self._scores_note)
