"""The results of an indicator regression."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from formda.plugin import Axes, ClassifierResults, Drawing, Table
from formda_linear.regression import IndicatorRegression


class LinearResults(ClassifierResults[IndicatorRegression]):
    """The results of `formda.linear`.

    Examples
    --------
    >>> import formda
    >>> fit = formda.linear("group ~ price + lot", formda.datasets.load("homes"))
    >>> fit.params.index.tolist()
    ['Intercept', 'price', 'lot']
    >>> fit.fitted_values().shape
    (203, 3)
    """

    @property
    def params(self) -> pd.DataFrame:
        """The coefficients, with a column for each group's indicator."""
        model = self.model
        values = np.vstack([model.shares - model.center @ model.slopes, model.slopes])
        return pd.DataFrame(values, self.predictors.insert(0, "Intercept"), self.groups)

    @property
    def rsquared(self) -> pd.Series[float]:
        """The share of each indicator's variance that the predictors explain."""
        own, shares = self.model.mean_fitted.diagonal(), self.model.shares
        return pd.Series((own - shares) / (1 - shares), self.groups, name="rsquared")

    def fitted_values(self, newdata: Any = None) -> pd.DataFrame:
        """Each group's fitted indicator. A row sums to 1, but its values may leave 0 to 1."""
        return self._evaluate(self.model.fitted, newdata, self.groups)

    def _tables(self, full: bool) -> list[Table]:
        own = self.model.mean_fitted.diagonal()
        fit = pd.DataFrame({"R²": self.rsquared, "Mean fitted value in the group": own})
        note = "Each column is the regression of an indicator that is 1 in that group, and else 0."
        return [
            *super()._tables(full),
            Table("Fit by group", fit.rename_axis("Group"), "fixed"),
            Table("Coefficients", self.params, "number", [note]),
        ]

    def _conventions(self) -> list[str]:
        rule = (
            "the largest fitted value"
            if self.decision_rule.costs is None
            else "the least expected cost, with fitted values in place of probabilities"
        )
        sentences = [
            f"A case goes to the group with {rule}. Probabilities come from a linear discriminant "
            "analysis of the fitted values, and may favour another group."
        ]
        if self.decision_rule.source != "proportional":
            sentences.append("The groups are reweighted to the priors, in R² too.")
        return [*sentences, *super()._conventions()]

    def _method_sentences(self) -> list[str]:
        return ["An indicator of each group was regressed on the predictors by least squares."]

    def _plots(self) -> dict[str, Drawing]:
        return {"fitted": self._draw_fitted, **super()._plots()}

    def _draw_fitted(self, ax: Axes) -> None:
        """The mean of each indicator's fitted values in each group, which shows masking."""
        from formda.plugin import drawing

        groups = self.groups
        rows = np.arange(len(groups))
        drawing.resize(ax, 6.5, 1.9 + 0.4 * min(len(groups), 20))
        for j, (group, means) in enumerate(zip(groups, self.model.mean_fitted.T, strict=True)):
            color, marker, label = drawing.color(j), drawing.marker(j), " " + drawing.short(group)
            ax.axhline(j, color="#E5E5E5", linewidth=0.8, zorder=0)
            ax.plot(means[rows != j], rows[rows != j], marker, color=color, fillstyle="none")
            ax.plot(means[j], j, marker, color=color, markersize=8, label=label, zorder=3)
        ax.set_yticks(rows, [drawing.short(group) for group in groups], fontsize=9)
        ax.set(ylim=(len(groups) - 0.5, -0.5), xlabel="Mean fitted value", ylabel="Actual group")
        drawing.legend(ax, "Indicator")
        drawing.caption(
            ax,
            "A group's own indicator is filled. Unless it leads clearly, the group may be masked.",
        )
