"""The `split-N` directories of a shared volume, and what can be learnt without disturbing them."""

from __future__ import annotations

import hashlib
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from overnight.core.errors import UsageError

NOTE = "overnight.json"
# Red Hat A-MQ's layout, a stock activemq.xml's, and ours.
KAHADB_PLACES = ("serverData/kahadb", "data/kahadb", "kahadb")

# KahaDB's default checkpointInterval.
_CHECKPOINT_SECONDS = 5
_IN_USE = re.compile(r"split-([0-9]+)")
_DRAINED = re.compile(r"drained-split-([0-9]+)-.+")


class Note(BaseModel):
    """What the last holder of a store left in it. Only locks say who holds it now."""

    broker_name: str = ""
    owner: str = ""  # The host and port of the last broker.
    messages: int = 0  # Moved and still to move, by every drainer since that broker.
    moved: int = 0
    waiting: str = ""
    reasons: list[str] = []  # Why it is kept.
    unreadable: bool = False
    again_at: float = 0  # When a drainer should next look into it.
    fingerprint: str = ""  # Of the files, as the drainer left them.


@dataclass(frozen=True)
class Store:
    path: Path

    @classmethod
    def numbered(cls, volume: Path, number: int) -> Store:
        return cls(volume / f"split-{number}")

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def kahadb(self) -> Path:
        places = [self.path / place for place in KAHADB_PLACES]
        return next((place for place in places if place.is_dir()), places[-1])

    def schedulers(self) -> list[Path]:
        """Newest first. ActiveMQ starts a new one for each broker name, and A-MQ's is the pod's."""
        found = [place for place in self._journals() if place.name == "scheduler"]
        return sorted(found, key=lambda place: place.stat().st_mtime, reverse=True)

    def unknown_data(self) -> list[Path]:
        """Directories of messages that neither a broker of ours nor a drainer would read."""
        known = {self.kahadb, *self.schedulers()}
        # Temporary storage holds only messages that were not meant to survive their broker.
        found = {place for place in self._journals() - known if place.name != "tmp_storage"}
        other_kinds = {file.parent for file in self.path.rglob("*.amq")}
        other_kinds |= {place.parent for place in self.path.rglob("*.index") if place.is_dir()}
        return sorted(found | other_kinds)

    def _journals(self) -> set[Path]:
        return {file.parent for file in self.path.rglob("db-*.log")}

    def fingerprint(self) -> str:
        """Changes whenever a broker opens the store, however briefly."""
        digest = hashlib.sha256()
        for file in sorted(self.kahadb.glob("*")):
            with suppress(FileNotFoundError):
                facts = file.stat()
                digest.update(f"{file.name!r} {facts.st_size} {facts.st_mtime_ns}".encode())
        return digest.hexdigest()[:16]

    def seconds_unused(self) -> float:
        """At least this long. Even an idle broker writes to its store every few seconds."""
        written = []
        for file in self.kahadb.glob("*"):
            with suppress(FileNotFoundError):
                written.append(file.stat().st_mtime)
        return max(0.0, time.time() - max(written) - _CHECKPOINT_SECONDS) if written else 0.0

    def note(self) -> Note:
        try:
            return Note.model_validate_json((self.path / NOTE).read_bytes())
        except (FileNotFoundError, ValidationError):
            return Note()

    def write(self, note: Note) -> None:
        """For the holder of the store's claim."""
        draft = self.path / f"{NOTE}.new"
        draft.write_text(note.model_dump_json(exclude_defaults=True))
        draft.replace(self.path / NOTE)

    def set_aside(self) -> Store:
        stem = f"drained-{self.name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
        aside, copies = self.path.with_name(stem), 1
        while aside.exists():
            aside = self.path.with_name(f"{stem}-{(copies := copies + 1)}")
        return Store(self.path.rename(aside))


def stores_in(volume: Path) -> list[Store]:
    return _matching(volume, _IN_USE)


def drained_stores_in(volume: Path) -> list[Store]:
    return _matching(volume, _DRAINED)


def _matching(volume: Path, pattern: re.Pattern[str]) -> list[Store]:
    with os.scandir(volume) as entries:
        matches = [pattern.fullmatch(entry.name) for entry in entries if entry.is_dir()]
    in_order = sorted((int(match[1]), match[0]) for match in matches if match)
    return [Store(volume / name) for _, name in in_order]


def check_volume(volume: Path) -> None:
    if not volume.is_dir():
        raise UsageError(f"{volume} is not a directory")
    itself = Store(volume.resolve())
    if itself.kahadb.is_dir() or (volume / "db.data").exists():
        advice = (
            "name the directory that holds the split-N directories"
            if any(_IN_USE.fullmatch(part) for part in itself.path.parts[-3:])
            else "stop its broker, and move it into a directory named split-N"
        )
        raise UsageError(f"{volume} is itself a broker's store: {advice}")
