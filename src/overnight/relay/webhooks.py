"""One attempt to deliver a notification, as Standard Webhooks describes it."""

from __future__ import annotations

import base64
import ssl
import time
import urllib.request
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, responses
from urllib.error import URLError
from urllib.parse import unquote_to_bytes, urlsplit

from standardwebhooks import Webhook

from overnight.core.receivers import Receiver
from overnight.ledger.messaging.notifications import Failure


def post(receiver: Receiver, message_id: str, body: str, timeout: float) -> Failure | None:
    """Never raises. `timeout` is for each wait on the network, not for their sum."""
    try:
        with _opener().open(_request(receiver, message_id, body), timeout=timeout) as response:
            return _failure_in(response)
    except Exception as error:
        return Failure(_cause(error.reason if isinstance(error, URLError) else error))


def _opener() -> urllib.request.OpenerDirector:
    """One that follows no redirect, and raises for no status."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    return opener


def _request(receiver: Receiver, message_id: str, body: str) -> urllib.request.Request:
    assert receiver.secret
    now, parts = datetime.now(UTC), urlsplit(receiver.url)
    headers = {
        "content-type": "application/json",
        "user-agent": "overnight",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(receiver.secret).sign(message_id, now, body),
    }
    login, _, address = parts.netloc.rpartition("@")
    if login:
        pair = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        headers["authorization"] = f"Basic {base64.b64encode(pair).decode()}"
    return urllib.request.Request(parts._replace(netloc=address).geturl(), body.encode(), headers)


def _failure_in(response: HTTPResponse) -> Failure | None:
    if 200 <= (status := response.status) < 300:
        return None
    cause = f"the receiver answered {status} {responses.get(status, '')}".rstrip()
    if 300 <= status < 400:
        cause += ", and redirects are not followed"
    pause = _seconds_in(response.headers.get("retry-after", "").strip())
    return Failure(cause, pause, is_final=status == HTTPStatus.GONE)


def _seconds_in(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


def _cause(error: object) -> str:
    """Never the error's own text, which may repeat the request."""
    match error:
        case TimeoutError():
            return "the receiver did not answer in time"
        case ssl.SSLCertVerificationError():
            return f"the receiver's certificate is not trusted ({error.verify_message})"
        case ssl.SSLError():
            return "no TLS connection could be made"
        case ConnectionResetError():
            return "the receiver hung up"
        case OSError(strerror=str(words)):
            return f"cannot reach the receiver ({words})"
        case HTTPException():
            return "the receiver's answer was not HTTP"
    return f"cannot reach the receiver or its proxy ({type(error).__name__})"
