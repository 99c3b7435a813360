"""The equation, worked by hand, and the workbook, recalculated, give what `predict` gives."""

import re
import shutil
import subprocess
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

import formda
from formda import FormdaError
from formda.plugin import CanonicalResults, DerivedDiscriminant, Method
from tests.support import simulate

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

BASE = simulate(240, 3, 3, seed=5).round(2)
RANDOM = np.random.default_rng(1)
BASE = BASE.assign(
    year=2000 + (4 * BASE["x2"]).round(),
    kind=RANDOM.choice(["u", "U", "v*"], 240),
    flag=BASE["x0"] + RANDOM.normal(size=240) > 0,
    code=RANDOM.integers(1, 4, 240),
    item=pd.Categorical(RANDOM.choice(["lo", "mid", "hi"], 240), ["lo", "mid", "hi"], True),
    two=np.where(BASE["group"] == "g0", "no", "yes"),
)
# As `read` gives them: labels that look like other codes, and a scale labelled at its ends.
LABELS = {"grade": {1: "4", 2: "3", 3: "none"}, "ends": {1: "never", 3: "always"}}
BASE["grade"] = pd.Categorical(BASE["code"].map(LABELS["grade"]))
BASE["ends"] = BASE["code"][::-1].to_numpy()
BASE.attrs["value_labels"] = LABELS
DATA, NEW = BASE[:200], BASE[200:].reset_index(drop=True)
PLAIN = "group ~ x0 + x1 + year + kind"
COSTS = {("g0", "g1"): 4, ("g2", "g0"): 0.3}
RULES = [
    ("lda", PLAIN, {}),
    ("lda", "group ~ x0 * kind + C(item, Sum)", {"costs": COSTS, "priors": "equal"}),
    ("lda", "two ~ x0 + year", {"costs": {("yes", "no"): 3}}),
    ("lda", "two ~ x0 + x1", {"rule": "sd-cutoff"}),
    ("lda", PLAIN, {"n_functions": 1, "rule": "size-cutoff"}),
    ("lda", PLAIN, {"rule": "eigen-weighted", "shrinkage": 0.3}),
    ("lda", PLAIN, {"priors": [0.5, 0.5, 0]}),
    ("qda", "group ~ x0 + x1 + year", {"rule": "distance"}),
    ("qda", PLAIN, {"n_functions": 1}),
    ("rda", PLAIN, {"pooling": 0.5, "shrinkage": 0.1}),
    ("stepwise", PLAIN + " + code", {}),
    ("logistic", PLAIN, {"priors": [0.2, 0.3, 0.5], "reference": "g1"}),
    ("logistic", "two ~ x0 + year + I(year^2) + I(year^3)", {}),
    ("linear", PLAIN, {"costs": COSTS}),
    ("plsda", PLAIN, {"n_components": 2}),
    ("pca_lda", PLAIN, {"n_components": 3}),
    ("sparse", PLAIN, {"n_selected": 2}),
]


def by_hand(text, row):
    """Follow the printed words, with nothing of formda's."""
    values = {}
    for name, body in re.findall(r"^(\w+(?:\(\w+\))?) = (.*(?:\n    .*)*)", text, re.MULTILINE):
        body = re.sub(r"\[(?:C\()?(\w+).*? = (.+?)\]", lambda m: f"{row[m[1]] == m[2]}", body)
        body = body.replace("×", "*").replace("²", "**2").replace("^", "**").replace("\n", "")
        scores = {k[6:-1]: v for k, v in values.items() if k.startswith("score(")}
        names = {**row, "I": float, "inf": np.inf, **{group: group for group in scores}}
        if scores:
            names["P"] = dict(zip(scores, softmax([*scores.values()]), strict=True)).get
        values[name] = eval(body, names)
    if rule := re.search(r"to (\w+) if the (\w+) is above (\S+), and otherwise to (\w+)", text):
        group = rule[1] if values[rule[2]] > float(rule[3]) else rule[4]
        return group, expit([-values["score"], values["score"]]), values["score"]
    word = re.search(r"(?:largest|least) (\w+)", text)[1]
    merits = {k[-3:-1]: v for k, v in values.items() if k.startswith(word)}
    scores = [v for k, v in values.items() if k.startswith("score")]
    return (min if word == "cost" else max)(merits, key=merits.get), softmax(scores), scores


