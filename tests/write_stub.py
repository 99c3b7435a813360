"""Write formda/bundled.pyi, from which editors learn the signatures of ``formda.<method>``.

Run ``python -m tests.write_stub`` after changing a bundled method's options.
"""

import inspect
import subprocess
import sys
from pathlib import Path

import formda
from formda.plugin import find_method

STUB = Path(formda.__file__).with_name("bundled.pyi")
HEAD = '"""The bundled methods, for editors and type checkers. Written by tests/write_stub.py."""'


def stub():
    table = formda.methods()
    names = [n for n in table.index[table["source"] == "formda"] if n not in formda.__all__]
    imports, functions = {"from typing import Any"}, []
    for name in names:
        method, (_, data, *options) = (
            find_method(name),
            inspect.signature(getattr(formda, name)).parameters.values(),
        )
        imports.add(f"from {method.results.__module__} import {method.results.__name__}")
        first = (
            "formula: str, data: Any"
            if data.default is data.empty
            else "formula: str | None = None, data: Any = None"
        )
        rest = ", ".join(
            f"{p.name}: {'bool' if isinstance(p.default, bool) else 'Any'} = {p.default!r}"
            for p in options
        )
        summary = inspect.getdoc(method.fit).partition("\n")[0]
        functions.append(
            f'def {name}({first}, *, {rest}) -> {method.results.__name__}:\n    """{summary}"""'
        )
    return "\n".join([HEAD, *sorted(imports), f"__all__ = {names}", *functions, ""])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
    for action in (["format"], ["check", "--fix"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *action, "-q", STUB], check=False)
