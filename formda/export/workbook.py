"""The scoring workbook: cases to type in, what the rule is, and the sheets that compute."""

import contextlib
import importlib.metadata
import textwrap
from io import BytesIO
from typing import Any

import numpy as np

from formda.checks import check_count
from formda.errors import FormdaError, import_extra, printed
from formda.export.calculation import Calculation
from formda.export.equation import equation
from formda.export.sheet import ROW, Sheet, alike
from formda.model.fitted_model import FittedModel
from formda.progress import progress
from formda.report.formats import show
from formda.validation.performance_tables import record_table

ROWS = 1000
MAX_FORMULAS = 5_000_000
# Excel's own limits.
MAX_ROWS, MAX_COLUMNS, MAX_LENGTH = 1_048_575, 16_384, 8192

HOW = (
    "Type or paste one case in each row of Cases, under the headings; the shaded columns fill "
    "themselves. A row that is incomplete gets no result. You may insert columns of your own, such "
    "as names. Leave the sheets Rule and Working as they are."
)


def workbook(fitted: FittedModel, title: str, rows: int) -> bytes:
    """An .xlsx file with formulas for so many cases."""
    rows = check_count("rows", rows, 1, MAX_ROWS)
    if not fitted.encoder.sources:
        raise FormdaError("This rule uses no predictor, so there is nothing to type in.")
    calculation = Calculation(fitted)
    _check_size([*calculation.working.columns, *calculation.results], calculation.rule, rows)
    buffer = BytesIO()
    library = import_extra("xlsxwriter", "excel", "Saving an Excel file")
    with library.Workbook(buffer, {"in_memory": True}) as book:
        _cases(book, calculation, rows)
        _about(book, fitted, title, rows)
        for sheet in (calculation.rule, calculation.working):
            _fill(book, book.add_worksheet(sheet.name), sheet.columns, rows)
    return buffer.getvalue()


def _check_size(formulas: list[tuple[str, str]], rule: Sheet, rows: int) -> None:
    longest = max(len(formula.replace(ROW, str(rows))) for _, formula in formulas)
    if max(len(formulas), len(rule.columns)) > MAX_COLUMNS or longest >= MAX_LENGTH:
        raise FormdaError("This rule is too large for a spreadsheet. Use save('rule.json').")
    if rows * len(formulas) > MAX_FORMULAS:
        raise FormdaError(
            f"So many rows would take over {MAX_FORMULAS:,} formulas. Pass "
            f"rows={MAX_FORMULAS // len(formulas)} or fewer."
        )


def _cases(book: Any, calculation: Calculation, rows: int) -> None:
    sheet, columns = book.add_worksheet("Cases"), calculation.encoder.sources
    _fill(book, sheet, [(column, []) for column in columns], rows)
    shaded = book.add_format({"bg_color": "#EEF2F7", "indent": 1})
    fixed = book.add_format({"bg_color": "#EEF2F7", "num_format": "0.000", "align": "center"})
    for j, (heading, formula) in enumerate(calculation.results, len(columns)):
        look = shaded if heading in {"Predicted", "Note"} else fixed
        _fill(book, sheet, [(heading, formula)], rows, j, look)
    sheet.set_column(j, j, 80)
    for j, column in enumerate(columns):
        if entries := calculation.choices.get(column):
            check: dict[str, Any] = {"validate": "list", "source": f"={calculation.lists[column]}"}
            is_text = isinstance(alike(entries)[0], str)
            width = max(12, *(len(printed(x)) + 3 for x in (column, *entries)))
            sheet.set_column(
                j,
                j,
                min(width, 40),
                book.add_format({"num_format": "@" * is_text, "align": "center"}),
            )
        else:
            check = {"validate": "decimal", "criteria": ">", "value": -1e300}
            check["error_message"] = "Type a number."
        label = calculation.encoder.variable_labels.get(column, "")
        sheet.data_validation(1, j, rows, j, check | {"input_message": label[:255]})


def _fill(
    book: Any, sheet: Any, columns: list[tuple[str, Any]], rows: int, at: int = 0, look: Any = None
) -> None:
    """Text is written as text, whatever it begins with."""
    head = book.add_format({"bold": True, "bottom": 1, "align": "center"})
    sheet.freeze_panes(1, 0)
    for j, (heading, content) in enumerate(progress(columns, "Workbook"), at):
        sheet.write_string(0, j, heading, head)
        sheet.set_column(j, j, min(max(12, len(heading) + 3), 40))
        if isinstance(content, str):
            for i in range(1, rows + 1):
                sheet.write_formula(i, j, "=" + content.replace(ROW, str(i + 1)), look, "")
        else:
            for i, value in enumerate(content, 1):
                _write_value(sheet, i, j, value)


def _write_value(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, bool | np.bool_):
        sheet.write_boolean(row, column, bool(value))
    elif isinstance(value, int | float | np.number):
        sheet.write_number(row, column, float(value))
    else:
        sheet.write_string(row, column, printed(value))


def _about(book: Any, fitted: FittedModel, title: str, rows: int) -> None:
    sheet = book.add_worksheet("About")
    bold = book.add_format({"bold": True, "valign": "top"})
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, 34)
    sheet.set_column(1, 1, 100)
    for i, (name, text) in enumerate(_facts(fitted, title, rows)):
        sheet.write_string(i, 0, name, bold)
        sheet.write_string(i, 1, text, wrapped)
        sheet.set_row(i, 15 * max(len(textwrap.wrap(text, 100)), 1))


def _facts(fitted: FittedModel, title: str, rows: int) -> list[tuple[str, str]]:
    encoder = fitted.encoder
    facts = [
        ("Rule", title),
        ("Formula", encoder.formula.text),
        ("Fitted to", f"{show(fitted.sizes.sum(), 'count')} cases"),
        ("Written by", f"formda {importlib.metadata.version('formda')}"),
        ("How to use it", f"{HOW} There are formulas for {rows:,} rows."),
    ]
    if fitted.rule is not None:
        groups = list(map(printed, fitted.response.groups))
        priors = zip(groups, fitted.rule.priors, strict=True)
        facts.append(("Priors", ", ".join(f"{g} {show(p, 'fixed')}" for g, p in priors)))
        for group, costs in zip(groups, fitted.rule.cost_matrix, strict=True):
            each = ", ".join(f"as {g} {c:g}" for g, c in zip(groups, costs, strict=True))
            facts += [(f"Cost of {group}", each)] if fitted.rule.costs is not None else []
    for column, (low, high) in fitted.ranges.items():
        facts.append((column, f"Training range, in round numbers: {low:g} to {high:g}"))
    for label, record in fitted.performance.items():
        grid = record_table({label: record}).grid
        facts += [("", ""), (label, ""), *((stub[0], cells[0].text) for stub, cells in grid.rows)]
    with contextlib.suppress(FormdaError):  # a spline has no equation
        lines = equation(fitted).splitlines()
        facts += [("", ""), ("The rule by hand", ""), *(("", line) for line in lines)]
    return facts
