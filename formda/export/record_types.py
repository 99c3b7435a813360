"""The classes that a model file may name: some of the core's, and those of installed methods."""

import inspect
import sys
from collections.abc import Iterable
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from formda.model.method import Method
from formda.registry import find_method

# The names of these classes, of their attributes and of the methods' options are a stored format.
# A class may move, and a dataclass may gain a field with a default; any other change needs a new
# version of the file.
_CORE = {
    "design.blueprint": "Blueprint",
    "design.case_counts": "CaseCounts",
    "design.columns": "Column",
    "design.formula": "Formula",
    "design.frames": "Factor",
    "design.model_frame": "Roles",
    "design.response": "Response",
    "design.steps": "Impute Standardize",
    "design.transforms": "BSplines CubicSplines NaturalSplines Polynomials Scaling",
    "design.variables": "Variable",
    "discriminants.derived": "DerivedDiscriminant",
    "discriminants.solver.discriminant": "Discriminant",
    "discriminants.solver.selection": "Limits Selection Step",
    "discriminants.solver.settings": "Settings",
    "model.choice": "Search Tuning",
    "model.decision_rule": "DecisionRule",
    "model.fitted_model": "FittedModel",
    "model.objects": "Objects",
    "model.training": "Constant",
    "model.unsupervised": "Clustering Map Trials",
    "numerics.dissimilarities": "Metric",
    "numerics.factor_model": "FactorModel",
    "numerics.gaussian": "Gaussians LinearClassifier",
    "numerics.moments": "Moments WideMoments",
    "numerics.whitening": "Whitener",
    "validation.search": "Candidates",
    "validation.structure": "Structure",
}


@cache
def _core() -> dict[str, type]:
    return {
        name: resolve_name(f"formda.{module}:{name}")
        for module, names in _CORE.items()
        for name in names.split()
    }


def name_of(kind: type, methods: Iterable[Method]) -> str | None:
    """What a file calls a class: "Blueprint", or "cart.Tree" for one that comes with a method."""
    if _core().get(kind.__name__) is kind:
        return kind.__name__
    for method in methods:
        found = _of_method(method, kind.__name__)
        # A notebook's cell that runs again makes the same class anew.
        if found and (found.__module__, found.__qualname__) == (kind.__module__, kind.__qualname__):
            return f"{method.name}.{kind.__name__}"
    return None


def class_of(name: str) -> type | None:
    """The class of a name. Nothing is imported but an installed method."""
    method, _, own = name.rpartition(".")
    return _of_method(find_method(method), own) if method else _core().get(own)


def _of_method(method: Method, name: str) -> type | None:
    """A class that the package of the method's ``fit`` defines; first, the module itself."""
    fit: Any = inspect.unwrap(method.fit.func if isinstance(method.fit, partial) else method.fit)
    package = _package(fit.__module__)
    if package == "formda":
        return None
    modules = [vars(module) for key, module in [*sys.modules.items()] if _package(key) == package]
    found = (names.get(name) for names in [getattr(fit, "__globals__", {}), *modules])
    return next((c for c in found if isinstance(c, type) and _is_plain(c, package)), None)


def _is_plain(kind: Any, package: str) -> bool:
    """Whether its attributes are all there is to it."""
    made_plainly = kind.__new__ is object.__new__ or hasattr(kind, "_fields")
    return made_plainly and not hasattr(kind, "__del__") and _package(kind.__module__) == package


def _package(module: str | None) -> str:
    return str(module).partition(".")[0]
