"""Where a batch's notifications go. Only a receiver's scheme, host and port may ever be shown."""

from __future__ import annotations

import base64
import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from overnight.core.errors import UsageError

URL_VARIABLE, SECRET_VARIABLE = "OVERNIGHT_NOTIFY", "OVERNIGHT_NOTIFY_SECRET"
MAX_RECEIVERS = 10
MAX_URL_LENGTH = 2000
# As Standard Webhooks sets them.
SECRET_PREFIX = "whsec_"
LEAST_SECRET_BYTES, MOST_SECRET_BYTES = 24, 64


@dataclass(frozen=True)
class Receiver:
    url: str = field(repr=False)
    # None stands for the ledger's own.
    secret: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def read_receivers(urls: str | Sequence[str] | None, secret: str | None) -> tuple[Receiver, ...]:
    """None stands for what the environment has."""
    if urls is None:
        try:
            return read_receivers(os.environ.get(URL_VARIABLE, "").split(), secret)
        except UsageError as error:
            raise UsageError(f"{URL_VARIABLE} is set, and {error}") from None
    if not isinstance(urls, list | tuple):
        urls = [urls]  # type: ignore[list-item]
    if len(urls) > MAX_RECEIVERS:
        raise UsageError(f"a batch can notify at most {MAX_RECEIVERS} URLs")
    if secret is None:
        secret = os.environ.get(SECRET_VARIABLE) or None
    if urls and secret is not None:
        secret = _read_secret(secret)
    return tuple(dict.fromkeys(Receiver(_read_url(url), secret) for url in urls))


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def forget_environment() -> None:
    """For a process that runs models, since whatever a model prints is shown to others."""
    for name in (URL_VARIABLE, SECRET_VARIABLE):
        os.environ.pop(name, None)


def _read_url(typed: object) -> str:
    """In ASCII, as it is sent. No error repeats any of it."""
    url = typed.strip() if isinstance(typed, str) else ""
    if not re.match(r"(?i)https?://", url):
        raise UsageError("the URL to notify must start with https:// or http://")
    if re.search(r"\s", url) or not url.isprintable():
        raise UsageError("the URL to notify has a space or a control character: write %20 for one")
    try:
        parts = urlsplit(url)
        login, at, address = parts.netloc.rpartition("@")
        host = (parts.hostname or "").encode("idna").decode()
        is_whole = re.fullmatch(r"[\w.:-]+", host) and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole:
        raise UsageError(
            "the URL to notify has no valid host and port. "
            "In a password, write %2F for /, %3F for ? and %23 for #"
        )
    if not address.isascii():
        address = host + (f":{parts.port}" if parts.port else "")
    url = parts._replace(netloc=login + at + address, fragment="").geturl()
    url = re.sub(r"[^\x00-\x7f]+", lambda letters: quote(letters[0]), url)
    if len(url) > MAX_URL_LENGTH:
        raise UsageError(f"the URL to notify is longer than {MAX_URL_LENGTH:,} characters")
    return url


def _read_secret(typed: object) -> str:
    """Strictly, since a receiver's library may read any other text as a different key."""
    text = typed.strip().removeprefix(SECRET_PREFIX).rstrip("=") if isinstance(typed, str) else ""
    with suppress(ValueError):
        key = base64.b64decode(text + "=" * (-len(text) % 4), validate=True)
        if LEAST_SECRET_BYTES <= len(key) <= MOST_SECRET_BYTES:
            return SECRET_PREFIX + base64.b64encode(key).decode()
    raise UsageError(
        f"the signing secret ({SECRET_VARIABLE}) must be {SECRET_PREFIX} and then "
        f"{LEAST_SECRET_BYTES} to {MOST_SECRET_BYTES} random bytes in base64, "
        "as `openssl rand -base64 32` prints"
    )
