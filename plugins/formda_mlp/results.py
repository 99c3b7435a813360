"""The results of a neural network."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import Axes, ClassifierResults, Drawing, FormdaError, Table
from formda_mlp.network import Cases, Network

IMPORTANCE_ROWS = 4000
MAX_LISTED = 20
IMPORTANCE_NOTE = (
    "On the training rows, so it shows what the network leans on, and not what helps on new cases. "
    "Correlated terms share their importance."
)


class NetworkResults(ClassifierResults[Network]):
    """A multilayer perceptron. ``model.classifier`` is scikit-learn's ``MLPClassifier``.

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
        return tuple(self.model.classifier.hidden_layer_sizes)

    @property
    def decay(self) -> float:
        """The weight decay used."""
        return self.model.decay

    @property
    def n_parameters(self) -> int:
        """The number of weights and biases."""
        classifier = self.model.classifier
        return sum(array.size for array in [*classifier.coefs_, *classifier.intercepts_])

    @property
    def decay_table(self) -> pd.DataFrame:
        """The cross-validated `log_loss` of each decay tried."""
        if self.model.tuning is None:
            raise FormdaError("The decay was not chosen by cross-validation, so there is no table.")
        decays = pd.Index(self.model.tuning.candidates, name="decay")
        return pd.DataFrame({"log_loss": self.model.tuning.losses}, decays)

    @property
    def importance(self) -> pd.Series[float]:
        """The rise in the training rows' log loss when a term is shuffled, largest first."""
        return self._importance.copy()

    @cached_property
    def _importance(self) -> pd.Series[float]:
        sample, classifier = self.sample, self.model.classifier
        rng, terms = np.random.default_rng(sample.seed), pd.Index([c.term for c in self.columns])
        # Rows are drawn by weight, each as nearly its due number of times as can be, and are the
        # fewer the more terms there are to shuffle.
        size = int(np.clip(2e8 // len(terms) ** 2, 200, IMPORTANCE_ROWS))
        order = rng.permutation(len(sample))
        due = np.cumsum(sample.frequencies[order])
        rows = order[due.searchsorted((np.arange(size) + 0.5) * due[-1] / size)]
        cases = Cases(sample.read(rows).T, sample.y[rows], None)
        intact, donors, rises = cases.log_loss(classifier), rng.permutation(size), {}
        for term in terms.unique():
            columns = np.flatnonzero(terms == term)
            original = cases.x[:, columns]
            cases.x[:, columns] = original[donors]
            rises[term] = cases.log_loss(classifier) - intact
            cases.x[:, columns] = original
        return pd.Series(rises, name="importance").sort_values(ascending=False, kind="stable")

    @property
    def _by_adam(self) -> bool:
        return bool(self.model.classifier.solver == "adam")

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
        if self.has_rows:
            shown = self.importance[: None if full else MAX_LISTED]
            rest = len(self._importance) - len(shown)
            notes = [IMPORTANCE_NOTE]
            if rest:
                notes.append(f"summary(full=True) lists {rest:,} more.")
            headings = {"importance": "Rise in log loss when shuffled"}
            data = shown.rename_axis("Term").to_frame()
            tables.append(Table("Permutation importance", data, "fixed", notes, headings))
        return tables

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
        return [text, *super()._conventions()]

    def _plots(self) -> dict[str, Drawing]:
        return {"importance": self._draw_importance, **super()._plots()}

    def _figure_captions(self) -> dict[str, str]:
        return {"importance": "Permutation importance of the network's inputs."}

    def _draw_importance(self, ax: Axes) -> None:
        from formda.plugin import drawing

        values, label = self.importance, "Rise in log loss when the term is shuffled"
        drawing.bars(ax, values.to_numpy(), values.index.tolist(), label)
        drawing.caption(ax, IMPORTANCE_NOTE)
