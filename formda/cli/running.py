"""Carry out a command."""

import argparse
import errno
import io
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import pandas as pd

from formda import datasets, registry
from formda.api import fit, load
from formda.benchmarking.running import benchmark
from formda.cli import arguments
from formda.cli.extras import refit_tables
from formda.cli.scoring import NewRows, own_rows
from formda.cli.sources import Sources, in_flags, printing_notes
from formda.cli.values import literal
from formda.comparison.comparing import compare
from formda.errors import FormdaError, FormdaWarning, quote_all, suggestion
from formda.files.saving import DELIMITED, check_rows_path, save_rows
from formda.files.writing import all_or_none
from formda.options import MATRICES, SHARED
from formda.report.document import check_report_path
from formda.report.summary import Summary
from formda.report.table import Table

PICTURES = (".png", ".pdf", ".svg", ".eps", ".tif", ".tiff", ".jpg", ".jpeg")
RULES = (".json", ".xlsx")

DraftOf = Callable[[str], Path]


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
        print(f"formda: {in_flags(' '.join(str(error).split()))}", file=sys.stderr)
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
    if command == "predict":
        return _predict(arguments.predict_parser().parse_intermixed_args(argv[1:]))
    parsers = {"compare": arguments.compare_parser, "benchmark": arguments.benchmark_parser}
    parser = (
        parsers[command]()
        if command in parsers
        else arguments.method_parser(command, registry.find_method(command))
    )
    return _analyze(command, parser.parse_intermixed_args(argv[1:]))


def _list_methods() -> None:
    table = registry.methods()
    working = table["status"] == "ok"
    shown = table.loc[working, ["title", "kind", "source"]].rename(columns=str.capitalize)
    print(Table("Methods", shown.rename_axis("Name"), notes=table.loc[~working, "status"].tolist()))


def _predict(args: argparse.Namespace) -> None:
    if args.output:
        check_rows_path(args.output)
    _check_outputs([args.output], [args.rule, args.new])
    sources, rule = Sources([args.new], _prefixed(args, "read_")), load(args.rule)
    rule = type(rule)(rule.fitted_model.with_missing(args.missing), rule.model_frame)
    with all_or_none() as draft_of:
        counts = _score(rule, args.new, args, sources, draft_of)
    _print([counts] if args.output else [rule.summary(), counts], [args.output])


def _score(
    results: Any, source: str, args: argparse.Namespace, sources: Sources, draft_of: DraftOf
) -> Summary:
    """Score new rows, save them if asked, and count them."""
    rows, ending = (
        NewRows(results, source, args.min_posterior),
        check_rows_path(args.output or "-.csv"),
    )
    with printing_notes():
        parts = rows.scored(sources, type_all=ending not in DELIMITED)
        if args.output:
            save_rows(parts, draft_of(args.output), ending)
        else:
            deque(parts, maxlen=0)
        return rows.summary()


