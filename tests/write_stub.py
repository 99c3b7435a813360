"""Write formda/bundled.pyi, from which editors learn the signatures of ``formda.<method>``.

Run ``python -m tests.write_stub`` after changing a bundled method's options.
"""

import inspect
import subprocess
import sys
from pathlib import Path

import formda
from formda.options import SHARED
from formda.plugin import find_method

STUB = Path(formda.__file__).with_name("bundled.pyi")
HEAD = '"""The bundled methods, for editors and type checkers. Written by tests/write_stub.py."""'


# Where the names in the options' types come from.
IMPORTS = """
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack
from formda.discriminants.solver.settings import Covariance, Rotation, Rule, Shrinkage
from formda.numerics.arrays import Array
from formda.options import SharedOptions
from formda.validation.search import Candidates
from formda_hierarchical.model import Linkage
"""


def stub():
    table = formda.methods()
    names = ["discriminant", *table.index[table["source"] == "formda"]]
    imports, functions = set(), []
    for name in names:
        method, parameters = find_method(name), inspect.signature(getattr(formda, name)).parameters
        imports.add(f"from {method.results.__module__} import {method.results.__name__}")
        own = [
            f"{p.name}: "
            + ("Candidates | " if p.name in method.defaults and p.annotation != "Any" else "")
            + str(p.annotation)
            + ("" if p.default is p.empty else f" = {p.default!r}")
            for p in parameters.values()
            if p.name not in SHARED
        ]
        listed = [
            *own[:2],
            *(["*"] if own[2:] else []),
            *own[2:],
            "**shared: Unpack[SharedOptions]",
        ]
        summary = inspect.getdoc(method.fit).partition("\n")[0]
        functions.append(
            f'def {name}({", ".join(listed)}) -> {method.results.__name__}:\n    """{summary}"""'
        )
    return "\n".join([HEAD, IMPORTS, *sorted(imports), *functions, ""])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
    for action in (["format"], ["check", "--fix"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *action, "-q", STUB], check=False)
