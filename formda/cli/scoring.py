"""Score a file's rows a chunk at a time, and say what became of them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from formda.cli.sources import Sources
from formda.design.blueprint import Blueprint
from formda.design.frames import Factor
from formda.errors import FormdaError, quote_all
from formda.files.chunks import Chunk
from formda.files.kinds import Kind
from formda.files.saving import Part
from formda.report.summary import Summary
from formda.report.table import Table

# The groups' shares need all the new rows' predictors at once.
SHARES_CELLS = 5_000_000


def own_rows(results: Any, own: Chunk | None, min_posterior: float | None, held_out: bool) -> Part:
    """The fit's own rows and their columns. `held_out` says that the test rows are among them."""
    added = _columns(results, None, min_posterior)
    if own is None:
        return Chunk(objects := pd.DataFrame(index=added.index), objects), added
    if held_out:
        test = results.holdout.predicted.index
        others = _columns(results, own.data.loc[test], min_posterior)
        added = pd.concat([added.drop(test, errors="ignore"), others]).reindex(own.data.index)
        # Some copies of a counted row may have been held out while the others were fitted.
        added["held_out"] = added.index.isin(test.difference(results.sample.index))
    # Those outside a subset stay blank.
    return own, added.reindex(own.data.index) if len(added) < len(own.data) else added


class NewRows:
    """The chunks of a file with their columns. It keeps count as they go by."""

    def __init__(self, results: Any, source: str, min_posterior: float | None) -> None:
        self._results, self._source, self._min_posterior = results, source, min_posterior
        self._kinds = _kinds(results.encoder)
        self._n, self._n_scored, self._outcomes = 0, 0, Counter[Any]()
        self._n_far, self._far_in = 0, list[str]()
        self._kept: list[pd.DataFrame] = []

    def scored(self, sources: Sources, type_all: bool) -> Iterator[Part]:
        """Each chunk, with the columns to add to it."""
        results, has_columns = self._results, self._results.encoder.objects is None
        for chunk in sources.chunks(self._source, self._kinds if has_columns else {}, type_all):
            try:
                added = _columns(results, chunk.data, self._min_posterior)
                if has_columns:
                    added["out_of_range"] = results.out_of_range(chunk.data)
            except FormdaError as error:
                raise FormdaError(f"Cannot score {Path(self._source).name!r}: {error}") from error
            self._count(chunk.data, added)
            yield chunk, added

    def _count(self, data: pd.DataFrame, added: pd.DataFrame) -> None:
        self._n += len(data)
        outcomes = added.iloc[:, 0]
        self._n_scored += outcomes.count()
        if outcomes.dtype.kind != "f":  # groups or clusters
            self._outcomes.update(outcomes.value_counts().to_dict())
        if "out_of_range" in added:
            far = added["out_of_range"][added["out_of_range"] != ""]
            self._n_far += len(far)
            self._far_in = [*dict.fromkeys([*self._far_in, *far.unique()])][:5]
        if self._has_shares:
            self._kept.append(data.loc[:, data.columns.isin(self._kinds)])

    @property
    def _has_shares(self) -> bool:
        is_small = self._n * len(self._kinds) <= SHARES_CELLS
        return is_small and self._results.has_rows and hasattr(self._results, "group_shares")

    def summary(self) -> Summary:
        """How many rows went to each group or cluster, and how many lie far out of range."""
        results, tables, notes = self._results, [], []
        header = {"File": Path(self._source).name, "No. rows": f"{self._n:,}"}
        header["No. without a result"] = f"{self._n - self._n_scored:,}"
        if results.is_classifier or results.method.kind == "clusterer":
            name = "Group" if results.is_classifier else "Cluster"
            order = results.groups if results.is_classifier else sorted(self._outcomes)
            counts = pd.DataFrame({"Rows": [self._outcomes[key] for key in order]}, order)
            tables.append(Table(f"Predicted {name.lower()}s", counts.rename_axis(name)))
        if results.encoder.objects is None:
            header["No. out of range"] = f"{self._n_far:,}"
        if self._n_far:
            notes.append(
                f"Rows lie far outside the training range, as in {quote_all(self._far_in)}. Check "
                "them for slips and other units, since the rule was not fitted on such values."
            )
        if self._has_shares:
            try:
                tables.append(_shares(results, pd.concat(self._kept)))
            except FormdaError as error:  # such as one row, which is still scored
                notes.append(str(error))
        elif self._kept:
            notes.append("The groups' shares are not estimated for so many rows.")
        return Summary("New Rows", header, tables, notes)


def _shares(results: Any, new: pd.DataFrame) -> Table:
    shares = results.group_shares(new).rename_axis("Group")
    headings = {"estimate": "Share", "lower": "95% lower", "upper": "95% upper"}
    note = "Counting the predicted groups is biased toward the priors, and these shares are not."
    return Table("Group shares", shares, "percent", [note], headings)


def _columns(results: Any, new: pd.DataFrame | None, min_posterior: float | None) -> pd.DataFrame:
    """The predictions and scores, in types that do not depend on the rows."""
    kind, parts = results.method.kind, []
    if results.is_classifier:
        predicted = results.predict(new, min_posterior=min_posterior).rename("predicted")
        is_coded = predicted.dtype == "category"
        parts.append(
            predicted if is_coded else predicted.astype(pd.CategoricalDtype(results.groups))
        )
        parts.append(results.predict_proba(new).add_prefix("p_"))
    elif min_posterior is not None:
        raise FormdaError("--min-posterior needs groups on the left side of the formula.")
    elif kind == "regressor":
        parts.append(results.predict(new).rename("predicted"))
    if kind == "clusterer":
        parts.append(results.assign(new).astype("Int64"))
    elif hasattr(results, "transform"):
        parts.append(results.transform(new))
    added: pd.DataFrame = pd.concat(parts, axis=1)
    return added.rename(columns=str)


def _kinds(blueprint: Blueprint) -> dict[str, Kind]:
    """What the rule takes each column for."""
    kinds: dict[str, Kind] = {}
    for i, variable in blueprint.variables.items():
        values = blueprint.kinds[i]
        for column in variable.columns:
            found, book = variable.operands.get(column, values), variable.codebooks.get(column)
            known = found.levels.tolist() if isinstance(found, Factor) else []
            if found is None:
                kinds[column] = str
            elif known or (book is not None and column not in variable.operands):
                # A file may hold a labelled column as its codes or as its labels.
                codes, labels = (book or {}).keys(), (book or {}).values()
                if isinstance(earlier := kinds.get(column, frozenset()), frozenset):
                    kinds[column] = earlier.union(known, codes, labels)
            else:
                kinds[column] = float
    roles: dict[Any, Kind] = {blueprint.roles.weights: float, blueprint.roles.subject: str}
    return {name: kind for name, kind in roles.items() if isinstance(name, str)} | kinds
