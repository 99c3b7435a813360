"""All that a fit learns is arrays, names and numbers, in frozen dataclasses or named tuples."""

from collections import Counter
from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd
import pytest

import formda
from formda.plugin import Method
from tests.support import simulate
from tests.test_every_method import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

DATA = simulate(90, 3, 3, seed=2, effect=1.5).assign(kind=["u", "v"] * 45, count=np.arange(90) % 7)
FORMULAS = ["group ~ x0 + x1 + x2", "group ~ bs(x0, df=3) + C(kind, Sum) * center(x1)"]
VARIANTS = [
    *((name, {}) for name in NAMES),
    ("lda", {"shrinkage": "auto"}),
    *(("logistic", {"penalty": penalty}) for penalty in ("cv", 1)),
    ("lda", {"robust": True}),
    ("linear", {"missing": "keep"}),
    ("cart", {"cp": 0.01}),
    ("plsda", {}),
    ("pca_lda", {"n_components": 2}),
    ("mlp", {"hidden": [3, 2], "decay": 1}),
    ("knn", {"k": 3, "metric": "manhattan"}),
    ("ensemble", {"methods": ["lda", ("knn", {"k": 3})], "combine": "stack"}),
    ("hierarchical", {"linkage": "average"}),
    ("mds", {"metric": "manhattan"}),
    ("mds", {"scaling": "ordinal"}),
]
# Records of the core that hold only plain data, but are not frozen dataclasses.
UNFROZEN = {"Moments", "WideMoments", "Selection"}


def foreign(value, path="fitted_model"):
    """The path and type of everything within a value that is not plain."""
    if isinstance(value, Method):  # it is registered, so its name stands for it
        parts = {}
    elif type(value).__name__ in UNFROZEN:
        parts = vars(value)
    elif is_dataclass(value) and value.__dataclass_params__.frozen:
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
    elif type(value) in (dict, Counter):
        parts = {"keys": list(value), **value}
    elif isinstance(value, tuple | list | set | frozenset | pd.Index):
        parts = dict(enumerate(value))
    elif isinstance(value, str | int | float | np.generic | None) or (
        isinstance(value, np.ndarray) and value.dtype != object
    ):
        parts = {}
    else:
        return [f"{path}: {type(value).__name__}"]
    return [found for name, part in parts.items() for found in foreign(part, f"{path}.{name}")]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_every_bundled_method(name, options, formula):
    assert foreign(formda.fit(name, formula, DATA, **options).fitted_model) == []


@pytest.mark.parametrize(
    ("name", "formula", "options"),
    [
        ("logistic", "kind ~ x0", {"penalty": "firth"}),
        ("logistic", "I(x0 > 0) ~ copy + x1", {}),
        ("logistic", "cbind(count, 6 - count) ~ x0", {}),
        ("cart", "x0 ~ .", {"task": "regression"}),
        ("knn", FORMULAS[0], {"metric": "mahalanobis", "weights": "count", "priors": "equal"}),
        ("kmeans", "~ x0 + x1", {"k": 3}),
    ],
)
def test_other_left_sides_and_shared_options(name, formula, options):
    fit = formda.fit(name, formula, DATA.assign(copy=DATA["x0"]), **options)
    assert foreign(fit.fitted_model) == []


@pytest.mark.parametrize(
    ("name", "options"), [("kmedoids", {"k": 2}), ("hierarchical", {"k": 2}), ("mds", {})]
)
def test_fits_to_dissimilarities(name, options):
    square = abs(np.subtract.outer(*[DATA["x0"].to_numpy()[:20]] * 2))
    assert foreign(getattr(formda, name)(dissimilarities=square, **options).fitted_model) == []


@pytest.mark.parametrize("k", [None, [2, 3]])
def test_a_clusterer_that_chose_its_k(k):
    assert foreign(formda.kmeans("~ x0 + x1", DATA, k=k).fitted_model) == []


def test_a_function_of_the_users_is_kept_and_found():
    fit = formda.knn(FORMULAS[0], DATA, k=1, metric=lambda a, b: abs(a - b).sum())
    assert "fitted_model.spec.options.metric: function" in foreign(fit.fitted_model)
