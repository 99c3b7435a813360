"""Options that the user leaves open with `tune`, and their choice within any training sample."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd

from formda.checks import check_choice, checked
from formda.errors import FormdaError, Unavailable, attempt
from formda.model.method import MAX_CANDIDATES, OpenOption, Spec, settings_text
from formda.model.sample import Sample
from formda.model.training import train
from formda.numerics.arrays import Array
from formda.validation import tuning
from formda.validation.tuning import Loss

N_FOLDS = 5
Measure = Literal["brier", "log_loss", "accuracy", "expected_cost"]
LOSSES: dict[str, Loss] = {
    "brier": "brier",
    "log_loss": "log_loss",
    "accuracy": "error",
    "expected_cost": "cost",
}


@checked
def tune(values: Iterable[Any], *, by: Measure | None = None) -> Candidates:
    """Leave an option open, to be chosen by cross-validation within the training cases.

    It stands for the value of any of a method's own options. The choice is made again in every
    fold of a validation, with each subject's rows together. Several open options are crossed.

    Parameters
    ----------
    values : list, range or array
        The candidates. A tie goes to the first.
    by : {"brier", "log_loss", "accuracy", "expected_cost"}, optional
        The measure, over five folds and under the priors. By default it is the Brier score, and for
        a regression always the squared error.

    Returns
    -------
    Candidates

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> formda.lda("species ~ .", iris, shrinkage=formda.tune([0.01, 0.5, 1])).tuned
    {'shrinkage': 0.01}
    """
    if not pd.api.types.is_list_like(values) or isinstance(values, Mapping | Set):
        raise FormdaError(f"tune takes a list of values, such as tune([1, 3, 5]), not {values!r}.")
    listed = [
        v.item() if isinstance(v, np.generic) else v for v in islice(values, MAX_CANDIDATES + 1)
    ]
    if not 0 < len(listed) <= MAX_CANDIDATES:
        raise FormdaError(f"tune needs from 1 to {MAX_CANDIDATES:,} values to choose from.")
    if any(isinstance(value, OpenOption) for value in listed):
        raise FormdaError("One tune cannot stand inside another. List all the values in one.")
    return Candidates(tuple(listed), by if by is None else check_choice("by", by, LOSSES))


@dataclass(frozen=True, repr=False)
class Candidates(OpenOption):
    """What `tune` gives."""

    by: str | None = None

    def choose(self, spec: Spec, sample: Sample) -> tuple[int, Array]:
        """The position of the best in the spec's grid, and the loss of each."""
        if not sample.has_rows or (sample.rule is None and spec.method.unsupervised):
            raise FormdaError(
                "tune needs rows with groups or numbers to predict. A clusterer without them "
                "chooses k from a list, as in k=[2, 3, 4]."
            )
        grid, folds = spec.grid, sample.folds(N_FOLDS, part_copies=True)
        loss = LOSSES.get(measure_of(spec), "squared_error")
        found = tuning.tune(sample, grid, spec, folds=folds, loss=loss)
        chosen, tied = found.chosen, np.flatnonzero(found.losses == found.losses.min())
        # Rules that decide differently may have the same posteriors.
        if len(tied) > 1 and loss in {"brier", "log_loss"}:
            rivals = [grid[i] for i in tied]
            chosen = tied[tuning.tune(sample, rivals, spec, folds=folds, loss="cost").chosen]
        if len(failed := np.flatnonzero(np.isinf(found.losses))) and not sample.in_fold:
            _note_failure(spec, [grid[i] for i in failed], sample, folds)
        return int(chosen), found.losses

    def __repr__(self) -> str:
        return f"tune({[*self.values]}{f', by={self.by!r}' if self.by else ''})"


def measure_of(spec: Spec) -> str:
    """The one measure that the open options are chosen by."""
    asked = {v.by for v in spec.options.values() if isinstance(v, Candidates) and v.by}
    if spec.method.kind == "regressor" and asked:
        raise FormdaError("A regression is tuned by its squared error, so leave by out.")
    if len(asked) > 1:
        raise FormdaError("Options that are tuned together must have the same by.")
    return "rmse" if spec.method.kind == "regressor" else asked.pop() if asked else "brier"


def scores_table(spec: Spec, losses: Array, chosen: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each candidate: its options, its measure, and whether it was chosen."""
    measure, known = measure_of(spec), np.where(np.isinf(losses), np.nan, losses)
    scores = {"accuracy": 1 - known, "rmse": np.sqrt(abs(known))}.get(measure, known)
    at = list(map(repr, spec.grid)).index(repr(dict(chosen)))
    table = options_frame(spec.grid)
    return table.assign(**{measure: scores, "chosen": table.index == at})


def options_frame(settings: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """A column for each option. None stays None among numbers."""
    table = pd.DataFrame(list(settings), dtype=object)
    return pd.DataFrame({k: v if v.hasnans else v.infer_objects() for k, v in table.items()})


def _note_failure(spec: Spec, failed: list[dict[str, Any]], sample: Sample, folds: Any) -> None:
    tries = (partial(train, spec.changing(**failed[0]), sample.split(*f)[0]) for f in folds)
    why = next((r.reason for r in map(attempt, tries) if isinstance(r, Unavailable)), "")
    others = f" and {len(failed) - 1:,} more" if len(failed) > 1 else ""
    sample.note(f"Tuning passed over {settings_text(failed[0])}{others}, which failed. {why}")
