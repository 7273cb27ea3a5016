"""Draining one claimed store: move what can move to the target, then rename it or keep it."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import datetime
from enum import Enum, auto

from overnight.activemq import jvm
from overnight.activemq.addresses import (
    OPENWIRE_PORT,
    PASSWORD_VARIABLE,
    USER_VARIABLE,
    Target,
    login,
)
from overnight.activemq.installation import Installation
from overnight.activemq.status import moved_text, progress_text
from overnight.activemq.stores import Note, Store
from overnight.core.errors import UsageError
from overnight.core.units import plural, show_duration

PROGRESS_SECONDS = 2
WAITING_REMINDER_SECONDS = 60
# Someone may repair a kept store, or change what the target allows.
RETRY_SECONDS = 300
# Time for the batch in hand, which would otherwise be sent twice.
STOP_SECONDS = 3


class Outcome(Enum):
    DRAINED = auto()
    KEPT = auto()
    TAKEN = auto()  # By a broker or another drainer.


class StoreDrain:
    def __init__(self, store: Store, say: Callable[[str], None]) -> None:
        self._store, self._say = store, say
        before = store.note()
        self._note = Note(
            **before.model_dump(include={"broker_name", "owner", "messages", "moved"})
        )
        self._due = float("inf")
        self._began = self._said_at = time.monotonic()

    def drain(self, installation: Installation, target: Target) -> Outcome:
        self._store.write(self._note)
        for place in self._store.unknown_data():
            self._keep(f"{place.relative_to(self._store.path)} is not a store that can be drained")
        if self._store.kahadb.is_dir() or self._store.schedulers():
            outcome = self._move_messages(installation, target)
        else:  # Its broker never got as far as a KahaDB.
            outcome = self._set_aside_if_empty()
        if outcome == Outcome.KEPT:
            self._record_reasons()
        return outcome

    def _move_messages(self, installation: Installation, target: Target) -> Outcome:
        self._store.kahadb.mkdir(exist_ok=True)  # Its lock guards the schedulers too.
        settings = _target_settings(target) | {
            "kahadb": self._store.kahadb,
            "scheduler": self._store.schedulers(),
        }
        with jvm.running(installation, "Drain", settings, stop_seconds=STOP_SECONDS) as java:
            for event in java.events():
                if event["event"] == "finished":
                    return self._set_aside_if_empty()
                if event["event"] == "locked":
                    return Outcome.TAKEN
                _raise_if_unusable(event)
                self._handle(event)
            if not self._note.reasons:
                self._keep(java.describe_exit())
        return Outcome.KEPT

    def _handle(self, event: jvm.Event) -> None:
        count = int(event.get("count", 0))
        match event:
            case {"event": "opened"}:
                self._note.messages = self._note.moved + count
                self._store.write(self._note)
                if count:
                    self._say(f"{self._store.name}: draining {plural(count, 'message')}")
            case {"event": "moved"}:
                self._note.moved += count
                self._show_progress(waiting="")
            case {"event": "waiting", "reason": reason}:
                self._show_progress(waiting=reason)
            case {"event": "scheduled", "due": due}:
                self._due = min(self._due, float(due))
                when = f"{datetime.fromtimestamp(float(due)).astimezone():%Y-%m-%d %H:%M:%S %Z}"
                self._keep(f"{plural(count, 'scheduled message')}, the next due {when}")
            case {"event": "backlog", "topic": topic, "client": client, "subscription": name}:
                self._keep(
                    f"{plural(count, 'message')} for the durable subscription '{name}' "
                    f"of client '{client}' on topic {topic}"
                )
            case {"event": "refused", "queue": queue, "reason": reason}:
                self._keep(f"{plural(count, 'message')} in {queue} cannot move ({reason})")
            case {"event": "held", "queue": queue}:
                self._keep(f"{queue} has messages that the store holds back")
            case {"event": "undecided"}:
                self._keep(f"{plural(count, 'prepared XA transaction')} still to be decided")
            case {"event": "unreadable", "reason": reason}:
                self._note.unreadable = True
                self._keep(f"it is corrupt or cannot be read ({reason})")
            case {"event": "failed", "reason": reason}:
                self._keep(reason)

    def _keep(self, reason: str) -> None:
        self._note.reasons.append(reason)

    def _show_progress(self, waiting: str) -> None:
        now, changed = time.monotonic(), bool(waiting) != bool(self._note.waiting)
        self._note.waiting = waiting
        self._store.write(self._note)
        quiet_seconds = WAITING_REMINDER_SECONDS if waiting else PROGRESS_SECONDS
        if changed or now - self._said_at >= quiet_seconds:
            self._said_at = now
            self._say(f"{self._store.name}: {progress_text(self._note)}")

    def _set_aside_if_empty(self) -> Outcome:
        if self._note.reasons:
            return Outcome.KEPT
        self._store.write(self._note)
        aside = self._store.set_aside()
        self._say(
            f"{self._store.name}: drained in {show_duration(time.monotonic() - self._began)}, "
            f"{moved_text(self._note.moved)}; renamed to {aside.name}"
        )
        return Outcome.DRAINED

    def _record_reasons(self) -> None:
        self._note.again_at = min(self._due, time.time() + RETRY_SECONDS)
        self._note.fingerprint = self._store.fingerprint()
        self._note.waiting = ""
        self._store.write(self._note)
        self._say(
            f"{self._store.name}: not drained, and kept ({moved_text(self._note.moved)}): "
            + "; ".join(self._note.reasons)
        )


def try_target(installation: Installation, target: Target) -> str | None:
    """Logs in once, so that a mistake shows before there is an orphan. Gives why it is away."""
    with jvm.running(installation, "Target", _target_settings(target)) as java:
        for event in java.events():
            _raise_if_unusable(event)
            if event["event"] == "waiting":
                return event["reason"]
    return None


def _target_settings(target: Target) -> dict[str, object]:
    return {"url": target.urls, **login(target.account)}


def _raise_if_unusable(event: jvm.Event) -> None:
    """Faults of the target that waiting would not fix."""
    if event["event"] == "denied":
        raise UsageError(
            f"{event['url']} refused the user name or password. "
            f"Set {USER_VARIABLE} and {PASSWORD_VARIABLE}"
        )
    if event["event"] == "foreign":
        raise UsageError(
            f"{event['url']} does not speak OpenWire, the one protocol that keeps a message as it "
            f"is. Give --to the broker's OpenWire port, usually tcp://host:{OPENWIRE_PORT}"
        )
    if event["event"] == "volatile":
        raise UsageError(
            f"{event['url']} runs with --mode memory, and would lose these messages when it "
            "stops. Drain to a broker that has a store"
        )
