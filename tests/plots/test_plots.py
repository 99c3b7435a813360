import io
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import formda
from formda.discriminants.results.plane import Plane
from formda.discriminants.solver.settings import RULES
from formda.plots.style import short
from tests.support import simulate

LABELS = {"g0": "_other", "g1": "$100_to_$200", "g2": r"$\frac$"}


@pytest.mark.parametrize("g", [2, 3])
def test_every_kind_draws_labels_literally_and_changes_no_settings(g):
    data = simulate(90, 3, g)
    fit = formda.discriminant("group ~ .", data.assign(group=data["group"].map(LABELS)))
    before = dict(mpl.rcParams)
    for kind in fit.plot_kinds:
        figure = fit.plot(kind)
        figure.savefig(io.BytesIO(), dpi=30)
        shown = [
            t
            for t in figure.findobj(Text)
            if any(label in t.get_text() for label in LABELS.values())
        ]
        assert shown or kind in {"scree", "biplot", "importance", "learning"}
        assert not any(t.get_parse_math() for t in shown if "$" in t.get_text())
    assert "_other" in [t.get_text() for t in fit.plot().axes[0].get_legend().get_texts()]
    assert dict(mpl.rcParams) == before


def test_drawing_on_the_callers_axes_leaves_the_figure_alone(iris):
    figure = Figure((9, 3))
    left, right = figure.subplots(1, 2)
    assert formda.discriminant("species ~ .", iris).plot("scree", ax=left) is figure
    assert (left.has_data(), right.has_data(), figure.get_size_inches().tolist()) == (
        True,
        False,
        [9, 3],
    )


def test_the_cut_off_is_drawn_where_the_rule_cuts(tumours):
    fit = formda.discriminant("diagnosis ~ .", tumours, costs={("malignant", "benign"): 5})
    (line,) = fit.plot().axes[0].lines
    assert line.get_xdata()[0] == pytest.approx(fit.cutoffs()["bayes"].item(), abs=1e-3)


@pytest.mark.parametrize("positions", [[0, 1], [1, 0]])
@pytest.mark.parametrize("rule", RULES)
def test_the_regions_drawn_follow_the_rule(homes, rule, positions):
    rotate = None if rule.endswith("cutoff") else "varimax"
    fit = formda.discriminant("group ~ price + lot", homes, rule=rule, rotate=rotate)
    plane = Plane(fit.fitted_model, fit.model_frame, positions)
    drawn = plane.classify(fit.transform().to_numpy()[:, positions])
    assert fit.groups[drawn].tolist() == fit.predict().tolist()


def test_many_points_are_thinned():
    ax = formda.discriminant("group ~ .", simulate(30_000, 3, 3)).plot().axes[0]
    assert 3000 < sum(len(c.get_offsets()) for c in ax.collections) < 5100


def test_the_roc_curve_shows_validated_predictions(tumours):
    fit = formda.discriminant("diagnosis ~ texture + symmetry", tumours)
    x, y = fit.plot("roc").axes[0].lines[0].get_data()
    assert np.trapezoid(y, x) == pytest.approx(fit.loo().metrics["auc"])


def test_an_unknown_kind_lists_the_known(iris):
    with pytest.raises(formda.FormdaError, match="'territory'"):
        formda.discriminant("species ~ .", iris).plot("map")


def test_heavy_libraries_load_only_on_use_and_pyplot_never():
    code = (
        "import sys, formda; fit = formda.discriminant('species ~ .', "
        "formda.datasets.load('iris'))\n"
        "fit.summary().as_text()\n"
        "print([m for m in ('matplotlib', 'scipy.stats', 'statsmodels', 'sklearn') if m in "
        "sys.modules])\n"
        "formda.testing.check_method, formda.plugin.Method, formda.__version__\n"
        "print(fit.plot()._repr_png_()[1:4], 'matplotlib.pyplot' in sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert printed.stdout.splitlines() == ["[]", "b'PNG' False"]


def test_a_long_question_is_cut_before_its_answer():
    question = "How satisfied are you with the service that you received last year"
    assert short(f"{question}: Very (vs Not)") == "How satisfied are you w…:\nVery (vs Not)"
