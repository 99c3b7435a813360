"""What tables, prose and plots call the data's columns, the formula's terms and their columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from formda.design.blueprint import Blueprint
from formda.design.columns import Column
from formda.design.frames import Factor
from formda.design.variables import Variable
from formda.errors import printed
from formda.numerics.arrays import Array

# These only say how to read a column, so the column's own label is enough.
_RECODES = r"(?:(?:factor|as\.factor|ordered|C|relevel|as\.numeric|Q)\( *)*"


def labels_of(blueprint: Blueprint, used: Sequence[Column] = ()) -> dict[str, str]:
    """A label for every name, or nothing if none would differ. Labels that clash are not used.

    A factor's reference is the level that has no column among those `used`.
    """
    given, formula = blueprint.variable_labels, blueprint.formula
    if not given and not any(isinstance(kind, Factor) for kind in blueprint.kinds):
        return {}
    variables = [_variable(variable, given) for variable in formula.variables]
    terms = {
        name: _product(name, [variables[i] for i in term])
        for name, term in zip(formula.term_names, formula.terms, strict=True)
    }
    coded = defaultdict[tuple[str, int], Array | float](float)
    for column in used:
        for i, take in column.parts:
            if isinstance(take, np.ndarray):
                coded[column.term, i] += abs(take[:-1])
    # A profile shows every level, whatever the method's own coding.
    indicators, columns = (
        {column.name: _column(column, blueprint, variables, coded) for column in shown}
        for shown in (blueprint.all_columns("indicators"), blueprint.columns)
    )
    labels = {name: given.get(name, name) for name in formula.columns}
    if formula.response is not None:
        labels[formula.response.name] = _variable(formula.response, given)
    for found in (terms, indicators, columns):
        uses = Counter(found.values())
        labels |= {name: text if uses[text] == 1 else name for name, text in found.items()}
    return labels


def _variable(variable: Variable, given: dict[str, str]) -> str:
    """An expression keeps its form, with labels in place of the columns."""
    name, columns = variable.name, variable.columns
    only = re.escape(columns[0]) if len(columns) == 1 else None
    if only and re.fullmatch(rf"{_RECODES}[`'\"]?{only}[`'\"]?(?:[ )]*,.*|[ )]*)", name):
        return given.get(columns[0], columns[0])
    known = "|".join(re.escape(c) for c in sorted(columns, key=len, reverse=True) if c in given)
    pattern = rf"(?<![\w.\"'])`?({known})`?(?![\w.(\"'])"
    return re.sub(pattern, lambda match: given[match[1]], name) if known else name


def _product(name: str, parts: list[str]) -> str:
    return name if ":".join(parts) == name else " × ".join(parts)


def _column(
    column: Column,
    blueprint: Blueprint,
    variables: list[str],
    coded: dict[tuple[str, int], Array | float],
) -> str:
    """Such as "Purpose: private (vs business)". `coded` is 0 at a term's reference level."""
    if column.origins:
        return column.name  # which says about what it was centered
    parts = []
    for i, take in column.parts:
        kind, variable = blueprint.kinds[i], blueprint.formula.variables[i]
        if take is None or column.levels is not None:
            parts.append(variables[i])
        elif not (isinstance(take, np.ndarray) and isinstance(kind, Factor)):
            parts.append(variables[i] + variable.heading(int(take)).removeprefix(variable.name))
        elif sorted(take[:-1]) != [0] * (len(take) - 2) + [1]:
            return column.name  # another contrast, which has no plainer name
        else:
            text = f"{variables[i]}: {printed(kind.levels[int(take[:-1].argmax())])}"
            references = kind.levels[np.broadcast_to(coded[column.term, i] == 0, len(kind.levels))]
            against = len(references) == 1 and f"{variable.name}[T." in column.name
            parts.append(f"{text} (vs {printed(references[0])})" if against else text)
    return _product(column.name, parts)
