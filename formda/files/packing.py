"""Plain copies of files that are packed, or whose text is not in UTF-8."""

import bz2
import codecs
import gzip
import lzma
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import chardet

from formda.errors import FormdaError, quote_all
from formda.files.options import Options

PACKED = (".gz", ".bz2", ".xz", ".zip")
PASSWORD = "it is protected by a password. Save a copy without one."
# Only unpacking tells a stream's size, so the limit is what unpacks in about a second.
MAX_UNPACKED = 2**29
_STREAMS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp874", "cp932", "gb18030", "cp949", "cp950", *(f"cp{n}" for n in range(1250, 1259))),
)


def signature(file: Path, size: int = 32) -> bytes:
    """A file's first bytes, which tell its format."""
    with file.open("rb") as content:
        return content.read(size)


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


@contextmanager
def as_utf8(file: Path, options: Options) -> Iterator[Path]:
    """The text file itself, or for the time being a copy in UTF-8."""
    encoding = options.encoding or _detected(file)
    if encoding is None:
        raise FormdaError("it is not a text file, or its encoding must be named with encoding=.")
    try:
        name = codecs.lookup(encoding).name
    except LookupError as error:
        raise FormdaError(f"there is no encoding {encoding!r}.") from error
    if name in ("ascii", "utf-8", "utf-8-sig"):
        yield file
        return
    if not options.encoding and not name.startswith("utf"):
        options.notes.append(
            f"The file is not Unicode, and was read as {encoding}. If letters come out wrong, "
            "pass encoding=."
        )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with (
            file.open(encoding=name, newline="") as text,
            (copy := Path(folder, file.name)).open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(text, target)
        yield copy


def _detected(file: Path) -> str | None:
    """The encoding of the first lines that are not all ASCII, which alone can tell it."""
    with file.open("rb") as content:
        blocks = iter(lambda: content.read(2**17) + content.readline(2**17), b"")
        block = next(filterfalse(bytes.isascii, blocks), signature(file, 2**12))
    return chardet.detect(block, max_bytes=len(block), include_encodings=_ENCODINGS)["encoding"]


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # macOS adds hidden files of its own.
    members = [m for m in archive.infolist() if not m.is_dir() and Path(m.filename).name[0] != "."]
    if len(members) != 1:
        names = quote_all(member.filename for member in members)
        raise FormdaError(f"it holds {names}. Unpack the one to read." if names else "it is empty.")
    if members[0].flag_bits & 1:
        raise FormdaError(PASSWORD)
    return members[0]
