"""Calls to SQS, with its errors sorted into outages and mistakes; and its queues, by name."""

from __future__ import annotations

import json
import re
import time
from typing import Any

import boto3
import botocore.config
import botocore.exceptions as aws

from overnight.brokers.contract import (
    BrokerAway,
    BrokerError,
    DeliveryLost,
    NoSuchQueue,
    TooLarge,
    Undeliverable,
)
from overnight.brokers.url import PRIVATE_QUEUE_PREFIX, BrokerUrl, sqs_name
from overnight.core.errors import UsageError

LONG_POLL_SECONDS = 20
_NEW_QUEUE_SECONDS = 1.5
_LONGEST_RETENTION_SECONDS = 14 * 86400
# Workers give up after 10 deliveries, and tell the sender. This limit is the fallback.
_MAX_RECEIVE_COUNT = 20
# Each client has a reply queue of its own, and a worker may serve any number of them.
_REMEMBERED_QUEUES = 1000

_TRANSIENT = re.compile(r"Throttl|OverLimit|QueueDeletedRecently|RequestExpired|ExpiredToken")
_NO_QUEUE = re.compile(r"QueueDoesNotExist|NonExistentQueue")
_STALE_HANDLE = re.compile(r"ReceiptHandleIsInvalid|MessageNotInflight")
_TOO_LARGE = re.compile(r"must be shorter than")
_BAD_LOGIN = re.compile(r"InvalidClientTokenId|UnrecognizedClient|Signature|InvalidSecurity")


