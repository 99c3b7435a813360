"""What the methods of a comparison share: the cases, the folds and the measure that ranks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from formda.api import read_sample, read_split
from formda.checks import check_choice
from formda.errors import FormdaError
from formda.model.sample import Sample
from formda.validation.case_scores import SIGNS
from formda.validation.hold_out import Division
from formda.validation.resampling import check_refits
from formda.validation.schemes import Scheme


@dataclass(frozen=True, eq=False)
class Task:
    """One data set with its folds, or with its test rows."""

    split: Division
    sample: Sample
    scheme: Scheme

    @staticmethod
    def of(formula: str, data: Any, cv: Any, repeats: int, shared: Mapping[str, Any]) -> Task:
        """Read the data, and check the way of validating."""
        is_default = cv is None and repeats == 1
        if shared["test"] is not None and not is_default:
            raise FormdaError("Give test, or cv and repeats, not both.")
        split = read_split(formula, data, "classifier", shared)
        sample = read_sample(formula, split, "classifier", shared)
        cv = 10 if cv is None else cv
        scheme = Scheme.default(sample) if is_default else Scheme.of(sample, cv, repeats)
        check_refits(scheme)
        return Task(split, sample, scheme)


def read_criterion(rank_by: str | None, tasks: Iterable[Task]) -> str:
    """By default the hit rate, or the expected cost if any task has its own costs or priors."""
    is_plain = all(task.sample.decision_rule.is_plain for task in tasks)
    default = "accuracy" if is_plain else "expected_cost"
    return check_choice("rank_by", default if rank_by is None else rank_by, SIGNS)
