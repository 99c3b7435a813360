"""Refuse to compare a column with a value that it cannot hold: every row would answer alike."""

import ast
from collections.abc import Iterator, Mapping
from itertools import pairwise, permutations
from typing import Any

from formda.design.frames import Factor, Frame
from formda.errors import FormdaError, quote_all, suggestion


def check_comparisons(code: str, columns: Mapping[str, str], frame: Frame) -> None:
    """`columns` maps the aliases in the code to the columns that stand there as they are."""
    for alias, value in _compared(code):
        if (name := columns.get(alias)) is None:
            continue
        values, labels = frame.values(name), frame.value_labels.get(name, {})
        if not isinstance(values, Factor):
            if isinstance(value, str):
                code_of = {label: number for number, label in labels.items()}
                advice = f"Write {code_of[value]}." if value in code_of else "Leave the quotes out."
                raise FormdaError(f"{name!r} holds numbers, so it is never {value!r}. {advice}")
        elif _never_holds(values, value, labels):
            levels = values.all_levels
            advice = f"Write {labels[value]!r}." if value in labels else suggestion(value, levels)
            raise FormdaError(
                f"{name!r} holds {quote_all(levels)}, so it is never {value!r}. {advice}"
            )


def _never_holds(factor: Factor, value: Any, labels: Mapping[Any, Any]) -> bool:
    """Plain text may lack a word by chance, as a chunk does; a categorical lists them all."""
    if factor.all_levels.inferred_type != "string" or value in factor.all_levels:
        return False
    return not isinstance(value, str) or (factor.declared and value not in labels.values())


def _compared(code: str) -> Iterator[tuple[str, Any]]:
    """Each name that ==, != or %in% holds against a written value, with that value."""
    for node in ast.walk(ast.parse(code.strip(), mode="eval")):
        if not isinstance(node, ast.Compare):
            continue
        for operator, pair in zip(node.ops, pairwise([node.left, *node.comparators]), strict=True):
            for name, other in permutations(pair):
                written: list[ast.expr] = (
                    [other] if isinstance(operator, ast.Eq | ast.NotEq) else []
                )
                if isinstance(operator, ast.In | ast.NotIn):
                    is_list = (
                        isinstance(other, ast.Call) and ast.unparse(other.func) == "_ours['c']"
                    )
                    written = getattr(other, "args" if is_list else "elts", [])
                if isinstance(name, ast.Name):
                    yield from ((name.id, v.value) for v in written if isinstance(v, ast.Constant))
