"""What a report says of a tree."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import pandas as pd

from formda.plugin import (
    Column,
    Heading,
    Passage,
    Picture,
    Results,
    Table,
    in_words,
    paragraph,
    say,
    see,
    series,
)
from formda_cart.model import Cart
from formda_cart.tree import Tree
from formda_cart.wording import branches

MAX_RULES, MAX_NAMED = 15, 3
HEADING = Heading("Tree", 3)


def method_sentences(fit: Results[Cart], impurity: str, cp: float) -> list[str]:
    """How the tree was grown and pruned."""
    least = in_words(fit.model.limits.min_leaf, "case")
    sentences = [f"Binary splits minimized the {impurity}, with at least {least} in a leaf."]
    if fit.options["cp"] == "cv":
        sentences.append("The tree was pruned by cost-complexity, in an inner cross-validation.")
    elif cp:
        sentences.append(say("The tree was pruned at a complexity of {:setting}.", cp))
    if fit.model.tree.surrogates is not None:
        sentences.append("Cases with missing values followed surrogate splits.")
    return sentences


def unread(n_leaves: int) -> list[Passage]:
    """For a tree that has no split, or none that the validation bears out."""
    if n_leaves == 1:
        return [HEADING, "The tree had no split, so all cases got one prediction."]
    doubt = "As it was not shown to predict new cases, its splits are not interpreted."
    return [HEADING, f"The tree had {n_leaves:,} leaves. {doubt}"]


def findings(
    fit: Results[Cart], rules: Table, importance: pd.Series[float], impurity: str
) -> list[Passage]:
    """The drawn tree, its rules, and the predictors that did most."""
    tree, picture = fit.model.tree, Picture("The fitted tree", partial(fit.plot, "tree"))
    shares = [
        say("{} ({:percent})", fit.label(str(name)), share)
        for name, share in importance.head(MAX_NAMED).items()
        if share > 0
    ]
    most = say("The largest shares of the reduction in {} came from {}.", impurity, series(shares))
    text = paragraph(
        say("The tree had {:count} leaves{}.", (len(tree) + 1) // 2, see(picture)),
        say("{} gives their rules.", rules),
        f"The first split was on {fit.label(fit.columns[tree.column[0]].name)}.",
        most if len(shares) > 1 else "",
    )
    return [HEADING, text, picture, rules]


def rules_table(tree: Tree, columns: Sequence[Column], leaves: pd.DataFrame) -> Table:
    """The leaves in the order of the drawn tree; of many, the largest."""
    splits = tree.splits
    ends = [branch for branch in branches(tree, columns) if not splits[branch.node]]
    data = leaves.rename_axis("Leaf")
    data.insert(0, "Rule", ["; ".join(c.in_words for c in e.conditions.values()) for e in ends])
    notes = []
    if "posterior" in data:
        notes.append("The probability of the predicted group is estimated from the training cases.")
    if len(data) > MAX_RULES:
        notes.append(f"Shown are the {MAX_RULES} largest of {len(data):,} leaves.")
    headings = {"predicted": "Prediction", "posterior": "Probability"}
    return Table(
        "Rules of the tree",
        data.nlargest(MAX_RULES, "n").sort_index(),
        {"n": "count", "posterior": "correlation"},
        notes,
        headings | {"n": say("*n*"), "sd": say("*SD*")},
    )
