"""A rule in words and numbers, to apply by hand."""

import ast
import math
import re
from collections.abc import Iterator

import numpy as np

from formda.design.columns import Column
from formda.design.frames import Factor
from formda.design.tokens import as_written
from formda.design.transforms import LEARNERS, Polynomials, Scaling
from formda.design.variables import Variable
from formda.errors import FormdaError, printed
from formda.export.written_rule import DIGITS, digits_needed, leaves_of, score_functions
from formda.model.fitted_model import FittedModel
from formda.model.written import Leaf, term_parts
from formda.numerics.arrays import Array
from formda.report.formats import one_line, show


def equation(fitted: FittedModel) -> str:
    """The whole text: what to compute, how to decide, and what the terms mean."""
    leaves = leaves_of(fitted)
    parts = [*(_scores(fitted) if leaves is None else [_tree(fitted, leaves)]), _terms(fitted)]
    if fitted.blueprint.keeps_gaps:
        parts.append(["This is the rule for complete cases; the others need predict()."])
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _tree(fitted: FittedModel, leaves: list[Leaf]) -> list[str]:
    lines = []
    for leaf in leaves:
        outcome = _number(leaf.prediction)
        if leaf.posteriors is not None:
            pairs = zip(_groups(fitted), leaf.posteriors, strict=True)
            chances = ", ".join(f"{group} {show(p, 'fixed')}" for group, p in pairs)
            outcome = f"{_groups(fitted)[int(leaf.prediction)]} (posteriors: {chances})"
        lines.append(f"If {leaf.words}: {outcome}." if leaf.words else f"Every case: {outcome}.")
    return lines


def _scores(fitted: FittedModel) -> Iterator[list[str]]:
    groups = _groups(fitted)
    posterior, decision = score_functions(fitted, np.zeros(len(fitted.encoder.columns)))
    if len(groups) == 2:
        yield _function(fitted, "score", posterior[:, 1])
        chance = f"The posterior probability of {groups[1]} is 1 / (1 + exp(-score))."
        if decision is None:
            yield [_between_two(fitted), chance]
        else:
            yield _function(fitted, "index", decision[:, 1])
            yield [_above("index", 0, groups), chance]
        return
    yield from _of_each_group(fitted, "score", posterior)
    chance = "A group's posterior probability is exp(its score) over the sum of exp(score) of all."
    if decision is not None:
        yield from _of_each_group(fitted, "index", decision)
        yield ["Assign a case to the group with the largest index.", chance]
    elif fitted.decision_rule.costs is None:
        yield ["Assign a case to the group with the largest score.", chance]
    else:
        yield [chance, "With those probabilities P, assign a case to the group of least cost:"]
        costs = zip(groups, fitted.decision_rule.costs.T, strict=True)
        names = [f"P({group})" for group in groups]
        yield [f"cost({group}) = " + " ".join(_sum(cost, names, DIGITS)) for group, cost in costs]


def _of_each_group(fitted: FittedModel, name: str, functions: Array) -> Iterator[list[str]]:
    for group, function in zip(_groups(fitted), functions.T, strict=True):
        yield _function(fitted, f"{name}({group})", function)


def _between_two(fitted: FittedModel) -> str:
    """Costs move the threshold of the log odds, or make one group always the cheaper."""
    costs, groups = fitted.decision_rule.cost_matrix, _groups(fitted)
    first, second = costs[0, 1] - costs[0, 0], costs[1, 0] - costs[1, 1]
    if min(first, second) <= 0:
        return f"Under these costs, assign every case to {groups[int(first < second)]}."
    return _above("score", math.log(first / second), groups)


def _above(name: str, threshold: float, groups: list[str]) -> str:
    return (
        f"Assign a case to {groups[1]} if the {name} is above {_number(threshold)}, and otherwise "
        f"to {groups[0]}."
    )


def _function(fitted: FittedModel, name: str, coefficients: Array) -> list[str]:
    """A line for each term."""
    columns = [_name(fitted, column) for column in fitted.encoder.columns]
    terms = [
        f"{columns[at[0]]}²"
        if len(at) == 2 and at[0] == at[1]
        else " × ".join(columns[j] for j in at)
        for at in term_parts(coefficients, len(columns))
    ]
    first, *rest = _sum(coefficients, terms, digits_needed(fitted, coefficients))
    return [f"{name} = {first}", *(f"    {term}" for term in rest)]


def _sum(coefficients: Array, terms: list[str], digits: int) -> list[str]:
    """The terms that are not 0, each after the first with its sign apart."""
    pairs = [(c, f" × {term}" if term else "") for c, term in zip(coefficients, terms, strict=True)]
    (lead, name), *rest = [pair for pair in pairs if pair[0]] or [(0, "")]
    later = [f"{'-' if c < 0 else '+'} {_number(abs(c), digits)}{term}" for c, term in rest]
    return [_number(lead, digits) + name, *later]


