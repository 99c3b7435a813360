"""The results of a neural network."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import pandas as pd

from formda.plugin import (
    ClassifierResults,
    Drawing,
    FormdaError,
    Heading,
    Passage,
    Table,
    importance_table,
    in_words,
    say,
    see,
    series,
    show,
)
from formda_mlp.network import Network

MAX_LISTED = 20
IMPORTANCE_NOTE = "On held-out cases. Correlated terms share their importance."


class NetworkResults(ClassifierResults[Network]):
    """A multilayer perceptron. ``model.weights`` and ``model.biases`` hold its layers.

    Examples
    --------
    >>> import formda
    >>> fit = formda.mlp("species ~ .", formda.datasets.load("iris"), decay=1)
    >>> fit.hidden, fit.n_parameters
    ((16,), 131)
    """

    @property
    def converged(self) -> bool:
        """Whether training met its stopping rule, rather than its limit on iterations."""
        return self.model.converged

    @property
    def hidden(self) -> tuple[int, ...]:
        """The units in each hidden layer."""
        return self.model.hidden

    @property
    def decay(self) -> float:
        """The weight decay used."""
        return self.model.decay

    @property
    def temperature(self) -> float:
        """How far the posteriors are drawn toward the priors; 1 leaves them alone."""
        return self.model.temperature

    @property
    def n_parameters(self) -> int:
        """The number of weights and biases."""
        return sum(array.size for array in self.model.weights + self.model.biases)

    @property
    def decay_table(self) -> pd.DataFrame:
        """The cross-validated `log_loss` of each decay tried."""
        if self.model.tuning is None:
            raise FormdaError("The decay was not chosen by cross-validation, so there is no table.")
        decays = pd.Index(self.model.tuning.candidates, name="decay")
        return pd.DataFrame({"log_loss": self.model.tuning.losses}, decays)

    @property
    def importance(self) -> pd.Series[float]:
        """The rise in held-out log loss when a term is shuffled, largest first."""
        return self._importance["importance"].copy()

    @cached_property
    def _importance(self) -> pd.DataFrame:
        """Quick enough for the summary: few folds, with the size and decay that were chosen."""
        spec = self.fitted_model.spec.changing(hidden=self.hidden, decay=self.decay)
        return importance_table(spec, self.sample, "log_loss", 4 if len(self.sample) < 4000 else 2)

    @property
    def _by_adam(self) -> bool:
        return self.model.solver == "adam"

    def _own_tuning(self) -> pd.DataFrame:
        return self.decay_table

    def _header(self) -> dict[str, str]:
        steps = "Adam, {:,} epochs" if self._by_adam else "L-BFGS, {:,} iterations"
        return super()._header() | {
            "Hidden units": ", ".join(map(str, self.hidden)) + " (tanh)",
            "No. parameters": f"{self.n_parameters:,}",
            "Weight decay": f"{self.decay:.4g}"
            + ("" if self.model.tuning is None else " (chosen)"),
            "Training": steps.format(self.model.iterations),
            "Converged": "yes" if self.converged else "no",
        }

    def _tables(self, full: bool) -> list[Table]:
        tables = super()._tables(full)
        if self.model.tuning is not None:
            tables.append(self._decay_table())
        if self._why_no_importance:
            return tables
        shown, notes = self.importance[: None if full else MAX_LISTED], [IMPORTANCE_NOTE]
        if rest := len(self._importance) - len(shown):
            notes.append(f"summary(full=True) lists {rest:,} more.")
        headings = {"importance": "Rise in log loss when shuffled"}
        data = shown.rename_axis("Term").to_frame()
        return [*tables, Table("Permutation importance", data, "fixed", notes, headings)]

    @property
    def _why_no_importance(self) -> list[str]:
        try:
            _ = self._importance
        except FormdaError as error:
            return [f"There is no table of importance. {error}"]
        return []

    def _decay_table(self) -> Table:
        data: Any = self.decay_table
        data["chosen"] = ["*" if decay == self.decay else "" for decay in data.index]
        data.index = pd.Index([f"{decay:.4g}" for decay in data.index], name="Decay")
        note = (
            "Short runs, judged on held-out folds. * The strongest decay whose summed loss is "
            "within 2 of the least."
        )
        headings = {"log_loss": "Log loss", "chosen": "Chosen"}
        return Table("Choice of decay", data, "fixed", [note], headings)

    def _conventions(self) -> list[str]:
        inputs = "standardized" if self.options["standardize"] else "in their own units"
        text = f"The inputs are {inputs}, and the starting weights are random and seeded."
        if self._by_adam:
            text += " A tenth of the cases was held out of training to decide when to stop."
        if self.decision_rule.source != "proportional":
            text += " The network's outputs are reweighted by the priors."
        if self.temperature > 1:
            text += f" A cross-validated temperature of {self.temperature:.3g} flattens posteriors."
        return [text, *self._why_no_importance, *super()._conventions()]

    def _method_sentences(self) -> list[str]:
        inputs = "standardized" if self.options["standardize"] else "unscaled"
        chosen = "" if self.model.tuning is None else ", chosen by an inner cross-validation"
        return [
            f"The network had {inputs} inputs, {in_words(len(self.hidden), 'hidden layer')} of "
            f"{series(self.hidden)} hyperbolic tangent units, and a weight decay of "
            f"{show(self.decay, 'setting')}{chosen}.",
            "" if self.converged else "Training was stopped before it had converged.",
        ]

    def _findings(self) -> list[Passage]:
        if not self._beats_chance or self._why_no_importance:
            return []
        data = self.importance[:MAX_LISTED].rename_axis("Predictor").to_frame()
        headings = {"importance": "Rise in log loss when shuffled"}
        table = Table("Permutation importance", data, "fixed", [IMPORTANCE_NOTE], headings)
        first = self.label(str(data.index[0]))
        text = say("The predictions suffered most when {} was shuffled{}.", first, see(table))
        return [Heading("Predictors", 3), text, table]

    def _plots(self) -> dict[str, Drawing]:
        return {"importance": self._draw_importance, **super()._plots()}

    def _figure_captions(self) -> dict[str, str]:
        return {"importance": "Permutation importance of the network's inputs."}
