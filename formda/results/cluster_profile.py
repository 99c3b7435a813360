"""The clusters side by side, on the columns that made them or on others."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from formda.design.frames import Factor, Values
from formda.design.outside import Attribute
from formda.design.response import Response
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.distributions import holm
from formda.report.blocks import Heading
from formda.report.prose import paragraph, say
from formda.report.summary import Passage
from formda.report.wording import ALPHA, series
from formda.results.descriptives import Described, Descriptives, described
from formda.validation.bootstrapping import first_of_each_subject


def by_cluster(sample: Sample, codes: Array, clusters: pd.Index) -> Sample:
    """The cases with their clusters for groups."""
    return replace(
        sample,
        blueprint=replace(sample.blueprint, response=Response.of(clusters)),
        data=replace(sample.frame, y=codes, n_groups=len(clusters)),
        rule=None,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterProfile(Descriptives):
    """Variables cluster by cluster. Those that made the clusters have no test."""

    cluster_sizes: pd.Series[Any]
    used: list[bool]  # whether each variable is one of those
    noun, kind = "cluster", "variable"

    @property
    def sizes(self) -> pd.Series[Any]:
        """The cases in each cluster."""
        return self.cluster_sizes.rename("Cluster {}".format)

    @property
    def tests(self) -> pd.DataFrame:
        """A row for each variable."""
        table = self._all_tests
        table.loc[self.used, table.columns != "effect"] = np.nan
        return table

    def frame(self, names: list[str]) -> pd.DataFrame:
        """A row for each variable, with its test, and one for each level of a factor."""
        rows: dict[str, dict[Any, Any]] = {}
        numbers, tests = self.cluster_sizes.index, self.tests.drop(columns="exact")
        for name, variable, (_, test) in zip(names, self.variables, tests.iterrows(), strict=True):
            rows[name] = test.to_dict()
            for level, figures in variable.rows.items():
                kinds = ("n", "share") if variable.is_factor else ("mean", "sd")
                cells = zip((f"{x}_{c}" for c in numbers for x in kinds), figures.flat, strict=True)
                rows.setdefault(f"{name}[{level}]" if level else name, {}).update(cells)
        table = pd.DataFrame(rows.values(), list(rows))
        own = [f"{x}_{c}" for x in ("mean", "sd", "n", "share") for c in numbers]
        return table[[*filter(table.__contains__, own), *tests.columns]]

    def section(self) -> list[Passage]:
        """The table of outside variables, after a paragraph on its tests."""
        table = replace(self.table, title="Further variables by cluster")
        tested, said = self.tests["pvalue"].notna().any(), [self.method_sentences()]
        if tested and (subjects := self.fitted.case_counts.n_subjects):
            text = (
                "The tests used one observation, drawn at random, from each of {:count} subjects."
            )
            said.append(say(text, subjects))
        said.append(self.differences())
        if (holm(self.tests["pvalue"].to_numpy()) < ALPHA).any():
            said.append(
                "Such differences help to describe the clusters; they would also arise between "
                "parts of one population, in any variable related to those that were clustered."
            )
        lead = say("{} compares the clusters on further variables.", table)
        return [Heading("Further variables", 3), paragraph(lead, *said), table]

    def _test_notes(self) -> list[str]:
        notes: list[str] = []
        if names := [v.label for v, used in zip(self.variables, self.used, strict=True) if used]:
            which = "These variables" if all(self.used) else series(names)
            notes.append(say("{} served to form the clusters, so no test applies.", which))
        pairs = zip(self.tests["pvalue"].items(), self.used, strict=True)
        if sparse := [label for (label, p), used in pairs if np.isnan(p) and not used]:
            notes.append(
                say("For {}, the cases were too few or too alike to test.", series(sparse))
            )
        if any(variable.has_gaps for variable in self.variables):
            notes.append("A variable with missing values is described on the cases that had it.")
        return notes


def describe_attribute(attribute: Attribute, cases: Sample) -> Described:
    """The figures of all cases, with a test on independent ones."""
    found = described(attribute.label, attribute.values, cases)
    if cases.units is None:
        return found
    values, order = attribute.values, np.random.default_rng(cases.seed).permutation(len(cases))
    known = values.codes >= 0 if isinstance(values, Factor) else ~np.isnan(values)
    rows = first_of_each_subject(cases, order[known[order]])
    weights = (
        cases.weights[rows] if cases.has_sampling_weights and cases.weights is not None else None
    )
    frame = replace(
        cases.frame.take(rows),
        weights=None if weights is None else weights * weights.sum() / (weights @ weights),
    )
    test = described(attribute.label, _take(values, rows), replace(cases, data=frame)).test
    return found._replace(test=test | {"effect": found.test.get("effect", np.nan)})


def _take(values: Values, rows: Array) -> Values:
    return replace(values, codes=values.codes[rows]) if isinstance(values, Factor) else values[rows]
