"""Every method in every fold as one loop, which long work spreads over the cores."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from formda.comparison.candidates import BASELINE, Candidate, reason
from formda.comparison.task import Task
from formda.model.method import Spec
from formda.model.sample import Sample
from formda.model.splits import Split
from formda.numerics.arrays import Array
from formda.numerics.threads import one_thread
from formda.progress import progress
from formda.validation.assessing import validate
from formda.validation.predictions import Answers, answers
from formda.validation.resampling import in_passes, refit, resample
from formda.validation.workers import IdleCores, is_modest, jobs_for


class Trial(NamedTuple):
    """One method in one fold: its answers for the test cases, or why it failed."""

    label: str
    test: Array
    found: Answers | str
    seconds: float


def fit_all(specs: Mapping[str, Spec], sample: Sample, n_jobs: int | None) -> dict[str, Candidate]:
    """Each method on all the cases, which gives its notes, its refusals and any shortcut."""
    with _threads(_on_one_thread(sample, n_jobs)):
        return {k: Candidate.fit(spec, sample) for k, spec in progress(specs.items(), "Fitting")}


def in_folds(
    tried: Mapping[str, Candidate], task: Task, n_jobs: int | None
) -> dict[str, Candidate]:
    """The candidates with their assessments. Those that have a shortcut take it."""
    sample, scheme = task.sample, task.scheme
    specs = {
        label: c.spec
        for label, c in tried.items()
        if c.fitted and not (scheme.leaves_one_out and c.spec.method.leave_one_out)
    }
    jobs = jobs_for(
        [spec for spec in specs.values() if spec.method is not BASELINE], sample, n_jobs
    )
    each, on_one_thread = partial(_trial, specs, sample), _on_one_thread(sample, n_jobs)
    pairs = ((label, split) for split in scheme.splits() for label in specs)
    trials: dict[str, list[Trial]] = {label: [] for label in tried}
    with _threads(on_one_thread and not isinstance(jobs, IdleCores)):
        for trial in resample(each, pairs, "Comparing", len(specs) * scheme.size, jobs):
            trials[trial.label].append(trial)
    with _threads(on_one_thread):
        return {k: _assessed(c, trials[k], task, n_jobs or 1) for k, c in tried.items()}


def _on_one_thread(sample: Sample, n_jobs: int | None) -> bool:
    """Threads change the rounding, and on modest data they only wait for each other."""
    return n_jobs is not None or is_modest(sample)


def _threads(on_one_thread: bool) -> AbstractContextManager[object]:
    import scipy.linalg  # noqa: F401  # its BLAS must be loaded to be limited

    return one_thread() if on_one_thread else nullcontext()


def _trial(specs: Mapping[str, Spec], sample: Sample, pair: tuple[str, Split]) -> Trial:
    (label, split), start = pair, time.perf_counter()
    found: Answers | str
    try:
        found = refit(specs[label], sample, answers, split)
    except Exception as error:  # a plugin's own fault must not sink the others
        found = reason(error)
    return Trial(label, split[1], found, time.perf_counter() - start)


def _assessed(candidate: Candidate, trials: list[Trial], task: Task, n_jobs: int) -> Candidate:
    if failures := [trial.found for trial in trials if isinstance(trial.found, str)]:
        return replace(candidate, status=f"failed in a fold: {failures[0]}")
    tested: list[Any] = [(trial.test, trial.found) for trial in trials]
    known = partial(in_passes, task.sample, tested) if trials else None
    assess = partial(validate, sample=task.sample, scheme=task.scheme, n_jobs=n_jobs, known=known)
    done = candidate.assessed(assess, held_out=False)
    return replace(done, seconds=done.seconds + sum(trial.seconds for trial in trials))
