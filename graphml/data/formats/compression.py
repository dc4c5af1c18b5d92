"""Decompression (gzip, bzip2, xz, zstd and zip) and decoding of a file into lines of text, within size limits."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO, Any

import webencodings

from graphml.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_CHARACTERS = 1_000_000
MAX_EXPANSION = 300
_FREE_EXPANSION = 4_000_000  # characters; a small file may compress as well as it likes
_CHUNK_BYTES = 2**16


def first_bytes(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file.")
    try:
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None


class EncodingError(InputError):
    """A file is no text in the encoding that it was read with."""


def read_lines(path: Path, encoding: str, on_position: Callable[[int], None] = lambda _: None) -> Generator[str]:
    """`on_position` hears now and then how many of the file's bytes have been read."""
    start = first_bytes(path)
    unpack = next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), lambda file: file)
    # A byte-order mark overrules the encoding. Given a name, the library would take it as a browser does.
    decoder = webencodings.IncrementalDecoder(webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict")
    try:
        with path.open("rb") as raw, unpack(raw) as content:
            characters, unfinished, chunk = 0, "", b"start"
            while chunk:
                chunk = content.read(_CHUNK_BYTES)
                text = decoder.decode(chunk, final=not chunk)
                characters += len(text)
                check_expansion(path, characters, raw.tell())
                on_position(raw.tell())
                lines = io.StringIO(unfinished + text, newline="").readlines()
                if lines and len(lines[0]) > MAX_LINE_CHARACTERS:  # no other is longer than a chunk
                    raise InputError(f"{path} has a line over the limit of {MAX_LINE_CHARACTERS:,} characters.")
                unfinished = lines.pop() if lines and chunk else ""
                yield from lines
    except UnicodeError:
        raise EncodingError(
            f'{path} is not {encoding} text. Save it as CSV in UTF-8, or set the mapping\'s `encoding` key: "cp1252" '
            "for a CSV from Excel on Windows."
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged or incomplete: {error}.") from None


def check_expansion(path: Path, characters: int, stored_bytes: int) -> None:
    if characters > _FREE_EXPANSION + MAX_EXPANSION * stored_bytes:
        raise InputError(
            f"{path} decompresses to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it is genuine, decompress it first."
        )


def _open_zip(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    if "[Content_Types].xml" in archive.namelist() or "content.xml" in archive.namelist():
        raise InputError(f"{file.name} is a workbook or document, but no xlsx. Save the sheet as xlsx or CSV.")
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")  # macOS adds hidden files
    ]
    if len(members) != 1:
        raise InputError(f"{file.name} holds {len(members)} files. A zip must hold one CSV file.")
    try:
        return archive.open(members[0])
    except RuntimeError as error:
        raise InputError(f"{file.name} can't be unzipped (it has a password, or a rare compression).") from error


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"PK\x03\x04": _open_zip,
}
