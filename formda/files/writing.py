"""Write files whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from formda.errors import FormdaError

PathLike = TypeVar("PathLike", bound=str | os.PathLike[str])


def write_whole(contents: Mapping[PathLike, bytes]) -> None:
    """Write each file beside its place, and move them in only when all are written."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for name, content in contents.items():
            path = Path(name).expanduser().resolve()
            drafts[path] = path.with_name(f".{uuid.uuid4().hex}.part")
            drafts[path].write_bytes(content)
            if path.exists():
                shutil.copymode(path, drafts[path])
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise FormdaError(f"Cannot write {str(path)!r}: {error.strerror}.") from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()
