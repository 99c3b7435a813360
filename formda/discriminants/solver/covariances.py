"""Covariances that can be inverted, or a refusal that names the cause."""

import numpy as np

from formda.discriminants.solver.settings import Settings
from formda.errors import ColumnError, FormdaError, join_reasons, quote_all
from formda.model.preprocessing import NOTHING_VARIES, constant_note, independent_columns
from formda.model.sample import Sample
from formda.numerics.arrays import Array
from formda.numerics.moments import Moments
from formda.numerics.rank import dependencies, is_constant
from formda.numerics.whitening import Whitener, ledoit_wolf

# Groups of two rows can make Ledoit and Wolf's amount 0, where a singular matrix needs some.
LEAST_AMOUNT = 1e-6


def varying_columns(sample: Sample) -> Array:
    """The columns that vary within groups. One that varies only between them is refused."""
    moments, names = sample.moments, sample.names
    if moments.df <= 0:
        raise ColumnError(
            f"{moments.n:g} cases in {len(moments.counts)} groups leave nothing to estimate a "
            "covariance from. Uneven sampling weights count for fewer cases than rows."
        )
    size = abs(moments.means).max(axis=0)
    flat = is_constant(moments.squares.sum(axis=0), size, moments.n)
    if not flat.any():
        return np.arange(len(names))
    separating = flat & ~is_constant(np.ptp(moments.means, axis=0) ** 2, size, 1)
    if separating.any():
        raise _separation(sample, {j: [j] for j in np.flatnonzero(separating).tolist()})
    if flat.all():
        raise FormdaError(NOTHING_VARIES)
    sample.note(constant_note([names[j] for j in np.flatnonzero(flat)]))
    return np.flatnonzero(~flat)


def usable_columns(sample: Sample, settings: Settings, used: Array) -> Array:
    """Of some columns, those on which the covariances have full rank."""
    moments, names = sample.moments.select(used), [sample.columns[j].name for j in used]
    if not settings.shrinkage and (len(used) > moments.df or dependencies(moments.within)):
        if len(used) < moments.n:
            kept = independent_columns(moments, names, sample.notes)
            moments, names, used = moments.select(kept), [names[j] for j in kept], used[kept]
        if len(used) > moments.df:
            raise ColumnError(
                f"There are {len(used):,} predictors, but {moments.n:,g} cases in "
                f"{len(moments.counts)} groups support at most {moments.df:,.0f}. "
                'Use shrinkage="auto" or "cv", or a method for many predictors: plsda, pca_lda, '
                "sparse or stepwise."
            )
        if found := dependencies(moments.within):
            raise _separation(sample, {used[j]: used[[*on, j]].tolist() for j, on in found.items()})
    if settings.separate and not settings.pooling and not settings.n_functions:
        for j in range(len(moments.counts)):
            used = _usable_in_group(sample, j, used, bool(settings.shrinkage))
    return used


def group_defect(moments: Moments, j: int, shrunk: bool = False) -> dict[int, list[int]] | None:
    """The columns that a group's covariance loses; None if the group has too few cases."""
    p = moments.means.shape[1]
    if moments.counts[j] < (2 if shrunk else p + 1):
        return None
    flat = is_constant(moments.squares[j], moments.means[j], moments.counts[j])
    if flat.any() or shrunk:
        return {int(k): [] for k in np.flatnonzero(flat)}
    return dependencies(moments.scatters[j])


def is_regular(moments: Moments, j: int) -> bool:
    """Whether a group's own covariance can be inverted."""
    return group_defect(moments, j) == {}


def describe_defect(
    moments: Moments, j: int, group: object, names: list[str], shrunk: bool = False
) -> str:
    """Why a group's covariance is singular, or nothing if it is not."""
    defect, where = group_defect(moments, j, shrunk), f"group {quote_all([group])}"
    if defect is None:
        needed = 2 if shrunk else len(names) + 1
        return f"{where} has {moments.counts[j]:.3g} of the {needed} rows that its covariance needs"
    for k, on in defect.items():
        how = f"a combination of {quote_all(names[i] for i in on)}" if on else "constant"
        return f"{names[k]!r} is {how} in {where}"
    return ""


def _usable_in_group(sample: Sample, j: int, used: Array, shrunk: bool) -> Array:
    moments = sample.moments.select(used)
    # A rare level may be absent from a group in one fold, which must not sink the validation.
    while (defect := group_defect(moments, j, shrunk)) != {}:
        rare = [k for k in defect or () if sample.columns[used[k]].from_factor]
        if not (rare and sample.in_fold):
            names = [sample.columns[k].name for k in used]
            raise _singular(describe_defect(moments, j, sample.groups[j], names, shrunk))
        used = np.delete(used, rare)
        moments = sample.moments.select(used)
    return used


def check_score_covariances(sample: Sample, scores: Moments) -> None:
    """Refuse separate covariances of the functions' scores that are singular."""
    names = [f"LD{h + 1}" for h in range(scores.means.shape[1])]
    for j, group in enumerate(sample.groups):
        if reason := describe_defect(scores, j, group, names):
            raise _singular(reason)


def _singular(reason: str) -> FormdaError:
    return FormdaError(
        f"Separate covariances cannot be fitted: {reason}. "
        'Use covariance="pooled" or formda.rda, or leave out predictors.'
    )


def _separation(sample: Sample, combinations: dict[int, list[int]]) -> ColumnError:
    """The refusal of the terms whose columns, each with those listed, give the groups away."""
    reasons: dict[str, str] = {}
    for j, columns in combinations.items():
        names = quote_all(sample.columns[k].name for k in columns)
        reasons.setdefault(
            sample.columns[j].term,
            f"{f'A combination of {names}' if len(columns) > 1 else names} is constant within each "
            "group but differs between groups, so it separates them perfectly and may be a copy "
            f"of the label. Take {sample.columns[j].term!r} out of the formula.",
        )
    return ColumnError(join_reasons(reasons), reasons)


def mixture(moments: Moments, group: int | None, pooling: float = 0.0) -> Array:
    """Weights on the scatter matrices that give the pooled covariance, or a group's own."""
    if group is None or moments.counts[group] <= 1:
        return np.full(len(moments.counts), 1 / moments.df)
    mix = np.full(len(moments.counts), pooling / moments.df)
    mix[group] += (1 - pooling) / (moments.counts[group] - 1)
    return mix


def whitener(sample: Sample, used: Array, settings: Settings, group: int | None) -> Whitener:
    """The pooled covariance, or a group's, shrunk as the settings say."""
    moments = sample.moments.select(used)
    sd, values, vectors = moments.spectrum(mixture(moments, group, settings.pooling))
    if not isinstance(settings.shrinkage, str):
        return Whitener(sd, values, vectors, settings.shrinkage or 0.0)
    n = moments.n if group is None else moments.counts[group]
    df = moments.df if group is None else n - 1
    fourth = 0.0
    for block in sample.blocks():
        y = sample.y[block]
        z = (sample.read(block)[used] - moments.means[y].T) / sd[:, None]
        powers = sample.frequencies[block] * (z**2).sum(axis=0) ** 2
        fourth += (powers if group is None else powers[y == group]).sum()
    amount = ledoit_wolf(values, len(sd), n, fourth * n / df**2)
    return Whitener(sd, values, vectors, max(amount, LEAST_AMOUNT))
