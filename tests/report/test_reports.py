"""Reports: every number in their words, and what they may and may not say."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.naive_bayes import GaussianNB
from statsmodels.stats.oneway import anova_oneway

import formda
from formda.numerics.group_tests import independence
from tests.support import simulate, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")
COSTS = {("female", "male"): 3, ("male", "female"): 1}
NUMBER = re.compile(r"(?:([<>]) ?)?(− ?)?(\d[\d,]*\d|\d|(?=\.\d))(\.\d+)?(%?)")
CODE = re.compile(
    r"\w\(\)|[a-z]_[a-z]|\w=\S|SPSS|SAS|scikit|statsmodels|formda|\bLD\d|\bnan\b|\bNone\b|\bcv\b"
)


def check(text, *members):
    """The text's numbers are these and no others, in order and as rounded."""
    found = NUMBER.findall(re.sub(r"95% CI|\b\d+-fold|unction \d|, 2010", "", text))
    values = np.hstack([np.ravel(np.asarray(member, dtype=float)) for member in members])
    assert len(found) == len(values), text
    for (bound, minus, whole, decimals, percent), value in zip(found, values, strict=True):
        shown = float(whole.replace(",", "") + decimals) * (-1 if minus else 1)
        true, step = value * (100 if percent else 1), 0.1 ** len(decimals[1:])
        near = {"<": true < shown, ">": true > shown}.get(bound, abs(true - shown) <= 0.501 * step)
        assert near, (shown, true, text)


def sentences(fit, start, stop=None):
    text = fit.describe()
    text = text[text.index(start) :]
    return text[: text.index(stop)] if stop else text


def validation(found, auc=True):
    chance, shares = found.chance, found.confusion.div(found.confusion.sum(axis=1), axis=0)
    figures = [found.accuracy, found.interval(), np.diagonal(shares), chance["chance_largest"]]
    if "chance_cost" in chance:
        figures += [found.expected_cost, found.interval("expected_cost"), chance["chance_cost"]]
    figures.append(chance["pvalue"])
    if len(shares) > 2:
        figures.append((shares - np.diag(np.diagonal(shares))).max(axis=None))
    else:
        figures.append(found.conf_int().loc[["sensitivity", "specificity"]])
    return [*figures, found.metrics["auc"], found.interval("auc")] if auc else figures


def function(fit, h, groups, predictors):
    name = fit.functions[h]
    return [fit.centroids[name][groups], fit.structure[name][predictors]]


@pytest.fixture
def birds(penguins):
    names = {"bill_length_mm": "bill", "bill_depth_mm": "depth", "body_mass_g": "mass"}
    return penguins.rename(columns=names)[["species", "sex", "island", *names.values()]]


def test_the_numbers_of_three_groups_with_a_hold_out(homes):
    fit = formda.discriminant("group ~ .", homes, test=0.3)
    wilks, unequal, box = fit.wilks_test(), fit.unequal_covariances_test(), fit.box_m()
    figures = [fit.nobs, fit.counts, fit.holdout.nobs]
    figures += [1 - fit.univariate_tests()["wilks_lambda"][["price", "lot"]]]
    figures += [box[["M", "df1", "df2", "F", "pvalue"]], 1 / 200]
    for name in fit.functions:
        figures += [wilks.loc[name, ["wilks_lambda", "df"]], fit.nobs]
        figures += [wilks.loc[name, ["chi2", "pvalue"]]]
        figures += [unequal.loc[name, ["df1", "df2", "F", "pvalue"]]]
    said = re.findall(r"Function \d.*?(?=Function \d|In leave)", fit.describe())
    assert len(said) == 2
    for h, text in enumerate(said):
        groups = re.findall(r"(Brookside|Clear Creek|Stone Brook) \(centroid", text)
        assert fit.centroids.iloc[:, h].idxmax() == groups[0]
        named = re.findall(r"(higher|lower) (\w+) \(loading", text)
        assert all((way == "higher") == (fit.structure.iloc[:, h][x] > 0) for way, x in named)
        figures += [fit.canonical_correlations.iloc[h], fit.variance_shares.iloc[h]]
        figures += function(fit, h, groups, [name for _, name in named])
    check(fit.describe(), *figures, *validation(fit.loo(), False), *validation(fit.holdout, False))


