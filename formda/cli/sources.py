"""The rows that a command names: a bundled data set, or a file with the options that suit it."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from formda import datasets
from formda.cli.arguments import READ_FLAGS
from formda.cli.values import as_flags
from formda.errors import FormdaError, FormdaWarning, suggestion
from formda.files.chunks import Chunk, read_chunks
from formda.files.kinds import Kind
from formda.files.reading import SCOPES, read_written
from formda.options import SHARED

# A place in one file says nothing of another, so these go only to the first that they suit.
_PLACES = ("skip", "header", "sheet")


class Sources:
    """Reads a command's inputs. Each reading option goes to the files that it suits."""

    def __init__(self, names: list[str], options: dict[str, Any]) -> None:
        self._options, self._files = options, dict[str, list[Path]]()
        for option, value in options.items():
            suited = [Path(name) for name in names if Path(name).suffix.lower() in SCOPES[option]]
            files = [*dict.fromkeys(file.resolve() for file in suited)]
            if not files:
                raise FormdaError(f"--{READ_FLAGS[option]} applies to none of these files.")
            if option in _PLACES and value and files[1:]:
                del files[1:]
                print(f"formda: note: --{option} is for {suited[0].name!r} alone.", file=sys.stderr)
            self._files[option] = files

    def whole(self, source: str, keep_lines: bool = False) -> Chunk:
        """All the rows at once, with their lines if they are to be saved."""
        if _is_bundled(source):
            return Chunk(data := datasets.load(source), data)
        with printing_notes():
            data, written = read_written(source, keep_lines, **self._suited(source))
        return Chunk(data, data, written)

    def chunks(self, source: str, kinds: Mapping[str, Kind], type_all: bool) -> Iterator[Chunk]:
        """The rows for a rule to score."""
        if _is_bundled(source):
            return iter([self.whole(source)])
        return read_chunks(source, kinds, type_all, **self._suited(source))

    def _suited(self, source: str) -> dict[str, Any]:
        file = Path(source).resolve()
        return {name: value for name, value in self._options.items() if file in self._files[name]}


def _is_bundled(source: str) -> bool:
    if source not in datasets.names() and not Path(source).suffix and not Path(source).exists():
        raise FormdaError(
            f"There is no file or bundled data set {source!r}. "
            f"{suggestion(source, datasets.names())}"
        )
    return source in datasets.names()


@contextmanager
def printing_notes() -> Iterator[None]:
    """Print each warning once, if all went well."""
    with warnings.catch_warnings(record=True, action="always", category=FormdaWarning) as caught:
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"formda: note: {in_flags(message)}", file=sys.stderr)


def in_flags(message: str) -> str:
    """A message with its options spelled as flags."""
    return as_flags(message, {*SCOPES, *SHARED, "shrinkage", "penalty", "covariance", "k", "cv"})
