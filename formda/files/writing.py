"""Write files whole or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from formda.errors import FormdaError

PathLike = TypeVar("PathLike", bound=str | os.PathLike[str])


def check_ending(path: str | os.PathLike[str], ending: str, others: str) -> None:
    """Refuse a name of another kind; `others` says what writes those."""
    if Path(path).suffix.lower() != ending:
        raise FormdaError(f"The name must end in {ending}, unlike {Path(path).name!r}. {others}")


def write_whole(contents: Mapping[PathLike, bytes]) -> None:
    """Write each file beside its place, and move them in. If one fails, all stay as they were."""
    with all_or_none() as draft_of:
        for name, content in contents.items():
            draft_of(name).write_bytes(content)


@contextmanager
def all_or_none() -> Iterator[Callable[[str | os.PathLike[str]], Path]]:
    """Give a draft to write for each file, and move them all in if nothing fails."""
    paths, drafts = list[Path](), list[Path]()
    path = Path()

    def draft_of(name: str | os.PathLike[str]) -> Path:
        nonlocal path
        paths.append(path := Path(os.path.expanduser(Path(name))).resolve())
        drafts.append(draft := _spare_name(path, litter))
        return draft

    try:
        with ExitStack() as litter, ExitStack() as undo:
            yield draft_of
            for path, draft in zip(paths, drafts, strict=True):
                if path.exists():
                    shutil.copymode(path, draft)
                # Any but the last may have to be put back, as when Word holds a later one open.
                old = (
                    path.replace(_spare_name(path, litter))
                    if path != paths[-1] and path.exists()
                    else None
                )
                if old:
                    undo.callback(old.replace, path)
                draft.replace(path)
                if not old and path != paths[-1]:
                    undo.callback(path.unlink)
            undo.pop_all()
    except OSError as error:
        raise FormdaError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error


def _spare_name(path: Path, litter: ExitStack[Any]) -> Path:
    """A name beside a file, under which nothing is left in the end."""
    spare = path.with_name(f".{uuid.uuid4().hex}.part")
    litter.callback(lambda: spare.unlink() if spare.exists() else None)
    return spare
