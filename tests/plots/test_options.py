"""The options of a canonical analysis's plots, and what keeps a crowded plot readable."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.testing import assert_allclose

import formda
from tests.support import simulate, with_gaps

DATA = simulate(200, 5, 4)
NEW = DATA.iloc[:3].set_axis(["u", "v", "w"])


@pytest.fixture(scope="module")
def fit():
    return formda.discriminant("group ~ .", DATA, rotate="varimax")


def cases(ax):
    return max(ax.collections, key=lambda c: len(c.get_offsets()))


def names(ax):
    return [text for text in ax.texts if text.get_gid() == "name"]


def caption(ax):
    return " ".join(w for t in ax.texts if t.get_gid() == "caption" for w in t.get_text().split())


def outlines(ax):
    return [line.get_xydata() for line in ax.lines if line.get_gid() == "outline"]


def test_cases_centroids_and_unknowns_lie_at_their_scores(fit):
    ax = fit.plot(functions=(3, "LD1"), newdata=NEW, label_cases=[0, 7]).axes[0]
    scores = fit.transform()[["LD3", "LD1"]]
    assert_allclose(np.sort(cases(ax).get_offsets(), axis=0), np.sort(scores, axis=0))
    named = pd.DataFrame({text.get_text(): text.xy for text in names(ax)}).T
    assert_allclose(named.loc[fit.groups], fit.centroids[["LD3", "LD1"]])
    assert_allclose(named.loc[["u", "v", "w", "1", "8"]], scores.iloc[[0, 1, 2, 0, 7]])
    assert ax.get_xlabel().startswith(f"LD3 ({fit.variance_shares['LD3']:.1%}")


def test_outlines_hold_what_they_claim():
    data = simulate(4000, 3, 3)
    fit = formda.discriminant("group ~ .", data)
    own = [scores.to_numpy() for _, scores in fit.transform().groupby(data["group"])]
    ellipses, hulls, means = (
        outlines(fit.plot(outline=kind).axes[0]) for kind in ("ellipse", "hull", "mean")
    )
    for points, ellipse, hull, mean in zip(own, ellipses, hulls, means, strict=True):
        assert Path(ellipse).contains_points(points).mean() == pytest.approx(0.95, abs=0.02)
        assert_allclose(np.ptp(hull, axis=0), np.ptp(points, axis=0))
        # With few predictors for the cases, it is the textbook's ellipse.
        textbook = np.ptp(ellipse, axis=0) / np.sqrt(len(points))
        assert_allclose(np.ptp(mean, axis=0), textbook, rtol=0.03)


def test_counted_rows_give_the_ellipses_of_repeated_rows():
    copies = np.arange(200) % 3 + 1
    counted = formda.discriminant("group ~ .", DATA, weights=copies)
    repeated = formda.discriminant("group ~ .", DATA.loc[DATA.index.repeat(copies)])
    assert_allclose(*(outlines(f.plot(outline="mean").axes[0]) for f in (counted, repeated)))


@pytest.mark.parametrize("g", [2, 3, 30])
def test_no_name_covers_another(g):
    fit = formda.discriminant("group ~ .", simulate(93, 3, g))
    figure = fit.plot(label_cases=True, newdata=NEW)
    figure.savefig(io.BytesIO())
    texts = names(figure.axes[0])
    boxes = [Text.get_window_extent(text) for text in texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert len(texts) > 40
    left_out = len(texts) < 93 + 3 + (g if g > 2 else 0)
    assert ("where there is room" in caption(figure.axes[0])) == left_out
    assert g == 2 or set(fit.groups) <= {text.get_text() for text in texts}


def test_groups_are_interleaved_with_a_small_one_on_top():
    data = simulate(1500, 2, 2)
    data.loc[:9, "group"] = "rare"
    colors = cases(formda.discriminant("group ~ .", data).plot().axes[0]).get_facecolors()
    _, codes, counts = np.unique(colors, axis=0, return_inverse=True, return_counts=True)
    assert (np.diff(codes.ravel()) != 0).sum() > 300
    assert np.flatnonzero(codes == counts.argmin()).min() > 1300


def test_ties_are_jittered_the_same_way_each_time_and_it_is_said(fit):
    items = formda.discriminant("group ~ x0 + x1", DATA.round())
    first, second = (items.plot().axes[0] for _ in range(2))
    assert len(np.unique(cases(first).get_offsets(), axis=0)) == 200
    assert_allclose(cases(first).get_offsets(), cases(second).get_offsets())
    assert "jittered" in caption(first)
    assert "jittered" not in caption(fit.plot().axes[0])


@pytest.mark.parametrize("method", ["plsda", "pca_lda", "sparse", "kernel", "qda", "stepwise"])
def test_every_method_with_functions_takes_the_options(method):
    fit = getattr(formda, method)("group ~ .", simulate(60, 5, 3, effect=2))
    ax = fit.plot("scores", None, (2, 1), "mean", [5], NEW).axes[0]
    assert len(outlines(ax)) == 3
    assert {"6", "u", "g0"} <= {text.get_text() for text in names(ax)}


def test_what_cannot_be_drawn_is_said(fit):
    assert "not drawn: 1." in caption(fit.plot(newdata=NEW.assign(x0=[1, None, 2])).axes[0])
    data = DATA.assign(group=["pair"] * 2 + DATA["group"].tolist()[2:])
    for outline in ("ellipse", "mean"):
        ax = formda.discriminant("group ~ .", data).plot(outline=outline).axes[0]
        assert "Too small to have one: 'pair'" in caption(ax)
    with pytest.raises(formda.FormdaError, match="withheld"):
        formda.discriminant("group ~ .", with_gaps(DATA, 0.1), missing="keep").plot(outline="mean")
    shared = fit.without_data()
    assert "u" in [text.get_text() for text in names(shared.plot(newdata=NEW).axes[0])]
    with pytest.raises(formda.FormdaError, match="needs the rows"):
        shared.plot("biplot", outline="hull")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "scree", "functions": (1, 2)}, "'scree' plot cannot use functions"),
        ({"kind": "territory", "outline": "hull"}, "cannot use outline"),
        ({"kind": "roc", "newdata": NEW}, "cannot use newdata"),
        ({"kind": "biplot", "functions": 1, "label_cases": True}, "cannot use label_cases"),
        ({"functions": (1, 4)}, "functions"),
        ({"functions": (0, 1)}, "functions"),
        ({"functions": (2, 2)}, "two different"),
        ({"functions": (1, 2, 3)}, "two different"),
        ({"outline": "box"}, "outline"),
        ({"label_cases": ["nobody"]}, "'nobody'"),
        ({"label_cases": DATA["x0"] > 0}, "labels"),
    ],
)
def test_bad_options_are_refused_by_name(fit, options, message):
    with pytest.raises(formda.FormdaError, match=message):
        fit.plot(**options)
