"""The user's own code, which can change in memory and so is not known by its name alone."""

import dis
import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from formda.registry import own_packages

_INSTALLED = {"site-packages", "dist-packages"}
_LOOKUPS = {"globals", "eval", "exec", "__import__", "import_module"}
_LOOKUP_ATTRIBUTES = {"import_module", "__globals__", "f_globals"}


def is_installed(module: str) -> bool:
    """Whether it belongs to Python, to formda or to a package in the environment."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package in own_packages():
        return True
    return any(_INSTALLED.intersection(path.parts) for path in locations(package))


@cache
def locations(package: str) -> list[Path]:
    """Its folders, or its one file."""
    try:
        spec = None if package == "__main__" else importlib.util.find_spec(package)
    except ValueError:  # a module that was made in memory
        return []
    if spec is None:
        return []
    return [
        Path(place) for place in spec.submodule_search_locations or [spec.origin or ""] if place
    ]


def instructions(code: CodeType) -> list[dis.Instruction]:
    """Its bytecode, and that of the functions and classes within it."""
    own = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    inner = (instructions(part) for part in code.co_consts if isinstance(part, CodeType))
    return own + [step for steps in inner for step in steps]


def loads_outer_name(step: dis.Instruction) -> bool:
    """Whether it loads a global, a builtin or a variable of an enclosing function."""
    name = step.opname
    return name.startswith("LOAD_") and name.endswith(("GLOBAL", "GLOBALS", "NAME", "DEREF"))


def lookup_by_name(function: FunctionType) -> str:
    """The means, if it has any, by which it reaches code that cannot be known until it runs."""
    code = function.__code__
    names = {step.argval for step in instructions(code) if loads_outer_name(step)}
    attributes = {step.argval for step in instructions(code) if step.opcode in dis.hasname}
    found = names & _LOOKUPS | attributes & _LOOKUP_ATTRIBUTES
    if {"sys", "modules"} <= attributes or function.__globals__.get("modules") is sys.modules:
        found.add("sys.modules")
    return min(found, default="")


def imported_by(function: FunctionType) -> dict[str, ModuleType | None]:
    """The imports in its body, which may not have run yet. Only the user's own are loaded."""
    found = {}
    for name in _imports(instructions(function.__code__)):
        with suppress(ImportError):
            name = importlib.util.resolve_name(name, function.__globals__.get("__package__"))
            found[name] = None if is_installed(name) else importlib.import_module(name)
    return found


def _imports(steps: list[dis.Instruction]) -> Iterator[str]:
    """The modules that the code imports, and the names that may be submodules of them."""
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield (module := "." * level.argval + step.argval)
            if not step.argval:
                yield from (module + name for name in names.argval)
            else:
                yield from (f"{module}.{name}" for name in names.argval or ())
                yield from [] if names.argval else [module.partition(".")[0]]
