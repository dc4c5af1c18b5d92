"""The LLM client: one request to an OpenAI-compatible server, with each way of failing put in plain words."""

import os
import re
from collections.abc import Callable
from typing import Any

import openai
from django.conf import settings
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from investigations.models import Draft

OPENAI = "https://api.openai.com/v1"
LONGEST_KEPT = 500_000  # characters of an answer
Cause = Draft.Cause
Message = dict[str, str]
# Records a request, and returns what records its answer.
ExchangeRecorder = Callable[[dict[str, Any]], Callable[[int, str], None]]


class LlmError(Exception):
    def __init__(self, cause: Draft.Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class _Strict(BaseModel):
    # OpenAI wants a closed schema. Reading is lenient, since other servers add keys.
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


# The names of these three, and any docstring, go to the model in the schema.
class WrittenSentence(_Strict):
    text: str
    evidence: list[int]


class WrittenParagraph(_Strict):
    sentences: list[WrittenSentence]


class Written(_Strict):
    paragraphs: list[WrittenParagraph]


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def request_narrative(model: str, messages: list[Message], record: ExchangeRecorder) -> Written:
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    address = os.environ.get("OPENAI_BASE_URL", "").strip()
    if not model:
        raise LlmError(Cause.NOT_SET_UP, "The worker has no language model: RINGTRACE_LLM_MODEL isn't set for it.")
    if not key and not address:
        raise LlmError(Cause.NOT_SET_UP, "Set OPENAI_API_KEY to use OpenAI, or OPENAI_BASE_URL for another server.")
    if not key.isascii() or not re.match(r"https?://[^\s/]+(/\S*)?$", address or OPENAI):
        raise LlmError(
            Cause.NOT_SET_UP, "OPENAI_BASE_URL isn't an http or https address, or OPENAI_API_KEY is garbled."
        )
    schema = {"name": "narrative", "strict": True, "schema": Written.model_json_schema()}
    request: dict[str, Any] = {
        "model": model,
        "messages": messages,
        "response_format": {"type": "json_schema", "json_schema": schema},
        "store": False,
    }
    answered = record(request)
    # With no retries of the client's own, what is kept is all that was sent.
    client = openai.OpenAI(
        api_key=key or "unused", base_url=address or OPENAI, timeout=settings.LLM_TIMEOUT, max_retries=0
    )
    try:
        with client:
            response = client.chat.completions.with_raw_response.create(**request).http_response
    except openai.APITimeoutError:
        raise LlmError(Cause.TIME_OUT, f"The model didn't answer within {settings.LLM_TIMEOUT:g} seconds.") from None
    except openai.APIConnectionError:
        message = "The model's server couldn't be reached, or hung up. Check OPENAI_BASE_URL, and that it is running."
        raise LlmError(Cause.UNREACHABLE, message) from None
    except openai.APIStatusError as error:
        answered(error.status_code, _storable(error.response.text, key))
        raise _refused(error, key) from None
    answered(response.status_code, _storable(response.text, key))
    return _parse_completion(response.text)


def _storable(text: str, key: str = "") -> str:
    """Some servers repeat the key in an error."""
    text = text.replace(key, "[key]") if len(key) >= 8 else text
    return text[:LONGEST_KEPT].replace("\0", "").encode(errors="replace").decode()


def _refused(error: openai.APIStatusError, key: str) -> LlmError:
    status, body = error.status_code, error.body
    detail = (body.get("message") or body.get("detail")) if isinstance(body, dict) else None
    quote = f" It said: {_storable(str(detail), key)[:300]}" if detail else ""
    if status == 429:
        return LlmError(Cause.RATE_LIMIT, f"The model's rate limit or quota was reached. Try again later.{quote}")
    if status >= 500:
        return LlmError(Cause.SERVER_ERROR, f"The model's server failed with HTTP status {status}.{quote}")
    what = {401: "OPENAI_API_KEY", 403: "OPENAI_API_KEY", 404: "RINGTRACE_LLM_MODEL and OPENAI_BASE_URL"}.get(status)
    check = f" Check {what}." if what else ""
    return LlmError(Cause.REJECTED, f"The model's server rejected the request with HTTP status {status}.{check}{quote}")


def _parse_completion(body: str) -> Written:
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        raise LlmError(
            Cause.SERVER_ERROR, "The server's answer is no chat completion. Check OPENAI_BASE_URL."
        ) from None
    if choice.message.refusal or choice.finish_reason == "content_filter":
        message = _storable(choice.message.refusal or "its content filter stopped the answer.")[:300]
        raise LlmError(Cause.REFUSAL, f"The model refused to write the narrative: {message}")
    if choice.finish_reason == "length":
        raise LlmError(Cause.CUT_OFF, "The model's answer was cut off at its length limit.")
    content = (choice.message.content or "").rpartition("</think>")[2].strip()
    try:
        written = Written.model_validate_json(content.removeprefix("```json").strip("`"))
    except ValidationError:
        message = "The model ignored the schema: its answer isn't the JSON of cited sentences that was asked for."
        raise LlmError(Cause.IGNORED_SCHEMA, message) from None
    if not any(sentence.text.strip() for paragraph in written.paragraphs for sentence in paragraph.sentences):
        raise LlmError(Cause.IGNORED_SCHEMA, "The model's answer has the right schema, but no sentences.")
    return written