def _name(fitted: FittedModel, column: Column) -> str:
    parts = []
    for k, (i, take) in enumerate(column.parts):
        variable, kind = fitted.blueprint.formula.variables[i], fitted.blueprint.kinds[i]
        name = one_line(variable.heading(take) if isinstance(take, int) else variable.name)
        if variable.code is None:
            name = (
                f"`{name}`"
                if name in {"score", "index"}
                else one_line(as_written(variable.columns[0]))
            )
        if isinstance(kind, Factor) and isinstance(take, np.ndarray):
            coded = [(printed(level), c) for level, c in zip(kind.levels, take, strict=False) if c]
            terms = _sum(np.array([c for _, c in coded]), [f"[{name} = {v}]" for v, _ in coded], 9)
            name = " ".join(terms).replace(" 1 × ", " ").removeprefix("1 × ")
            name = name if len(coded) == 1 and coded[0][1] == 1 else f"({name})"
        elif column.origins and column.origins[k]:
            name = f"({name} {_minus(column.origins[k])})"
        parts.append(name)
    return parts[0] if len(parts) == 1 else f"({' × '.join(parts)})"


def _terms(fitted: FittedModel) -> list[str]:
    """What a reader needs to compute the terms from the data's columns."""
    encoder = fitted.encoder
    lines = [f"{one_line(c)}: {one_line(text)}" for c, text in encoder.variable_labels.items()]
    for variable in encoder.variables.values():
        lines += [*_learned(variable), *_coded(variable)]
        constants = {name: v for name, v in variable.scope.items() if not callable(v)}
        lines += [f"{name} = {value}" for name, value in constants.items()]
    if any(column.from_factor and column.levels is None for column in encoder.columns):
        lines.insert(0, "A statement in square brackets counts as 1 if it is true, and else as 0.")
    return list(dict.fromkeys(lines))


def _coded(variable: Variable) -> Iterator[str]:
    for column in variable.viewed("numbers").values():
        if book := variable.codebooks.get(column):
            codes = ", ".join(f"{one_line(label)} as {printed(c)}" for c, label in book.items())
            yield f"For {one_line(column)}, count {codes}."
    if re.search(r"as\.(numeric|integer)\( *(cut|factor\(.*levels|interaction)", variable.name):
        yield f"In {variable.name}, categories that are no numbers count as 1, 2, … in order."
    if variable.headings:
        yield f"{variable.name}[a] is log(a) less the parts' mean log, after any pseudocount."


def _learned(variable: Variable) -> Iterator[str]:
    calls = list(_learning_calls(ast.parse(variable.code or "0")))
    for k, (transform, name) in enumerate(zip(variable.learned, calls, strict=True), 1):
        which = f" (call {k} of {len(calls)}, inner calls first)" if len(calls) > 1 else ""
        if isinstance(transform, Scaling):
            yield f"In {variable.name}, {name}(x){which} is {_scaled(transform)}."
        elif isinstance(transform, Polynomials):
            z = _scaled(transform.scaling)
            yield f"In {variable.name}, with z = {z} for x in poly(x){which}:"
            powers = ["", "z", *(f"z^{k}" for k in range(2, len(transform.coefficients)))]
            for k, coefficients in enumerate(transform.coefficients.T):
                yield f"    [{k}] = " + " ".join(_sum(coefficients, powers, 2 * DIGITS))
        else:
            raise _needs_tables(variable)


def _learning_calls(node: ast.AST) -> Iterator[str]:
    """The names of the calls that learned, in the order in which they run."""
    for child in ast.iter_child_nodes(node):
        yield from _learning_calls(child)
    match node:
        case ast.Call(ast.Subscript(_, ast.Constant(str(name)))) if name in LEARNERS:
            yield name


def _needs_tables(variable: Variable) -> FormdaError:
    return FormdaError(
        f"{variable.name} is too intricate to compute by hand. The workbook of "
        "save_scorer('rule.xlsx') computes it."
    )


def _scaled(scaling: Scaling) -> str:
    shifted = f"x {_minus(scaling.shift)}" if scaling.shift else "x"
    return shifted if scaling.divisor == 1 else f"({shifted}) / {_number(scaling.divisor, 12)}"


def _minus(value: float) -> str:
    return f"{'+' if value < 0 else '-'} {_number(abs(value), 12)}"


def _groups(fitted: FittedModel) -> list[str]:
    return [one_line(printed(group)) for group in fitted.response.groups]


def _number(value: float, digits: int = DIGITS) -> str:
    if value and 1e-9 < abs(value) < math.inf:
        return np.format_float_positional(value, digits, fractional=False, trim="-")
    return f"{value:z.{digits}g}"
