"""The tables that flags add to a classifier's summary."""

import argparse
from collections.abc import Iterator
from typing import Any

from formda.errors import FormdaError
from formda.model.fitted_model import NO_GROUPS
from formda.report.table import Table
from formda.validation.importance import CHANGES
from formda.validation.performance_tables import MEASURES

LIMITS = {"lower": "95% lower", "upper": "95% upper"}


def refit_tables(results: Any, args: argparse.Namespace) -> Iterator[Table]:
    """The permutation test, the importance of the terms and the learning curve, as asked."""
    asked = args.permutations is not None or args.importance or args.learning_curve
    if asked and not results.is_classifier:
        raise FormdaError(NO_GROUPS)
    if args.permutations is not None:
        data = results.permutation_test(args.permutations)
        names = {"wilks_lambda": "Wilks' lambda", "accuracy": "Validated hit rate"}
        note = f"From {args.permutations:,} shuffles of the groups, each with the whole analysis."
        data = data.rename(names).rename(columns={"statistic": "Observed"})
        yield Table("Permutation test", data, {"Observed": "fixed"}, [note])
    if args.importance:
        data = results.permutation_importance().rename(results.label).rename_axis("Term")
        note = "For held-out cases, when the term's values are shuffled."
        headings = {"importance": CHANGES[data.columns.name], **LIMITS}
        yield Table("Permutation importance", data, "fixed", [note], headings)
    if args.learning_curve:
        data = results.learning_curve().rename_axis("Training cases")
        headings = {"training": "Own cases", "validated": "Validated", **LIMITS}
        yield Table("Learning curve", data, "fixed", [f"{MEASURES[data.columns.name]}."], headings)
