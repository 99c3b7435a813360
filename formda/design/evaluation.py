"""Run an expression on whole columns, with R's meaning where Python's differs."""

import ast
from collections.abc import Callable
from functools import lru_cache, reduce
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd


def evaluate(code: str, names: dict[str, Any], check: Callable[[Any], Any]) -> Any:
    """The expression's value. `check` sees what is compared, as a comparison would hide a NaN."""
    with np.errstate(all="ignore"):
        return eval(_compile(code), {**names, **_HELPERS, "_check": check})


class _Elementwise(ast.NodeTransformer):
    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        return _call("_all" if isinstance(node.op, ast.And) else "_any", *node.values)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _call("_not", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        operands = [_call("_check", operand) for operand in (node.left, *node.comparators)]
        links = zip(operands, node.ops, operands[1:], strict=False)
        return _call("_all", *(_link(a, op, b) for a, op, b in links))

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        """A sum becomes one call, since recursion would limit its length."""
        operands: list[ast.expr] = []
        rest: ast.expr = node
        while isinstance(rest, ast.BinOp) and isinstance(rest.op, ast.Add | ast.Sub):
            operands += [self.visit(rest.right), ast.Constant(isinstance(rest.op, ast.Add))]
            rest = rest.left
        if operands:
            return _call("_sum", self.visit(rest), *reversed(operands))
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            node.left = _call("_base", node.left)
        return node


def _link(a: ast.expr, op: ast.cmpop, b: ast.expr) -> ast.expr:
    if isinstance(op, ast.In | ast.NotIn):
        return _call("_among", a, b, ast.Constant(isinstance(op, ast.In)))
    return ast.Compare(a, [op], [b])


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


def _sum(total: Any, *rest: Any) -> Any:
    """Each further operand follows whether it is added. (a > 0) + (b > 0) is a count, not `or`."""
    if pd.api.types.is_bool_dtype(getattr(total, "dtype", float)):
        total = total.astype(float)
    for added, operand in zip(rest[::2], rest[1::2], strict=True):
        total = total + operand if added else total - operand
    return total


_HELPERS: dict[str, Any] = {
    "_all": lambda *truths: reduce(np.logical_and, truths),
    "_any": lambda *truths: reduce(np.logical_or, truths),
    "_not": np.logical_not,
    "_among": lambda x, values, wanted: pd.Series(x).isin(values) == wanted,
    "_sum": _sum,
    "_base": lambda x: float(x) if isinstance(x, int) else x,  # 9^9^9 in integers takes hours
}


@lru_cache(maxsize=256)
def _compile(code: str) -> CodeType:
    tree = _Elementwise().visit(ast.parse(code, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<formula>", "eval")
