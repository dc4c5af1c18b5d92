"""The LLM client: requests to an OpenAI-compatible server, with each way of failing put in plain words."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import openai
from django.conf import settings
from pydantic import BaseModel, Field, ValidationError

from investigations.models import Draft

OPENAI = "https://api.openai.com/v1"
OPENAI_HOSTS = ("api.openai.com", "openai.azure.com")
LONGEST_KEPT = 50_000  # characters of an answer
LONGEST_QUOTE = 300
ROOM_TO_THINK = 2_500  # tokens, which leaves over 1,500 of 4,096 for the prompt
TEMPERATURE = 0.5  # at the 1.0 that Ollama otherwise takes, a small model garbles slots
Cause = Draft.Cause
Message = dict[str, str]
# Records a request, and returns what records its answer.
ExchangeRecorder = Callable[[dict[str, Any]], Callable[[int, str], None]]


class LlmError(Exception):
    def __init__(self, cause: Draft.Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class _Part(BaseModel):
    type: str = "text"
    text: Any = None
    refusal: str | None = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None

    @property
    def parts(self) -> list[_Part]:
        given = self.content if isinstance(self.content, list) else [self.content or ""]
        return [_Part(text=each) if isinstance(each, str) else each for each in given]

    @property
    def text(self) -> str:
        """Without the thoughts of a reasoning model, finished or not."""
        text = "".join(each.text for each in self.parts if each.type.endswith("text") and isinstance(each.text, str))
        return text.rpartition("</think>")[2].partition("<think>")[0].strip()


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class Dialect:
    """What differs between servers. Some reject a field that they don't know, and others ignore it."""

    limit_field: str
    extras: dict[str, Any]

    @classmethod
    def of(cls, address: str) -> "Dialect":
        host = f".{urlsplit(address).hostname}"
        if any(host.endswith(f".{each}") for each in OPENAI_HOSTS):
            return cls("max_completion_tokens", {"store": False})
        return cls("max_tokens", {"temperature": TEMPERATURE})

    def after(self, error: str) -> "Dialect":
        """Without the field that the server's error names, as behind a gateway to OpenAI's reasoning models."""
        limit_field = "max_completion_tokens" if "max_completion_tokens" in error else self.limit_field
        return Dialect(limit_field, {k: v for k, v in self.extras.items() if k == "store" or k not in error})


class Client:
    """One draft's connection to the model."""

    def __init__(self, model: str, record: ExchangeRecorder) -> None:
        self.model, self.record = model, record
        self.key = os.environ.get("OPENAI_API_KEY", "").strip()
        address = os.environ.get("OPENAI_BASE_URL", "").strip()
        if not model:
            raise LlmError(Cause.NOT_SET_UP, "The worker has no language model: RINGTRACE_LLM_MODEL isn't set for it.")
        if not self.key and not address:
            raise LlmError(Cause.NOT_SET_UP, "Set OPENAI_API_KEY to use OpenAI, or OPENAI_BASE_URL for another server.")
        self.address = address or OPENAI
        if not self.key.isascii() or not _is_web_address(self.address):
            message = "OPENAI_BASE_URL isn't an http or https address, or OPENAI_API_KEY is garbled."
            raise LlmError(Cause.NOT_SET_UP, message)
        self.dialect, self.thinks = Dialect.of(self.address), False

    def complete(self, messages: list[Message], most_tokens: int) -> str:
        """The model's answer. One that used up its limit before it began gets room to think, from then on."""
        choice = self._ask(messages, ROOM_TO_THINK if self.thinks else most_tokens)
        if choice.finish_reason == "length" and not choice.message.text and not self.thinks:
            self.thinks = True
            return self.complete(messages, most_tokens)
        refusal = choice.message.refusal or next((each.refusal for each in choice.message.parts if each.refusal), "")
        if refusal or choice.finish_reason == "content_filter":
            why = self._storable(refusal or "its content filter stopped the answer.")[:LONGEST_QUOTE]
            raise LlmError(Cause.REFUSAL, f"The model refused: {why}")
        if choice.finish_reason == "length":
            raise LlmError(Cause.CUT_OFF, "The model's answer was cut off at its length limit.")
        return self._storable(choice.message.text)

    def _ask(self, messages: list[Message], limit: int) -> _Choice:
        request = {"model": self.model, "messages": messages, self.dialect.limit_field: limit, **self.dialect.extras}
        status, body = self._post(request)
        if status == 400 and (other := self.dialect.after(body)) != self.dialect:
            self.dialect = other
            return self._ask(messages, limit)
        if status >= 300:
            raise _refused(status, self._quoted(body))
        try:
            return _Completion.model_validate_json(body).choices[0]
        except ValidationError:
            message = f"The server's answer is no chat completion. Check OPENAI_BASE_URL.{self._quoted(body)}"
            raise LlmError(Cause.SERVER_ERROR, message) from None

    def _post(self, request: dict[str, Any]) -> tuple[int, str]:
        answered, timeout = self.record(request), settings.LLM_TIMEOUT
        try:
            # With no retries of the client's own, what is kept is all that was sent.
            with openai.OpenAI(
                api_key=self.key or "unused", base_url=self.address, timeout=timeout, max_retries=0
            ) as to:
                response = to.chat.completions.with_raw_response.create(**request).http_response
        except openai.APITimeoutError:
            raise LlmError(Cause.TIME_OUT, f"The model didn't answer within {timeout:g} seconds.") from None
        except openai.APIConnectionError:
            message = (
                "The model's server couldn't be reached, or hung up. Check OPENAI_BASE_URL, and that it is running."
            )
            raise LlmError(Cause.UNREACHABLE, message) from None
        except openai.APIStatusError as error:
            response = error.response
        answered(response.status_code, self._storable(response.text))
        return response.status_code, response.text

    def _storable(self, text: str) -> str:
        """Some servers repeat the key in an error."""
        text = text.replace(self.key, "[key]") if len(self.key) >= 8 else text
        return text[:LONGEST_KEPT].replace("\0", "").encode(errors="replace").decode()

    def _quoted(self, body: str) -> str:
        """An error's message if it can be found, and otherwise the body itself."""
        try:
            said = _message_in(json.loads(body)) or body
        except (ValueError, RecursionError):
            said = re.sub(r"(?is)<(style|script)\b.*?</\1>|<[^<>]*>", " ", self._storable(body))
        said = " ".join(self._storable(said).split())
        return f" It said: {said[:LONGEST_QUOTE]}" if said else ""


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and " " not in address
    except ValueError:
        return False


def _message_in(body: Any) -> str:
    if isinstance(body, list):
        return " ".join(filter(None, map(_message_in, body)))
    if isinstance(body, dict):
        keys = ("message", "detail", "msg", "error", "errors")
        return next(filter(None, (_message_in(body.get(key)) for key in keys)), "")
    return body if isinstance(body, str) else ""


def _refused(status: int, quote: str) -> LlmError:
    if status == 429:
        return LlmError(Cause.RATE_LIMIT, f"The model's rate limit or quota was reached. Try again later.{quote}")
    if status >= 500:
        return LlmError(Cause.SERVER_ERROR, f"The model's server failed with HTTP status {status}.{quote}")
    what = {401: "OPENAI_API_KEY", 403: "OPENAI_API_KEY", 404: "RINGTRACE_LLM_MODEL and OPENAI_BASE_URL"}.get(status)
    check = f" Check {what}." if what else ""
    return LlmError(Cause.REJECTED, f"The model's server rejected the request with HTTP status {status}.{check}{quote}")