def _analyze(name: str, args: argparse.Namespace) -> None:
    options = _prefixed(args, "option_")
    matrices = [path for option in MATRICES for path in options.get(option, [])]
    others = args.others if name == "benchmark" else []
    named = (args.data, *matrices, args.predict, options.get("test"), args.attributes, *others)
    inputs = [path for path in named if path]
    _check_paths(args, inputs)
    sources = Sources(inputs, _prefixed(args, "read_"))
    if "~" in (args.data or "")[1:] and "~" not in args.formula:
        raise FormdaError("The formula comes first, then the data.")
    for option in options.keys() & MATRICES:
        tables = [sources.whole(source).data for source in options[option]]
        options[option] = tables if len(tables) > 1 else tables[0]
    if not matrices and args.data is None:
        raise FormdaError("Give FORMULA and DATA, or --dissimilarities.")
    own = None if args.data is None else sources.whole(args.data, keep_lines=bool(args.output))
    if own and not own.data.index.is_unique:  # scores find their rows by name
        own = replace(own, data=own.data.reset_index(drop=True))
    data = None if own is None else own.data
    if "test" in options and data is not None:
        options["test"] = _test(options["test"], data, sources)
    results: Any
    if name == "benchmark":
        results = _benchmark(args, [data, *(sources.whole(s).data for s in others)], options)
    elif name == "compare":
        results = compare(args.formula, data, **options)
    else:
        results = fit(name, args.formula, data, **options)
    with all_or_none() as draft_of:
        equation = results.equation() if args.equation else ""
        parts = _summaries(results, args)
        if args.predict:
            parts.append(_score(results, args.predict, args, sources, draft_of))
        elif args.output:
            is_part = isinstance(options.get("test"), str | float)
            rows = own_rows(results, own, args.min_posterior, held_out=is_part)
            save_rows([rows], draft_of(args.output), check_rows_path(args.output))
        attributes = sources.whole(args.attributes).data if args.attributes else data
        more = _follow_ups(results, args, attributes)
        files = [*_documents(results, args, parts, more), *_rules(results, args.save)]
        saved = [*(path for path, _ in files), args.output]
        _check_outputs(saved, inputs)  # again, with the figures of a LaTeX file
        for path, content in files:
            draft_of(path).write_bytes(content)
    _print(parts, saved, *more.values())
    if equation:
        print(f"\n{equation}")


def _benchmark(args: argparse.Namespace, tables: list[Any], options: dict[str, Any]) -> Any:
    """A data set is named for its file, without the folder and ending unless two would be alike."""
    if "methods" not in options:
        raise FormdaError("Give the methods to compare, as in --methods lda,qda,knn.")
    paths = [args.data, *args.others]
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise FormdaError("A data set is given twice, and would count double.")
    stems = [Path(path).stem for path in paths]
    names = stems if len(set(stems)) == len(paths) else paths
    each = {k: options.pop(k) for k in SHARED if k in options and k != "seed"}
    sets = {name: (args.formula, data, each) for name, data in zip(names, tables, strict=True)}
    return benchmark(sets, **options)


def _print(parts: list[Summary], saved: list[str], *more: Any) -> None:
    parts = [replace(part, notes=[*map(in_flags, part.notes)]) for part in parts]
    print(reduce(add, [*parts, *more]))
    for path in filter(None, saved):
        print(f"Saved {path}", file=sys.stderr)


def _summaries(results: Any, args: argparse.Namespace) -> list[Summary]:
    """The summary, and those that follow it."""
    parts = [results.summary(full=args.full)]
    if args.assumptions:
        parts.append(results.assumptions())
    if args.bootstrap is not None:
        parts.append(results.bootstrap(args.bootstrap).summary())
    if tables := list(refit_tables(results, args)):
        parts.append(Summary("Further Validation", {"Formula": results.formula}, tables))
    return parts


def _documents(
    results: Any, args: argparse.Namespace, parts: list[Summary], more: dict[str, Any]
) -> list[tuple[str, bytes]]:
    """The reports, papers and figures."""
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
    return files


def _rules(results: Any, paths: list[str]) -> list[tuple[str, bytes]]:
    with printing_notes():  # such as that the rule holds training rows
        return [
            (path, results.as_json().encode() if _ending(path) == ".json" else results.as_scorer())
            for path in paths
        ]


def _ending(path: str) -> str:
    return Path(path).suffix.lower()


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


def _test(text: str, data: pd.DataFrame, sources: Sources) -> Any:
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
    return sources.whole(text).data


def _prefixed(args: argparse.Namespace, prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): v for key, v in vars(args).items() if key.startswith(prefix)}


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
    if args.plot and _ending(args.plot) not in PICTURES:
        raise FormdaError(
            f"Cannot save a figure as {args.plot!r}: end the name in {quote_all(PICTURES, 8)}."
        )
    if args.output:
        check_rows_path(args.output)
    for path in (*args.report, *args.paper):
        check_report_path(path)
    for path in args.save:
        if _ending(path) not in RULES:
            raise FormdaError(f"Cannot save a rule as {path!r}: end the name in .json or .xlsx.")
    _check_outputs([*args.report, *args.paper, *args.save, args.plot, args.output], inputs)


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
