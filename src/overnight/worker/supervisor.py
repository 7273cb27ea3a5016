"""The worker's loop: save what the slots have found, renew their leases, and fill free slots."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from overnight.catalog import Location
from overnight.core.errors import LedgerAway, LedgerFull, UsageError
from overnight.core.outcomes import Delegated, HandedBack
from overnight.core.units import plural
from overnight.ledger import Ledger, rounds, workers
from overnight.ledger.leases import Claim, Lease, Progress
from overnight.ledger.rounds import Answer
from overnight.ledger.transaction import Transaction
from overnight.ledger.workers import BEATS_PER_LEASE, Worker
from overnight.worker import announcements
from overnight.worker.alarm import Alarm
from overnight.worker.announcements import tell
from overnight.worker.attempt import FIRST_SAVE_SECONDS, Attempt
from overnight.worker.clerk import Clerk
from overnight.worker.clock import TICK_SECONDS, AwakeClock
from overnight.worker.settings import Settings
from overnight.worker.slots import Slots

if TYPE_CHECKING:
    from overnight.worker.intake import Intake

POLL_SECONDS = 0.5
# After SIGTERM: how long models have to return, and when the worker goes whatever is unsaved.
RETURN_SECONDS = 2.5
LEAVE_SECONDS = 4.0
# Somebody is waiting for a local worker, and should hear of a full disk rather than wait all night.
FULL_DISK_SECONDS = 15.0
NO_SLOT_PAUSE_SECONDS = 5.0


class Supervisor:
    def __init__(self, ledger: Ledger, settings: Settings, intake: Intake | None = None) -> None:
        self._ledger, self._settings, self._intake = ledger, settings, intake
        self._clock, self._clerk = AwakeClock.create(), Clerk()
        self.slots = Slots(settings.slots, settings.import_path, self._clock)
        # Each is told the number of busy slots on every tick, even while the ledger hangs.
        self.observers: list[Callable[[int], None]] = []
        self._attempts: dict[Lease, Attempt] = {}
        self._alarm = Alarm()
        self._leaving = asyncio.Event()
        self._retiring = False
        # Held by whoever may be about to claim, so that no slot is promised twice.
        self._claiming = asyncio.Lock()
        self._should_glance = True
        self._next_beat = self._next_poll = 0.0
        self._trusted_from = math.inf
        self._busy_at = time.monotonic()
        self._away_since: float | None = None
        # Claims for which no slot could be started, and when to try again.
        self._unstarted: list[Progress] = []
        self._paused_until = 0.0
        self._failure: UsageError | None = None

    def serve(self, models: Mapping[str, Location]) -> None:
        """Take jobs of these models too."""
        self.slots.locations.update(models)
        self._next_beat = 0.0
        self._alarm.ring()

    def retire(self) -> None:
        """Take no more work, and leave once what is in hand has ended."""
        self._retiring = True
        self._alarm.ring()

    def leave(self) -> None:
        """Hand every job back, with its best, and return from `run`."""
        if not self._leaving.is_set():
            self._leaving.set()
            for attempt in self._attempts.values():
                attempt.ask_to_leave()
            asyncio.get_running_loop().call_later(RETURN_SECONDS, self._cut_all_short)
            self._alarm.ring()

    async def run(self, discovery: Sequence[Location], *, required: bool) -> None:
        loop = asyncio.get_running_loop()
        duties = [self._work(discovery, required), self._watch(), self._leave_on_time()]
        tasks = [asyncio.create_task(duty) for duty in duties]
        try:
            with self._ledger.work.ringing(partial(loop.call_soon_threadsafe, self._on_bell)):
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await self.slots.close()
        if self._failure:
            raise self._failure

    @property
    def has_free_slot(self) -> bool:
        going = self._retiring or self._leaving.is_set() or time.monotonic() < self._paused_until
        return not going and len(self._attempts) < self._settings.slots

    async def fill_slot(self, claim: Callable[[Transaction, Worker], Answer]) -> Answer | None:
        """Run a change that claims at most one job, and start that job. None if no slot is free."""
        async with self._claiming:
            if not self.has_free_slot:
                return None
            answer = await self._clerk.do(self._ledger.write, claim, self.worker)
            self._begin_claims(answer)
            self._alarm.ring()
            return answer

    @property
    def worker(self) -> Worker:
        settings, models = self._settings, tuple(self.slots.locations)
        return Worker(settings.id, settings.slots, models, settings.pool, settings.lease)

    async def _work(self, discovery: Sequence[Location], required: bool) -> None:
        await self._clerk.do(self._ledger.keep_connection)
        await self.slots.discover(discovery, required=required)
        if self._intake:
            await self._intake.open(self)
        slots, models = plural(self._settings.slots, "slot"), ", ".join(self.slots.locations)
        tell("worker.started", f"worker {self._settings.id} has {slots} for {models}")
        self._busy_at = time.monotonic()
        while self._attempts or self._claiming.locked() or not self._leaving.is_set():
            try:
                async with self._claiming:
                    await self._step()
            except LedgerAway as error:
                await self._wait_out(error)
            await self._rest()
        if self._intake:
            await self._intake.close()
        with suppress(LedgerAway):
            await self._clerk.do(self._ledger.write, workers.remove, self._settings.id)
        tell("worker.stopped", f"worker {self._settings.id} has stopped")

    async def _step(self) -> None:
        now = time.monotonic()
        beat = now >= self._next_beat
        due = [attempt for attempt in self._attempts.values() if attempt.seconds_to_save() <= 0]
        wanted = beat or bool(due or self._unstarted)
        # Making children may take long, and the jobs in an exchange are locked against rescue.
        everyone = any(isinstance(attempt.outcome, Delegated) for attempt in due)
        if now >= self._next_poll or (self._should_glance and not wanted):
            self._should_glance, self._next_poll = False, now + POLL_SECONDS
            stopping = {lease for lease, attempt in self._attempts.items() if attempt.stopping}
            held, read = list(self._attempts), self._ledger.read
            glance = await self._clerk.do(
                read, rounds.glance, self.worker, held, stopping, self._trusted_from
            )
            beat, everyone = beat or glance.needs_tidying, everyone or glance.has_orders
            wanted |= beat or everyone or (glance.has_work and self._free_slots([]) > 0)
        if wanted:
            await self._exchange(list(self._attempts.values()) if beat or everyone else due, beat)
        await self._leave_if_idle()

    def _free_slots(self, ending: Sequence[Attempt]) -> int:
        """A slot is free only once its job's outcome is saved, in this exchange at the latest."""
        # With a broker, messages bring the work. A stateless worker still has its own to finish.
        from_ledger = self._intake.ledger_goes_first if self._intake else not self._retiring
        if self._leaving.is_set() or not from_ledger or time.monotonic() < self._paused_until:
            return 0
        return self._settings.slots - len(self._attempts) + len(ending)

    async def _exchange(self, attempts: Sequence[Attempt], beat: bool) -> None:
        if beat:
            self._next_beat = time.monotonic() + self._settings.lease / BEATS_PER_LEASE
        reports = [attempt.progress() for attempt in attempts]
        ending = [attempt for attempt in attempts if attempt.outcome]
        answer = await self._clerk.do(
            self._ledger.write,
            rounds.exchange,
            self.worker,
            [*self._unstarted, *(progress for progress, _ in reports)],
            free=self._free_slots(ending),
            beat=beat,
        )
        self._unstarted = []
        if self._away_since is not None:
            self._away_since = None
            tell("ledger.back", "the ledger is back", level=logging.WARNING)
        self._trusted_from = answer.trusted_from or self._trusted_from
        for attempt, (_, saved) in zip(attempts, reports, strict=True):
            saved()
            lease = attempt.claim.lease
            if lease in answer.lost or attempt in ending:
                self._drop(attempt, lost=lease in answer.lost)
                continue
            if not attempt.announced:
                attempt.announced = True
                announcements.started(attempt.claim)
            if lease in answer.stop:
                attempt.stop()
            elif lease.job_id in answer.allowances:
                attempt.allow(answer.allowances[lease.job_id])
        self._begin_claims(answer)
        if self._intake:
            self._intake.notice()

    def _begin_claims(self, answer: Answer) -> None:
        for claim in answer.claims:
            self._begin(claim, answer.allowances.get(claim.lease.job_id))

    def _begin(self, claim: Claim, allowance: float | None) -> None:
        task = claim.task
        try:
            slot = self.slots.take(task.model, task.limits.memory)
        except OSError as error:
            self._unstarted.append(Progress(claim.lease, outcome=HandedBack()))
            self._paused_until = time.monotonic() + NO_SLOT_PAUSE_SECONDS
            tell(
                "job.no_slot",
                f"must wait, as no slot can be started: {error}",
                claim,
                logging.WARNING,
            )
            return
        attempt = Attempt(
            claim, allowance, slot, self._clock, self._settings.grace, self._alarm.ring
        )
        self._attempts[claim.lease] = attempt
        if self._leaving.is_set():
            attempt.ask_to_leave()

    def _drop(self, attempt: Attempt, *, lost: bool) -> None:
        del self._attempts[attempt.claim.lease]
        attempt.cut_short(HandedBack())
        self.slots.give_back(attempt.slot)
        self._busy_at = time.monotonic()
        if attempt.load_error:
            # The fault is this worker's. If it went on, it would fail every job in the queue.
            self._failure = UsageError(attempt.load_error)
            self.leave()
        announcements.ended(attempt, lost=lost)

    async def _rest(self) -> None:
        if self._leaving.is_set() and not self._attempts:
            return
        pause = min(self._next_beat, self._next_poll) - time.monotonic()
        if self._should_glance:
            pause = 0
        for attempt in self._attempts.values():
            # Bounded, so that a slot need not wake the loop just to say that it has started.
            pause = min(pause, attempt.seconds_to_save(), FIRST_SAVE_SECONDS)
        await self._alarm.sleep(pause)

    async def _wait_out(self, error: LedgerAway) -> None:
        if self._away_since is None:
            self._away_since = time.monotonic()
            tell("ledger.away", f"{error}. Solving goes on meanwhile.", level=logging.WARNING)
        waited = time.monotonic() - self._away_since
        if isinstance(error, LedgerFull) and self._settings.pool and waited > FULL_DISK_SECONDS:
            raise error
        self._next_beat, self._busy_at = 0.0, time.monotonic()
        await asyncio.sleep(min(POLL_SECONDS, self._settings.lease / 20))

    async def _leave_if_idle(self) -> None:
        if self._retiring and not self._attempts:
            self.leave()
        patience = self._settings.exit_when_idle
        if patience is None or self._attempts:
            return
        if await self._clerk.do(self._ledger.read, rounds.expects_work, self.worker):
            self._busy_at = time.monotonic()
        elif time.monotonic() - self._busy_at >= patience:
            if self._intake and await self._intake.expects_work():
                self._busy_at = time.monotonic()
            else:
                self.leave()

    async def _watch(self) -> None:
        while True:
            self._clock.tick()
            for attempt in self._attempts.values():
                attempt.enforce_limits()
            for observer in self.observers:
                observer(len(self._attempts))
            await asyncio.sleep(TICK_SECONDS)

    async def _leave_on_time(self) -> None:
        await self._leaving.wait()
        await asyncio.sleep(LEAVE_SECONDS)
        for attempt in self._attempts.values():
            message = "could not be handed back, and will return when its lease lapses"
            tell("job.abandoned", message, attempt.claim, logging.WARNING)

    def _cut_all_short(self) -> None:
        for attempt in self._attempts.values():
            attempt.cut_short(HandedBack())

    def _on_bell(self) -> None:
        self._should_glance = True
        self._alarm.ring()
