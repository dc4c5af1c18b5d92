"""A request's body with a deadline. Granian has one for headers only, and would wait for a body for ever."""

from queue import Empty, SimpleQueue
from typing import Any

from django.core.exceptions import BadRequest

PIECE_BYTES = 2**16
PIECE_SECONDS = 30  # for each piece, so that a large upload may be slow but can't trickle


class IncompleteBodyError(BadRequest):
    def __init__(self) -> None:
        super().__init__("The request's body stopped arriving, so nothing was done. Send it again.")


class TimedBody:
    """It gives all that Content-Length promised, or fails: half of a form must not pass for the whole."""

    def __init__(self, stream: Any, length: int) -> None:
        self._stream, self._left = stream, length
        self.is_incomplete = False

    def read(self, size: int) -> bytes:
        pieces, size = [], min(size, self._left)
        while size:
            if self.is_incomplete or not (piece := self._piece(min(size, PIECE_BYTES))):
                self.is_incomplete = True
                raise IncompleteBodyError
            pieces.append(piece)
            size, self._left = size - len(piece), self._left - len(piece)
        return b"".join(pieces)

    def _piece(self, size: int) -> bytes:
        """Empty if it is late. Only the read that Granian made for gevent can be given up."""
        if not hasattr(self._stream, "_read_cb"):
            return bytes(self._stream.read(size))
        arrived = SimpleQueue[bytes]()
        cancel = self._stream._read_cb(size, arrived.put)
        try:
            return arrived.get(timeout=PIECE_SECONDS)
        except Empty:
            cancel()
            return b""
