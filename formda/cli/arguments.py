"""The commands and their options, generated from the registry."""

import argparse
import inspect
import re
import textwrap
from collections.abc import Callable
from importlib import metadata
from typing import Any, NoReturn

from formda import datasets, registry
from formda.api import as_function
from formda.benchmarking.running import benchmark
from formda.cli.values import CONVERTERS, literal
from formda.comparison.comparing import compare
from formda.errors import FormdaError, suggestion
from formda.files.reading import SCOPES, read
from formda.model.method import Method
from formda.options import MATRICES

EXAMPLES = """examples:
  formda discriminant "group ~ price + bedrooms + lot" homes
  formda discriminant "group ~ ." survey.sav --priors equal --report analysis.docx
  formda discriminant "group ~ ." survey.sav --test 0.3 --paper paper.docx
  formda discriminant "group ~ ." survey.csv --predict new.csv --output scored.csv
  formda discriminant "group ~ ." survey.csv --save rule.json
  formda predict rule.json next_year.csv --output scored.csv
  formda compare "group ~ ." survey.xlsx --report comparison.html
  formda kmeans "~ price + lot" homes --k 2:6
  formda mds --dissimilarities cities --plot map.png"""

# Options whose help the docstrings do not give in a form that suits a command line.
HELP = {
    "priors": "proportional, equal, a list such as 0.2,0.8, or by group: a=0.2,b=0.8",
    "costs": "true:assigned=cost, such as sick:well=10,well:sick=2; a benefit is negative",
    "weights": "the column of weights",
    "subset": 'the rows to fit, such as "age > 18 & site != 2"',
    "variable_labels": 'what to print for columns, such as "q1=Age;q2=Income"',
    "sample_size": "with more cases than this, fit on a seeded sample",
    "dissimilarities": "a square table in place of FORMULA and DATA; repeat it for several",
    "similarities": "the same, if a larger number means more alike; each is taken from the largest",
    "methods": "names with commas between them; see formda methods",
    "test": "the hold-out sample: a share such as 0.3, a column of true and false, or a file",
    "cv": "the number of folds, or loo",
    "keep": "terms forced in first, with commas between them and semicolons between blocks",
}
READ_HELP = {
    "missing": 'the marks that mean missing, such as NA,-99; or by column, "q1=-9,-8;q2=99"',
    "labels": "the labelled columns that become categories; the others stay numbers",
    "skip": "the lines to leave out, from 1, with commas between them",
}
RESAMPLES, SUBSAMPLES = 2000, 100
# Reading has an option called missing too.
READ_FLAGS = {name: "na" if name == "missing" else name for name in SCOPES}


class Parser(argparse.ArgumentParser):
    """Errors are one line, like all of formda's."""

    def __init__(self, prog: str, description: str, **settings: Any) -> None:
        super().__init__(
            prog,
            description=description,
            allow_abbrev=False,
            conflict_handler="resolve",
            **settings,
        )

    def error(self, message: str) -> NoReturn:
        """Raise, and suggest the nearest flag for an unknown one."""
        unknown = re.match(r"unrecognized arguments: (--[\w-]+)", message)
        hint = (
            suggestion(unknown[1], self._option_string_actions)
            if unknown
            else f"See {self.prog} --help."
        )
        raise FormdaError(f"{message[0].upper()}{message[1:]}. {hint}")


def commands() -> list[str]:
    """The four fixed commands, and one for each method."""
    return ["discriminant", "compare", "benchmark", "predict", "methods", *registry.names()]


def top_parser() -> Parser:
    """The parser of the command's name."""
    description = (
        "Discriminant analysis and its sibling methods, from an R-style formula.\n\n"
        "commands:\n"
        "  discriminant  linear or quadratic discriminant analysis\n"
        "  compare       several classifiers on the same folds\n"
        "  benchmark     several classifiers on several files, with tests of their ranks\n"
        "  predict       score a file with a rule that --save wrote\n"
        "  methods       list the methods; each is a command too:\n"
        + textwrap.fill(
            ", ".join(registry.names()), 80, initial_indent=" " * 16, subsequent_indent=" " * 16
        )
    )
    parser = Parser(
        "formda", description, epilog=EXAMPLES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "command", metavar="COMMAND", help="formda COMMAND --help lists its options"
    )
    parser.add_argument(
        "--version", action="version", version=f"formda {metadata.version('formda')}"
    )
    return parser


