"""Choose the number of components, and fit the Bayes rule to their scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from formda.plugin import (
    Array,
    DerivedDiscriminant,
    FormdaError,
    Sample,
    Tuning,
    check_count,
    in_words,
    is_word,
    tune_calibrated,
)
from formda_components.decompositions import Decomposition
from formda_components.nested import Nested

N_FOLDS = 10
# Fewer components are preferred unless more lower the cases' summed log loss by this much.
MARGIN = 1.0


@dataclass(frozen=True, eq=False)
class Components(DerivedDiscriminant):
    """Discriminant analysis of components, whose weights are the `features`."""

    x_shares: Array  # of the predictors' sum of squares, for each component
    y_shares: Array  # of the group indicators'
    tuning: Tuning[int] | None
    q2: Array | None  # for each size that was tried

    def components(self, x: Array) -> Array:
        """Each row's scores on the components."""
        return np.asarray((x - self.center) @ self.features)


def read_sizes(n_components: object, sample: Sample, default: Sequence[int]) -> list[int]:
    """The numbers of components to choose among, rising."""
    if is_word(n_components, "cv"):
        return list(default)
    given = n_components if isinstance(n_components, list | tuple | range) else [n_components]
    sizes = sorted({check_count("n_components, unless 'cv',", size) for size in given})
    if not sizes:
        raise FormdaError("n_components needs at least one number to choose from.")
    if sizes[0] > len(sample.columns) and not sample.in_fold:
        raise FormdaError(
            f"n_components is {sizes[0]}, but {in_words(len(sample.columns), 'predictor')} cannot "
            "give so many."
        )
    return sizes


def fit_components(
    sample: Sample, decompose: Decomposition, sizes: list[int], calibrate: bool
) -> Components:
    """With one size and no need to calibrate, nothing is cross-validated."""
    whole = Nested.of(sample, None, decompose, sizes[-1])
    if not len(whole):
        raise FormdaError(
            "The first component does not vary within the groups. Either each has a single case, "
            "or the predictors are a copy of the label."
        )
    if sizes[0] > len(whole):
        sample.note(
            f"Only {in_words(len(whole), 'component')} could be used: those leave nothing more to "
            "fit in these cases."
        )
    one_subject = sample.units is not None and not np.ptp(sample.units)
    validates = len(sizes) > 1 or (calibrate and not one_subject)
    sizes = sorted({min(size, len(whole)) for size in sizes})
    k, tuning, temperature, q2 = sizes[0], None, 1.0, None
    if validates:
        tuning, temperature, q2 = _cross_validate(sample, decompose, whole, np.array(sizes))
        k = tuning.best
    x, w, weights = sample.x - whole.center, sample.frequencies, whole.weights[:, :k].copy()
    squares = (((x @ weights / whole.lengths[:k]).T * w @ x) ** 2).sum(axis=1)
    return Components.fit(
        sample,
        weights,
        temperature=temperature,
        chosen={"n_components": k},
        x_shares=squares / (w @ x**2).sum(),
        y_shares=whole.explained[:k],
        tuning=tuning,
        q2=q2,
    )


def _cross_validate(
    sample: Sample, decompose: Decomposition, whole: Nested, sizes: Array
) -> tuple[Tuning[int], float, Array]:
    """The choice, its temperature, and each size's Q²."""
    missed, total = np.zeros(len(sizes)), np.zeros(1)
    separations = whole.separations[sizes - 1]

    def path(train: Array, test: Array) -> Iterator[Array]:
        fold, held_out = Nested.of(sample, train, decompose, sizes[-1]), sample.take(test)
        have = np.minimum(sizes, len(fold))
        fitted = fold.fitted(sample.x[test], have)
        actual = np.eye(len(fold.counts))[held_out.y] - fold.counts / fold.counts.sum()
        missed[:] += ((actual - fitted) ** 2).sum(axis=2) @ held_out.frequencies
        total[:] += (actual**2).sum(axis=1) @ held_out.frequencies
        if not len(fold):
            yield from fitted  # all 0, which leaves the priors
            return
        # A fold follows its fewer cases more closely; the temperature is for the whole fit.
        scales = separations / fold.separations[have - 1]
        yield from fold.log_densities(fitted, have) * scales[:, None, None]

    folds, margin = sample.folds(N_FOLDS, part_copies=True), MARGIN / sample.counts.sum()
    tuning, temperature = tune_calibrated(sample, sizes.tolist(), path, folds=folds, margin=margin)
    return tuning, temperature, 1 - missed / total