def test_the_numbers_of_two_groups_with_costs(birds):
    fit = formda.discriminant("sex ~ depth + mass", birds, costs=COSTS, priors=[0.4, 0.6])
    wilks = fit.wilks_test().iloc[0]
    check(
        fit.describe(),
        *(fit.nobs, fit.counts, len(birds) - fit.nobs, fit.priors, [3, 1]),
        1 - fit.univariate_tests()["wilks_lambda"][["mass", "depth"]],
        fit.box_m()[["M", "df1", "df2", "F", "pvalue"]],
        *(wilks[["wilks_lambda", "df"]], fit.nobs, wilks[["chi2", "pvalue"]]),
        fit.canonical_correlations,
        *function(fit, 0, ["male", "female"], ["mass", "depth"]),
        *(fit.params, fit.cutoffs()["bayes"], *validation(fit.loo())),
    )


def test_the_numbers_of_logistic_regression(birds):
    fit = formda.logistic("sex ~ depth + mass", birds)
    test, rows = fit.model_test(), fit.coefficient_tests()
    figures = [test[["df", "df2", "F"] if "F" in test else ["df", "chi2"]], test["pvalue"]]
    figures += [fit.pseudo_rsquared["nagelkerke"], 1]
    for name, step in (("depth", 1), ("mass", 1000)):
        odds = np.exp(step * rows.loc[name, ["B", "lower", "upper"]])
        figures += [step, odds, rows["pvalue"][name]]
    check(sentences(fit, "By the"), *figures, *validation(fit.validation))
    assert fit.report()["Odds ratios"]["OR"]["depth"] == pytest.approx(fit.odds_ratios["depth"])


def test_the_numbers_of_trees(homes):
    tree = formda.cart("group ~ price + lot", homes)
    figures = tree.n_leaves, tree.importance, *validation(tree.validation)
    check(sentences(tree, "The tree had"), *figures[:-2])
    assert tree.report()["Rules of the tree"]["n"].tolist() == tree.leaves["n"].tolist()
    tree = formda.cart("price ~ group + lot", homes, task="regression")
    check(tree.describe(), tree.nobs, tree.n_leaves, tree.importance, tree.cross_validate()["r2"])


