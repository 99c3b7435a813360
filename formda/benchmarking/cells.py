"""One method on one data set or draw: its figures, which are plain numbers, and their cache."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from importlib import metadata
from pathlib import Path
from typing import Any

from formda import registry
from formda.comparison.candidates import Candidate
from formda.comparison.fingerprint import Fingerprint
from formda.errors import FormdaError, Remark
from formda.model.method import Method, Spec
from formda.model.sample import Sample
from formda.numerics.threads import one_thread
from formda.validation.assessing import validate
from formda.validation.case_scores import SIGNS
from formda.validation.schemes import Scheme

LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Cell:
    """Every measure, so that a stored cell serves any `rank_by`. After a failure there are none."""

    measures: dict[str, float] = field(default_factory=dict)
    seconds: float = float("nan")
    status: str = "ok"
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def of(spec: Spec, named: Mapping[str, Method], sample: Sample, scheme: Scheme) -> Cell:
        """Validate as `compare` does. A worker learns here of the methods that the spec names."""
        import scipy.linalg  # noqa: F401  # its BLAS must be loaded to be limited

        registry.adopt(named)
        with one_thread():  # the number of threads changes the rounding, and so some fits
            assess = partial(validate, sample=sample, scheme=scheme)
            tried = Candidate.fit(spec, sample).assessed(assess, held_out=False)
            if tried.assessment is None or tried.fitted is None:
                return Cell(status=tried.status)
            measures = {name: tried.assessment.measure(name) for name in SIGNS}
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
