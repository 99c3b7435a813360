"""The results of a kernel discriminant analysis."""

from __future__ import annotations

import numpy as np
import pandas as pd

from formda.plugin import (
    Axes,
    CanonicalResults,
    Drawing,
    Heading,
    Passage,
    Table,
    Tuning,
    say,
    show,
)
from formda_kernel.model import KernelDiscriminant
from formda_kernel.search import SCOUTS

NAMES = {"rbf": "Gaussian", "laplacian": "Laplacian", "poly": "polynomial", "linear": "linear"}


class KernelResults(CanonicalResults[KernelDiscriminant]):
    """The results of `formda.kernel`.

    Examples
    --------
    >>> import formda
    >>> fit = formda.kernel("species ~ .", formda.datasets.load("iris"), width=2)
    >>> fit.width, fit.n_landmarks, fit.transform().shape
    (2.0, 149, (150, 2))
    """

    @property
    def width(self) -> float:
        """The kernel's width, in standard deviations if the predictors are standardized."""
        return float(self.model.chosen["width"])

    @property
    def penalty(self) -> float:
        """The penalty of the ridge regression."""
        return float(self.model.chosen["penalty"])

    @property
    def n_landmarks(self) -> int:
        """The number of training rows at which the kernel is centred."""
        return len(self.model.features.landmarks)

    @property
    def _own_tuned(self) -> dict[str, float]:
        """The options that leave-one-out chose."""
        tried = {"width": self.model.widths, "penalty": self.options["penalty"] == "cv"}
        return {name: self.model.chosen[name] for name, was in tried.items() if was}

    def _own_tuning(self) -> pd.DataFrame:
        """The leave-one-out `q2` of each `width` at its best `penalty`, then of each penalty.

        Q² is the share of the indicators' variance that is predicted. It is missing where the
        fitted values do not vary. Widths are compared on at most 200 landmarks.
        """
        widths, penalties = self.model.widths, self.model.penalties
        pairs = tuple((self.width, penalty) for penalty in penalties.candidates)
        steps = {"width": widths, "penalty": Tuning(pairs, penalties.losses, penalties.chosen)}
        rows = [
            (step, *pair, 1 - loss if np.isfinite(loss) else np.nan, i == tuning.chosen)
            for step, tuning in steps.items()
            if tuning
            for i, (pair, loss) in enumerate(zip(tuning.candidates, tuning.losses, strict=True))
        ]
        return pd.DataFrame(rows, columns=["step", "width", "penalty", "q2", "chosen"])

    @property
    def _scheme(self) -> str:
        subjects = self.fitted_model.case_counts.n_subjects
        return "leave-one-subject-out" if subjects else "leave-one-out"

    @property
    def _kernel(self) -> str:
        name = self.options["kernel"]
        return NAMES[name] + (f" (degree {self.options['degree']})" if name == "poly" else "")

    def _header(self) -> dict[str, str]:
        header = {"Kernel": self._kernel, "No. landmarks": show(self.n_landmarks, "count")}
        for name, value in self.model.chosen.items():
            header[name.title()] = (
                f"{show(value, 'setting')} ({'chosen' if name in self._own_tuned else 'given'})"
            )
        return super()._header() | header

    def _tables(self, full: bool) -> list[Table]:
        steps = list(self._own_tuned)[: None if full else 1]
        return [*map(self._tuning_table, steps), *super()._tables(full)]

    def _tuning_table(self, step: str) -> Table:
        data = self._own_tuning().query("step == @step").drop(columns="step")
        data["chosen"] = np.where(data["chosen"], "*", "")
        for name in ("width", "penalty"):
            data[name] = data[name].map("{:.3g}".format)
        few = f", on {SCOUTS} landmarks" if step == "width" and self.n_landmarks > SCOUTS else ""
        note = (
            f"Q² is the share of the indicators' variance predicted in {self._scheme}{few}. "
            "* The largest. It flatters the choice; cross-validation chooses again in each fold."
        )
        data = data.rename(columns=str.title).set_index(step.title())
        return Table(f"Choice of {step}", data, "fixed", [note], {"Q2": "Q²"})

    def _conventions(self) -> list[str]:
        return [
            f"The functions and their structure come from {self._scheme} fitted values. Each "
            "training row shapes the rule near itself, so the original hit rate flatters.",
            *super()._conventions(),
        ]

    def _method_sentences(self) -> list[str]:
        scaled = "standardized " if self.options["standardize"] else ""
        width, penalty = show(self.width, "setting"), show(self.penalty, "setting")
        sentences = [
            f"The group indicators were fitted by ridge regression with a {self._kernel} kernel of "
            f"the {scaled}predictors (width {width}, penalty {penalty}), and "
            f"the {self._scheme} fitted values entered a linear discriminant analysis."
        ]
        if self.n_landmarks < self.model.n_distinct:
            sentences.append(f"The kernel was approximated on {self.n_landmarks:,} random cases.")
        if self._own_tuned:
            sentences.append(
                f"The {' and '.join(self._own_tuned)} minimized the {self._scheme} squared error, "
                "a choice that was repeated in every fold of the validation."
            )
        return sentences

    def _findings(self) -> list[Passage]:
        if not self._own_tuned:
            return super()._findings()
        step = next(iter(self._own_tuned))
        tried = self._tuning_table(step).data.drop(columns="Chosen")
        note = say(
            "*Q*² is the share of the group indicators' variance predicted in {} validation. The "
            "largest is optimistic, since it made the choice.",
            self._scheme,
        )
        table = Table(f"Choice of the {step}", tried, "bounded", [note], {"Q2": say("*Q*²")})
        text = say(
            "{} shows how the {} of {:setting} was chosen.", table, step, self._own_tuned[step]
        )
        return [Heading("Tuning", 3), text, table, *super()._findings()]

    def _plots(self) -> dict[str, Drawing]:
        return {**super()._plots(), **({"tuning": self._draw_tuning} if self._own_tuned else {})}

    def _draw_tuning(self, ax: Axes) -> None:
        from formda.plugin import drawing

        step = next(iter(self._own_tuned))
        data = self._own_tuning().query("step == @step")
        ax.plot(data[step], data["q2"], marker="o", markersize=5, **drawing.line(0))
        best = self._own_tuned[step]
        ax.axvline(best, color=drawing.INK, linestyle=":", label=f"Chosen, {best:.3g}")
        ax.axhline(0, color=drawing.FAINT, linewidth=0.8, label="No prediction")
        ax.set(xscale="log", xlabel=step.title(), ylabel=f"Q², {self._scheme}", ylim=(-0.25, 1.02))
        if step == "width":
            ax.set_xticks(data[step], [f"{width:.3g}" for width in data[step]])
            ax.minorticks_off()
        drawing.legend(ax)
        if len(self._own_tuned) > 1:
            drawing.caption(ax, "Each width is at its best penalty.")