def test_the_numbers_of_other_methods(iris):
    fit = formda.plsda("species ~ .", iris, n_components=2)
    figures = fit.explained["r2x"].iloc[-1], fit.r2y, fit.q2, fit.vip.nlargest(3)
    check(sentences(fit, "components held", "The analysis gave"), *figures)
    fit = formda.kernel("species ~ .", iris, width=2)
    check(sentences(fit, "(width", "and the"), fit.width, fit.penalty)
    check(sentences(fit, "Function 1", ". It"), fit.validated_correlations.iloc[0])
    fit = formda.sparse("species ~ .", iris, n_selected=2)
    check(sentences(fit, "shrunk", "The ranking"), fit.shrinkage)
    fit = formda.mlp("species ~ .", iris, decay=0.5)
    check(sentences(fit, "The network", "Prior"), fit.hidden, fit.decay)
    fit = formda.ensemble("species ~ .", iris, methods=["lda", "qda"])
    check(sentences(fit, "It averaged", "Prior"), fit.member_weights)
    fit = formda.stepwise("species ~ .", iris)
    check(sentences(fit, "On the best", "Function"), fit.summary()["Test of all candidates"])
    fit = formda.discriminant("species ~ .", iris.assign(id=np.arange(150) // 5), subject="id")
    check(sentences(fit, "In a permutation", "Function"), fit.summary()["Permutation test"])


def test_the_numbers_of_settings_and_tuning(iris):
    fit = formda.knn("species ~ .", iris, k=15)
    check(sentences(fit, "votes of", "Prior"), fit.k)
    fit = formda.pca_lda("species ~ .", iris)
    check(sentences(fit, "That number", "Prior"), fit.tuning.index[[0, -1]])
    check(sentences(fit, "components held", "The analysis"), fit.explained["r2x"].iloc[-1])
    fit = formda.rda("species ~ .", iris, pooling=0.3, shrinkage=0.2)
    check(sentences(fit, "Each group's", "Prior"), 0.3, fit.shrinkage)
    fit = formda.stepwise("species ~ .", iris, f_enter=6, f_remove=5)
    check(sentences(fit, "Stepwise selection", "Prior"), 6, 5)
    fit = formda.logistic("species ~ .", iris, penalty="cv")
    check(sentences(fit, "The slopes", "Prior"), fit.penalty)


def test_the_numbers_of_a_comparison(homes):
    found = formda.compare("group ~ .", homes, ["lda", "qda"])
    best, gap = found.table["accuracy"]["qda"], found.tests().loc["lda", "qda"]
    lower, upper = found.interval("qda")
    check(
        found.describe(),
        *(len(homes), homes["group"].value_counts().sort_index(), best, found.best_corrected),
        *(
            lower + found.best_corrected - best,
            upper,
            2 * found.assessments["qda"].chance["pvalue"],
        ),
        *(0.04, gap[["difference", "lower", "upper"]]),  # the first stands in "p < .05"
        found.assessments["qda"].by_group["sensitivity"],
    )
    assert "quadratic discriminant analysis" in found.describe()
    assert "qda" not in found.report().as_text()


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("discriminant", {}),
        ("discriminant", {"priors": [0.9, 0.1], "costs": COSTS}),
        ("discriminant", {"rule": "size-cutoff"}),
        ("discriminant", {"rule": "distance"}),
        ("discriminant", {"shrinkage": "cv", "priors": [0.2, 0.8]}),
        ("discriminant", {"robust": True}),
        ("stepwise", {}),
        ("plsda", {"priors": [0.3, 0.7]}),
        ("pca_lda", {"costs": COSTS}),
        ("sparse", {}),
    ],
)
def test_the_printed_equation_gives_the_predictions(birds, method, options):
    data = birds.dropna().assign(mass=lambda d: 1000 * d["mass"], bill=lambda d: d["bill"] / 1000)
    fit = formda.fit(method, "sex ~ bill + depth + mass", data, **options)
    text = fit.describe().replace(",", "").replace("−", "-")
    equation = re.search(r"D = (.*?)\. A case", text)[1].replace("×", "*")
    high, cutoff, low = re.search(
        r"to (\w+) if D .* of (\S+) and otherwise to (\w+)", text
    ).groups()
    margins = data.eval(equation) - float(cutoff)
    wrong = np.where(margins > 0, high, low) != fit.predict()
    assert (margins[wrong].abs() < 0.006).all()


def test_the_descriptive_table_against_scipy(birds):
    data = birds.dropna()
    table = formda.discriminant("species ~ depth + sex", data).report().tables[0].data
    parts = [part for _, part in data.groupby("species")["depth"]]
    expected = [figure for part in parts for figure in (part.mean(), part.std())]
    np.testing.assert_allclose(table.loc["depth", "Group"].astype(float), expected)
    welch = anova_oneway(parts, use_var="unequal")
    assert welch.pvalue > stats.f_oneway(*parts).pvalue
    found = table.loc["depth", ""][["statistic", "df1", "df2", "pvalue"]]
    np.testing.assert_allclose(found, [welch.statistic, *welch.df, welch.pvalue], rtol=1e-6)
    total = data["depth"].var() * (len(data) - 1)
    within = sum(part.var() * (len(part) - 1) for part in parts)
    assert table["", "effect"]["depth"] == pytest.approx(1 - within / total)
    counts = pd.crosstab(data["species"], data["sex"])
    test = stats.chi2_contingency(counts)
    found = table.loc["sex", ""][["statistic", "pvalue", "effect"]].astype(float)
    np.testing.assert_allclose(found, [*test[:2], stats.contingency.association(counts)])
    assert table.iloc[-1, :2].tolist() == [73, 0.5]


def test_thin_tables_get_fishers_test():
    # R: fisher.test(rbind(c(3, 1, 0), c(1, 2, 5))) and fisher.test(rbind(c(3, 1), c(1, 3)))
    assert independence(np.array([[3, 1, 0], [1, 2, 5]]))["pvalue"] == pytest.approx(
        0.0545, abs=0.01
    )
    assert independence(np.array([[3, 1], [1, 3]]))["pvalue"] == pytest.approx(0.4857143)


