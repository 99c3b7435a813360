"""Methods by name: from entry points, loaded on first use, or registered at run time."""

import keyword
import pkgutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from typing import Any

import pandas as pd

from formda.errors import AbsentError, FormdaError, suggestion, warn
from formda.model.method import Method, Spec
from formda.model.sklearn_adapter import guest_method

GROUP = "formda.methods"

_loaded: dict[str, Method] = {}


@cache
def _discover() -> tuple[dict[str, metadata.EntryPoint], dict[str, str]]:
    """The entry points by name, and why any were passed over. Ours come first in a clash."""
    found: dict[str, metadata.EntryPoint] = {}
    refused = {}
    for point in sorted(
        metadata.entry_points(group=GROUP), key=lambda p: (_source(p) != "formda", _source(p))
    ):
        if point.name in found:
            refused[f"{point.name} ({_source(point)})"] = (
                f"{_source(found[point.name])} has this name already"
            )
        elif _source(point) != "formda" and (problem := _bad_name(point.name)):
            refused[f"{point.name} ({_source(point)})"] = problem
        else:
            found[point.name] = point
    return found, refused


def _source(point: metadata.EntryPoint) -> str:
    return point.dist.name if point.dist else "unknown"


@cache
def own_packages() -> set[str]:
    """The top-level packages that come with formda."""
    ours = (point for point in _discover()[0].values() if _source(point) == "formda")
    return {"formda", *(point.module.partition(".")[0] for point in ours)}


def is_bundled(spec: Spec) -> bool:
    """Whether its method comes with formda, or is a variant of one that does."""
    point, own = _discover()[0].get(spec.method.name), _loaded.get(spec.method.name)
    if not (point and own and _source(point) == "formda"):
        return False
    return spec.method in (own, own.variant and own.variant(spec.options))


def _bad_name(name: object) -> str:
    if (
        not isinstance(name, str)
        or not name.isidentifier()
        or keyword.iskeyword(name)
        or name[0] == "_"
    ):
        return "the name must be a Python identifier"
    package = sys.modules["formda"]
    if name in {
        *package.__all__,
        "baseline",
        *(m.name for m in pkgutil.iter_modules(package.__path__)),
    }:
        return "formda uses this name itself"
    return ""


def names() -> list[str]:
    """The names of all methods, without loading any."""
    return sorted({*_discover()[0], *_loaded})


def find_method(name: str) -> Method:
    """The method of this name.

    Examples
    --------
    >>> find_method("qda").title
    'Quadratic discriminant analysis'
    """
    name = "lda" if name == "discriminant" else name
    if not isinstance(name, str) or name not in names():
        raise FormdaError(f"There is no method {name!r}. {suggestion(name, names())}")
    if name not in _loaded:
        point = _discover()[0][name]
        broken = f"The plugin {name!r} from {_source(point)} is broken"
        try:
            method = point.load()
        except (Exception, SystemExit) as error:
            raise AbsentError(f"{broken}: {type(error).__name__}: {error}") from error
        if not isinstance(method, Method) or method.name != name:
            raise AbsentError(f"{broken}: {point.value} is not a Method called {name!r}.")
        _loaded[name] = method
    return _loaded[name]


def as_method(choice: Any, options: Collection[str] = ()) -> Method:
    """The method of a name, a `Method` or a scikit-learn classifier that is given some options."""
    if isinstance(choice, Method):
        return choice
    return find_method(choice) if isinstance(choice, str) else guest_method(choice, options)


def register(method: Method, *, replace: bool = False) -> Method:
    """Add a method for the rest of this process.

    Parameters
    ----------
    method : formda.plugin.Method
    replace : bool
        Allow it to take the place of an earlier registration, as when a notebook cell runs again.

    Examples
    --------
    >>> import formda
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from formda.plugin import Method
    >>> naive = Method("naive", lambda sample: GaussianNB().fit(sample.x, sample.y), scaled=True)
    >>> _ = formda.register(naive, replace=True)
    >>> formda.naive("species ~ .", formda.datasets.load("iris")).assess().accuracy
    0.96
    """
    if not isinstance(method, Method):
        raise FormdaError(f"register takes a formda.plugin.Method, not {type(method).__name__}.")
    taken = method.name in _discover()[0] or (
        _loaded.get(method.name, method) is not method and not replace
    )
    if problem := ("another method has this name" if taken else _bad_name(method.name)):
        raise FormdaError(f"Cannot register {method.name!r}: {problem}.")
    _loaded[method.name] = method
    return method


@contextmanager
def known_for_now(method: Method) -> Iterator[None]:
    """Let a method be found by its name for a while, whether or not it is registered."""
    before, _loaded[method.name] = _loaded.get(method.name), method
    try:
        yield
    finally:
        if before is None:
            del _loaded[method.name]
        else:
            _loaded[method.name] = before


def registered() -> set[str]:
    """The names that were added at run time, which another process does not know."""
    return _loaded.keys() - _discover()[0].keys()


def adopt(methods: Mapping[str, Method]) -> None:
    """In a worker, take over what the calling process has registered under these names."""
    _loaded.update(methods)


def methods() -> pd.DataFrame:
    """Every method, with its title, kind, options, source and status.

    A plugin that is broken, or whose name is taken, has the reason as its status.

    Examples
    --------
    >>> methods().loc["rda", ["kind", "options", "status"]].tolist()
    ['classifier', 'pooling, shrinkage', 'ok']
    """
    points, refused = _discover()
    rows: dict[str, dict[str, Any]] = {}
    for name in names():
        rows[name] = {"source": _source(points[name]) if name in points else "registered"}
        try:
            method = find_method(name)
        except FormdaError as error:
            rows[name]["status"] = str(error)
            continue
        options = ", ".join(method.defaults)
        rows[name] |= {"title": method.title, "kind": method.kind, "weights": method.weights}
        rows[name] |= {"options": options, "status": "ok"}
    rows |= {
        name: {"status": f"The plugin {name} is ignored: {why}."} for name, why in refused.items()
    }
    warn(row["status"] for row in rows.values() if row["status"] != "ok")
    columns = ["title", "kind", "weights", "options", "source", "status"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="name"), columns)
