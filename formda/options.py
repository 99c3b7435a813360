"""The options that every method shares, stated once: types, defaults and help."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import pandas as pd
from numpy.typing import ArrayLike

from formda.checks import P, R, checked
from formda.errors import FormdaError
from formda.model.method import Method, OpenOption

Priors = Literal["proportional", "equal"] | Mapping[Any, float] | Sequence[float] | pd.Series | None
Costs = Mapping[tuple[Any, Any], float] | pd.DataFrame | None


class SharedOptions(TypedDict, total=False):
    """Other Parameters
    ----------------
    priors : "proportional", "equal", mapping or list, optional
        By group label, or in the order of the groups. Proportional by default.
    costs : mapping or DataFrame, optional
        ``{(true, assigned): cost}``, or true groups as rows. An unlisted error costs 1, and a
        benefit is a negative cost.
    weights : str or array, optional
        A column's name, or a number for each row.
    weight_type : {"frequency", "sampling"}, optional
        Whether a weight counts cases, or only says what share of the population its row stands
        for. By default whole numbers are frequencies, and others are sampling weights.
    missing : {"drop", "keep", "raise"}
        What to do with incomplete rows. "keep" fits on them and classifies each from what it has.
    subject : str or array, optional
        The column that marks repeated measures. Resampling keeps a subject's rows together.
    subset : str or array, optional
        The rows to fit: a condition such as ``"age > 18 & site != 'b'"``, or a boolean for each.
    test : DataFrame, float or str, optional
        The hold-out sample of a classifier: a frame, a share to draw from each group, or the column
        that marks its rows as true or 1. Nothing is learned from it.
    id : str, optional
        The column that names cases in tables, plots and messages.
    variable_labels : mapping, optional
        ``{column: text}`` for tables, prose and plots, over those that `read` found in the file.
    seed : int
        For folds, resamples and random starts.
    """  # noqa: D205

    priors: Priors
    costs: Costs
    weights: str | ArrayLike | None
    weight_type: Literal["frequency", "sampling"] | None
    missing: Literal["drop", "keep", "raise"]
    subject: str | ArrayLike | None
    subset: str | ArrayLike | None
    test: pd.DataFrame | float | str | None
    id: str | None
    variable_labels: Mapping[str, str] | None
    seed: int


SHARED: dict[str, Any] = dict.fromkeys(SharedOptions.__annotations__) | {
    "missing": "drop",
    "seed": 0,
}
# Either of these takes the place of a formula and data.
MATRICES = ("dissimilarities", "similarities")


def shared_options(method: Method) -> dict[str, Any]:
    """The options that the core offers for a method, with their defaults."""
    offered = {k: v for k, v in SHARED.items() if method.weights or not k.startswith("weight")}
    return dict.fromkeys(MATRICES) | offered if method.dissimilarities else offered


def check_settled(shared: Mapping[str, Any]) -> None:
    """Refuse to tune what says which cases count, and for how much: the measure depends on it."""
    if names := [name for name, value in shared.items() if isinstance(value, OpenOption)]:
        raise FormdaError(f"{names[0]} cannot be tuned: only a method's own options can.")


def keywords(defaults: Mapping[str, Any], types: Mapping[str, Any]) -> list[inspect.Parameter]:
    """Options as the keyword-only parameters of a signature."""
    shared = {name: hint.__forward_arg__ for name, hint in SharedOptions.__annotations__.items()}
    types, kind = {**shared, **types}, inspect.Parameter.KEYWORD_ONLY
    return [
        inspect.Parameter(
            name, kind, default=value, annotation=types.get(name, inspect.Parameter.empty)
        )
        for name, value in defaults.items()
    ]


def with_shared_help(doc: str) -> str:
    """A numpydoc docstring with the shared options in their place, before any references."""
    at = min(map((doc + "\nReferences\n\nExamples\n").find, ["\nReferences\n", "\nExamples\n"]))
    return f"{doc[:at].rstrip()}\n\n{inspect.getdoc(SharedOptions)}\n{doc[at:]}"


def with_shared_options(function: Callable[P, R]) -> Callable[P, R]:
    """Spell out a function's ``**shared`` in its signature and its help, and check the names."""
    own = list(inspect.signature(function).parameters.values())[:-1]
    function.__signature__ = inspect.Signature(own + keywords(SHARED, {}))  # type: ignore[attr-defined]
    function.__doc__ = with_shared_help(inspect.getdoc(function) or "")
    return checked(function)
