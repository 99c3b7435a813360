"""One method on one data set or draw: its figures, which are plain numbers, and their cache."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import uuid
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from formda.benchmarking.fingerprint import Fingerprint
from formda.comparison.folds import fit_all, in_folds
from formda.comparison.task import Task
from formda.errors import FormdaError, Remark
from formda.model.method import Spec
from formda.numerics.threads import one_thread
from formda.validation.case_scores import SIGNS

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Cell:
    """A stored cell has every measure, to serve any `rank_by`. After a failure there are none."""

    measures: dict[str, float] = field(default_factory=dict)
    seconds: float = float("nan")
    status: str = "ok"
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def of(spec: Spec, task: Task, wanted: Collection[str]) -> Cell:
        """Validate as `compare` does with one process."""
        sample = task.sample
        (tried,) = in_folds(fit_all({"": spec}, sample, n_jobs=1), task, n_jobs=1).values()
        if tried.assessment is None or tried.fitted is None:
            return Cell(status=tried.status)
        with one_thread():  # after leave-one-out, the AUC takes fits of its own
            measures = {name: tried.assessment.measure(name) for name in wanted}
        notes = [n for n in tried.fitted.notes if not (n in sample.notes or isinstance(n, Remark))]
        return Cell(measures, tried.seconds, notes=notes)


@dataclass(frozen=True)
class Cache:
    """A folder with a JSON file for each cell, named for all that went into it."""

    folder: Path

    @staticmethod
    def of(folder: Any) -> Cache:
        """Make the folder, and refuse one that cannot be written to."""
        if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
            raise FormdaError(f"cache must be the path of a folder, not {folder!r}.")
        cache = Cache(Path(os.path.expanduser(folder)).absolute())
        cache._write(None, "")
        return cache

    def key(self, task: Fingerprint, spec: Fingerprint) -> str | None:
        """None if a change to either could go unseen."""
        if task.obstacle or spec.obstacle:
            return None
        return hashlib.sha256(f"{self._versions} {task.digest} {spec.digest}".encode()).hexdigest()

    @cached_property
    def _versions(self) -> list[Any]:
        ours = sys.modules["formda"].__version__
        return [ours, sys.version_info[:2], *map(metadata.version, LIBRARIES)]

    def load(self, key: str) -> Cell | None:
        """None if it is absent or damaged."""
        try:
            stored = json.loads((self.folder / f"{key}.json").read_bytes())
            cell = Cell(**stored)
            return cell if stored == asdict(cell) and set(cell.measures) == set(SIGNS) else None
        except (OSError, ValueError, TypeError):
            return None

    def store(self, key: str, cell: Cell) -> None:
        """A failure is not kept, since its cause may have been the machine's."""
        if cell.status == "ok":
            self._write(f"{key}.json", json.dumps(asdict(cell)))

    def _write(self, name: str | None, text: str) -> None:
        """The file appears whole or not at all. Without a name, this only tries the folder."""
        draft = self.folder / f"{uuid.uuid4().hex}.tmp"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, encoding="ascii")
            if name:
                draft.replace(self.folder / name)
            else:
                draft.unlink()
        except OSError as error:
            raise FormdaError(
                f"Cannot keep a cache in the folder {str(self.folder)!r}: {error.strerror}."
            ) from error
