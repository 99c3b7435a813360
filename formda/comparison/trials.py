"""Run every entry on the same folds, or on the same new rows."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from formda.comparison.entries import Entry
from formda.errors import FormdaError, listing
from formda.fitting import assessing
from formda.fitting.resampling import Fold, Scheme, collect, run_fold
from formda.fitting.sample import Sample
from formda.fitting.study import Fit, Study, fit_study
from formda.numerics.arrays import Array
from formda.progress import progress
from formda.report.numbers import show
from formda.validation.assessment import Assessment
from formda.validation.folds import Split


@dataclass(eq=False)
class Trial:
    """How one entry fared. After a failure it has no assessment, however many folds worked."""

    entry: Entry
    fit: Fit | None = None
    assessment: Assessment | None = None
    assigned: list[Array] = field(default_factory=list)  # in each fold
    seconds: float = 0.0
    failure: str = ""  # where it failed, such as " in fold 3"
    reason: str = ""

    @property
    def status(self) -> str:
        """Either "ok", or why it failed."""
        return f"failed{self.failure}: {self.reason}" if self.reason else "ok"


@dataclass(frozen=True, eq=False)
class Layout:
    """The cases that all entries predicted, and the folds that they came in."""

    label: str
    phrase: str
    y: Array
    weights: Array
    folds: list[Array]
    overlap: float  # test cases over training cases
    by_case: bool  # cases, not folds, are the units of the tests
    notes: tuple[str, ...]

    @property
    def is_hold_out(self) -> bool:
        """Whether one fit was judged on new rows."""
        return not self.overlap


def fit_all(entries: Mapping[str, Entry], study: Study) -> dict[str, Trial]:
    """Fit on all cases. What is refused here is not tried in folds, which are more lenient."""
    trials = {label: Trial(entry) for label, entry in entries.items()}
    for trial in progress(trials.values(), "Fitting", len(trials)):
        start = time.perf_counter()
        try:
            trial.fit = fit_study(trial.entry.method, study, trial.entry.options)
        except Exception as error:  # a plugin's own fault must not sink the others
            trial.reason = _reason(error)
        trial.seconds = time.perf_counter() - start
    return trials


def cross_validate(
    trials: Mapping[str, Trial], study: Study, scheme: Scheme, n_jobs: int
) -> Layout:
    """Fill in each trial from the scheme's folds."""
    sample, live = scheme.sample, [trial for trial in trials.values() if trial.status == "ok"]
    done: list[list[Fold]] = [[] for _ in live]
    tests, trained = [], 0

    def tasks() -> Iterator[tuple[int, Entry, Sample, Split, bool]]:
        nonlocal trained
        for split in scheme.splits():
            tests.append(split[1])
            trained += len(split[0])
            for i, trial in enumerate(live):
                if trial.status == "ok":
                    yield i, trial.entry, sample, split, scheme.leaves_one_out

    answers: Any = (_run(*task) for task in tasks())
    if n_jobs != 1:
        from joblib import Parallel, delayed

        answers = Parallel(n_jobs, return_as="generator")(delayed(_run)(*task) for task in tasks())
    for i, answer in progress(answers, "Comparing", scheme.size * len(live)):
        if isinstance(answer, Fold):
            done[i].append(answer)
        elif live[i].status == "ok":
            live[i].failure, live[i].reason = f" in fold {len(done[i]) + 1}", answer
    setting = assessing.validation_setting(study, scheme)
    for trial, folds in zip(live, done, strict=True):
        if trial.status == "ok":
            trial.assessment = Assessment(setting, collect(sample, folds))
            trial.assigned = [fold.assigned for fold in folds]
            trial.seconds = sum(fold.seconds for fold in folds)
    alone = scheme.leaves_one_out or max(map(len, tests)) == 1
    by_case = (alone or len(tests) == 1) and sample.subjects is None
    return Layout(
        scheme.label,
        f"by {scheme.phrase} on the same folds",
        sample.y,
        sample.frequencies,
        tests,
        sum(map(len, tests)) / trained,
        by_case,
        setting.notes,
    )


