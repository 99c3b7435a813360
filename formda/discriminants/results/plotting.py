"""From a call of `CanonicalResults.plot` to the drawing."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeVar

import pandas as pd

from formda.checks import check_choice
from formda.discriminants.derived import DerivedDiscriminant
from formda.discriminants.results.plane import Plane
from formda.discriminants.results.plot_options import PlotOptions
from formda.discriminants.results.validated_scores import predictors_per_case
from formda.discriminants.solver.discriminant import Discriminant
from formda.plots import Axes, Figure
from formda.results.base import Results
from formda.results.classifier import ClassifierResults

# A region claims its coverage, so it needs validated scores from so few predictors for each case.
MANY_FOR_REGIONS = 0.01

Model = TypeVar("Model", bound=Discriminant | DerivedDiscriminant)


class ScoredResults(ClassifierResults[Model]):
    """What these plots read of `CanonicalResults`."""

    @property
    @abstractmethod
    def structure(self) -> pd.DataFrame:
        """The correlations of predictors (rows) and functions (columns)."""

    @property
    @abstractmethod
    def functions(self) -> pd.Index:
        """The names of the functions."""

    @property
    @abstractmethod
    def scores_flatter(self) -> bool:
        """Whether to draw the validated scores."""

    @property
    @abstractmethod
    def validated_scores(self) -> pd.DataFrame:
        """The scores on functions that were fitted without each case."""


def plot(
    fit: ScoredResults[Model],
    kind: str | None = None,
    ax: Axes | None = None,
    functions: int | str | Sequence[int | str] | None = None,
    outline: Literal["ellipse", "hull", "mean"] | None = None,
    label_cases: Any = False,
    newdata: Any = None,
) -> Figure:
    """Draw one of `plot_kinds`, by default the first, on new axes or on the given ones.

    An option that the kind cannot use is refused.

    Parameters
    ----------
    kind : str, optional
    ax : Axes, optional
    functions : one or two numbers or names, optional
        The functions on the axes, such as ``(1, 3)``; by default the first two.
    outline : {"ellipse", "hull", "mean"}, optional
        In place of the rule's regions: the normal ellipse around 95% of each group's cases,
        their convex hull, or a 95% confidence region for the mean score of new cases.
    label_cases : bool or list
        Name all cases, or those with these index labels or ids, as far as there is room. They
        are called what tables call them.
    newdata : DataFrame, optional
        Rows of unknown group to lay over the plot. Up to 20 are always named.

    Examples
    --------
    >>> import formda
    >>> iris = formda.datasets.load("iris")
    >>> figure = formda.discriminant("species ~ .", iris).plot(functions=(2, 1), outline="hull")
    >>> figure.axes[0].get_xlabel()
    'LD2 (0.9% of between-group variance)'
    """
    from formda.plots.canvas import draw

    options = PlotOptions(functions, outline, label_cases, newdata)
    if not options.given:
        return Results.plot(fit, kind, ax)
    kinds = fit.plot_kinds
    kind = check_choice("kind", kind or kinds[0], kinds)
    options.check(kind, kinds)
    if newdata is not None:
        design = fit.fitted_model.design(newdata)
        scores = fit.fitted_model.evaluate(fit.model.rotated.scores, design, len(fit.functions))
        options = replace(options, newdata=pd.DataFrame(scores, design.case_names))
    return draw(partial(draw_kind, fit, kind, options), ax)


def draw_kind(fit: ScoredResults[Model], kind: str, options: PlotOptions, ax: Axes) -> None:
    """One of the kinds of `ScorePlots`."""
    from formda.discriminants.results.score_plots import ScorePlots

    fitted, rotation = fit.fitted_model, fit.model.analysis.with_functions().rotation
    positions, flatter = options.positions(fit.functions.tolist()), fit.scores_flatter
    if kind == "regions" and len(fitted.blueprint.columns) > len(positions):
        flatter |= predictors_per_case(fitted) > MANY_FOR_REGIONS
    validated, names = None, pd.Series([], dtype=object)
    if flatter and fit.has_rows and kind != "qq":
        validated = fit.validated_scores.to_numpy() @ rotation.T
    if "label_cases" in options.given:
        names = pd.Series(fit.sample.case_names.tolist(), fit.sample.index, object)
    plane = Plane(fitted, fit.model_frame, positions, validated)
    getattr(ScorePlots(plane, fit.structure, names, options), kind)(ax)
