"""Carry out a command."""

import argparse
import errno
import io
import os
import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import pandas as pd

from formda import datasets, registry
from formda.api import fit
from formda.cli import arguments
from formda.cli.scoring import scored, shares_summary
from formda.cli.values import as_flags, literal
from formda.comparison.comparing import compare
from formda.errors import FormdaError, FormdaWarning, quote_all, suggestion
from formda.files.reading import SCOPES, read, read_written
from formda.files.saving import DELIMITED, check_rows_path, rows_as_file
from formda.files.writing import write_whole
from formda.options import MATRICES, SHARED
from formda.report.document import check_report_path
from formda.report.summary import Summary
from formda.report.table import Table

PICTURES = (".png", ".pdf", ".svg", ".eps", ".tif", ".tiff", ".jpg", ".jpeg")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``formda`` command, and give its exit status.

    Examples
    --------
    >>> main(["discriminant", "species ~ .", "iris"])
    Linear Discriminant Analysis Results
    ...
    0
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives a pipe a code page that lacks ≤
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FormdaWarning)  # the summary ends with them
            _run(list(sys.argv[1:] if argv is None else argv) or ["--help"])
        sys.stdout.flush()
    except FormdaError as error:
        print(f"formda: {_as_flags(' '.join(str(error).split()))}", file=sys.stderr)
        return 2
    except OSError as error:  # the reader, such as head, has seen enough; Windows says EINVAL
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0


def _run(argv: list[str]) -> None:
    command = (
        argv[0]
        if argv[0] in arguments.commands()
        else arguments.top_parser().parse_args(argv[:1]).command
    )
    if command not in arguments.commands():
        raise FormdaError(
            f"There is no command {command!r}. {suggestion(command, arguments.commands())}"
        )
    if command == "methods":
        arguments.Parser(
            "formda methods", "List the methods, with those of any plugins."
        ).parse_args(argv[1:])
        return _list_methods()
    parser = (
        arguments.compare_parser()
        if command == "compare"
        else arguments.method_parser(command, registry.find_method(command))
    )
    return _analyze(command, parser.parse_intermixed_args(argv[1:]))


def _list_methods() -> None:
    table = registry.methods()
    working = table["status"] == "ok"
    shown = table.loc[working, ["title", "kind", "source"]].rename(columns=str.capitalize)
    print(Table("Methods", shown.rename_axis("Name"), notes=table.loc[~working, "status"].tolist()))


def _analyze(name: str, args: argparse.Namespace) -> None:
    options = _prefixed(args, "option_")
    matrices = [path for option in MATRICES for path in options.get(option, [])]
    reading = _prefixed(args, "read_")
    inputs = [
        path
        for path in (args.data, args.predict, options.get("test"), args.attributes, *matrices)
        if path
    ]
    _check_paths(args, inputs)
    for option in reading:
        if not any(Path(path).suffix.lower() in SCOPES[option] for path in inputs):
            raise FormdaError(f"--{arguments.READ_FLAGS[option]} applies to none of these files.")
    if "~" in (args.data or "")[1:] and "~" not in args.formula:
        raise FormdaError("The formula comes first, then the data.")
    for option in options.keys() & MATRICES:
        tables = [_load(source, reading) for source in options[option]]
        options[option] = tables if len(tables) > 1 else tables[0]
    if not matrices and args.data is None:
        raise FormdaError("Give FORMULA and DATA, or --dissimilarities.")
    data = None if args.data is None else _load(args.data, reading)
    if "test" in options and data is not None:
        options["test"] = _test(options["test"], data, reading)
    new = None if args.predict is None else _load(args.predict, reading)
    results: Any = (
        compare(args.formula, data, **options)
        if name == "compare"
        else fit(name, args.formula, data, **options)
    )

    # Everything is made before anything is written, so that a failure leaves no file.
    parts = _summaries(results, args, new)
    more = _follow_ups(results, args, _load(args.attributes, reading) if args.attributes else data)
    documents = [(path, reduce(add, [*parts, *more.values()])) for path in args.report]
    documents += [(path, reduce(add, more.values(), results.report())) for path in args.paper]
    files = [file for path, made in documents for file in made.as_files(path, args.digits).items()]
    if args.plot:
        buffer = io.BytesIO()
        arrows = {"vectors": more["vectors"]} if args.vectors and args.kind in (None, "map") else {}
        results.plot(args.kind, **arrows).savefig(
            buffer, format=Path(args.plot).suffix[1:].lower(), dpi=300
        )
        files.append((args.plot, buffer.getvalue()))
    if args.output:
        source, written = args.predict or args.data, None
        ending = check_rows_path(args.output)
        if source and source not in datasets.names() and ending != ".parquet":  # one type a column
            page = read_written(source, **_suited(source, reading))[1]
            if page and (ending in DELIMITED or not page.page.sep):
                grid = (
                    page.page.cells(page.lines, page.cells.shape[1])[1]
                    .reset_index(drop=True)
                    .set_axis(page.heading.names, axis=1)
                )
                written = grid, page.page.sep or ",", page.decimal if page.page.sep else "."
        cells, sep, decimal = written or (None, ",", ".")
        is_part = isinstance(options.get("test"), str | float)
        rows = scored(results, data, new, cells, args.min_posterior, held_out=is_part)
        files.append((args.output, rows_as_file(rows, args.output, sep, decimal)))
    _check_outputs([path for path, _ in files], inputs)  # again, with the figures of a LaTeX file
    write_whole(dict(files))
    parts = [replace(part, notes=[*map(_as_flags, part.notes)]) for part in parts]
    print(reduce(add, [*parts, *more.values()]))
    for path, _ in files:
        print(f"Saved {path}", file=sys.stderr)


