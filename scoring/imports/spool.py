import io
import tempfile
from collections.abc import Iterator

import polars as pl
from django.conf import settings


class Spool:
    """Frames kept on disk, in a file with no name, so that even a killed import leaves nothing behind."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=settings.HOME)  # noqa: SIM115
        self._spans: list[tuple[int, int]] = []
        self.height = 0

    def append(self, frame: pl.DataFrame) -> None:
        content = io.BytesIO()
        frame.write_ipc(content, compression="lz4")
        self._spans.append((self._file.seek(0, io.SEEK_END), self._file.write(content.getbuffer())))
        self.height += frame.height

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self.frames()

    def frames(self, columns: list[str] | None = None) -> Iterator[pl.DataFrame]:
        for start, size in self._spans:
            self._file.seek(start)
            yield pl.read_ipc(io.BytesIO(self._file.read(size)), columns=columns)

    def close(self) -> None:
        self._file.close()
