"""Reading a request's body, within limits, as JSON or as a form."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeVar

import pydantic
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message

from overnight.core.documents import bad_input, parse_json, refuse_repeated_keys
from overnight.core.errors import suggest
from overnight.core.source import MAX_DOCUMENT_BYTES, Source
from overnight.web.refusals import Refusal, blaming

M = TypeVar("M", bound=pydantic.BaseModel)

MAX_BODY_BYTES = MAX_DOCUMENT_BYTES
# For requests that carry no problem.
SMALL_BODY_BYTES = 2**20
MAX_FILES = 10_000
MAX_FIELDS = 100


@dataclass
class Body:
    """Parsed by `read`, which is slow enough to belong outside the event loop."""

    json: bytes | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    files: list[Source] = field(default_factory=list)

    def read(self, kind: type[M]) -> M:
        values = self._form_values() if self.json is None else self._json_values(self.json)
        for name in values.keys() - kind.model_fields.keys():
            cause = f"there is no such field: {suggest(name[:100], kind.model_fields)}"
            raise Refusal.of_field(name[:100], cause)
        try:
            return kind.model_validate(values, strict=self.json is not None)
        except pydantic.ValidationError as error:
            raise bad_input(error) from None

    def _json_values(self, data: bytes) -> dict[str, Any]:
        with blaming("body"):
            values = parse_json(data)
            refuse_repeated_keys(data)
        if not isinstance(values, dict):
            raise Refusal.of_field("body", "should be a JSON object")
        return values

    def _form_values(self) -> dict[str, Any]:
        """A form sends its empty fields too, and can hold an object only as JSON text."""
        values = {name: text.strip() for name, text in self.fields.items() if text.strip()}
        if "params" in values:
            with blaming("params"):
                values["params"] = parse_json(values["params"])
        return values


async def receive_body(request: Request, limit: int) -> Body:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    request = _limited(request, limit)
    try:
        if kind == "application/json":
            return Body(json=await request.body())
        if kind in ("multipart/form-data", "application/x-www-form-urlencoded"):
            return await _receive_form(request)
    except ClientDisconnect:
        raise Refusal(400, "the request ended before its body did") from None
    raise Refusal(415, "send Content-Type: application/json or multipart/form-data")


async def _receive_form(request: Request) -> Body:
    body = Body()
    async with request.form(max_files=MAX_FILES, max_fields=MAX_FIELDS) as form:
        for name, value in form.multi_items():
            if isinstance(value, UploadFile) and name in ("files", "file"):
                body.files.append(Source(value.filename or "file", await value.read()))
            elif isinstance(value, UploadFile):
                raise Refusal.of_field(name, "should be text: send files in the field 'files'")
            elif name.startswith("{"):
                cause = "a JSON body needs the header Content-Type: application/json"
                raise Refusal(415, cause)
            else:
                body.fields[name] = value
    return body


def _limited(request: Request, limit: int) -> Request:
    """Refuses by the declared length before reading, and by the count while reading."""
    too_large = Refusal(
        413, f"the request is larger than the limit of {limit / 2**20:g} MB: send fewer problems"
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return Request(request.scope, receive)