@pytest.mark.parametrize(
    ("name", "formula", "options"), [*RULES, ("stepwise", "group ~ code", {"f_enter": 50})]
)
def test_the_equation_by_hand(name, formula, options):
    fit = formda.fit(name, formula, DATA, **options)
    text = fit.equation()
    groups, proba, _ = zip(*(by_hand(text, row) for row in NEW.to_dict("records")), strict=True)
    assert list(groups) == fit.predict(NEW).tolist()
    assert_allclose(proba, fit.predict_proba(NEW), atol=2e-4)


def test_the_equation_has_the_summarys_own_functions():
    fit = formda.lda("species ~ .", formda.datasets.load("iris"))
    printed = re.findall(r"([-+=]) (-?[\d.]+)", fit.equation())
    numbers = [float(sign.strip("=") + digits) for sign, digits in printed]
    assert_allclose(numbers, fit.classification_functions.to_numpy().T.ravel(), rtol=1e-5)


def test_the_equation_says_what_was_learned():
    text = formda.lda("two ~ scale(x0) + poly(x1, 2)", DATA).equation()
    mean, sd = re.search(r"scale\(x\) is \(x ([-+] \S+)\) / (\S+)\.", text).groups()
    assert_allclose([-eval(mean), float(sd)], [DATA["x0"].mean(), DATA["x0"].std()])
    z = eval(re.search(r"with z = (.*) for", text)[1], {"x": DATA["x1"]})
    sums = [s.replace("×", "*").replace("^", "**") for s in re.findall(r"\[\d\] = (.*)", text)]
    basis = np.array([eval(s, {"z": z}) for s in sums])
    assert_allclose(basis @ basis.T, np.eye(2), atol=1e-9)


def test_the_equation_gives_the_codes_and_quotes_odd_names():
    data = DATA.rename(columns={"x0": "a-b", "x1": "score"})
    text = formda.lda("two ~ as.numeric(grade) + `a-b` + score", data).equation()
    assert "For grade, count 4 as 1, 3 as 2, none as 3." in text
    assert "× `a-b`" in text and "× `score`" in text


def test_the_equation_tells_its_centers_apart():
    text = formda.lda("two ~ I(center(x0) * center(year))", DATA).equation()
    shifts = [-eval(shift) for shift in re.findall(r"first\) is x ([-+] \S+)\.", text)]
    assert_allclose(shifts, DATA[["x0", "year"]].mean())


def test_a_trees_equation():
    text = formda.cart("species ~ .", formda.datasets.load("iris")).equation()
    assert text.splitlines()[0].split(" (")[0].split() == "If petal_length < 2.45: setosa".split()


class Reversed(DerivedDiscriminant):
    def predict_proba(self, x):
        return super().predict_proba(x)[:, ::-1]


def test_what_cannot_be_written_out_is_refused(monkeypatch):
    monkeypatch.setattr(formda.registry, "_loaded", {})
    reversing = lambda sample: Reversed.fit(sample, np.eye(2))  # noqa: E731
    formda.register(Method("own", reversing, priors=True, results=CanonicalResults))
    for name, options in [("knn", {"k": 1}), ("lda", {"rule": "small-sample"}), ("own", {})]:
        fit = formda.fit(name, "two ~ x0 + x1", DATA, **options)
        for write in (fit.equation, fit.as_scorer):
            with pytest.raises(FormdaError, match=r"cannot be written out.*save\("):
                write()
    wide = formda.rda("group ~ .", simulate(30, 201, 2), pooling=0.5, shrinkage=1)
    with pytest.raises(FormdaError, match="20,301 products"):
        wide.equation()
    with pytest.raises(FormdaError, match="too intricate"):
        formda.lda("group ~ bs(x0, df=4)", DATA).equation()
    for term in ("np.sinc(x0)", "cc(x0, 3)", "kind.str.lower()", "I(x0 * (item > 'lo'))"):
        with pytest.raises(FormdaError, match="A spreadsheet cannot"):
            formda.lda(f"group ~ {term}", DATA).as_scorer()
    with pytest.raises(FormdaError, match=r"Pass rows=\d+ or fewer"):
        formda.lda(PLAIN, DATA).as_scorer(10**6)


