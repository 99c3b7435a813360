"""The results of hierarchical clustering."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from formda.plugin import (
    Array,
    Axes,
    ClusterResults,
    Drawing,
    FormdaError,
    Passage,
    Table,
    check_count,
    check_number,
    paragraph,
    say,
    show,
)
from formda_hierarchical.dendrogram import draw_dendrogram
from formda_hierarchical.model import Centers, Hierarchy

MERGES_SHOWN = 10


class HierarchicalResults(ClusterResults[Hierarchy | Centers]):
    """A tree of merges, and the clusters at its cut.

    Examples
    --------
    >>> import formda
    >>> fit = formda.hierarchical("~ . - species", formda.datasets.load("iris"), k=3)
    >>> fit.largest_jump, fit.cut(2).value_counts().tolist()
    (2, [101, 49])
    """

    @property
    def _hierarchy(self) -> Hierarchy:
        if not isinstance(self.model, Hierarchy):
            raise FormdaError("The tree is made of the cases, and without_data() removed them.")
        return self.model

    @property
    def linkage_matrix(self) -> Array:
        """The merges in SciPy's form; leaf i is the case ``fitted_index[i]``."""
        return self._hierarchy.tree.merges.copy()

    def cut(self, k: int | None = None, *, height: float | None = None) -> pd.Series[int]:
        """The cluster of each case when the same tree is cut elsewhere.

        Parameters
        ----------
        k : int, optional
            Exactly this many clusters.
        height : float, optional
            In place of `k`: keep the merges up to and including this height.
        """
        hierarchy = self._hierarchy
        if (k is None) == (height is None):
            raise FormdaError("Give cut either k or height.")
        if height is not None:
            k = hierarchy.tree.count_at(check_number("height", height))
        return self._labels_by(hierarchy.with_k(check_count("k", k, 1, len(hierarchy.tree))))

    @property
    def largest_jump(self) -> int | None:
        """The number of clusters below the largest rise in height; None if it never rises."""
        jumps = self._hierarchy.tree.jumps
        return int(jumps.argmax()) + 2 if jumps.any() else None

    @cached_property
    def cophenetic_correlation(self) -> float:
        """How well the heights at which pairs meet follow their dissimilarities."""
        return self._hierarchy.tree.cophenetic_correlation(self._hierarchy.objects)

    def _header(self) -> dict[str, str]:
        own = {"Linkage": self.model.linkage, "Dissimilarity": self.model.objects.name}
        if self.has_rows:
            own["Cophenetic r"] = show(self.cophenetic_correlation, "fixed") or "undefined"
        return {**super()._header(), **own}

    def _own_tables(self) -> list[Table]:
        if not self.has_rows:
            return []
        tree = self._hierarchy.tree
        data = pd.DataFrame(
            {
                "Height": tree.heights[::-1],
                "Jump to the next": np.append(np.nan, tree.jumps),
                "Cases joined": tree.sizes[len(tree) :][::-1],
            },
            pd.RangeIndex(1, len(tree), name="Clusters left"),
        )
        notes = []
        if 1 < self.k < len(tree) and not tree.jumps[self.k - 2]:
            notes.append(
                f"No height gives {self.k:,} clusters, as merges tie or invert there; "
                "the cut follows the order of the merges."
            )
        return [Table("Last merges", data[:MERGES_SHOWN], notes=notes)]

    def _conventions(self) -> list[str]:
        ward = "A height is the square root of twice the rise in the sum of squares (R's ward.D2)."
        own = [ward] if self.model.linkage == "ward" else []
        return [*own, *super()._conventions()]

    def _method_sentences(self) -> list[str]:
        linkage = self.model.linkage
        how = "Ward's method" if linkage == "ward" else f"{linkage} linkage"
        return [f"Clusters were merged by {how}."]

    def _findings(self) -> list[Passage]:
        figure, r = self._picture("dendrogram", "Dendrogram"), self.cophenetic_correlation
        fit = "The cophenetic correlation of the tree with the dissimilarities was {:correlation}."
        text = paragraph(say("{} shows the merges.", figure), "" if np.isnan(r) else say(fit, r))
        return [text, figure]

    def _plots(self) -> dict[str, Drawing]:
        return {"dendrogram": self._draw_dendrogram, **super()._plots()}

    def _draw_dendrogram(self, ax: Axes) -> None:
        model, names = self._hierarchy, self.fitted_sample.case_names.tolist()
        linkage = model.linkage.replace("ward", "Ward")
        draw_dendrogram(ax, model.tree, model.labels, names, linkage)
