"""Choose the width and the penalty by the squared error of leave-one-out."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from formda.plugin import Array, FormdaError, Sample, Tuning, one_thread, progress
from formda_kernel.kernels import Kernel
from formda_kernel.ridge import Ridge

# Times the rows' root mean square distance from their centre.
WIDTHS = np.array([2.8, 1.4, 0.7, 0.35, 0.18, 0.09])
# Times the mean kernel of a row with itself, which is 1 for "rbf" and "laplacian".
PENALTIES = np.array([float(f"{a}e{b}") for b in range(2, -7, -1) for a in (3, 1)])
# Widths are compared on no more landmarks than this.
SCOUTS = 200
FEW = 1000
# Variances of fitted values that show a kernel too narrow to try, and mere rounding errors.
ISOLATED, ROUNDING = 1e-6, 1e-14


class Trial(NamedTuple):
    """One regression, solved for several penalties."""

    ridge: Ridge
    tuning: Tuning[float]
    values: Array  # at the best: leave-one-out fitted values, less the other cases' mean
    variance: float  # of such values, at the penalty that gives the most


@dataclass(frozen=True, eq=False)
class Search:
    """The centred rows and targets, and the penalty if one was given."""

    sample: Sample
    x: Array
    targets: Array
    penalty: float | None

    def trial(self, kernel: Kernel, landmarks: Array) -> Trial:
        """The loss is the share of the targets' sum of squares that leave-one-out leaves."""
        w, targets = self.sample.frequencies, self.targets
        penalties = np.array([self.penalty])
        if self.penalty is None:
            penalties = PENALTIES * np.average(kernel.diagonal(self.x), weights=w)
        # NumPy and SciPy each have a pool of threads, and on small matrices these fight.
        with one_thread() if len(landmarks) <= FEW else nullcontext():
            ridge = Ridge.of(self.sample, targets, kernel, self.x, landmarks)
            fitted, others = ridge.left_out(penalties)
        losses = (w @ (targets - fitted) ** 2).sum(axis=1) / (w @ targets**2).sum()
        # The others' mean leans away from a case's group, which would give the group away.
        fitted -= others
        variances = (w @ fitted**2).sum(axis=1) / w.sum()
        losses[variances < ROUNDING] = np.inf
        tuning = Tuning.of(penalties.tolist(), losses, margin=1e-9)
        return Trial(ridge, tuning, fitted[tuning.chosen], variances.max())

    def best_width(self, kernels: list[Kernel], landmarks: Array) -> Tuning[tuple[float, float]]:
        """Each width with its best penalty, narrowing until the cases no longer reach others."""
        losses: dict[tuple[float, float], float] = {}
        for kernel in progress(kernels, "Widths"):
            trial = self.trial(kernel, landmarks[:SCOUTS])
            if losses and trial.variance < ISOLATED:
                break
            losses[kernel.width, trial.tuning.best] = trial.tuning.losses[trial.tuning.chosen]
        return Tuning.of(losses, [*losses.values()], margin=1e-9)

    def final(self, kernel: Kernel, landmarks: Array) -> Trial:
        """The trial to keep, unless it has nothing to classify by."""
        trial = self.trial(kernel, landmarks)
        if np.isinf(trial.tuning.losses).all():
            raise FormdaError(
                f"At a width of {kernel.width:.3g}, every case that is left out gets the same "
                "fitted values. The width is far too small or large, or the penalty too large."
            )
        return trial
