"""Plugins that check_method must reject, each for its reason, and honest ones that it must pass."""

from functools import cached_property

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import formda
from formda.plugin import ClassifierResults, FormdaError, Method, find_method, tune
from formda.testing import _failures, check_method

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")


class Centroids:
    """The honest plugin that the others spoil."""

    def __init__(self, sample):
        self.means, self.shares = sample.moments.means, sample.counts / sample.counts.sum()

    def predict_proba(self, x):
        return softmax(np.log(self.shares) - ((x[:, None] - self.means) ** 2).sum(axis=2), axis=1)


class ReversedForTwo(Centroids):
    def predict_proba(self, x):
        proba = super().predict_proba(x)
        return proba[:, ::-1] if len(self.means) == 2 else proba


class ReversedButDecidesRightly(ReversedForTwo):
    def decide(self, x):
        return Centroids.predict_proba(self, x).argmax(axis=1)


class AtMostThree(Centroids):
    def __init__(self, sample):
        super().__init__(sample)
        self.means, self.shares = self.means[:3], self.shares[:3]


class IgnoresLaterGroups(Centroids):
    def __init__(self, sample):
        super().__init__(sample)
        self.shares[3:] = 1e-300


class Overflows(Centroids):
    def predict_proba(self, x):
        with np.errstate(invalid="ignore"):
            odds = np.exp(-((x[:, None] - self.means) ** 2).sum(axis=2))
            return odds / odds.sum(axis=1, keepdims=True)


class CentersTheBatch(Centroids):
    def predict_proba(self, x):
        return super().predict_proba(x - x.mean(axis=0))


class FirstThree(Centroids):
    def predict_proba(self, x):
        squares = ((x[:, None] - self.means)[:, :, :3] ** 2).sum(axis=2)
        return softmax(np.log(self.shares) - squares, axis=1)


class ChangesItsInput(Centroids):
    """`decide` is then given rows that were doubled."""

    def predict_proba(self, x):
        x *= 2
        return super().predict_proba(x / 2)

    def decide(self, x):
        return super().predict_proba(x).argmax(axis=1)


class NearestMedian:
    def __init__(self, sample):
        self.medians = np.array(
            [np.median(sample.x[sample.y == j], 0) for j in np.unique(sample.y)]
        )

    def predict_proba(self, x):
        return np.eye(len(self.medians))[abs(x[:, None] - self.medians).sum(axis=2).argmin(axis=1)]


class IgnoresWeights(Centroids):
    def __init__(self, sample):
        self.means = np.array([sample.x[sample.y == j].mean(0) for j in np.unique(sample.y)])
        self.shares = np.bincount(sample.y) / len(sample)


class Unseeded(Centroids):
    def __init__(self, sample):
        super().__init__(sample)
        self.means = self.means + np.random.default_rng().normal(0, 0.01, self.means.shape)


class KeepsRows(Centroids):
    def __init__(self, sample):
        super().__init__(sample)
        self.x = sample.x.copy()


class ForgetsWhenSaved(Centroids):
    """What it learns into a cache is not in the file."""

    def __init__(self, sample):
        super().__init__(sample)
        self.power = 2

    @cached_property
    def power(self):
        return 1

    def predict_proba(self, x):
        return softmax(self.power * np.log(super().predict_proba(x) + 1e-300), axis=1)


class Remembers:
    """The nearest neighbour among the rows of this fit and of the last one that was no fold."""

    def __init__(self, sample):
        if not sample.in_fold:
            Remembers.whole = sample.x, sample.y
        self.x, self.y = Remembers.whole

    def predict_proba(self, x):
        nearest = ((x[:, None, :3] - self.x[:, :3]) ** 2).sum(axis=2).argmin(axis=1)
        return np.eye(self.y.max() + 1)[self.y[nearest]]


class BrokenPlot(ClassifierResults):
    def _plots(self):
        return {"own": lambda ax: ax.plot([1, 2], [1])}


class Mean:
    def __init__(self, sample):
        self.mean = sample.y.mean()

    def predict(self, x):
        return np.full(len(x), self.mean)


def crashes_when_wide(sample):
    if len(sample) < len(sample.columns):
        return inverts(sample)
    return Centroids(sample)