def method_parser(command: str, method: Method) -> Parser:
    """The parser of one method."""
    parser = _analysis_parser(command, as_function(method), method.dissimilarities)
    rows = parser.add_argument_group("predictions")
    rows.add_argument(
        "--predict", metavar="NEW", help="a file of rows to classify; by default those of DATA"
    )
    _add_scoring(rows)
    rows.add_argument(
        "--save",
        metavar="FILE",
        action="append",
        default=[],
        help="save the rule: .json for formda predict, or .xlsx for a workbook that scores",
    )
    checks = parser.add_argument_group("added to the summary")
    if hasattr(method.results, "assumptions"):
        checks.add_argument("--assumptions", action="store_true", help="check the assumptions")
    if hasattr(method.results, "bootstrap"):
        checks.add_argument(
            "--bootstrap",
            metavar="N",
            type=int,
            nargs="?",
            const=RESAMPLES,
            help=f"intervals and the .632+ error rate, from N resamples (default: {RESAMPLES})",
        )
    _add_refits(checks)
    _add_follow_ups(parser.add_argument_group("added to the summary and the paper"), method.kind)
    return parser


def predict_parser() -> Parser:
    """The parser of scoring with a saved rule."""
    parser = Parser(
        "formda predict",
        "Score a file with a saved rule. A text or Parquet file may be of any size.",
        usage="%(prog)s RULE NEW [options]",
    )
    parser.add_argument("rule", metavar="RULE", help="a .json file that --save wrote")
    parser.add_argument("new", metavar="NEW", help="the file of rows to score")
    _add_scoring(rows := parser.add_argument_group("predictions"))
    rows.add_argument(
        "--missing",
        choices=("drop", "keep"),
        help="whether an incomplete row stays blank, or is scored; by default as in the fit",
    )
    _add_reading(parser)
    return parser


def _add_refits(group: Any) -> None:
    group.add_argument(
        "--permutations", metavar="N", type=int, help="test against N shuffles of the groups"
    )
    group.add_argument("--importance", action="store_true", help="each term's importance")
    group.add_argument("--learning-curve", action="store_true", help="results by training size")
    group.add_argument("--equation", action="store_true", help="print the rule, to apply by hand")


def _add_scoring(group: Any) -> None:
    group.add_argument(
        "--output",
        metavar="FILE",
        help="save the rows with their predictions and scores: .csv, .tsv, .xlsx or .parquet",
    )
    group.add_argument(
        "--min-posterior",
        metavar="P",
        type=float,
        help="give no group to a row whose own would have a smaller posterior",
    )


def _add_follow_ups(group: Any, kind: str) -> None:
    columns: dict[str, Any] = {"metavar": "COLUMNS", "type": CONVERTERS["labels"]}
    if kind == "clusterer":
        group.add_argument(
            "--profile",
            help="compare the clusters on these columns, with commas between",
            **columns,
        )
        group.add_argument(
            "--stability",
            metavar="N",
            type=int,
            nargs="?",
            const=SUBSAMPLES,
            help=f"how well each cluster recurs in N resamples (default: {SUBSAMPLES})",
        )
    if kind == "embedding":
        group.add_argument(
            "--vectors", help="draw these columns as arrows, with commas between them", **columns
        )
    if kind in {"clusterer", "embedding"}:
        group.add_argument(
            "--attributes",
            metavar="FILE",
            help="for a square table: the file of those columns, with the objects' names first",
        )


def compare_parser() -> Parser:
    """The parser of a comparison."""
    return _analysis_parser("compare", compare, False)


