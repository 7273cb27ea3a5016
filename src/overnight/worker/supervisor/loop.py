"""The worker's loop: save what the slots have found, renew their leases, and fill free slots."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from overnight.catalog import Location
from overnight.core.errors import LedgerAway, LedgerFull, UsageError
from overnight.core.outcomes import HandedBack, Parked
from overnight.core.units import plural
from overnight.ledger import Ledger
from overnight.ledger.db.transaction import Transaction
from overnight.ledger.jobs import code_versions, documents, exchanges
from overnight.ledger.jobs.claims import Claim
from overnight.ledger.jobs.exchanges import ExchangeResult
from overnight.ledger.jobs.leases import Lease, Progress
from overnight.ledger.scheduling import polling, queue, workers
from overnight.ledger.scheduling.polling import PollResult
from overnight.ledger.scheduling.workers import BEATS_PER_LEASE, Worker
from overnight.worker.clock import TICK_SECONDS, AwakeClock
from overnight.worker.settings import Settings
from overnight.worker.supervisor import log_events
from overnight.worker.supervisor.attempt import FIRST_SAVE_SECONDS, Attempt
from overnight.worker.supervisor.executor import Clerk
from overnight.worker.supervisor.log_events import tell
from overnight.worker.supervisor.model_loader import Models
from overnight.worker.supervisor.slot_handle import SlotProcess
from overnight.worker.supervisor.slot_pool import Slots
from overnight.worker.supervisor.wakeup import Alarm

if TYPE_CHECKING:
    from overnight.worker.intake.base import Intake

POLL_SECONDS = 0.5
# After SIGTERM, the worker goes then, whatever is unsaved.
LEAVE_SECONDS = 4.0
# Somebody is waiting for a local worker, and should hear of a full disk rather than wait all night.
FULL_DISK_SECONDS = 15.0
NO_SLOT_PAUSE_SECONDS = 5.0


class Supervisor:
    def __init__(self, ledger: Ledger, settings: Settings, intake: Intake | None = None) -> None:
        self._ledger, self._settings, self._intake = ledger, settings, intake
        self._clock, self._clerk = AwakeClock.create(), Clerk()
        self._slots = Slots(settings.slots, settings.import_path, self._clock)
        # A pool's batches have nobody else to solve them, and their submitter is waiting.
        self.models = Models(self._slots, self._on_new_models, keeps_versions=bool(settings.pool))
        self._worker: Worker | None = None
        self._writer = Clerk()
        self._saving: tuple[Attempt, asyncio.Task[None]] | None = None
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

    def retire(self) -> None:
        """Take no more work, and leave once what is in hand has ended."""
        self._retiring = True
        self._alarm.ring()

    def leave(self) -> None:
        """Hand every job back, with its best, and return from `run`."""
        if not self._leaving.is_set():
            self._leaving.set()
            for attempt in self._attempts.values():
                attempt.ask_to_leave(HandedBack())
            self._alarm.ring()

    async def run(self, discovery: Sequence[Location], *, required: bool) -> None:
        loop = asyncio.get_running_loop()
        duties = [self._work(discovery, required), self._watch(), self._leave_on_time()]
        tasks = [asyncio.create_task(duty) for duty in duties]
        try:
            with self._ledger.work.subscribed(partial(loop.call_soon_threadsafe, self._on_bell)):
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            self.models.close()
            await self._slots.close()
        if self._failure:
            raise self._failure

    @property
    def has_free_slot(self) -> bool:
        return self._takes_work and len(self._attempts) < self._settings.slots

    @property
    def _takes_work(self) -> bool:
        return not (
            self._retiring or self._leaving.is_set() or time.monotonic() < self._paused_until
        )

    async def fill_slot(
        self, claim: Callable[[Transaction, Worker], ExchangeResult]
    ) -> ExchangeResult | None:
        """Run a change that claims at most one job, and start that job. None if no slot is free."""
        # A message buys only one claim, which should not find its model half loaded.
        await self.models.settle()
        async with self._claiming:
            if not self.has_free_slot:
                return None
            answer = await self._clerk.do(self._ledger.write, claim, self.worker)
            self._act_on(answer, {})
            self._alarm.ring()
            return answer

    @property
    def worker(self) -> Worker:
        if self._worker is None:
            own = self._settings
            self._worker = self.models.describe(Worker(own.id, own.slots, (), own.pool, own.lease))
        return self._worker

    async def _work(self, discovery: Sequence[Location], required: bool) -> None:
        await self._clerk.do(self._ledger.keep_connection)
        await self.models.discover(discovery, required=required)
        if self._intake:
            await self._intake.open(self)
        slots, models = plural(self._settings.slots, "slot"), ", ".join(self.models.locations)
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
        if self._saving and self._saving[1].done():
            saving, self._saving = self._saving[1], None
            saving.result()
        now = time.monotonic()
        beat, everyone = now >= self._next_beat, False
        due = [attempt for attempt in self._savable if attempt.seconds_to_save() <= 0]
        wanted = beat or bool(due or self._unstarted)
        if now >= self._next_poll or (self._should_glance and not wanted):
            self.models.refresh()
            self._should_glance, self._next_poll = False, now + POLL_SECONDS
            glance = await self._glance()
            beat, everyone = beat or glance.needs_recovery, glance.has_stops
            wanted |= beat or everyone or (glance.has_work and self._free_slots([]) > 0)
            if glance.to_park:
                await self._park(glance.to_park)
        if wanted:
            await self._exchange(self._renewable if beat or everyone else due, beat)
        await self._leave_if_idle()

    @property
    def _renewable(self) -> list[Attempt]:
        """The one that is being saved aside is locked, and would hold up the others."""
        aside = self._saving and self._saving[0]
        return [attempt for attempt in self._attempts.values() if attempt is not aside]

    @property
    def _savable(self) -> list[Attempt]:
        return [each for each in self._renewable if not (self._saving and each.is_heavy)]

    async def _glance(self) -> PollResult:
        attempts = self._renewable
        is_full = len(self._attempts) >= self._settings.slots and self._takes_work
        # A slot whose job is ending is about to be free.
        may_park = is_full and not any(attempt.outcome for attempt in self._attempts.values())
        glance: PollResult = await self._read(
            polling.poll,
            self.worker,
            [attempt.claim.lease for attempt in attempts],
            {attempt.claim.lease for attempt in attempts if attempt.stopping},
            self._trusted_from,
            [attempt.claim.lease for attempt in attempts if may_park and attempt.can_be_parked],
        )
        return glance

    async def _park(self, wanted: dict[Lease, str]) -> None:
        for lease in await self._clerk.do(self._ledger.write, queue.make_room, wanted):
            if attempt := self._attempts.get(lease):
                attempt.ask_to_leave(Parked())

    def _free_slots(self, ending: Sequence[Attempt]) -> int:
        """A slot is free only once its job's outcome is saved, in this exchange at the latest."""
        if self._leaving.is_set() or time.monotonic() < self._paused_until:
            return 0
        # With a broker, messages bring the work. A stateless worker still has its own to finish.
        if self._intake.ledger_goes_first if self._intake else not self._retiring:
            return self._settings.slots - len(self._attempts) + len(ending)
        # Room that was made for an urgent job is not left to whichever message comes next.
        return sum(isinstance(attempt.outcome, Parked) for attempt in ending)

    async def _exchange(self, attempts: Sequence[Attempt], beat: bool) -> None:
        if beat:
            self._next_beat = time.monotonic() + self._settings.lease / BEATS_PER_LEASE
        reports = {attempt: attempt.progress(only_renew=attempt.is_heavy) for attempt in attempts}
        free = self._free_slots([each for each, report in reports.items() if report[0].outcome])
        answer = await self._clerk.do(
            self._ledger.write,
            exchanges.exchange,
            self.worker,
            [*self._unstarted, *(progress for progress, _ in reports.values())],
            free=free,
            beat=beat,
        )
        self._unstarted = []
        if self._away_since is not None:
            self._away_since = None
            tell("ledger.back", "the ledger is back", level=logging.WARNING)
        self._trusted_from = answer.trusted_from or self._trusted_from
        self._act_on(answer, reports)
        if len(answer.claims) < free:
            # It may have passed over jobs of a model that has just been edited.
            self.models.refresh()
        heavy = [each for each in self._savable if each.is_heavy and each.seconds_to_save() <= 0]
        if heavy:
            first = min(heavy, key=lambda each: (not each.outcome, each.seconds_to_save()))
            self._saving = first, asyncio.create_task(self._save_aside(first))
            self._saving[1].add_done_callback(lambda _: self._on_bell())

    async def _save_aside(self, attempt: Attempt) -> None:
        """Large documents are written by another thread, while this one goes on renewing."""
        report = attempt.progress()
        answer = await self._writer.do(
            self._ledger.write, exchanges.exchange, self.worker, [report[0]]
        )
        self._act_on(answer, {attempt: report})

    def _act_on(
        self, answer: ExchangeResult, reports: Mapping[Attempt, tuple[Progress, Callable[[], None]]]
    ) -> None:
        for attempt, (progress, saved) in reports.items():
            saved()
            lease = attempt.claim.lease
            if lease in answer.lost or progress.outcome:
                self._drop(attempt, lost=lease in answer.lost)
                continue
            if not attempt.announced:
                attempt.announced = True
                log_events.started(attempt.claim)
            if lease in answer.stop:
                attempt.stop()
            elif lease.job_id in answer.allowances:
                attempt.allow(answer.allowances[lease.job_id])
        for claim in answer.claims:
            self._begin(claim, answer.allowances.get(claim.lease.job_id))
        if self._intake:
            self._intake.notice()

    def _begin(self, claim: Claim, allowance: float | None) -> None:
        task = claim.task
        # The model may have been loaded again during the exchange.
        if (code := self.models.code_for(task.model, task.version)) is None:
            self._unstarted.append(Progress(claim.lease, outcome=HandedBack()))
            return
        try:
            slot = self._slots.take(task.model, code, task.limits.memory)
        except OSError as error:
            self._unstarted.append(Progress(claim.lease, outcome=HandedBack()))
            self._paused_until = time.monotonic() + NO_SLOT_PAUSE_SECONDS
            message = f"must wait, as no slot can be started: {error}"
            tell("job.no_slot", message, claim, logging.WARNING)
            return
        attempt = Attempt(
            claim, allowance, slot, code, self._clock, self._settings.grace, self._alarm.ring
        )
        if task.documents_follow:
            read = partial(self._read_while, slot)
            slot.send_documents(documents.stream(read, claim.lease.job_id, task.step))
        self._attempts[claim.lease] = attempt
        if self._leaving.is_set():
            attempt.ask_to_leave(HandedBack())

    def _read_while(self, slot: SlotProcess, query: Any, *args: Any, **values: Any) -> Any:
        """Wait an outage out, while the slot wants the answer. Not for the loop's thread."""
        while True:
            try:
                return self._ledger.read(query, *args, **values)
            except LedgerAway:
                if not slot.usable:
                    raise
                time.sleep(POLL_SECONDS)

    def _drop(self, attempt: Attempt, *, lost: bool) -> None:
        del self._attempts[attempt.claim.lease]
        attempt.close()
        self._slots.give_back(attempt.slot)
        self._busy_at = time.monotonic()
        if attempt.code_is_gone:
            self.models.discard(attempt.code)
        log_events.ended(attempt, lost=lost)

    async def _rest(self) -> None:
        if self._leaving.is_set() and not self._attempts:
            return
        pause = min(self._next_beat, self._next_poll) - time.monotonic()
        if self._should_glance:
            pause = 0
        for attempt in self._savable:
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
        if self._attempts or self._leaving.is_set():
            return
        if self._retiring:
            self.leave()
            return
        patience, read = self._settings.exit_when_idle, self._read
        failures = {} if self._settings.waits_for_fix else self.models.failures
        if patience is None and not failures:
            return
        if self.models.are_loading or await read(polling.expects_work, self.worker):
            self._busy_at = time.monotonic()
        elif failures and await read(polling.has_queued, self.worker, failures):
            self._failure = UsageError("\n".join(dict.fromkeys(failures.values())))
            self.leave()
        elif patience is not None and time.monotonic() - self._busy_at >= patience:
            self.models.refresh()
            if self.models.are_loading or (self._intake and await self._intake.expects_work()):
                self._busy_at = time.monotonic()
                return
            for stranded in await read(code_versions.stranded_beside, self.worker):
                tell("worker.other_version", str(stranded), level=logging.WARNING)
            self.leave()

    async def _read(self, query: Callable[..., Any], *args: Any) -> Any:
        return await self._clerk.do(self._ledger.read, query, *args)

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

    def _on_new_models(self) -> None:
        self._worker, self._next_beat = None, 0.0
        self._alarm.ring()

    def _on_bell(self) -> None:
        self._should_glance = True
        self._alarm.ring()
