"""A saved rule scores a file in chunks, and nothing depends on where they end."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formda
from formda.cli import main
from formda.files import chunks, delimited, saving

pytestmark = pytest.mark.filterwarnings("ignore::formda.FormdaWarning")

N = 1500
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "id": [f"{i:05}" for i in range(N)],
        "g": np.resize(["a", "b", "b"], N),
        "x": RNG.normal(size=N).round(2) + np.resize([2, 0, 0], N),
        "n": np.r_[RNG.integers(1, 9, N - 1), 2.5],  # whole, but for the last
        "site": np.r_[["007"] * 300, ["1.10"] * 300, ["NA", "x, y"] * 450],
        "dose": np.resize([0.5, 1, 2, np.nan, 1], N),
        "ok": RNG.random(N) < 0.5,
    }
)
FIT = formda.lda("g ~ x + log(n) + site + factor(dose) + ok", DATA)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 2100)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 12_000)
    FIT.save("rule.json")


def score(*flags, source="new.csv", output="out.csv"):
    return main(["predict", "rule.json", source, "--output", output, *flags])


@pytest.mark.parametrize(
    ("sep", "decimal", "end", "quoting"), [(",", ".", "\n", 0), (";", ",", "\r\n", 2)]
)
def test_any_size_of_block_gives_the_same_bytes(monkeypatch, sep, decimal, end, quoting):
    text = DATA.to_csv(index=False, sep=sep, decimal=decimal, lineterminator=end, quoting=quoting)
    Path("new.csv").write_bytes(f"Title{end}{end}{text}{end}Source: me{end}".encode())
    outputs = set()
    for size in (7_001, 20_000, 10**6):
        monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
        monkeypatch.setattr(saving, "_ROWS_AT_ONCE", size // 50)
        assert score() == 0
        outputs.add(Path("out.csv").read_bytes())
    (output,) = outputs
    assert [line.rsplit(sep, 5)[0] for line in output.decode("utf-8-sig").split(end)] == text.split(
        end
    )
    for cells in (707, 10**6):  # which may move a score's last binary digit
        monkeypatch.setattr(chunks, "CHUNK_CELLS", cells)
        assert score() == 0
        saved = pd.read_csv("out.csv", sep=sep, decimal=decimal, float_precision="round_trip")
        np.testing.assert_allclose(saved[["p_a", "p_b"]], FIT.predict_proba(DATA), rtol=1e-13)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("parquet", "parquet"),
        ("parquet", "csv"),
        ("xlsx", "tsv"),
        ("csv", "parquet"),
        ("csv", "tsv"),
    ],
)
def test_every_format_gives_the_rules_answers(monkeypatch, source, output):
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 700)
    new = DATA[::5].assign(g=pd.Categorical(DATA["g"][::5])).reset_index(drop=True)
    new = new.assign(ok=new["ok"].astype("boolean").mask(new.index > 290), note="@a+1")
    getattr(new, "to_excel" if source == "xlsx" else f"to_{source}")(f"new.{source}", index=False)
    assert score(source=f"new.{source}", output=f"out.{output}") == 0
    saved = formda.read(f"out.{output}")
    assert (saved["id"].tolist(), set(saved["note"])) == (new["id"].tolist(), {"@a+1"})
    assert output == "parquet" or Path(f"out.{output}").read_text().count("'@a+1") == len(new)
    np.testing.assert_allclose(saved["LD1"], FIT.transform(new)["LD1"], rtol=1e-9)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("9,a,1.5,2,008,1,True", "'site' has '008' (first in row 1402)"),
        ("9,a,high,2,007,1,True", "line 1,402 has 'high' in 'x'"),
        ('9,a,"1,5",2,007,1,True', "line 1,402 has '1,5' in 'x'"),
        ("9,a,15%,2,007,1,True", "line 1,402 has '15%' in 'x'"),
        ("9,a,1.5,0,007,1,True", "log(n) is infinite or undefined in row 1402"),
        ("9,a,1.5,2,007,1,True,more", "line 1,402 has more cells"),
    ],
)
def test_a_late_fault_names_its_line_and_leaves_no_file(capsys, line, cause):
    lines = DATA.to_csv(index=False).splitlines()
    Path("new.csv").write_text("\n".join([*lines[:1401], line, *lines[1401:]]))
    assert score() == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n"), cause in printed.err) == ("", 1, True), printed
    assert {path.name for path in Path().iterdir()} == {"new.csv", "rule.json"}


def test_a_missing_column_and_a_damaged_rule(capsys):
    DATA.rename(columns={"site": "Site"}).to_csv("new.csv", index=False)
    assert score() == 2
    assert "no column 'site' in the data. Did you mean 'Site'" in capsys.readouterr().err
    Path("rule.json").write_text(Path("rule.json").read_text()[:-99])
    assert score() == 2
    assert ("rule.json" in capsys.readouterr().err, Path("out.csv").exists()) == (True, False)


def test_a_row_of_totals_is_never_scored(capsys):
    for n, status in (50, 0), (N, 2):
        total = f",Total,{DATA['x'][:n].sum():.2f},{DATA['n'][:n].sum()},,,\n"
        Path("new.csv").write_text(DATA[:n].to_csv(index=False) + total)
        assert score() == status
    assert len(pd.read_csv("out.csv")) == 50
    assert "--skip 1502" in capsys.readouterr().err


def test_counts_flags_and_incomplete_rows(capsys):
    new = DATA.assign(x=DATA["x"].mask(DATA.index.isin([3, 1400]), 500))
    new.to_csv("new.csv", index=False)
    assert main(["predict", "rule.json", "new.csv"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Formula: g ~ x" in printed
    assert "No. without a result: 300" in printed
    assert "No. out of range: 2 " in printed
    assert f" b {(FIT.predict(new) == 'b').sum()} " in printed.split("Predicted groups")[1]
    assert score("--missing", "keep", "--min-posterior", "0.7") == 0
    saved = pd.read_csv("out.csv")
    assert saved["out_of_range"].dropna().to_dict() == {3: "x", 1400: "x"}
    assert saved["predicted"].equals(FIT.predict(new, 0.7, "keep").rename("predicted"))


def test_a_rule_is_saved_with_the_other_outputs_or_not_at_all():
    flags = ["group ~ price + lot", "homes", "--output", "o.csv", "--save", "r.json", "--save"]
    assert main(["knn", *flags, "r.xlsx"]) == 2  # which has no workbook
    assert [path.name for path in Path().iterdir()] == ["rule.json"]
    assert main(["lda", *flags, "r.xlsx"]) == 0
    homes = formda.datasets.load("homes")
    assert (
        formda.load("r.json").predict(homes).tolist() == pd.read_csv("o.csv")["predicted"].tolist()
    )
    assert "Cases" in pd.ExcelFile("r.xlsx").sheet_names


def rule_and_rows(formula, text, data=DATA):
    (fit := formda.lda(formula, data)).save("rule.json")
    Path("new.csv").write_text(text)
    return fit


def test_a_line_number_is_for_one_file(capsys):
    DATA[:60].to_csv("old.csv", index=False)
    DATA[:9].to_csv("new.csv", index=False)
    flags = ["--skip", "3", "--predict", "new.csv", "--output", "o.csv", "--save", "r.json"]
    assert main(["lda", "g ~ x", "old.csv", *flags]) == 0
    assert "--skip is for 'old.csv' alone" in capsys.readouterr().err
    expected = formda.lda("g ~ x", DATA[:60].drop(1)).predict_proba(DATA[:9])
    np.testing.assert_allclose(pd.read_csv("o.csv")[["p_a", "p_b"]], expected)


@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
def test_the_saved_cells_are_those_that_were_scored(capsys, ending):
    data = DATA.assign(c=np.resize(["1.1", "1.10", "2a", "1.1"], N))
    rule_and_rows("g ~ x + factor(c) + site", "c,site,x\n1.1,NA,1\n1.10,007,NA\n1.10,007,2\n", data)
    name = f"out.{ending}"
    assert score(output=name) == 0
    as_stored = {"dtype": object, "na_filter": False}
    saved = pd.read_excel(name, **as_stored) if ending == "xlsx" else pd.read_parquet(name)
    assert saved.iloc[:2, :2].to_numpy().tolist() == [["1.1", "NA"], ["1.10", "007"]]
    assert "note" not in capsys.readouterr().err


@pytest.mark.parametrize("label", ["NA", "007"])
def test_a_bare_na_among_quoted_labels_is_missing(label):
    fit = rule_and_rows("g ~ x + site", f'"site","x"\nNA,0.5\n"{label}",0.5\n')
    assert score() == 0
    expected = fit.predict_proba(pd.DataFrame({"site": [None, label], "x": 0.5}))
    np.testing.assert_allclose(pd.read_csv("out.csv")[["p_a", "p_b"]], expected)


def test_one_decimal_mark_holds_for_a_scored_file(capsys):
    rule_and_rows("g ~ x", text := "x;t\n" + "1;-Inf\n2;--\n" * 2000 + "1,5;--\n")
    assert score() == 0
    assert not {".", "'"} & set(Path("out.csv").read_text())
    for mixed in (text + "1.5;--\n", "x;t\n1;a\n1,5;a\n1.5;a\n"):
        Path("new.csv").write_text(mixed)
        assert score() == 2
        assert "'1.5' in 'x', while the decimal mark is ','" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [["--test", "0.3"], ["--subset", "n > 3"]])
def test_a_repeated_index_changes_no_score(flags):
    for name, index in {"a": np.arange(200) % 7, "b": range(200)}.items():
        DATA[:200].set_axis(index).to_parquet("in.parquet")
        assert main(["lda", "g ~ x", "in.parquet", *flags, "--output", f"{name}.csv"]) == 0
    assert pd.read_csv("a.csv").iloc[:, 1:].equals(pd.read_csv("b.csv"))


def test_an_unseen_code_is_named_as_written(capsys):
    rule_and_rows("g ~ x + factor(k)", "k,x\n1,1\n,3\n2,5\n", DATA.assign(k=DATA.index % 2))
    assert score() == 2
    assert "has 2 (first" in capsys.readouterr().err


def test_codes_for_labels_are_refused_with_what_works(capsys):
    data = DATA.assign(sex=pd.Categorical(np.resize(["m", "f"], N)))
    data.attrs["value_labels"] = {"sex": {1: "m", 2: "f"}}
    rule_and_rows("g ~ x + sex", text := "sex,x\n1,0.5\n2,1.5\n", data)
    assert score() == 2
    assert "fit with factor(sex)" in capsys.readouterr().err
    fit = rule_and_rows("g ~ x + factor(sex)", text, data)
    assert score() == 0
    expected = fit.predict_proba(pd.DataFrame({"sex": ["m", "f"], "x": [0.5, 1.5]}))
    np.testing.assert_allclose(pd.read_csv("out.csv")[["p_a", "p_b"]], expected)