def _summaries(results: Any, args: argparse.Namespace, new: pd.DataFrame | None) -> list[Summary]:
    """The summary, and those that follow it."""
    parts = [results.summary(full=args.full)]
    if args.assumptions:
        parts.append(results.assumptions())
    if args.bootstrap is not None:
        parts.append(results.bootstrap(args.bootstrap).summary())
    if new is not None and hasattr(results, "group_shares"):
        parts.append(shares_summary(results, new))
    return parts


def _follow_ups(
    results: Any, args: argparse.Namespace, data: pd.DataFrame | None
) -> dict[str, Any]:
    """What is asked of the clusters or the map, by flag."""
    found = {}
    if args.stability is not None:
        found["stability"] = results.stability(args.stability)
    if args.profile:
        found["profile"] = results.profile_on(data, args.profile)
    if args.vectors:
        found["vectors"] = results.vectors(data, args.vectors)
    return found


def _test(text: str, data: pd.DataFrame, reading: dict[str, Any]) -> Any:
    """A column's name, a share, or the rows of a file."""
    if text in data.columns:
        return text
    if isinstance(share := literal(text), int | float):
        return share
    if not (Path(text).suffix or Path(text).exists() or text in datasets.names()):
        raise FormdaError(
            f"--test takes a share such as 0.3, a column or a file, and {text!r} is none of these. "
            f"{suggestion(text, data.columns)}"
        )
    return _load(text, reading)


def _prefixed(args: argparse.Namespace, prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): v for key, v in vars(args).items() if key.startswith(prefix)}


def _suited(source: str, options: dict[str, Any]) -> dict[str, Any]:
    """Each reading option goes to the files that it suits."""
    return {name: v for name, v in options.items() if Path(source).suffix.lower() in SCOPES[name]}


def _load(source: str, options: dict[str, Any]) -> pd.DataFrame:
    """A bundled data set or a file."""
    if source in datasets.names():
        return datasets.load(source)
    if not Path(source).suffix and not Path(source).exists():
        raise FormdaError(
            f"There is no file or bundled data set {source!r}. "
            f"{suggestion(source, datasets.names())}"
        )
    with warnings.catch_warnings(record=True, action="always", category=FormdaWarning) as caught:
        data = read(source, **_suited(source, options))
    for warning in caught:
        print(f"formda: note: {_as_flags(str(warning.message))}", file=sys.stderr)
    return data


def _as_flags(message: str) -> str:
    return as_flags(message, {*SCOPES, *SHARED, "shrinkage", "penalty", "covariance", "k", "cv"})


def _check_paths(args: argparse.Namespace, inputs: list[str]) -> None:
    """Refuse, before any work, outputs that cannot be written or would destroy an input."""
    if args.predict and not args.output:
        raise FormdaError("--predict needs --output, the file to save the predictions in.")
    if args.min_posterior is not None and not args.output:
        raise FormdaError("--min-posterior needs --output, the file to save the predictions in.")
    if args.digits is not None and not (args.report or args.paper):
        raise FormdaError("--digits needs --paper or --report, the file to round.")
    if bool(args.attributes) != bool((args.profile or args.vectors) and args.data is None):
        raise FormdaError(
            "With a square table, --profile and --vectors read their columns from --attributes "
            "FILE, which has no other use."
        )
    if args.kind and not args.plot:
        raise FormdaError("--kind needs --plot, the file to save the figure in.")
    if args.plot and Path(args.plot).suffix.lower() not in PICTURES:
        raise FormdaError(
            f"Cannot save a figure as {args.plot!r}: end the name in {quote_all(PICTURES, 8)}."
        )
    if args.output:
        check_rows_path(args.output)
    for path in (*args.report, *args.paper):
        check_report_path(path)
    _check_outputs([*args.report, *args.paper, args.plot, args.output], inputs)


def _check_outputs(paths: list[str], inputs: list[str]) -> None:
    sources = [Path(os.path.expanduser(source)) for source in inputs]
    outputs = [Path(os.path.expanduser(path)).resolve() for path in paths if path]
    for output in outputs:
        if output.exists() and any(
            source.exists() and source.samefile(output) for source in sources
        ):
            raise FormdaError(
                f"{output.name!r} is an input, and is never overwritten. Choose another name."
            )
        if outputs.count(output) > 1:
            raise FormdaError(f"{output.name!r} is named for two outputs. Give each its own file.")
        if output.is_dir() or not output.parent.is_dir():
            raise FormdaError(
                f"Cannot write {str(output)!r}: it is a folder, or its folder does not exist."
            )
