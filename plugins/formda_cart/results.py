"""The members, tables and plots of a fitted tree."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    Axes,
    ClassifierResults,
    Column,
    Drawing,
    Format,
    FormdaError,
    Passage,
    RegressionResults,
    Results,
    Table,
    show,
)
from formda_cart import reporting
from formda_cart.model import Cart
from formda_cart.pruning import count_folds, cross_validate, grow_folds
from formda_cart.wording import Branch, branches, decimal, fitting_depth, surrogate_rule

if TYPE_CHECKING:
    from formda_cart.plots import Tip

# What a summary that is not full shows of a large tree.
MAX_LEAVES, MAX_DEPTH, MAX_ROWS = 20, 9, 15


class TreeResults(Results[Cart], ABC):
    """What classification and regression trees share."""

    _error: str
    _impurity: str
    _beats_chance: Any

    @property
    def n_leaves(self) -> int:
        """The number of leaves after pruning."""
        return (len(self.model.tree) + 1) // 2

    @property
    def cp(self) -> float:
        """The cp that was given, or one that gives the tree that cross-validation chose."""
        nested, chosen = self.model.subtrees, self.model.chosen
        if self.options["cp"] != "cv":
            return self.model.limits.cp
        return float(min(nested.typical_cp[chosen], 1))

    @property
    def cp_table(self) -> pd.DataFrame:
        """A row for each best subtree: `CP`, `nsplit`, `rel error`, `xerror` and `xstd`.

        `CP` is the least cp that gives the subtree. The errors on the training rows and in the
        folds, and the latter's standard error, are relative to the root's error.
        """
        nested, root = self.model.subtrees, self.model.tree.risk[0]
        missing = np.full((2, len(nested.cp)), np.nan)
        held_out = self._held_out / root if root and self._held_out is not None else missing
        names = ["CP", "nsplit", "rel error", "xerror", "xstd"]
        index = pd.RangeIndex(1, len(nested.cp) + 1)
        return pd.DataFrame(dict(zip(names, [*nested, *held_out], strict=True)), index)

    @property
    def importance(self) -> pd.Series[float]:
        """Each predictor's share of the impurity that the splits remove, the largest first."""
        tree = self.model.tree
        gains = np.bincount(tree.column, tree.gain, len(self.columns))
        shares = pd.Series(gains / (gains.sum() or 1), self.predictors, name="importance")
        return shares.sort_values(ascending=False, kind="stable")

    @property
    def leaves(self) -> pd.DataFrame:
        """A row for each leaf: its `rule`, its cases `n`, and what is `predicted` there."""
        splits = self.model.tree.splits
        ends = [b for b in branches(self.model.tree, self.columns) if not splits[b.node]]
        table = self._describe([end.node for end in ends])
        table.insert(0, "rule", [end.rule for end in ends])
        return table.set_axis(pd.RangeIndex(1, len(ends) + 1, name="leaf"))

    @property
    def surrogates(self) -> pd.DataFrame:
        """Under ``missing="keep"``, what decides at each `node` for a row that lacks its value.

        A row goes to the `branch` if it meets the first `surrogate` whose value it has; last comes
        the majority's side. `agreement` is the share of the cases with the split's value that go
        where the split sends them, and `adjusted` the share of the majority's errors avoided.
        """
        return self._surrogates(self.columns)

    def _surrogates(self, columns: Sequence[Column]) -> pd.DataFrame:
        tree, found = self.model.tree, self.model.tree.surrogates
        if found is None:
            raise FormdaError("A tree has surrogates only if it is fitted with missing='keep'.")
        shown, rows = list(branches(tree, columns)), []
        sides = {branch.node: f"{branch.name} {branch.side}" for branch in shown}
        for number, branch in enumerate(shown, 1):
            for at in np.flatnonzero(found.node == branch.node).tolist():
                left, right = (sides[child] for child in tree.children[branch.node])
                majority = found.majority[at]
                for rank in np.flatnonzero(found.column[at] >= 0).tolist():
                    rule, share = (
                        surrogate_rule(found, at, rank, columns),
                        found.agreement[at, rank],
                    )
                    rows.append((number, left, rule, share, (share - majority) / (1 - majority)))
                larger = right if found.majority_right[at] else left
                rows.append((number, larger, "(majority)", majority, 0.0))
        names = ["node", "branch", "surrogate", "agreement", "adjusted"]
        return pd.DataFrame(rows, columns=names).set_index("node")

    def rules(self) -> str:
        """The tree as text, a line for each leaf."""
        leaves = self.leaves
        return "\n".join(
            f"if {rule} then {predicted} (n = {show(n, 'count')})"
            for rule, n, predicted in zip(
                leaves["rule"], leaves["n"], self._written(leaves["predicted"]), strict=True
            )
        )

    @abstractmethod
    def _outcomes(self, nodes: list[int]) -> dict[str, Any]:
        """What some nodes predict, and a measure of how well."""

    @abstractmethod
    def _written(self, predicted: pd.Series[Any]) -> list[str]:
        """Predictions as they stand in the rules."""

    @abstractmethod
    def _tip(self, node: int) -> Tip:
        """What the drawn tree says at the end of a branch."""

    def _describe(self, nodes: list[int]) -> pd.DataFrame:
        cases = self.model.tree.cases[nodes]
        n = cases if (cases % 1).any() else cases.astype(int)
        return pd.DataFrame({"n": n, **self._outcomes(nodes)})

    @cached_property
    def _held_out(self) -> Array | None:
        model = self.model
        if model.held_out is not None or not self.has_rows:
            return model.held_out
        try:
            forests = grow_folds(self.sample, model.limits)
        except FormdaError:  # one subject makes no folds
            return None
        return cross_validate(self.sample, forests, model.subtrees.typical_cp)

    def _own_tuning(self) -> pd.DataFrame:
        return self.cp_table

    @property
    def _folds(self) -> str:
        return f"{count_folds(self.fitted_model.counts)}-fold"

    def _header(self) -> dict[str, str]:
        how = f" ({self._folds})" if self.options["cp"] == "cv" else ""
        own = {"No. leaves": show(self.n_leaves, "count"), "cp": f"{self.cp:.3g}{how}"}
        return super()._header() | own

    def _tables(self, full: bool) -> list[Table]:
        tables = [*super()._tables(full), self._tree_table(full), self._pruning_table(full)]
        if full and self.model.tree.surrogates is not None and self.n_leaves > 1:
            tables.append(self._surrogates_table())
        importance = self.importance
        if not (used := importance[importance > 0]).empty:
            shown = used if full else used.head(MAX_ROWS)
            notes = [f"Each predictor's share of the {self._impurity} that the splits remove."]
            if len(shown) < len(importance):
                notes.append(f"The tree uses {len(used):,} of {len(importance):,} predictors.")
            tables.append(Table("Importance", shown.to_frame("Share"), "percent", notes))
        return tables

    @property
    def _labeled_columns(self) -> tuple[Column, ...]:
        return tuple(replace(column, name=self.label(column.name)) for column in self.columns)

    def _tree_table(self, full: bool) -> Table:
        tree, splits = self.model.tree, self.model.tree.splits
        depth = np.inf if full else fitting_depth(tree, MAX_LEAVES, MAX_DEPTH)
        shown = list(branches(tree, self._labeled_columns, depth))

        def label(branch: Branch) -> str:
            text = f"{'. ' * branch.depth}{branch.name} {branch.side}" if branch.depth else "All"
            return text if splits[branch.node] else f"{text} *"

        data = self._describe([branch.node for branch in shown])
        data.insert(0, "Split", [label(branch) for branch in shown])
        data.index = pd.RangeIndex(1, len(shown) + 1, name="Node")
        notes = ["Each dot is a step down from the root; * marks a leaf."]
        if len(shown) < len(tree):
            notes.append(f"Cut at depth {depth}; summary(full=True) and rules() show every leaf.")
        formats: dict[str, Format] = {"n": "count", "posterior": "fixed"}
        if "posterior" in data:  # labels, which must not be formatted as numbers
            data["predicted"] = self._written(data["predicted"])
        headings = {"predicted": "Predicted", "posterior": "Posterior", "sd": "SD"}
        return Table("Tree", data, formats, notes, headings)

    def _surrogates_table(self) -> Table:
        data = self._surrogates(self._labeled_columns).rename(columns=str.capitalize)
        notes = [
            "A row that lacks the value of a split follows the first surrogate whose value it has, "
            "to the branch named if it meets the condition.",
            "Agreement is the share of the cases with the split's value that go the same way; "
            "adjusted, it is 0 for the majority's side and 1 for the split itself.",
        ]
        formats: dict[str, Format] = {"Agreement": "fixed", "Adjusted": "fixed"}
        return Table("Surrogate splits", data.rename_axis("Node"), formats, notes)

    @property
    def _printed_cp_table(self) -> pd.DataFrame:
        return self.cp_table.assign(xstd=np.nan) if self.objection("pvalue") else self.cp_table

    def _pruning_table(self, full: bool) -> Table:
        data, chosen = self._printed_cp_table.dropna(axis=1), self.model.chosen
        data["Chosen"] = np.where(np.arange(len(data)) == chosen, "*", "")
        notes = [f"Errors are {self._error} relative to the root's."]
        notes.append(
            "A row's cp is the least that gives its tree, and any value below the cp of the next "
            f"smaller tree gives it too, such as the {self.cp:.3g} in the header."
        )
        if "xerror" in data and self.options["cp"] == "cv":
            notes.append(
                "The least cross-validated error chose the tree, so it is optimistic."
                if chosen
                else "No tree did clearly better than the root; the least error is optimistic."
            )
        if "xerror" in data and "xstd" not in data:
            notes.append("A subject's rows are not independent, so there is no standard error.")
        if len(data) > MAX_ROWS and not full:
            notes.append(f"Some of {len(data):,} subtrees; cp_table has all.")
            spaced = np.geomspace(1, len(data), MAX_ROWS - 1).round().astype(int) - 1
            data = data.iloc[np.union1d(spaced, [chosen])]
        headings = {"CP": "cp", "rel error": "Training error", "xerror": f"{self._folds} error"}
        formats: dict[str, Format] = dict.fromkeys(["rel error", "xerror", "xstd"], "fixed")
        data = data.set_index("nsplit").rename_axis("Splits")
        return Table("Pruning", data, formats, notes, headings | {"xstd": "SE"})

    def _conventions(self) -> list[str]:
        limits = self.model.limits
        own = [
            f"Splits minimize the {self._impurity}, with at least {limits.min_split:,} cases in a "
            f"node that splits, {limits.min_leaf:,} in a leaf, and a depth of at most "
            f"{limits.max_depth:,}."
        ]
        if len(self.model.tree.left_levels):
            own.append("A level that a node did not see goes with the larger branch.")
        if self.model.tree.surrogates is not None:
            own.append(
                "A split is judged on the cases that have its value. The others follow surrogate "
                "splits, or else the majority, and count in the branch that they reach."
            )
        return own + super()._conventions()

    def _method_sentences(self) -> list[str]:
        return reporting.method_sentences(self, self._impurity, self.cp)

    def _findings(self) -> list[Passage]:
        if self.n_leaves == 1 or not self._beats_chance:
            return reporting.unread(self.n_leaves)
        leaves = self.leaves.drop(columns="rule")
        if "posterior" in leaves:
            leaves["predicted"] = self._written(leaves["predicted"])
        rules = reporting.rules_table(self.model.tree, self._labeled_columns, leaves)
        if self.fitted_model.case_counts.sampling:
            rules = rules.noting("Counts are weighted, and sum to the effective sample size.")
        return reporting.findings(self, rules, self.importance, self._impurity)

    def _plots(self) -> dict[str, Drawing]:
        own = {"tree": self._draw_tree, "importance": self._draw_impurity, "cp": self._draw_cp}
        shared = super()._plots().items()
        return own | {f"permutation_{kind}" if kind in own else kind: draw for kind, draw in shared}

    def _draw_tree(self, ax: Axes) -> None:
        from formda_cart.plots import draw_tree

        draw_tree(ax, self.model.tree, self._labeled_columns, self._tip)

    def _draw_impurity(self, ax: Axes) -> None:
        from formda.plugin import drawing

        shares, label = self.importance, f"Share of the {self._impurity} removed (%)"
        drawing.bars(ax, 100 * shares.to_numpy(), [*map(self.label, shares.index)], label)

    def _draw_cp(self, ax: Axes) -> None:
        from formda_cart.plots import draw_pruning

        draw_pruning(ax, self._printed_cp_table, self.model.chosen, self.cp, self._folds)


