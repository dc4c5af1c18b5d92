"""The servers' log: a line of JSON for each record, with no personal data.

No pattern can recognise a name, so nothing is let in that came from outside. Of a message or an exception's text, only
the pieces that stand as literals in the code that made it are kept, and a request is named by its route's pattern.
The settings load this module, so it imports no model.
"""

import errno
import json
import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from http import HTTPStatus
from types import FrameType
from typing import Any

FORMAT_VARIABLE = "RINGTRACE_LOG_FORMAT"
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
LEFT_OUT = "…"
SHORTEST_LITERAL = 8  # a shorter one could be part of someone's data by chance
MOST_CAUSES = 5

current_request: ContextVar[Any] = ContextVar("current_request", default=None)
_words = {*METHODS, *(status.phrase for status in HTTPStatus)}


class Formatter(logging.Formatter):
    """The log's format: JSON in the processes that serve, and plain text for a command at the terminal."""

    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record)) if os.environ.get(FORMAT_VARIABLE) == "json" else super().format(record)


def log_as_server() -> None:
    """Log as JSON in this process and those that it starts, with uncaught exceptions and warnings too."""
    os.environ[FORMAT_VARIABLE] = "json"
    logging.captureWarnings(True)
    logger = logging.getLogger("ringtrace")
    sys.excepthook = lambda kind, error, stack: logger.critical("The process failed", exc_info=error)
    threading.excepthook = lambda failure: logger.error("A thread failed", exc_info=failure.exc_value)


def allow_words(words: Iterable[str]) -> None:
    """Names from the product's own code, which may stand in a message as they are."""
    _words.update(words)


def route_of(request: Any) -> str:
    match = getattr(request, "resolver_match", None)
    return f"/{match.route}" if match else "other"


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    arguments = record.args if isinstance(record.args, tuple) else ()
    given = [record.exc_info and record.exc_info[1], *arguments, record.msg, sys.exception()]
    errors = list(_with_causes(next((each for each in given if isinstance(each, BaseException)), None)))
    callers = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
    raisers = [frame for error in errors for frame, _ in traceback.walk_tb(error.__traceback__)]
    literals = _literals(callers + raisers)
    entry: dict[str, Any] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _message(str(record.msg), arguments, literals),
        "source": f"{record.module}:{record.lineno}",
        "process": record.process,
    }
    request = getattr(record, "request", None) or current_request.get()
    if hasattr(request, "resolver_match"):
        entry |= {"method": _cleaned(str(request.method), set()), "route": route_of(request)}
    if isinstance(status := getattr(record, "status_code", None), int):
        entry["status"] = status
    if errors:
        entry["errors"] = [_error(error, literals) for error in errors]
    if errors and record.exc_info:
        entry["stack"] = "\n".join(map(_stack, errors))
    return entry


def _message(template: str, arguments: tuple[object, ...], literals: set[str]) -> str:
    if template in literals:
        kept = tuple(each if isinstance(each, int | float) else _cleaned(str(each), literals) for each in arguments)
        with suppress(TypeError, ValueError):
            return template % kept if kept else template
    return _cleaned(template, literals)


def _literals(frames: Iterable[FrameType]) -> set[str]:
    """The phrases in these functions' code. A single word could as well be somebody's name."""
    return {each for frame in frames for each in frame.f_code.co_consts if isinstance(each, str) and " " in each}


def _cleaned(text: str, literals: set[str]) -> str:
    if text in _words or text in literals:
        return text
    phrases = sorted((each for each in literals if len(each) >= SHORTEST_LITERAL and each in text), key=len)
    pieces = re.split(f"({'|'.join(map(re.escape, reversed(phrases)))})", text) if phrases else [text]
    return "".join(piece if place % 2 else piece and LEFT_OUT for place, piece in enumerate(pieces))


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(MOST_CAUSES):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _error(error: BaseException, literals: set[str]) -> dict[str, str]:
    """Compiled libraries have no literals to go by, but they give a code."""
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    if isinstance(error, OSError):
        code = errno.errorcode.get(error.errno or 0)
    kind = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    return {"type": kind, "message": _cleaned(str(error), literals)} | ({"code": str(code)} if code else {})


def _stack(error: BaseException) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}" for frame, line in frames]
    return "\n".join(["Traceback (most recent call last):", *lines, type(error).__qualname__])
