"""Temporary storage on disk for Polars frames."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl


class Spool:
    """Frames kept on disk, in a file with no name, so that even a killed process leaves nothing behind."""

    def __init__(self, folder: Path | None = None) -> None:
        """`folder` is for a caller with a larger disk than that of the system's temporary folder."""
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._spans: list[tuple[int, int]] = []
        self.height = 0

    def append(self, frame: pl.DataFrame) -> int:
        """Returns the frame's place."""
        content = io.BytesIO()
        frame.write_ipc(content, compression="lz4")
        self._spans.append((self._file.seek(0, io.SEEK_END), self._file.write(content.getbuffer())))
        self.height += frame.height
        return len(self._spans) - 1

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self.frames()

    def frames(self, columns: list[str] | None = None) -> Iterator[pl.DataFrame]:
        return (self.frame(place, columns) for place in range(len(self._spans)))

    def frame(self, place: int, columns: list[str] | None = None) -> pl.DataFrame:
        start, size = self._spans[place]
        self._file.seek(start)
        return pl.read_ipc(io.BytesIO(self._file.read(size)), columns=columns)

    def close(self) -> None:
        self._file.close()
