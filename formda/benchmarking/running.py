"""The call that runs every method on every data set."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from formda import registry
from formda.benchmarking.cells import Cache, Cell
from formda.benchmarking.data_sets import DataSet, read_data_sets
from formda.benchmarking.fingerprint import Fingerprint
from formda.benchmarking.results import Benchmark
from formda.benchmarking.study import Study
from formda.checks import check_count, check_seed, checked
from formda.comparison.candidates import read_candidates
from formda.comparison.task import read_criterion
from formda.errors import FormdaError, suggestion, warn
from formda.model.method import Spec
from formda.validation.case_scores import SIGNS, Measure
from formda.validation.resampling import resample
from formda.validation.workers import check_jobs

MAX_CELLS = 1_000_000

# Of a cell: its data set, its method, and its name in the cache if it is to be stored there.
Place = tuple[Any, Any, str | None]


@checked
def benchmark(
    datasets: Mapping[Any, Any],
    methods: Any,
    *,
    cv: Any = None,
    repeats: int = 1,
    rank_by: Measure | None = None,
    control: Any = None,
    n_jobs: int | None = None,
    cache: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Benchmark:
    """Validate several classifiers on several data sets, and test their ranks.

    Parameters
    ----------
    datasets : mapping
        From a name to ``(formula, data)``. For a simulation, `data` is a function from a NumPy
        ``Generator`` to a frame. A third item may map options of `compare` to this set's values,
        as in ``{"subject": "id"}``.
    methods : list or mapping
        As for `compare`.
    cv : int, "loo" or a scikit-learn splitter, optional
        As for `compare`.
    repeats : int
        How often to cut new folds of a table, and how many tables a simulation draws.
    rank_by : str, optional
        As for `compare`.
    control : str, optional
        The label of a method, chosen beforehand, to test against each of the others. By default
        all pairs are tested, which takes more data sets.
    n_jobs : int, optional
        Processes; -1 is one for each core. By default one, or as ``joblib.parallel_config`` says.
        The result does not depend on it.
    cache : str or Path, optional
        A folder that keeps each finished result, to be used again for as long as the data, the
        folds, the method's options and its code are the same.
    seed : int
        For folds, draws and random starts.

    Returns
    -------
    Benchmark

    References
    ----------
    Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. *Journal of
    Machine Learning Research*, 7, 1–30.

    Iman, R. L., & Davenport, J. M. (1980). Approximations of the critical region of the Friedman
    statistic. *Communications in Statistics: Theory and Methods*, 9, 571–595.

    Benavoli, A., Corani, G., & Mangili, F. (2016). Should we really use post-hoc tests based on
    mean-ranks? *Journal of Machine Learning Research*, 17(5), 1–10.

    Examples
    --------
    >>> import formda
    >>> formulas = {"iris": "species ~ .", "homes": "group ~ ."}
    >>> sets = {name: (formula, formda.datasets.load(name)) for name, formula in formulas.items()}
    >>> formda.benchmark(sets, ["lda", "qda"]).table.round(2)
    method     lda   qda
    data set
    iris      0.98  0.97
    homes     0.77  0.89
    """
    n_jobs, repeats = check_jobs(n_jobs), check_count("repeats", repeats)
    specs = read_candidates(methods, "benchmark()")
    if control is not None and control not in list(specs):
        raise FormdaError(f"control must be one of the methods. {suggestion(control, specs)}")
    sets = read_data_sets(datasets, cv, repeats, check_seed(seed))
    criterion = read_criterion(rank_by, [data_set.first for data_set in sets.values()])
    size = len(specs) * sum(data_set.n_draws for data_set in sets.values())
    if size > MAX_CELLS:
        raise FormdaError(f"That is {size:,} validations, and the limit is {MAX_CELLS:,}.")
    store = None if cache is None else Cache.of(cache)
    cells: dict[Any, dict[Any, list[Cell]]] = {name: {k: [] for k in specs} for name in sets}
    notes: list[str] = []
    jobs = _jobs(sets, specs, criterion, store, notes)
    for (name, label, key), cell in resample(_done, jobs, "Benchmark", size, n_jobs):
        cells[name][label].append(cell)
        if store and key:
            store.store(key, cell)
    study = Study.of(sets, specs, cells, criterion, control)
    warn([*study.notes, *dict.fromkeys(notes)])
    return Benchmark(study)


def _jobs(
    sets: Mapping[Any, DataSet],
    specs: Mapping[Any, Spec],
    criterion: str,
    cache: Cache | None,
    notes: list[str],
) -> Iterator[tuple[Place, Cell | partial[Cell]]]:
    """Each cell from the cache, or the call that makes it. Draws are made here, once for all."""
    prints = {k: Fingerprint(spec, registry.names()) for k, spec in specs.items()} if cache else {}
    for name, data_set in sets.items():
        for task in data_set.tasks():
            own = Fingerprint((task.sample, task.scheme) if cache else None)
            for label, spec in specs.items():
                key = cache.key(own, prints[label]) if cache else None
                if cache and not key:
                    notes.append(
                        f"Results for {name if own.obstacle else label} are not cached: a change "
                        f"to its {own.obstacle or prints[label].obstacle} could not be seen."
                    )
                if cache and key and (cell := cache.load(key)):
                    yield (name, label, None), cell
                else:
                    wanted = [*SIGNS] if key else [criterion, "brier"]  # which tells of posteriors
                    yield (name, label, key), partial(Cell.of, spec, task, wanted)


def _done(job: tuple[Place, Cell | partial[Cell]]) -> tuple[Place, Cell]:
    place, cell = job
    return place, cell if isinstance(cell, Cell) else cell()
