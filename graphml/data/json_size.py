"""The size of a JSON text in rows and values, found without parsing it: parsed, `{},` takes 25 times its bytes."""

import json
from collections.abc import Iterator

import numpy as np

CHUNK_BYTES = 2**19
MAX_ROWS = 10_000
MAX_CONTAINERS = 500_000  # objects and lists
MAX_VALUES = 5_000_000

_NO_PUNCTUATION = bytes(set(range(256)) - set(b'"[]{},'))
_DEPTH_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int32)


def exceeded_limit(body: bytes) -> str:
    """The limit that a request's body is over, in words, or nothing. Invalid JSON is left to the parser."""
    if len(body) <= MAX_ROWS:
        return ""
    depth, rows, containers, values, run = 0, 1, 0, 1, b""
    for marks in filter(None, _punctuation(body)):
        codes = np.frombuffer(marks, np.uint8)
        depths = depth + _DEPTH_STEP[codes].cumsum()
        depth = depths[-1]
        rows += int(np.count_nonzero((codes == ord(",")) & (depths == 1)))
        containers += marks.count(b"[") + marks.count(b"{")
        values += marks.count(b",")
        run = run[-MAX_ROWS:] + marks
        if rows > MAX_ROWS or b"," * MAX_ROWS in run:
            return f"The body has more than {MAX_ROWS:,} rows, or entries in one list or object, and that is the limit."
        if containers > MAX_CONTAINERS:
            return f"The body has more than {MAX_CONTAINERS:,} objects and lists, and that is the limit."
        if values > MAX_VALUES:
            return f"The body has more than {MAX_VALUES:,} values, and that is the limit."
    return ""


def _punctuation(body: bytes) -> Iterator[bytes]:
    """The brackets, braces and commas that stand outside strings, a chunk at a time."""
    if not (encoding := json.detect_encoding(body)).startswith("utf-8"):
        body = body.decode(encoding, "replace").encode()
    body = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    quotes = 0
    for start in range(0, len(body), CHUNK_BYTES):
        marks = body[start : start + CHUNK_BYTES].translate(None, _NO_PUNCTUATION)
        pieces = marks.replace(b'""', b"").split(b'"')
        yield b"".join(pieces[quotes % 2 :: 2])
        quotes += len(pieces) - 1
