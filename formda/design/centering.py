"""Take powers and products about the means, where raw ones would look linear.

Over the years 2010 to 2020, year³ is a quadratic in year to eleven digits. (year − 2015)³ is not,
and beside the lower powers it gives the same model.
"""

import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np

from formda.design.blueprint import Blueprint
from formda.design.columns import Column, Part
from formda.design.group_statistics import GroupStatistics
from formda.design.model_frame import ModelFrame
from formda.design.tokens import as_written
from formda.errors import printed

Cases = ModelFrame | GroupStatistics
# A column of numbers, as a variable and perhaps one of its columns; or a factor, with None.
Base = tuple[int, int | None]
Monomial = tuple[Base, ...]  # a base stands in it as often as its power says


def centered(blueprint: Blueprint, data: Cases, tolerance: float) -> Blueprint:
    """Center each product whose margins explain all but a share `tolerance` of its variance."""
    variables = blueprint.formula.variables
    crossed = any(len(term) > 1 for term in blueprint.formula.terms)
    if not crossed and not any(variable.powers for variable in variables):
        return blueprint
    plain = {v.columns[0]: i for i, v in enumerate(variables) if v.code is None}
    factored = [[_bases(part, blueprint, plain) for part in c.parts] for c in blueprint.columns]
    monomials = {_monomial(*groups) for groups in factored}
    numbers = {
        base
        for column, groups in zip(blueprint.columns, factored, strict=True)
        for (_, take), bases in zip(column.parts, groups, strict=True)
        for base in bases
        if not isinstance(take, np.ndarray) and sum(map(len, groups)) > 1
    }
    places = {base: _place(data, base) for base in numbers}
    # A shift brings in the next lower power, so the formula must have that already.
    known = monomials | {()}
    fixed = {b for m in monomials for k, b in enumerate(m) if m[:k] + m[k + 1 :] not in known}
    origins: dict[Base, float] = {}
    for monomial in monomials:
        inflations = sorted(places[base][1] if base in places else 1 for base in monomial)
        if math.prod(inflations[1:]) * tolerance > 1:
            origins |= {b: places[b][0] for b in monomial if b in places and b not in fixed}
    if not origins:
        return blueprint
    pairs = zip(blueprint.columns, factored, strict=True)
    columns = (_about(column, groups, origins, blueprint) for column, groups in pairs)
    return replace(blueprint, columns=tuple(columns))


def _bases(part: Part, blueprint: Blueprint, plain: dict[str, int]) -> Monomial:
    """What is multiplied in one part of a column."""
    i, take = part
    powers = blueprint.formula.variables[i].powers
    if isinstance(take, int):
        return ((i, 0),) * (take + 1) if powers else ((i, take),)
    if take is None and powers and all(column in plain for column in powers):
        return tuple((plain[column], None) for column in powers)
    return ((i, None),)


def _monomial(*groups: Monomial) -> Monomial:
    return tuple(sorted((base for bases in groups for base in bases), key=str))


def _place(data: Cases, base: Base) -> tuple[float, float]:
    """A round number near the mean, and the ratio of the mean square to the variance."""
    mean = sd = 0.0
    if isinstance(data, ModelFrame):
        x = data.design.read([Column("", "", (base,))])[0]
        w = ~np.isnan(x) * (1 if data.weights is None else data.weights)
        if w.any():
            mean = float(np.nansum(w * x) / w.sum())
            sd = math.sqrt(np.nansum(w * (x - mean) ** 2) / w.sum())
    elif (base,) in data.cells:
        moments = data.moments.select(np.array([data.cells.index((base,))]))
        mean, sd = float(moments.mean[0]), math.sqrt(max(moments.total.item(), 0) / moments.n)
    if sd <= 1e-15 * abs(mean):
        return 0, 1
    return round(mean, 1 - math.floor(math.log10(sd))), 1 + (mean / sd) ** 2


def _about(
    column: Column, groups: list[Monomial], origins: dict[Base, float], blueprint: Blueprint
) -> Column:
    """The column about the origins, named as a formula would have it."""
    if sum(map(len, groups)) < 2:
        return column
    name, parts, shifts = column.name, list[Part](), list[float]()
    for part, bases in zip(column.parts, groups, strict=True):
        if not any(map(origins.get, bases)):
            parts, shifts = [*parts, part], [*shifts, 0]
            continue
        parts, shifts = [*parts, *bases], shifts + [origins.get(base, 0) for base in bases]
        powers = [
            f"({_shifted(blueprint, base, origins.get(base, 0))})" + (f"^{n}" if n > 1 else "")
            for base, n in Counter(bases).items()
        ]
        new = f"I({' * '.join(powers)})" if len(bases) > 1 else f"I{powers[0]}"
        old = re.escape(_name(blueprint, part))
        name = new.join(re.split(rf"(?<![^:]){old}(?![^:])", name, maxsplit=1))
    if not any(shifts):
        return column
    return replace(column, name=name, parts=tuple(parts), origins=tuple(shifts))


def _name(blueprint: Blueprint, part: Part) -> str:
    variable = blueprint.formula.variables[part[0]]
    return variable.heading(part[1]) if isinstance(part[1], int) else variable.name


def _shifted(blueprint: Blueprint, base: Base, origin: float) -> str:
    variable = blueprint.formula.variables[base[0]]
    is_column = variable.code is None or (variable.powers and base[1] == 0)
    name = as_written(variable.columns[0]) if is_column else _name(blueprint, base)
    return f"{name} {'-' if origin > 0 else '+'} {printed(abs(origin))}" if origin else name
