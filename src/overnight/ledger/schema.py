"""The tables. Times are seconds since 1970 on the database's clock."""

from __future__ import annotations

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    literal_column,
    text,
)

from overnight.core.job import State

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_name)s_unique",
    }
)

# SQLite numbers rows only in a column that is declared INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")
Json = JSON(none_as_null=True)


# As a job's `needs_version`. It is not null, so that PostgreSQL can read that line in order.
ANY_VERSION = ""


def _count(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default=text("0"))


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def _owner(name: str, column: str, **options: Any) -> Column[str]:
    return Column(name, Text, ForeignKey(column, ondelete="CASCADE"), nullable=False, **options)


def _where(condition: str) -> dict[str, Any]:
    """A partial index, for its migration to make. `postgresql_where` would load that dialect."""
    return {"info": {"where": condition}}


# One row. A ticket names it, so that a worker on another ledger can tell.
identity = Table("identity", metadata, Column("id", Text, primary_key=True))

batches = Table(
    "batches",
    metadata,
    Column("id", Text, primary_key=True),
    Column("model", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    # The submitter's key for repeats, and a digest of what was submitted under it.
    Column("key", Text, unique=True),
    Column("digest", Text, nullable=False),
    # Held while a `solve` has results to write, so that the same command finds its batch.
    Column("resume_key", Text, unique=True),
    Column("limits", Json, nullable=False),
    Column("params", Json, nullable=False),
    Column("deadline", Double),
    # Whether one version of the model must solve it. That is null until it is known.
    _flag("one_version"),
    Column("version", Text),
    # Whether a retry has let its jobs go to another version.
    _flag("was_freed"),
    Index("batches_by_age", "created_at"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    _owner("batch_id", "batches.id"),
    Column("position", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("model", Text, nullable=False),
    # The file that the problem came from, so that no result is ever written over it.
    Column("path", Text),
    Column("format", Text, nullable=False),
    Column("seed", BigInteger, nullable=False),
    # The job whose problem this one shares, as a race's lanes do.
    Column("problem_id", Text),
    Column("needs_version", Text, nullable=False, server_default=ANY_VERSION),
    # That of the latest attempt. Empty if its worker knew of none.
    Column("version", Text),
    Column("state", Text, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("ended_at", Double),
    # The order of the queue: the highest priority, then the lowest turn, deadline and seq.
    _count("priority"),
    _count("turn"),
    Column("deadline", Double),
    # When this job should end: the deadline, less what later steps of its parent need.
    Column("due", Double),
    _flag("late"),
    # When a worker began to park another job for this one.
    Column("room_made_at", Double),
    # The lease. A lapse leaves the token in place: only a claim or the job's end replaces it.
    Column("token", Text),
    Column("worker_id", Text),
    Column("claimed_at", Double),
    Column("lease_until", Double),
    _flag("stop_requested"),
    _count("attempts"),
    # Both count since the last better solution.
    _count("crashes"),
    _count("lapses"),
    Column("spent", Double, nullable=False, server_default=text("0")),
    Column("spent_as_of", Double),
    Column("time_limit", Double),
    # The best. A plain checkpoint has a `found_at` (in seconds spent) and no score.
    Column("found_at", Double),
    Column("score", Text),
    Column("rank", Json),
    Column("stopped_by", Text),
    Column("error", Json),
    # Families. A child's `step` counts its own steps; `parent_step` says which step made it.
    Column("parent_id", Text),
    Column("root_id", Text),
    _count("parent_step"),
    _count("step"),
    _count("children_left"),
    _flag("is_race"),
    Column("timeout", Double),
    # When a waiting parent times out, or a parked job gives up on more time.
    Column("wait_until", Double),
    # Brokers. Whether each time in the queue earns a ticket, and where an adopted job's reply goes.
    _flag("ticketed"),
    Column("reply_to", Json),
    CheckConstraint(
        f"state IN ({', '.join(repr(state.value) for state in State)})", name="known_state"
    ),
    CheckConstraint(
        "state <> 'running' OR (token IS NOT NULL AND lease_until IS NOT NULL)",
        name="running_has_lease",
    ),
    CheckConstraint("state IN ('queued', 'running') OR token IS NULL", name="ended_has_no_token"),
    CheckConstraint(
        "(ended_at IS NULL) = (state IN ('queued', 'running', 'waiting'))", name="ended_has_time"
    ),
    CheckConstraint(
        "state <> 'done' OR (found_at IS NOT NULL AND stopped_by IS NOT NULL)",
        name="done_has_result",
    ),
    CheckConstraint(
        "state NOT IN ('failed', 'dead') OR error IS NOT NULL", name="failed_has_error"
    ),
    CheckConstraint("children_left >= 0", name="children_counted_once"),
    Index("jobs_in_batch", "batch_id", "seq"),
    Index("jobs_of_parent", "parent_id", "seq", **_where("parent_id IS NOT NULL")),
    Index("jobs_running", "worker_id", **_where("state = 'running'")),
    Index("jobs_waiting", "wait_until", **_where("state = 'waiting'")),
    Index("jobs_dead", "seq", **_where("state = 'dead'")),
    # Counts a huge batch's ended jobs without reading their rows.
    Index(
        "jobs_ended",
        *("batch_id", "state", "seq", "ended_at", "score"),
        **_where("ended_at IS NOT NULL AND parent_id IS NULL"),
    ),
    Index("jobs_due", "turn", "due", **_where("state = 'queued' AND due IS NOT NULL")),
    Index("jobs_parked", "wait_until", **_where("state = 'queued' AND wait_until IS NOT NULL")),
    sqlite_autoincrement=True,
)
Index(
    "jobs_queued",
    jobs.c.model,
    jobs.c.needs_version,
    jobs.c.priority.desc(),
    jobs.c.turn,
    jobs.c.deadline,
    jobs.c.seq,
    jobs.c.batch_id,
    **_where("state = 'queued'"),
)

# Documents stand apart from `jobs`, whose rows are rewritten by every heartbeat.
problems = Table(
    "problems",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    Column("body", LargeBinary, nullable=False),
    Column("warm_start", LargeBinary),
)

solutions = Table(
    "solutions",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

logs = Table(
    "logs",
    metadata,
    _owner("job_id", "jobs.id", primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("text", Text, nullable=False),
)

# Each best that was saved while its job ran on. The last one is in the job's row.
scores = Table(
    "scores",
    metadata,
    Column("seq", Serial, primary_key=True),
    _owner("job_id", "jobs.id"),
    Column("at", Double, nullable=False),
    Column("spent", Double, nullable=False),
    Column("score", Text, nullable=False),
    Column("rank", Json, nullable=False),
    Index("scores_of_job", "job_id", "seq"),
)

# One row for each transition. `seq` follows the order of commits, so a reader misses none.
events = Table(
    "events",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("at", Double, nullable=False),
    Column("batch_id", Text, nullable=False),
    Column("job_id", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("worker_id", Text),
    Column("score", Text),
    Column("detail", Text),
    # The attempt's. A trigger refuses a claim in which it is null, as from a worker of format 0001.
    Column("version", Text),
    Index("events_of_batch", "batch_id", "seq"),
    Index("events_of_job", "job_id", "seq"),
    sqlite_autoincrement=True,
)

# Replies and tickets that the broker does not have yet. A row without a `reply` is a ticket.
outbox = Table(
    "outbox",
    metadata,
    Column("seq", Serial, primary_key=True),
    _owner("job_id", "jobs.id"),
    Column("message_id", Text, nullable=False),
    Column("reply", Json),
    # Later than now while somebody is sending it.
    Column("send_at", Double, nullable=False),
    Index("outbox_of_job", "job_id"),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("slots", Integer, nullable=False),
    Column("models", Json, nullable=False),
    Column("pool", Text),
    Column("lease", Double, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    # From when it may take jobs whose leases have lapsed.
    Column("trusted_from", Double, nullable=False),
    # A list for each model, but for one that is being loaded. A trigger refuses null here too.
    Column("versions", Json),
)

surveys = Table(
    "surveys",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("taken_at", Double, nullable=False),
    Column("good_until", Double, nullable=False),
    Column("findings", Json, nullable=False),
)

# The local workers of a `solve` or a `connect(workers=N)` take only these batches.
pool_batches = Table(
    "pool_batches",
    metadata,
    Column("pool", Text, primary_key=True),
    _owner("batch_id", "batches.id", primary_key=True),
    Index("pools_of_batch", "batch_id"),
)


def in_state(*states: State) -> ColumnElement[bool]:
    """With the states spelt out, since a planner uses a partial index only for a literal."""
    names: list[ColumnElement[str]] = [literal_column(f"'{state}'") for state in states]
    return jobs.c.state == names[0] if len(names) == 1 else jobs.c.state.in_(names)