class Service:
    def __init__(self, url: BrokerUrl) -> None:
        self._url = url
        if (fifo := url.options.get("fifo", "false").lower()) not in ("true", "false"):
            raise UsageError("the broker's option 'fifo' is true or false")
        self._fifo = fifo == "true"
        self.dead_letters = url.options.get("dead_letters", "overnight-dead-letters")
        self._queue_urls: dict[str, str] = {}
        self._declared: set[str] = set()
        config = botocore.config.Config(
            connect_timeout=5,
            read_timeout=LONG_POLL_SECONDS + 10,
            # Our callers wait out an outage, and can be stopped while they do.
            retries={"mode": "standard", "total_max_attempts": 2},
        )
        try:
            self._client = boto3.Session().client(
                "sqs", url.region or None, endpoint_url=url.options.get("endpoint"), config=config
            )
        except aws.NoRegionError:
            raise UsageError("SQS needs a region: write sqs://eu-west-1") from None
        except aws.BotoCoreError as error:
            raise BrokerError(f"cannot use {url}: {error}") from None
        except ValueError:
            raise UsageError("the broker's option 'endpoint' is not an http(s) URL") from None

    def declare(self, queue: str) -> None:
        """From now on, create this queue whenever it is found missing."""
        self._declared.add(queue)
        self._queue_url(queue)

    def undeclare(self, queue: str) -> None:
        self._declared.discard(queue)

    def is_fifo(self, queue: str) -> bool:
        return self.name_of(queue).endswith(".fifo")

    def name_of(self, queue: str) -> str:
        return sqs_name(queue, fifo=self._fifo)

    def call(self, operation: str, queue: str, **arguments: Any) -> Any:
        def attempt() -> Any:
            return self._call(operation, queue, QueueUrl=self._queue_url(queue), **arguments)

        # A missing queue is made again, and SQS may take a second to let a new one be used.
        for pause in (0, _NEW_QUEUE_SECONDS):
            try:
                return attempt()
            except NoSuchQueue:
                self._queue_urls.pop(queue, None)
                if queue not in self._declared:
                    raise
                time.sleep(pause)
        return attempt()

    def send(self, queue: str, entries: list[dict[str, Any]]) -> None:
        if len(entries) == 1:
            self.call("send_message", queue, **entries[0])
            return
        numbered = [entry | {"Id": str(number)} for number, entry in enumerate(entries)]
        # The call succeeds even if some of its messages did not. Alone, each raises its own error.
        for failed in self.call("send_message_batch", queue, Entries=numbered).get("Failed", ()):
            self.send(queue, [entries[int(failed["Id"])]])

    def attributes(self, queue: str, *names: str) -> dict[str, str]:
        return dict(self.call("get_queue_attributes", queue, AttributeNames=names)["Attributes"])

    def _queue_url(self, queue: str) -> str:
        if "://" in queue:
            return queue
        if not (found := self._queue_urls.get(queue)):
            try:
                answer = self._call("get_queue_url", queue, QueueName=self.name_of(queue))
            except NoSuchQueue:
                if queue not in self._declared:
                    raise
                answer = self._create(queue)
            if len(self._queue_urls) >= _REMEMBERED_QUEUES:
                self._queue_urls.clear()
            found = self._queue_urls[queue] = answer["QueueUrl"]
        return found

    def _create(self, queue: str) -> Any:
        name, kind = self.name_of(queue), "FIFO" if self.is_fifo(queue) else "standard"
        try:
            attributes = self._attributes_for(queue)
            return self._call("create_queue", queue, QueueName=name, Attributes=attributes)
        except Undeliverable as error:
            raise Undeliverable(f"{error}. Create the {kind} queue '{name}'") from None

    def _attributes_for(self, queue: str) -> dict[str, str]:
        attributes = {"MessageRetentionPeriod": str(_LONGEST_RETENTION_SECONDS)}
        if fifo := self.is_fifo(queue):
            attributes["FifoQueue"] = "true"
        # A queue and its dead-letter queue must be of one kind.
        redrives = queue != self.dead_letters and fifo == self.is_fifo(self.dead_letters)
        if redrives and not queue.startswith(PRIVATE_QUEUE_PREFIX):
            self.declare(self.dead_letters)
            target = self.attributes(self.dead_letters, "QueueArn")["QueueArn"]
            policy = {"deadLetterTargetArn": target, "maxReceiveCount": _MAX_RECEIVE_COUNT}
            attributes["RedrivePolicy"] = json.dumps(policy)
        return attributes

    def _call(self, operation: str, queue: str, **arguments: Any) -> Any:
        try:
            return getattr(self._client, operation)(**arguments)
        except aws.ClientError as error:
            raise self._classify(error.response, operation, self.name_of(queue)) from None
        except aws.SSLError as error:
            kind = BrokerError if "CERTIFICATE_VERIFY_FAILED" in str(error) else BrokerAway
            raise kind(f"cannot reach {self._url}: {error}") from None
        except (aws.ConnectionError, aws.HTTPClientError, aws.CredentialRetrievalError) as error:
            raise BrokerAway(f"cannot reach {self._url}: {error}") from None
        except aws.BotoCoreError as error:
            raise BrokerError(f"cannot use {self._url}: {error}") from None

    def _classify(self, response: Any, operation: str, name: str) -> BrokerError:
        code, detail = (response["Error"].get(key) or "" for key in ("Code", "Message"))
        if response["ResponseMetadata"].get("HTTPStatusCode", 0) >= 500 or _TRANSIENT.search(code):
            return BrokerAway(f"{self._url} cannot serve just now: {code}")
        if _BAD_LOGIN.search(code):
            # Not its message, which repeats the request's headers and the session token in them.
            return BrokerError(f"{self._url} refused the AWS credentials: {code}")
        if _NO_QUEUE.search(code):
            return NoSuchQueue(f"{self._url} has no queue '{name}'")
        if _STALE_HANDLE.search(code) or "ReceiptHandle is invalid" in detail:
            return DeliveryLost(f"{self._url} has taken a message in '{name}' back")
        verb = operation.title().replace("_", "")
        # A worker that may not delete would answer each request again and again.
        kind = BrokerError if operation == "delete_message" else Undeliverable
        kind = TooLarge if _TOO_LARGE.search(detail) else kind
        return kind(f"{self._url} refused {verb} on '{name}': {detail.rstrip('.') or code}")
