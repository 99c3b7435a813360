import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formda
from formda.cli import main
from formda.cli.arguments import commands

FORMULA = "group ~ price + bedrooms + lot"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, homes):
    monkeypatch.chdir(tmp_path)
    homes.to_csv("homes.csv", index=False, sep=";")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "name", "options"),
    [
        ("discriminant", "lda", {}),
        (
            "discriminant --covariance separate --priors 0.2,0.3,0.5",
            "qda",
            {"priors": [0.2, 0.3, 0.5]},
        ),
        (
            "stepwise --keep bedrooms;lot --f-enter 10",
            "stepwise",
            {"keep": [["bedrooms"], ["lot"]], "f_enter": 10},
        ),
        ("kmeans --k 2:4 --no-standardize", "kmeans", {"k": [2, 3, 4], "standardize": False}),
        ("cart --cp 0.05 --weights bedrooms", "cart", {"cp": 0.05, "weights": "bedrooms"}),
    ],
)
def test_a_command_prints_the_summary_of_the_same_call(capsys, homes, arguments, name, options):
    command, *flags = arguments.split()
    for source in ("homes", "homes.csv"):
        assert main([command, FORMULA, source, *flags]) == 0
        assert (
            capsys.readouterr().out == f"{formda.fit(name, FORMULA, homes, **options).summary()}\n"
        )


def test_flags_for_refits_and_the_equation(capsys, homes):
    flags = ["--permutations", "19", "--importance", "--learning-curve", "--equation"]
    assert main(["lda", FORMULA, "homes.csv", *flags]) == 0
    text, fit = capsys.readouterr().out, formda.lda(FORMULA, homes)
    assert re.search(rf"Validated hit rate +{fit.loo().accuracy:.3f} +\.050", text)
    assert re.search(rf"price +{fit.permutation_importance()['importance']['price']:.3f}", text)
    assert "Learning curve" in text and text.endswith(fit.equation() + "\n")
    assert main(["kmeans", "~ price + lot", "homes.csv", "--k", "2", "--importance"]) == 2


def test_priors_and_costs_by_label(capsys, homes):
    flags = [
        "--priors",
        "Stone Brook=.5,Brookside=.2,Clear Creek=.3",
        "--costs",
        "Clear Creek:Brookside=4",
    ]
    main(["discriminant", FORMULA, "homes", *flags])
    fit = formda.discriminant(
        FORMULA, homes, priors=[0.2, 0.3, 0.5], costs={("Clear Creek", "Brookside"): 4}
    )
    assert capsys.readouterr().out == f"{fit.summary()}\n"


def test_compare_and_mds_save_reports_and_figures(folder):
    assert (
        main(
            [
                "compare",
                FORMULA,
                "homes",
                "--methods",
                "lda,qda",
                "--cv",
                "5",
                "--report",
                "c.md",
                "--plot",
                "c.png",
            ]
        )
        == 0
    )
    assert "5-fold" in (folder / "c.md").read_text(encoding="utf-8")
    assert (folder / "c.png").read_bytes()[1:4] == b"PNG"
    formda.datasets.load("cities").to_csv("cities.csv")
    assert main(["mds", "--dissimilarities", "cities.csv", "--output", "map.csv"]) == 0
    assert pd.read_csv("map.csv", index_col=0).loc["Athens"].index.tolist() == ["Dim1", "Dim2"]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_predictions_are_added_to_the_inputs_rows(homes, ending):
    new = pd.DataFrame(
        {
            "id": ["007", "008"],
            "lot": [9000, None],
            "bedrooms": 2,
            "price": 320_000,
            "predicted": "mine",
        }
    )
    new.to_csv("new.csv", index=False)
    assert (
        main(
            ["discriminant", FORMULA, "homes", "--predict", "new.csv", "--output", f"out.{ending}"]
        )
        == 0
    )
    scored = formda.read(f"out.{ending}")
    pd.testing.assert_frame_equal(scored[new.columns], new)
    assert scored["new_predicted"].astype("str").fillna("").tolist() == ["Stone Brook", ""]
    expected = formda.discriminant(FORMULA, homes).predict_proba(new).iloc[0, 2]
    assert scored["new_p_Stone Brook"][0] == pytest.approx(expected)