def from_statistics(fit):
    return formda.discriminant_from_stats(fit.means, fit.pooled_cov, fit.counts)


def awkward_fits():
    data = simulate(120, 4, 3).assign(id=np.arange(120) // 3, f=list("ab") * 60)
    plain, model = data.drop(columns="id"), "group ~ ."
    yield "quadratic", lambda: formda.qda(model, plain)
    yield "rotated", lambda: formda.discriminant(model, plain, rotate="varimax")
    yield "wide", lambda: formda.discriminant(model, simulate(40, 300, 2), shrinkage="auto")
    yield "robust", lambda: formda.discriminant("group ~ . - f", plain, robust=True)
    yield "gaps", lambda: formda.discriminant(model, with_gaps(plain, 0.1), missing="keep")
    yield "imputed", lambda: formda.logistic(model, with_gaps(plain, 0.1), missing="keep")
    yield "weights", lambda: formda.discriminant(model, plain, weights=1.5 + np.arange(120) % 4)
    yield "subjects", lambda: formda.discriminant(model, data, subject="id")
    yield "no rows", lambda: formda.discriminant(model, plain).without_data()
    yield "chunks", lambda: formda.discriminant(model, iter([plain[:60], plain[60:]]))
    yield "statistics", lambda: from_statistics(formda.lda(model, plain))
    yield "guest", lambda: formda.compare(model, plain, [GaussianNB()]).fits["GaussianNB"]
    yield "thirty groups", lambda: formda.discriminant(model, simulate(900, 5, 30))
    yield "nothing selected", lambda: formda.stepwise(model, simulate(60, 2, 2, effect=0))
    yield "cut-offs", lambda: formda.discriminant(model, plain, rule="sd-cutoff")
    yield (
        "compared",
        lambda: formda.compare(model, plain, ["pca_lda", ("lda", {"shrinkage": "cv"})]),
    )
    for name in formda.methods().query("kind == 'classifier'").index:
        options = {"methods": ["lda", "qda"]} if name == "ensemble" else {}
        yield name, lambda n=name, o=options: formda.fit(n, model, plain, **o)


@pytest.mark.parametrize("make", [pytest.param(f, id=name) for name, f in awkward_fits()])
def test_a_report_is_short_cites_all_it_holds_and_has_no_code(make):
    fit = make()
    report = fit.report()
    assert isinstance(report, formda.Summary)
    page = report.as_html()
    assert set(re.findall('href="#(.*?)"', page)) == set(re.findall(' id="(.*?)"', page))
    assert len(report.tables) <= 5
    assert len(report.pictures()) <= 3
    assert not CODE.findall(report.as_text())
    assert len(fit.describe().split("\n\n")) == 2
    assert not re.search("Table|Figure", fit.describe())


@pytest.mark.parametrize("name", ["robust", "subjects", "imputed", "stepwise"])
def test_no_table_has_a_test_that_the_summary_withholds(name):
    for table in dict(awkward_fits())[name]().report().tables:
        assert "p" not in table.grid.headings


def test_gaps_are_described_by_the_fits_own_estimates():
    fit = dict(awkward_fits())["gaps"]()
    row = fit.report().tables[0].data.loc["x0"]
    assert row["Group"].iloc[::2].tolist() == fit.means["x0"].tolist()
    assert row["", "pvalue"] == fit.univariate_tests()["pvalue"]["x0"]


@pytest.mark.parametrize("method", ["discriminant", "logistic", "cart", "plsda", "sparse"])
def test_names_like_symbols_or_markup_stay_plain(method):
    names = {"x0": "p", "x1": "t", "x2": "M", "x3": "*a*_{}"}
    data = simulate(120, 4, 2, effect=2).rename(columns=names)
    data["group"] = data["group"].map({"g0": "F", "g1": "df"})
    same = data.rename(columns={"p": "aa", "t": "bb", "M": "cc", "*a*_{}": "dd"})
    same["group"] = same["group"].map({"F": "G", "df": "ee"})
    pages = [formda.fit(method, "group ~ .", d).report().as_html() for d in (data, same)]
    assert re.findall("<i>(.*?)</i>", pages[0]) == re.findall("<i>(.*?)</i>", pages[1])
    assert "*a*_{}" in pages[0]
