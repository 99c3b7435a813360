"""Hold an expression from a model file to the formula language, which can only compute."""

import ast
import re
from collections.abc import Iterator

import numpy as np

from formda.design.functions import FUNCTIONS
from formda.design.transforms import LEARNERS

_SYNTAX = (
    *(ast.Expression, ast.Constant, ast.List, ast.Tuple, ast.Call, ast.keyword, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Subscript, ast.Slice, ast.Dict),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop),
)
_NAMES = re.compile(r"_(column|levels|numbers)\d+|bool|float|int|str")
_NUMPY = {
    *(name for name, member in vars(np).items() if isinstance(member, np.ufunc)),
    *("clip", "column_stack", "digitize", "e", "inf", "isin", "pi", "round", "where"),
}
_OF_COLUMNS = {
    *("abs", "astype", "between", "clip", "isin", "round"),
    *("str", "contains", "endswith", "len", "lower", "startswith", "strip", "upper"),
    *("dt", "day", "dayofweek", "dayofyear", "days", "hour", "month", "quarter", "weekday", "year"),
    *("cat", "codes"),
}


def foreign_part(code: str) -> str | None:
    """The first thing in a variable's code that the formula language lacks, if there is any."""
    waiting: list[ast.AST] = [ast.parse(code, mode="eval")]
    while waiting:
        for part in _children_or_fault(waiting.pop()):
            if isinstance(part, str):
                return part
            waiting.append(part)
    return None


def _children_or_fault(node: ast.AST) -> Iterator[ast.AST | str]:
    """The parts of a node that are still to be judged; or, as text, what is wrong with it."""
    match node:
        case ast.Attribute(ast.Subscript(ast.Name("_ours"), ast.Constant("np")), name):
            yield from () if name in _NUMPY else [f"np.{name}"]
        case ast.Subscript(ast.Name("_ours"), ast.Constant(str(name))):
            yield from () if name != "np" and name in FUNCTIONS | LEARNERS else [name]
        case ast.Subscript(ast.Name("_theirs"), ast.Constant(str())):
            return
        case ast.Attribute(owner, name):
            yield owner if name in _OF_COLUMNS else f".{name}"
        case ast.Name(name):
            yield from () if _NAMES.fullmatch(name) else [name]
        case _ if isinstance(node, _SYNTAX):
            yield from ast.iter_child_nodes(node)
        case _:
            yield "Python's own syntax"
