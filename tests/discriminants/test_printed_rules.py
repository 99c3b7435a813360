"""What a summary prints as the rule, applied by hand, gives what `predict` gives."""

import itertools

import numpy as np
import pytest

import formda
from formda.discriminants.solver.settings import RULES
from tests.support import simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

BY_TRUE_GROUP = {("g1", "g0"): 4, ("g1", "g2"): 4}
OPTIONS = [{"rule": rule} for rule in RULES] + [
    {"priors": "equal"},
    {"costs": BY_TRUE_GROUP},
    {"costs": {("g1", "g0"): 6}},
    {"costs": {("g1", "g0"): 6, ("g0", "g0"): 0.5}, "priors": "equal"},
    {"shrinkage": 0.4},
    {"shrinkage": "auto", "costs": BY_TRUE_GROUP},
]
TITLES = ("Classification functions", "Quadratic functions", "Cut-offs on LD1")


def by_hand(table, fit, new):
    if table.title == "Cut-offs on LD1":
        used = next(k for k, heading in table.headings.items() if f'"{heading}"' in table.notes[0])
        groups = [*table.data.index.get_level_values(0), table.data.index[-1][1]]
        params = fit.summary()["Coefficients"]["LD1"]
        scores = params["Intercept"] + new[params.index[1:]] @ params[1:]
        return np.take(groups, np.searchsorted(table.data[used], scores)).tolist()
    terms = new.assign(Intercept=1)
    for name in table.data.index.difference(terms.columns):
        terms[name] = new[name[:-1]] ** 2 if "²" in name else new[name.split(" × ")].prod(axis=1)
    return (terms[table.data.index] @ table.data).idxmax(axis=1).tolist()


def check(fit, new):
    """The titles of the tables that state the rule, each of which was tried."""
    tables = [table for table in fit.summary(full=True).tables if table.title in TITLES]
    for table in tables:
        assert by_hand(table, fit, new) == fit.predict(new).tolist()
    return [table.title for table in tables]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_rule_and_option(options):
    for g, covariance, r in itertools.product((2, 3), ("pooled", "separate"), (None, 1)):
        data = simulate(500, 3, g, effect=0.6)
        given = {**options, "covariance": covariance, "n_functions": r}
        if "costs" in options:
            given["costs"] = {k: c for k, c in options["costs"].items() if g > 2 or "g2" not in k}
        rule, separate = options.get("rule", ""), covariance == "separate"
        if separate and (rule == "small-sample" or (r and "shrinkage" in options)):
            continue
        unwritable = rule == "small-sample" or (
            g > 2 and ("g1", "g0") in options.get("costs", ()) and options["costs"] != BY_TRUE_GROUP
        )
        assert bool(check(formda.lda("group ~ .", data[:80], **given), data[80:])) != unwritable


def test_other_methods_and_calibrated_posteriors():
    data = simulate(400, 6, 2, effect=0.3)
    assert check(formda.stepwise("group ~ .", data[:90]), data[90:]) == [TITLES[0], TITLES[2]]
    assert check(formda.rda("group ~ .", data[:90]), data[90:]) == [TITLES[1]]
    wide = simulate(400, 60, 2, effect=0.15)
    fit = formda.lda("group ~ .", wide[:45], shrinkage="auto", costs={("g1", "g0"): 3})
    assert fit.model.temperature > 1
    assert check(fit, wide[45:]) == [TITLES[0], TITLES[2]]


def test_a_rule_that_is_not_linear_has_no_classification_functions(iris):
    with pytest.raises(formda.FormdaError, match="quadratic_functions"):
        _ = formda.qda("species ~ .", iris).classification_functions


def test_a_group_without_an_interval_is_named(iris):
    fit = formda.lda("species ~ sepal_length", iris, priors=[0.49, 0.02, 0.49])
    assert TITLES[2] in check(fit, iris.drop(columns="species") + 0.01)
    assert "no interval for 'versicolor'" in fit.summary(full=True).table(TITLES[2]).notes[1]
