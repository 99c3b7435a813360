"""Files inside gzip, bzip2, xz and zip."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from formda.errors import FormdaError, quote_all

PACKED = (".gz", ".bz2", ".xz", ".zip")
PASSWORD = "it is protected by a password. Save a copy without one."
# Only unpacking tells a stream's size, so the limit is what unpacks in about a second.
MAX_UNPACKED = 2**29
_STREAMS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def signature(file: Path) -> bytes:
    """A file's first bytes, which tell its format."""
    with file.open("rb") as content:
        return content.read(32)


@contextmanager
def unpacked(file: Path) -> Iterator[Path]:
    """The file itself, or for the time being a copy of the one that is packed in it."""
    start, suffix = signature(file), file.suffix.lower()
    name = file.stem if suffix in PACKED else file.name
    if suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            member = _only_member(archive)
            name, stream = Path(member.filename).name, archive.open(member)
    elif openers := [opener for magic, opener in _STREAMS.items() if start.startswith(magic)]:
        stream = openers[0](file)
    else:
        yield file
        return
    with stream, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, name)
        with copy.open("wb") as content:
            while part := stream.read(2**20):
                content.write(part)
                if content.tell() > MAX_UNPACKED:
                    raise FormdaError("it unpacks to over 512 MiB. Unpack it first.")
        yield copy


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # macOS adds hidden files of its own.
    members = [m for m in archive.infolist() if not m.is_dir() and Path(m.filename).name[0] != "."]
    if len(members) != 1:
        names = quote_all(member.filename for member in members)
        raise FormdaError(f"it holds {names}. Unpack the one to read." if names else "it is empty.")
    if members[0].flag_bits & 1:
        raise FormdaError(PASSWORD)
    return members[0]