def benchmark_parser() -> Parser:
    """The parser of a benchmark, which has the options of a comparison and more files."""
    parser, described = _analysis_parser("benchmark", compare, False), _descriptions(benchmark)
    parser.usage = "%(prog)s FORMULA DATA DATA [DATA ...] --methods METHODS [options]"
    parser.description = (inspect.getdoc(benchmark) or "").partition("\n")[0]
    parser.add_argument("others", metavar="DATA", nargs="*", help="the other data sets")
    own = parser.add_argument_group("over the data sets")
    for name in ("control", "cache", "n_jobs"):
        _add_option(own, f"option_{name}", name, described[name], None)
    return parser


def _analysis_parser(command: str, function: Callable[..., Any], optional: bool) -> Parser:
    parser = Parser(
        f"formda {command}",
        (inspect.getdoc(function) or "").partition("\n")[0].replace("%", "%%"),
        usage="%(prog)s FORMULA DATA [options]",
    )
    parser.set_defaults(
        predict=None, output=None, min_posterior=None, assumptions=False, bootstrap=None
    )
    parser.set_defaults(profile=None, stability=None, vectors=None, attributes=None, save=[])
    parser.set_defaults(permutations=None, importance=False, learning_curve=False, equation=False)
    count: dict[str, Any] = {"nargs": "?"} if optional else {}
    parser.add_argument(
        "formula", metavar="FORMULA", help='such as "group ~ a + b" or "group ~ . - id"', **count
    )
    parser.add_argument(
        "data", metavar="DATA", help=f"a file, or one of {', '.join(datasets.names())}", **count
    )
    own, described = parser.add_argument_group("analysis"), {**_descriptions(function), **HELP}
    for name, option in list(inspect.signature(function).parameters.items())[2:]:
        _add_option(own, f"option_{name}", name, described.get(name, ""), option.default)
    output = parser.add_argument_group("output")
    output.add_argument("--full", action="store_true", help="print every table")
    output.add_argument(
        "--report",
        metavar="FILE",
        action="append",
        default=[],
        help="save the summary: .txt, .md, .html, .tex, .docx or .xlsx",
    )
    output.add_argument(
        "--paper",
        metavar="FILE",
        action="append",
        default=[],
        help="save a paper's Method and Results sections, in the same formats",
    )
    output.add_argument(
        "--digits", metavar="N", type=int, help="the decimals of statistics in those files"
    )
    output.add_argument(
        "--plot", metavar="FILE", help="save a figure: .png, .pdf, .svg, .eps, .tif or .jpg"
    )
    output.add_argument("--kind", help="the kind of figure, if not the default")
    _add_reading(parser)
    return parser


def _add_reading(parser: Parser) -> None:
    reading, described = parser.add_argument_group("reading files"), _descriptions(read)
    for name, flag in READ_FLAGS.items():
        _add_option(reading, f"read_{name}", flag, READ_HELP.get(name, described[name]), None)
    reading.add_argument(
        "--no-labels",
        dest="read_labels",
        action="store_false",
        default=argparse.SUPPRESS,
        help="keep every labelled column as numbers",
    )


def _add_option(group: Any, key: str, name: str, text: str, default: Any) -> None:
    shown = "" if default in (None, ()) else f" (default: {default})"
    settings: dict[str, Any] = {"metavar": name.upper(), "type": CONVERTERS.get(name, literal)}
    if isinstance(default, bool):
        settings = {"action": argparse.BooleanOptionalAction}
    elif name in MATRICES:
        settings = {"metavar": "FILE", "action": "append"}
    help_text = (text.removesuffix(".") + shown).replace("%", "%%")
    group.add_argument(
        f"--{name.replace('_', '-')}",
        dest=key,
        default=argparse.SUPPRESS,
        help=help_text,
        **settings,
    )


def _descriptions(function: Callable[..., Any]) -> dict[str, str]:
    """Each parameter's choices and description, from a numpydoc docstring."""
    found: dict[str, str] = {}
    for names, kind, text in re.findall(
        r"^(\w[\w, ]*?)(?: : (.*))?\n((?: {4}.*\n?)*)", inspect.getdoc(function) or "", re.M
    ):
        choices = kind.strip("{}").replace('"', "") + ". " if kind.startswith('{"') else ""
        found |= dict.fromkeys(
            names.split(", "), (choices + " ".join(text.split())).replace("`", "").strip()
        )
    return found