def inverts(sample):
    np.linalg.cholesky(sample.moments.pooled_cov - 1e-9 * np.eye(len(sample.columns)))
    return Centroids(sample)


def needs_a_matrix(sample):
    np.linalg.pinv(np.cov(sample.x.T))
    return Centroids(sample)


def whole_tree(sample):
    return DecisionTreeRegressor(random_state=0).fit(sample.x, sample.y, sample.weights)


def asserts_two(sample):
    assert len(sample.groups) == 2
    return Centroids(sample)


def tunes_across_subjects(sample):
    if sample.units is not None:
        tune(sample, [{}], find_method("lda"), folds=KFold(2).split(sample.x))
    return Centroids(sample)


def two_groups_only(sample):
    if len(sample.groups) > 2:
        raise FormdaError("This method takes two groups.")
    return Centroids(sample)


def ridge(sample):
    return Ridge().fit(sample.x, sample.y, sample.weights)


def plugin(fit, **settings):
    return Method("plugin", fit, **{"scaled": True} | settings)


BROKEN = {
    "two groups, or refuses them. But it hits": plugin(ReversedForTwo),
    "two groups, or refuses them. But the posterior of 'a'": plugin(ReversedButDecidesRightly),
    "six groups, or refuses them. But it raised": plugin(AtMostThree),
    "six groups, or refuses them. But the posterior of 'd'": plugin(IgnoresLaterGroups),
    "more columns than rows, or refuses them with a FormdaError. But it raised LinAlgError": plugin(
        crashes_when_wide
    ),
    "repeats another, or refuses it with a FormdaError. But it raised LinAlg": plugin(inverts),
    "single predictor, or refuses it with a FormdaError. But it raised Lin": plugin(needs_a_matrix),
    "after six of noise, or refuses so many. But no prediction": plugin(FirstThree),
    "leaves `x` as it was. But it changes it": plugin(ChangesItsInput),
    "plain data. But it raised AssertionError": plugin(asserts_two),
    "far from the training rows. But 6 values are not finite": plugin(Overflows),
    "But a row's prediction moves by": plugin(CentersTheBatch),
    "A second fit is the same, and leaves the data as it was. But predictions": plugin(Unseeded),
    "units or offsets. But predictions moved": plugin(Centroids, scaled=False),
    "But with such priors it gets": plugin(Centroids, priors=True),
    "But heavy cases move the mean": plugin(IgnoresWeights, scaled=False, weights=True),
    "takes them. But it raised FormdaError: This needs the rows": plugin(KeepsRows, chunks=dict),
    "But a split divides": plugin(tunes_across_subjects),
    "so the fit must have seen them": plugin(Remembers, scaled=False),
    "not being plain data. But predictions moved": plugin(ForgetsWhenSaved),
    "But 120 values of a column are still there": plugin(KeepsRows),
    "draw or refuse. But it raised ValueError": plugin(Centroids, results=BrokenPlot),
    "easy to predict. But R² is": plugin(Mean, kind="regressor"),
}


@pytest.mark.parametrize("reason", BROKEN)
def test_a_broken_plugin_is_rejected_with_its_reason(reason):
    assert any(reason in line for line in _failures(BROKEN[reason], {}))


def test_each_broken_promise_has_a_line():
    with pytest.raises(AssertionError, match="plugin breaks the contract") as caught:
        check_method(plugin(Mean, kind="regressor", weights=True))
    lines = str(caught.value).splitlines()[1:]
    assert [line.split()[0] for line in lines] == ["It", "It", "With", "Weights"]


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (plugin(two_groups_only, weights=True, chunks=dict), {}),
        (plugin(ridge, kind="regressor", weights=True), {}),
        ("cart", {"task": "regression", "cp": 0.01}),
        (LinearSVC(), {}),
        ("knn", {"k": 1}),
        (DecisionTreeClassifier(), {}),
        (plugin(NearestMedian), {}),
        (plugin(whole_tree, kind="regressor", weights=True), {}),
    ],
    ids=[
        "two groups only",
        "a wrapped regressor",
        "a regression tree",
        "no posteriors",
        "one neighbour",
        "a whole tree",
        "a nearest median",
        "a whole regression tree",
    ],
)
def test_an_honest_method_passes(method, options):
    check_method(method, **options)
    assert "plugin" not in formda.methods().index
