"""A variable of the formula as a spreadsheet's formula."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from formda.design.evaluation import evaluate
from formda.design.functions import FUNCTIONS
from formda.design.transforms import LEARNERS, CubicSplines, Polynomials, Scaling, Transform
from formda.design.variables import Variable
from formda.errors import FormdaError, printed

_OPERATORS: dict[type, str] = {
    **{ast.Add: "({}+{})", ast.Sub: "({}-{})", ast.Mult: "({}*{})", ast.Div: "({}/{})"},
    **{ast.Pow: "POWER({},{})", ast.Mod: "MOD({},{})", ast.FloorDiv: "INT({}/{})"},
    **{ast.Lt: "({}<{})", ast.LtE: "({}<={})", ast.Gt: "({}>{})", ast.GtE: "({}>={})"},
    **{ast.USub: "(-{})", ast.UAdd: "{}", ast.Not: "NOT({})", ast.And: "AND", ast.Or: "OR"},
}
_SAME = ("abs", "exp", "log10", "sign", "sqrt", "trunc", "cos", "sin", "tan", "tanh")
_INVERSES = ("cos", "sin", "sinh", "tan", "tanh")
# By name and number of arguments; NumPy's names are among them.
_CALLS = {
    **{(name, 1): f"{name.upper()}({{0}})" for name in _SAME},
    **{(a + name, 1): f"A{name.upper()}({{0}})" for name in _INVERSES for a in ("a", "arc")},
    **{(name, 1): "{0}" for name in ("I", "C", "factor", "as.factor")},
    **dict.fromkeys([("C", 2), ("relevel", 2), ("relevel", 1)], "{0}"),
    **dict.fromkeys([("logit", 1), ("qlogis", 1)], "LN({0}/(1-{0}))"),
    **dict.fromkeys([("ceiling", 1), ("ceil", 1)], "(-INT(-{0}))"),
    **dict.fromkeys([("ifelse", 3), ("where", 3)], "IF({0},{1},{2})"),
    **dict.fromkeys([("pmin", 2), ("minimum", 2)], "MIN({0},{1})"),
    **dict.fromkeys([("pmax", 2), ("maximum", 2)], "MAX({0},{1})"),
    ("as.numeric", 1): "(1*{0})",
    ("as.integer", 1): "TRUNC({0})",
    ("clip", 3): "MIN(MAX({0},{1}),{2})",
    ("expm1", 1): "(EXP({0})-1)",
    ("floor", 1): "INT({0})",
    ("log", 1): "LN({0})",
    ("log", 2): "LOG({0},{1})",
    ("log1p", 1): "LN(1+{0})",
    ("log2", 1): "LOG({0},2)",
    ("plogis", 1): "(1/(1+EXP(-{0})))",
    ("power", 2): "POWER({0},{1})",
    ("square", 1): "POWER({0},2)",
}


def literal(value: Any) -> str:
    """A number, a truth value or text as a formula has it. Text can never end its quotes."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    number = repr(float(np.clip(value, -1e307, 1e307))).upper().removesuffix(".0")
    return f"({number})" if value < 0 else number


