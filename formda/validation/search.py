"""Options that the user leaves open with `tune`, and their choice within any training sample."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from formda.checks import check_choice, checked
from formda.errors import FormdaError, Unavailable, attempt
from formda.model.choice import Search
from formda.model.fitted_model import FittedModel
from formda.model.method import MAX_CANDIDATES, OpenOption, Spec, settings_text
from formda.model.sample import Sample
from formda.model.splits import Split
from formda.model.training import train
from formda.numerics.arrays import Array
from formda.validation import tuning
from formda.validation.case_scores import MeanScore
from formda.validation.resampling import refit
from formda.validation.tuning import Loss

N_FOLDS = 5


class Judge(NamedTuple):
    """What candidates are judged by: the tuner's loss, the figure for a mean loss, and its aim."""

    loss: Loss
    figure: Callable[[Array], Array]
    aim: str


JUDGES = {
    "brier": Judge("brier", np.asarray, "the least Brier score"),
    "log_loss": Judge("log_loss", np.asarray, "the least log loss"),
    "accuracy": Judge("error", lambda errors: 1 - errors, "the highest hit rate"),
    "expected_cost": Judge("cost", np.asarray, "the least expected cost"),
    "rmse": Judge("squared_error", np.sqrt, "the least squared error"),
}
OF_POSTERIORS = {"brier", "log_loss"}


@checked
def tune(values: Iterable[Any], *, by: MeanScore | None = None) -> Candidates:
    """Leave an option open, to be chosen by cross-validation within the training cases.

    It stands for the value of any of a method's own options. The choice is made again in every
    fold of a validation, with each subject's rows together. Several open options are crossed.

    Parameters
    ----------
    values : list, range or array
        The candidates. Where posteriors tie, the expected cost decides, and then the order.
    by : {"brier", "log_loss", "accuracy", "expected_cost"}, optional
        The measure, over five folds and under the priors. By default it is the Brier score, or the
        hit rate of a method without posteriors. A regression goes by its squared error.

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
    return Candidates(
        tuple(listed), by if by is None else check_choice("by", by, get_args(MeanScore))
    )


@dataclass(frozen=True, repr=False)
class Candidates(OpenOption):
    """What `tune` gives."""

    by: str | None = None

    @staticmethod
    def search(spec: Spec, sample: Sample) -> Search:
        """Judge every candidate of the spec's grid on the same folds."""
        if sample.rule is None and spec.method.unsupervised:
            raise FormdaError(
                "tune needs groups or numbers to predict. A clusterer without them chooses k from "
                "a list, as in k=[2, 3, 4]."
            )
        grid, folds = spec.grid, sample.folds(N_FOLDS, part_copies=True)
        measure = _measure(spec, sample, folds[0])
        found = tuning.tune(sample, grid, spec, folds=folds, loss=JUDGES[measure].loss)
        chosen, tied = found.chosen, np.flatnonzero(found.losses == found.losses.min())
        # Rules that decide differently may have the same posteriors.
        if len(tied) > 1 and measure in OF_POSTERIORS:
            rivals = [grid[i] for i in tied]
            chosen = tied[tuning.tune(sample, rivals, spec, folds=folds, loss="cost").chosen]
        if len(failed := np.flatnonzero(np.isinf(found.losses))) and not sample.in_fold:
            _note_failure(spec, [grid[i] for i in failed], sample, folds)
        return Search(found.candidates, found.losses, int(chosen), measure, len(folds))

    def __repr__(self) -> str:
        return f"tune({[*self.values]}{f', by={self.by!r}' if self.by else ''})"


def _measure(spec: Spec, sample: Sample, fold: Split) -> str:
    """The one that is asked for, or else the best that the method's predictions allow."""
    asked = {v.by for v in spec.options.values() if isinstance(v, Candidates) and v.by}
    if len(asked) > 1:
        raise FormdaError("Options that are tuned together must have the same by.")
    if sample.rule is None:
        if asked:
            raise FormdaError("A regression is tuned by its squared error, so leave by out.")
        return "rmse"
    if asked and asked.isdisjoint(OF_POSTERIORS):
        return asked.pop()
    tries = (
        partial(refit, spec.changing(**o), sample, FittedModel.posteriors, fold) for o in spec.grid
    )
    proba = next((p for p in map(attempt, tries) if not isinstance(p, Unavailable)), np.zeros(1))
    if not np.isnan(proba).all():
        return asked.pop() if asked else "brier"
    if asked:
        raise FormdaError(f"{spec.method.name} gives no posteriors, so tune it by='accuracy'.")
    return "accuracy"


def options_frame(settings: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """A column for each option. None stays None among numbers."""
    table = pd.DataFrame(list(settings), dtype=object)
    return pd.DataFrame({k: v if v.hasnans else v.infer_objects() for k, v in table.items()})


def _note_failure(spec: Spec, failed: list[dict[str, Any]], sample: Sample, folds: Any) -> None:
    tries = (partial(train, spec.changing(**failed[0]), sample.split(*f)[0]) for f in folds)
    why = next((r.reason for r in map(attempt, tries) if isinstance(r, Unavailable)), "")
    others = f" and {len(failed) - 1:,} more" if len(failed) > 1 else ""
    sample.note(f"Tuning passed over {settings_text(failed[0])}{others}, which failed. {why}")