def test_no_cell_of_the_output_is_a_formula(homes, folder):
    import openpyxl

    names = {"Brookside": "=1+1", "Clear Creek": "{=SUM(A1)}", "Stone Brook": "@a, b"}
    homes.assign(group=homes["group"].map(names), lot=-homes["lot"]).to_csv("odd.csv", index=False)
    for ending in ("csv", "xlsx"):
        main(["discriminant", FORMULA, "odd.csv", "--output", f"out.{ending}"])
    saved = pd.read_csv("out.csv")
    assert set(saved["predicted"]) == {"'=1+1", "{=SUM(A1)}", "'@a, b"}
    assert saved["lot"].tolist() == (-homes["lot"]).tolist()
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert "=1+1" in {cell.value for cell in cells}


@pytest.mark.parametrize("existed", [True, False])
def test_a_locked_output_leaves_the_others_as_they_were(folder, monkeypatch, capsys, existed):
    def replace(self, target, real=Path.replace):
        if Path(target).name == "b.md":
            raise PermissionError(13, "Permission denied")
        return real(self, target)

    before = {"b.md": "old"} | ({"a.txt": "old"} if existed else {})
    Path("out").mkdir()
    for name, text in before.items():
        Path("out", name).write_text(text)
    monkeypatch.setattr(Path, "replace", replace)
    assert main(["lda", FORMULA, "homes", "--report", "out/a.txt", "--report", "out/b.md"]) == 2
    assert "b.md" in capsys.readouterr().err
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == before


def test_a_pipe_with_a_code_page_gets_every_character(folder, monkeypatch):
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["lda", FORMULA, "homes"]) == 0
    assert "n − g" in pipe.buffer.getvalue().decode()


def test_times_with_a_zone_and_names_with_a_tilde_are_saved(homes, folder):
    homes.assign(sold=pd.Timestamp("2020-05-01 12:00", tz="Europe/Oslo")).to_parquet("in.parquet")
    assert main(["lda", FORMULA, "in.parquet", "--output", "~scored.xlsx"]) == 0
    assert pd.read_excel(Path.cwd() / "~scored.xlsx")["sold"][0] == "2020-05-01T12:00:00+02:00"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["discriminat"], "Did you mean 'discriminant'"),
        (["discriminant", FORMULA], "required"),
        (["discriminant", "group ~ prize", "homes"], "Did you mean 'price'"),
        (["discriminant", FORMULA, "home"], "Did you mean 'homes'"),
        (["discriminant", FORMULA, "absent.csv"], "no file"),
        (["discriminant", FORMULA, "homes", "--prior", "equal"], "--priors"),
        (["discriminant", FORMULA, "homes", "--costs", "a lot"], "cannot read"),
        (["discriminant", FORMULA, "homes", "--predict", "homes.csv"], "needs --output"),
        (["discriminant", FORMULA, "homes.csv", "--output", "./homes.csv"], "never overwritten"),
        (
            ["discriminant", FORMULA, "homes", "--predict", "homes.csv", "--output", "homes.csv"],
            "never overwritten",
        ),
        (
            ["discriminant", FORMULA, "homes", "--report", "r.xlsx", "--output", "r.xlsx"],
            "two outputs",
        ),
        (
            [
                "discriminant",
                FORMULA,
                "homes",
                "--report",
                "r.md",
                "--predict",
                "iris",
                "--output",
                "o.csv",
            ],
            "no column",
        ),
        (
            [
                "discriminant",
                FORMULA,
                "homes",
                "--report",
                "r.md",
                "--plot",
                "p.png",
                "--kind",
                "pie",
            ],
            "'scores'",
        ),
    ],
)
def test_an_error_is_one_line_and_touches_no_file(capsys, folder, arguments, cause):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_the_readers_advice_names_flags(capsys, folder):
    (folder / "a.csv").write_text("g;x\na;1,234\nb;2\n")
    main(["discriminant", "g ~ x", "a.csv"])
    assert "--decimal '.'" in capsys.readouterr().err