@dataclass
class Translation:
    """Translates one variable, or one of its several columns.

    `cells` has the formula of each name in the variable's code, and `types` the type of those that
    come from a list.
    """

    variable: Variable
    cells: Mapping[str, str]
    types: Mapping[str, type]
    column: int = 0

    def formula(self) -> str:
        """Without the leading =. An expression that a spreadsheet lacks is refused."""
        self._learned: Iterator[Transform] = iter(self.variable.learned)
        try:
            return self._of(ast.parse(str(self.variable.code), mode="eval").body)
        except (KeyError, NameError, TypeError, RecursionError):
            raise FormdaError(
                f"A spreadsheet cannot compute {self.variable.name}. Compute it as a column of the "
                "data, and fit again."
            ) from None

    def _of(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self.cells[name]
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)].format(self._of(left), self._of(right))
            case ast.UnaryOp(op, operand):
                return _OPERATORS[type(op)].format(self._of(operand))
            case ast.BoolOp(op, values):
                return f"{_OPERATORS[type(op)]}({','.join(map(self._of, values))})"
            case ast.Compare(left, ops, others):
                links = zip([left, *others], ops, others, strict=False)
                return f"AND({','.join(self._compared(*link) for link in links)})"
            case ast.Call(function, arguments, keywords) if self._reads_data(node):
                return self._call(_name(function), arguments, keywords)
        return literal(self._constant(node))

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> str:
        """A spreadsheet's = ignores case, and its < goes by the alphabet, not by the levels."""
        a, is_text = self._of(left), self._is_text(left) or self._is_text(right)
        if isinstance(op, ast.In | ast.NotIn):
            others = list(map(literal, self._constant(right)))
        elif isinstance(op, ast.Eq | ast.NotEq):
            others = [self._of(right)]
        elif is_text:
            raise KeyError(op)
        else:
            return _OPERATORS[type(op)].format(a, self._of(right))
        tests = ",".join(f"EXACT({a},{b})" if is_text else f"1*{a}=1*{b}" for b in others)
        return f"OR({tests})" if isinstance(op, ast.In | ast.Eq) else f"NOT(OR({tests}))"

    def _call(self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> str:
        if name in LEARNERS:
            x = self._of(arguments[0])  # first, since an inner call learned first
            return _transformed(next(self._learned), x, self.column)
        settings = {str(k.arg): self._constant(k.value) for k in keywords}
        if name == "cut":
            return _cut(self._of(arguments[0]), *map(self._constant, arguments[1:]), **settings)
        if name in {"C", "relevel"}:
            arguments, settings = arguments[:1], {}
        parts = list(map(self._of, arguments))
        if name == "clr":
            logs = [f"LN({x}+{literal(settings.get('pseudocount', 0))})" for x in parts]
            return f"({logs[self.column]}-({'+'.join(logs)})/{len(logs)})"
        if name == "interaction":
            pairs = zip(arguments, parts, strict=True)
            parts = [f'IF({x},"True","False")' if self._is_truth(node) else x for node, x in pairs]
            return f"&{literal(settings.get('sep', '.'))}&".join(parts)
        if name == "log" and "base" in settings:
            parts.append(literal(settings.pop("base")))
        if settings.keys() - {"levels", "ordered"}:
            raise KeyError(name)
        return _CALLS[name, len(parts)].format(*parts)

    def _constant(self, node: ast.expr) -> Any:
        names = {"_ours": FUNCTIONS, "_theirs": self.variable.scope}
        return evaluate(ast.unparse(node), names, lambda x: x)

    def _reads_data(self, node: ast.expr) -> bool:
        return any(isinstance(part, ast.Name) and part.id in self.cells for part in ast.walk(node))

    def _is_truth(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return self.types.get(node.id) is bool
        negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return negated or isinstance(node, ast.Compare | ast.BoolOp)

    def _is_text(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return self.types.get(node.id) is str
        return not self._reads_data(node) and isinstance(self._constant(node), str)


def _name(function: ast.expr) -> str:
    match function:
        case ast.Subscript(ast.Name("_ours"), ast.Constant(str(name))):
            return name
        case ast.Attribute(ast.Subscript(ast.Name("_ours"), ast.Constant("np")), name):
            return name
    raise KeyError(function)


def _cut(x: str, breaks: Any, *arguments: Any, **settings: Any) -> str:
    """The interval's label. The formula's own `cut` gives it at and between the breaks."""

    def label(at: float) -> str:
        try:
            found = FUNCTIONS["cut"]([at], breaks, *arguments, **settings)
        except FormdaError:
            return "NA()"
        return literal(printed(found.levels[found.codes[0]]))

    edges, formula = np.sort(np.clip(breaks, -1e307, 1e307)), "NA()"
    for low, high in reversed([*pairwise([-math.inf, *edges])]):
        at_or_past = f"IF({x}={literal(high)},{label(high)},{formula})"
        formula = f"IF({x}<{literal(high)},{label(low / 2 + high / 2)},{at_or_past})"
    return formula


def _transformed(transform: Transform, x: str, column: int) -> str:
    if isinstance(transform, Scaling):
        return f"(({x}-{literal(transform.shift)})/{literal(transform.divisor)})"
    if isinstance(transform, Polynomials):
        return _horner(transform.coefficients[:, column], _transformed(transform.scaling, x, 0))
    if isinstance(transform, CubicSplines):
        if transform.kind == "cc":
            raise KeyError(transform.kind)
        knots = np.unique([transform.lower_bound, *transform.knots, transform.upper_bound])
    else:
        knots = np.unique(transform.knots)
    degree = getattr(transform, "degree", 3)
    return _piecewise(lambda at: transform(at)[:, column], knots, degree, x)


def _piecewise(spline: Callable[[Any], Any], knots: Any, degree: int, x: str) -> str:
    """A spline is one polynomial between each two knots, and one beyond each end."""
    span, formula = knots[-1] - knots[0], ""
    for low, high in reversed([*pairwise([knots[0] - span, *knots, knots[-1] + span])]):
        nodes = (np.arange(degree + 1) + 0.5) / (degree + 1)
        fitted = Polynomial.fit(nodes, spline(low + nodes * (high - low)), degree).convert()
        piece = _horner(fitted.coef, _transformed(Scaling(low, high - low), x, 0))
        formula = f"IF({x}<{literal(high)},{piece},{formula})" if formula else piece
    return formula


def _horner(coefficients: Any, x: str) -> str:
    *lower, highest = np.trim_zeros(coefficients, "b").tolist() or [0]
    formula = literal(highest)
    for coefficient in reversed(lower):
        formula = f"({literal(coefficient)}+{x}*{formula})"
    return formula