class ClassificationTreeResults(TreeResults, ClassifierResults[Cart]):
    """A classification tree. `leaves` also has the `posterior` of the group predicted.

    Examples
    --------
    >>> import formda
    >>> tree = formda.cart("species ~ .", formda.datasets.load("iris"), cp=0.01)
    >>> tree.n_leaves, tree.cp_table["nsplit"].tolist()
    (3, [0, 1, 2])
    """

    _error, _impurity = "misclassification costs", "Gini impurity"

    @property
    def temperature(self) -> float:
        """How far the posteriors are drawn toward the priors; 1 leaves them alone."""
        return self.model.temperature

    def _outcomes(self, nodes: list[int]) -> dict[str, Any]:
        codes, posteriors = self.model.predicted[nodes], np.asarray(self.model.posteriors)
        return {"predicted": self.groups[codes], "posterior": posteriors[nodes, codes]}

    def _written(self, predicted: pd.Series[Any]) -> list[str]:
        return [str(label) for label in predicted]

    def _tip(self, node: int) -> Tip:
        code = int(self.model.predicted[node])
        (posterior,) = self._outcomes([node])["posterior"]
        return str(self.groups[code]), f"prob. {posterior:.2f}", code

    def _conventions(self) -> list[str]:
        own = "A leaf's cases decide its group; its posteriors add two cases' worth of the priors."
        if self.temperature > 1:
            own += f" A cross-validated temperature of {self.temperature:.3g} flattens them."
        return [own, *super()._conventions()]


class RegressionTreeResults(TreeResults, RegressionResults[Cart]):
    """A regression tree. `leaves` also has the `sd` of each leaf's cases, with divisor n.

    Examples
    --------
    >>> import formda
    >>> homes = formda.datasets.load("homes")
    >>> formda.cart("price ~ group + lot", homes, task="regression", max_depth=1).n_leaves
    2
    """

    _error, _impurity = "sums of squares", "sum of squares"

    def _outcomes(self, nodes: list[int]) -> dict[str, Any]:
        tree = self.model.tree
        return {"predicted": tree.value[nodes, 0], "sd": np.sqrt(tree.risk / tree.cases)[nodes]}

    def _written(self, predicted: pd.Series[Any]) -> list[str]:
        tree = self.model.tree
        slack = 1e-6 * np.sqrt(tree.risk[0] / tree.cases[0])
        return [decimal(mean, slack) for mean in predicted]

    def _tip(self, node: int) -> Tip:
        outcome = self._outcomes([node])
        return show(outcome["predicted"][0]), f"SD = {show(outcome['sd'][0])}", 0
