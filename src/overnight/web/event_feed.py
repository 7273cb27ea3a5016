"""Server-sent events. One reader of the ledger serves every open stream."""

from __future__ import annotations

import asyncio
import json
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from overnight.client.client import Client
from overnight.client.records import EventRecord, JobRecord
from overnight.client.reports.events import MOST_EVENTS, Changes, events_after
from overnight.core.errors import LedgerError

MAX_STREAMS = 500
POLL_SECONDS = 1.0
LEAST_REST_SECONDS = 0.1
# The more streams, the more events go in each write, so that watching never starves solving.
WRITES_PER_SECOND = 150
# Proxies close a connection that is silent for longer.
KEEP_ALIVE_SECONDS = 15.0
POLLS_KEPT = 16


@dataclass(frozen=True)
class Frame:
    batch_id: str
    # None for a better score, which is no event of the ledger and so cannot be resumed from.
    seq: int | None
    text: bytes


@dataclass
class Poll:
    """What one look at the ledger found: every event after `after` and up to `last`."""

    number: int
    after: int
    last: int
    frames: list[Frame]
    _joined: dict[tuple[str | None, int], bytes] = field(default_factory=dict)

    def text(self, batch_id: str | None, cursor: int) -> bytes:
        if (key := (batch_id, cursor)) not in self._joined:
            self._joined[key] = b"".join(
                frame.text
                for frame in self.frames
                if batch_id in (None, frame.batch_id) and (frame.seq is None or frame.seq > cursor)
            )
        return self._joined[key]


class EventFeed:
    def __init__(self, client: Client) -> None:
        self.streams = 0
        self._client, self._changes = client, Changes(client)
        self._polls: deque[Poll] = deque(maxlen=POLLS_KEPT)
        self._count = 0
        # The last event that the shared reader has passed.
        self._reached = 0
        self._polled = asyncio.Event()
        self._reader: asyncio.Task[None] | None = None
        self._closed = False

    def close(self) -> None:
        """End every stream. Their clients reconnect, and resume from their last event."""
        self._closed = True
        self._polled.set()

    async def stream(self, batch_id: str | None, cursor: int, last: int) -> AsyncIterator[bytes]:
        """Every event after `cursor`, once and in order. `last` is the ledger's latest."""
        self.streams += 1
        if self._reader is None or self._reader.done():
            self._reached = last
            self._reader = asyncio.create_task(self._read())
        seen, last_sent = self._count, time.monotonic()
        # A stream that is behind the shared reader catches up by itself.
        behind_until = max(last, self._reached)
        try:
            yield b"retry: 1000\n" + _encode("ready", {}, cursor)
            while not self._closed:
                poll = next((r for r in self._polls if r.number > seen), None)
                behind_until = max(behind_until, poll.after if poll else 0)
                if cursor < behind_until:
                    text, cursor = await self._catch_up(batch_id, cursor, behind_until)
                elif poll:
                    text = poll.text(batch_id, cursor)
                    seen, cursor = poll.number, max(cursor, poll.last)
                else:
                    await self._polled.wait()
                    text = b":\n\n" if time.monotonic() - last_sent > KEEP_ALIVE_SECONDS else b""
                if text:
                    yield text
                    last_sent = time.monotonic()
        except LedgerError:
            return
        finally:
            self.streams -= 1

    async def _catch_up(self, batch_id: str | None, cursor: int, until: int) -> tuple[bytes, int]:
        events = await asyncio.to_thread(events_after, self._client, cursor, batch_id)
        reached = events[-1].seq if events else cursor
        text = b"".join(_frame(event).text for event in events)
        return text, reached if len(events) == MOST_EVENTS else max(reached, until)

    async def _read(self) -> None:
        with self._client.waiter.wake_ups() as woken:
            while self.streams and not self._closed:
                woken.clear()
                frames: list[Frame] = []
                last = self._reached
                # The streams stay open through an outage, and miss nothing.
                with suppress(LedgerError):
                    frames, last = await asyncio.to_thread(self._poll, last)
                self._publish(last, frames)
                if len(frames) < MOST_EVENTS:
                    await asyncio.sleep(max(LEAST_REST_SECONDS, self.streams / WRITES_PER_SECOND))
                    with suppress(TimeoutError):
                        await asyncio.wait_for(woken.wait(), POLL_SECONDS)

    def _poll(self, after: int) -> tuple[list[Frame], int]:
        events, improved = self._changes.read(after)
        return [*map(_frame, events), *map(_best, improved)], events[-1].seq if events else after

    def _publish(self, last: int, frames: list[Frame]) -> None:
        if frames:
            self._count += 1
            self._polls.append(Poll(self._count, self._reached, last, frames))
        self._reached = last
        self._polled.set()
        self._polled.clear()


def _frame(event: EventRecord) -> Frame:
    return Frame(event.batch_id, event.seq, _encode("job", asdict(event), event.seq))


def _best(job: JobRecord) -> Frame:
    best = {"batch_id": job.batch_id, "job_id": job.id, "score": job.score}
    more = {"feasible": job.feasible, "spent_seconds": round(job.spent, 3)}
    return Frame(job.batch_id, None, _encode("best", best | more))


def _encode(kind: str, data: Mapping[str, object], seq: int | None = None) -> bytes:
    mark = "" if seq is None else f"id: {seq}\n"
    return f"{mark}event: {kind}\ndata: {json.dumps(data)}\n\n".encode()