@pytest.mark.parametrize("command", [c for c in commands() if c != "methods"])
def test_help_describes_every_option(capsys, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    with pytest.raises(SystemExit):
        main([command, "--help"])
    text = capsys.readouterr().out
    assert "--output" in text or "--report" in text
    assert "  (default" not in text  # a default with no words before it


def test_the_module_runs_with_an_exit_status():
    done = subprocess.run(
        [sys.executable, "-m", "formda", "discriminant", "a ~ b", "iris"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_the_output_keeps_the_cells_and_dialect_of_the_input(folder):
    rows = [f"{i};90210;{i % 2};-{i % 7},50" for i in range(400)]
    rows += ["123456789012345678;02134;1;3,0", ";00501;0;2"]
    Path("in.csv").write_text("id;zip;g;x\n" + "\n".join(rows) + "\n")
    assert main(["lda", "g ~ x", "in.csv", "--output", "out.csv"]) == 0
    lines = Path("out.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [line.rsplit(";", 4)[0] for line in lines] == rows
    saved = formda.read("out.csv")
    assert (saved["p_0"] + saved["p_1"]).round(9).eq(1).all()


def test_the_output_keeps_the_cells_of_a_workbook(folder):
    import openpyxl

    rows = [[f"{i + 1}E1", "100", i % 2, i % 7 + 0.5, True] for i in range(40)]
    rows += [["7E2", "200", 0, "n/a", False], ["8E2", "300", 1, -99, False]]
    book = openpyxl.Workbook()
    for row in [["well", "code", "g", "x", "seen"], *rows]:
        book.active.append(row)
    book.save("in.xlsx")
    for ending in ("xlsx", "csv"):
        assert main(["lda", "g ~ x", "in.xlsx", "--na=-99,n/a", "--output", f"out.{ending}"]) == 0
    saved = list(openpyxl.load_workbook("out.xlsx").active.values)[1:]
    assert [list(row[:5]) for row in saved] == rows
    assert [row[5] is None for row in saved] == [False] * 40 + [True] * 2
    lines = Path("out.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [line.split(",")[:5] for line in lines] == [list(map(str, row)) for row in rows]


def test_rows_outside_a_subset_are_saved_blank(homes, folder):
    condition = "bedrooms %in% c(2, 3)"
    assert main(["lda", FORMULA, "homes.csv", "--subset", condition, "--output", "out.csv"]) == 0
    inside, saved = homes["bedrooms"].isin([2, 3]), formda.read("out.csv")["predicted"]
    assert saved.notna().tolist() == inside.tolist()
    assert saved.dropna().tolist() == formda.lda(FORMULA, homes[inside]).predict().tolist()


def test_a_labelled_survey_goes_to_readable_names_by_following_the_messages(folder, capsys, rng):
    import pyreadstat

    data = pd.DataFrame(
        {
            "g": np.arange(90) % 2 + 1,
            "q1": rng.integers(1, 4, 90),
            "q2": rng.integers(1, 3, 90),
            "q3": rng.integers(0, 100, 90),
        },
        dtype=float,
    )
    data.loc[:3, "q3"] = -9
    codes = {"g": {1: "Loyal", 2: "Lost"}, "q1": {1: "Low", 2: "Middle", 3: "High"}}
    codes |= {"q2": {1: "business", 2: "private"}, "q3": {-9: "Refused"}}
    labels = ["Customer", "Satisfaction", "Purpose", "Score"]
    pyreadstat.write_sav(data, "s.sav", column_labels=labels, variable_value_labels=codes)
    assert main(["discriminant", "g ~ .", "s.sav"]) == 2
    assert '--na="q3=-9"' in capsys.readouterr().err
    assert main(["discriminant", "g ~ .", "s.sav", "--na=q3=-9", "--labels", "g,q2"]) == 0
    printed = capsys.readouterr().out
    assert "Purpose: private (vs business)" in printed
    assert "\nSatisfaction  " in printed
    assert "Loyal" in printed


def test_a_hold_out_is_a_share_a_column_or_a_file(capsys, homes):
    fit = formda.lda(FORMULA, homes, test=0.3)
    marks = homes.index.isin(fit.holdout.predicted.index)
    homes.assign(part=1 * marks).to_csv("marked.csv", index=False)
    homes[~marks].to_csv("train.csv", index=False)
    homes[marks].to_csv("test.csv", index=False)
    for source, test in {"train.csv": "test.csv", "homes": "0.3", "marked.csv": "part"}.items():
        assert main(["lda", FORMULA, source, "--test", test, "--output", "out.csv"]) == 0
        assert str(fit.summary().table("Classification")) in capsys.readouterr().out
    saved = pd.read_csv("out.csv")
    assert saved["held_out"].tolist() == marks.tolist()
    assert saved["predicted"].tolist() == fit.predict(homes).tolist()
    np.testing.assert_allclose(saved[["LD1", "LD2"]], fit.transform(homes))
    assert main(["compare", FORMULA, "homes", "--methods", "lda,qda", "--test", "0.3"]) == 0
    both = formda.compare(FORMULA, homes, ["lda", "qda"], test=0.3)
    assert capsys.readouterr().out == f"{both.summary()}\n"


def test_checks_shares_and_undecided_rows(capsys, homes):
    flags = "--assumptions --bootstrap 50 --predict homes --output out.csv --min-posterior .8"
    assert main(["lda", FORMULA, "homes", *flags.split(), "--report", "all.txt"]) == 0
    fit = formda.lda(FORMULA, homes)
    for text in (capsys.readouterr().out, Path("all.txt").read_text(encoding="utf-8")):
        assert fit.assumptions().tables[-1].title in text
        assert fit.bootstrap(50).summary().tables[0].title in text
        assert f"{fit.group_shares(homes)['upper'].iloc[0]:.1%}" in text.split("Group shares")[1]
    undecided = fit.predict_proba().max(axis=1) < 0.8
    assert pd.read_csv("out.csv")["predicted"].isna().tolist() == undecided.tolist()
    homes[:1].to_csv("one.csv", index=False)
    assert main(["lda", FORMULA, "homes", "--predict", "one.csv", "--output", "out.csv"]) == 0


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--missing keep", {"missing": "keep"}),
        ("--robust", {"robust": True}),
        ("--shrinkage cv", {"shrinkage": "cv"}),
        ("--rotate varimax", {"rotate": "varimax"}),
    ],
)
def test_options_for_hard_data_reach_the_scores(homes, flags, options):
    data = homes.assign(lot=homes["lot"].mask(homes.index % 20 == 0))
    data.to_csv("gaps.csv", index=False)
    assert main(["discriminant", FORMULA, "gaps.csv", *flags.split(), "--output", "out.csv"]) == 0
    expected = formda.discriminant(FORMULA, data, **options).transform()
    np.testing.assert_allclose(pd.read_csv("out.csv")[expected.columns], expected)


def test_the_paper_is_the_report(homes):
    assert main(["lda", FORMULA, "homes", "--test", ".3", "--paper", "p.tex", "--digits", "3"]) == 0
    files = formda.lda(FORMULA, homes, test=0.3).report().as_files("p.tex", 3)
    assert {path: Path(path).read_bytes() for path in files} == files


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--test 30", "between 0 and 1"),
        ("--test prize", "Did you mean 'price'"),
        ("--test homes.csv", "are training rows"),
        ("--bootstrap 0", "at least|from"),
        ("--min-posterior 2 --output out.csv", "from 0 to 1"),
        ("--min-posterior .5", "needs --output"),
        ("--digits -1", "digits"),
        ("--paper first.txt", "two outputs"),
        ("--report r.tex --plot r-figure1.png", "two outputs"),
    ],
)
def test_a_bad_flag_leaves_no_file(capsys, folder, flags, cause):
    assert main(["lda", FORMULA, "homes", "--report", "first.txt", *flags.split()]) == 2
    assert re.search(cause, capsys.readouterr().err)
    assert [path.name for path in folder.iterdir()] == ["homes.csv"]


def test_a_benchmark_of_several_files(folder, homes, capsys):
    homes[::2].to_csv("half.csv", index=False)
    command = ["benchmark", FORMULA, "homes.csv", "half.csv", "--priors", "equal", "--cv", "3"]
    assert main([*command, "--methods", "lda,qda", "--control", "qda", "--cache", "1"]) == 0
    frames, own = {"homes": homes, "half": homes[::2]}, {"priors": "equal"}
    sets = {name: (FORMULA, data, own) for name, data in frames.items()}
    expected = formda.benchmark(sets, ["lda", "qda"], cv=3, control="qda").summary()
    assert str(expected.table("Validated expected cost")) in capsys.readouterr().out
    assert len(list((folder / "1").iterdir())) == 4
    assert main(command) == main([*command, "./half.csv", "--methods", "lda"]) == 2
    assert re.search("(?s)Give the methods.*given twice", capsys.readouterr().err)