TERMS = [
    "log(x0 + 9) + sqrt(abs(x1)) + I(-x2^2) + log(year, base=2) + pmax(x0, x1) + plogis(x1)",
    "poly(x0, 3) + scale(year) + I(center(x1) * scale(x2)) + clr(year, code)",
    "bs(x0, df=5) + ns(x1, df=3) + cr(x2, df=3) + bs(year, df=2, degree=1)",
    "cut(x0, c(-Inf, 0, 1, Inf)) + I(x1 > 0 & kind != 'u') + ifelse(flag, x2, 0) + flag",
    "factor(code, levels=1:3, labels=c('a', 'b', 'c')) + relevel(kind, 'v*') + as.numeric(item)",
    "interaction(kind, item) + I(x0 * (code %in% c(1, 3))) + I(as.numeric(item) + x1)",
    "as.numeric(grade) + factor(ends) + interaction(flag, x0 > 0)",
    "I(as.numeric(grade) * x0) + as.numeric(ends)",
]
WORKBOOKS = [
    *RULES,
    *(("logistic", f"two ~ {terms}", {"penalty": 1}) for terms in TERMS),
    ("cart", PLAIN + " + item + flag + log(x2 + 9)", {"cp": 0, "min_split": 6, "costs": COSTS}),
    ("cart", "x0 ~ x1 + kind + item + x2", {"cp": 0.002, "task": "regression"}),
]
NASTY = DATA.rename(columns={"x0": "=1+1"}).replace(
    {"kind": {"u": '"&A1&"', "U": "=2+2"}, "group": {"g0": "=A1", "g1": "@x"}}
)


def typed(fit, rows):
    book = openpyxl.load_workbook(BytesIO(fit.as_scorer(len(rows) + 1)))
    for column in book["Cases"].iter_cols(max_col=len(fit.encoder.sources), max_row=len(rows) + 1):
        for cell, value in zip(column[1:], rows.get(column[0].value, ()), strict=False):
            cell.value = None if pd.isna(value) else value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    return book


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_workbook_in_libreoffice(tmp_path):
    gappy = NEW.assign(x0=NEW["x0"].mask(NEW.index == 1), kind=NEW["kind"].mask(NEW.index == 2))
    gappy.loc[3:4, "x0"] = [0, 1]  # on the breaks of cut()
    gappy.loc[5, ["x0", "x1", "x2"]] = [-6, 6, 6]  # beyond the knots
    cases = [(formda.fit(name, formula, DATA, **own), gappy) for name, formula, own in WORKBOOKS]
    cases.append((formda.lda("group ~ `=1+1` + kind + I(x1 * (kind == '=2+2'))", NASTY), NASTY[:9]))
    wrong = pd.DataFrame({"x0": ["1,5", 99, 1, -20, None], "kind": ["u", "u", "V*", "u", "u"]})
    cases.append((formda.lda("two ~ log(x0 + 9) + kind", DATA), wrong))
    for k, (fit, rows) in enumerate(cases):
        typed(fit, rows).save(tmp_path / f"{k}.xlsx")
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'own').as_uri()}", "--headless"]
    command += ["--convert-to", "xlsx", "--outdir", "done", *map(str, tmp_path.glob("*.xlsx"))]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    found = [
        pd.read_excel(tmp_path / f"done/{k}.xlsx", engine="openpyxl") for k in range(len(cases))
    ]

    assert found.pop()["Note"].str.strip().tolist()[:5] == [
        "x0 is no number.",
        "x0 is far outside the training range.",
        "kind is not in its list.",
        "x0 is far outside the training range.",
        "The row is incomplete.",
    ]
    scores = found[0].filter(like="Score(").iloc[0]
    assert_allclose(scores, by_hand(cases[0][0].equation(), dict(gappy.iloc[0]))[2], atol=1e-3)
    for (fit, rows), sheet in zip(cases, found, strict=False):
        sheet, expected = sheet[: len(rows)], fit.predict(rows)
        if fit.is_classifier:
            assert sheet["Predicted"].astype(str).equals(expected.astype(str)), fit
            proba = sheet.filter(like="P(").astype(float)
            assert_allclose(proba, fit.predict_proba(rows), 0, 1e-9, err_msg=str(fit))
        else:
            assert_allclose(sheet["Predicted"], expected, 1e-12)


def test_users_text_is_never_a_formula():
    labels = {"=1+1": "=3+3"}
    fit = formda.cart("group ~ `=1+1` + kind", NASTY, cp=0, variable_labels=labels)
    book = openpyxl.load_workbook(BytesIO(fit.as_scorer(1)))
    cells = [cell for sheet in book for row in sheet for cell in row if cell.value is not None]
    own = {"=1+1", "=2+2", "=A1", '"&A1&"'}
    assert {c.value for c in cells if c.data_type == "s"} >= own
    assert not any(text in c.value for c in cells if c.data_type == "f" for text in own)
    assert book["Cases"].data_validations.dataValidation[1].formula1.startswith("Rule!")