def hold_out(trials: Mapping[str, Trial], study: Study, test: pd.DataFrame, missing: str) -> Layout:
    """Fill in each trial from the rows of `test` that have every variable of the formula."""
    baseline = trials["baseline"].fit
    assert baseline is not None
    # The baseline reads every column, so its rows are those that all methods can predict.
    rows, cases = assessing.hold_out(baseline, test)
    subjects = _test_subjects(study, test)
    complete = np.unique(rows if subjects is None else rows[subjects[rows] >= 0])
    if not len(complete):
        raise FormdaError("No row of the test data has both a group and all the predictors.")
    lost = test.index.delete(complete)
    if len(lost) and missing == "raise":
        raise FormdaError(
            f"Test rows {listing(lost)} are incomplete. Fill them, or pass missing='drop'."
        )
    test = test.iloc[complete]
    notes = [f"Incomplete test rows left out: {len(lost):,}."] if len(lost) else []
    rows, cases = assessing.hold_out(baseline, test)
    units = np.zeros(len(rows)) if subjects is None else subjects[complete][rows]
    folds = [np.flatnonzero(units == unit) for unit in np.unique(units)]
    if subjects is not None and len(folds) < 2:
        raise FormdaError("The test rows are of one subject, which is too few to test differences.")
    notes += _test_notes(study, test, cases.y)
    for trial in trials.values():
        if trial.fit is not None:
            start = time.perf_counter()
            try:
                outcomes = assessing.hold_out(trial.fit, test)[1]
            except Exception as error:
                trial.failure, trial.reason = " on the test data", _reason(error)
                continue
            trial.assessment = Assessment(assessing.setting(study, "hold-out"), [outcomes])
            trial.assigned = [outcomes.predicted[fold] for fold in folds]
            trial.seconds += time.perf_counter() - start
    weights = np.ones(len(rows)) if cases.weights is None else cases.weights
    return Layout(
        "Hold-out",
        f"on {show(weights.sum(), 'count')} held-out cases",
        cases.y,
        weights,
        folds,
        0.0,
        subjects is None,
        tuple(notes),
    )


def _test_notes(study: Study, test: pd.DataFrame, y: Array) -> list[str]:
    """Refuse test rows that cannot judge; note what they lack."""
    assert study.sample is not None
    frame, groups = study.sample.design.frame, study.sample.groups
    names = [name for name in frame.series if name in test.columns]
    known = pd.util.hash_pandas_object(
        pd.DataFrame({n: frame.series[n].array for n in names}), index=False
    )
    # Where the data repeats its own rows, as factors do, new cases will repeat them too.
    if (
        known.duplicated().mean() < 0.1
        and pd.util.hash_pandas_object(test[names], index=False).isin(known).mean() > 0.9
    ):
        raise FormdaError(
            "The test rows are rows of the data too, which would flatter every method."
        )
    absent, notes = groups.delete(np.unique(y)), []
    if len(absent) > len(groups) - 2:
        raise FormdaError(f"The test rows have no case of {listing(absent)}, so they cannot judge.")
    if len(absent):
        notes.append(f"The test rows have no case of {listing(absent)}.")
    if study.weights is not None and study.weights not in names:
        notes.append("The test rows have no weights, so each counts once.")
    return notes


def _test_subjects(study: Study, test: pd.DataFrame) -> Array | None:
    if study.subject is None:
        return None
    if not isinstance(study.subject, str) or study.subject not in test.columns:
        raise FormdaError("With test=, subject must name a column that both tables have.")
    assert study.sample is not None
    design = study.sample.design
    trained_on = design.frame.series[study.subject].iloc[design.positions]
    both = test[study.subject][test[study.subject].isin(trained_on)].unique().tolist()
    if both:
        raise FormdaError(
            f"Subjects {listing(both)} are in both the data and the test rows, which would flatter "
            "every method. Hold out whole subjects."
        )
    return np.asarray(pd.factorize(test[study.subject])[0])


def _run(
    i: int, entry: Entry, sample: Sample, split: Split, one_copy: bool
) -> tuple[int, Fold | str]:
    try:
        return i, run_fold(entry.method, entry.options, sample, split, one_copy)
    except Exception as error:
        return i, _reason(error)


def _reason(error: Exception) -> str:
    kind = "" if isinstance(error, FormdaError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())
