"""Versions of code, one problem for a whole race, parking for urgent work, and surveys."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TOO_OLD = (
    "a newer Overnight has upgraded this ledger, so this worker must leave. "
    "Upgrade Overnight here, and start it again: its jobs resume from their best"
)
# What only a worker of format 0001 writes: its heartbeat, and its claim.
FENCES = {
    "workers": "NEW.versions IS NULL",
    "events": "NEW.reason = 'claimed' AND NEW.version IS NULL",
}


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.add_column("batches", sa.Column("version", sa.Text()))
    for flag in ("one_version", "was_freed"):
        column: sa.Column[bool] = sa.Column(
            flag, sa.Boolean(), server_default=sa.false(), nullable=False
        )
        op.add_column("batches", column)
    op.add_column("jobs", sa.Column("needs_version", sa.Text(), server_default="", nullable=False))
    op.add_column("jobs", sa.Column("version", sa.Text()))
    op.add_column("jobs", sa.Column("problem_id", sa.Text()))
    op.add_column("events", sa.Column("version", sa.Text()))
    op.add_column("workers", sa.Column("versions", sa.JSON()))
    op.create_table(
        "surveys",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("taken_at", sa.Double(), nullable=False),
        sa.Column("good_until", sa.Double(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("subject", name="surveys_pk"),
    )
    op.drop_index("jobs_queued", "jobs")
    order: list[Any] = [sa.literal_column("priority DESC"), "turn", "deadline", "seq"]
    op.create_index(
        "jobs_queued",
        "jobs",
        ["model", "needs_version", *order, "batch_id"],
        **_where("state = 'queued'"),
    )
    # From now on, this alone says that a queued job is parked. A retry used to leave it behind.
    op.execute(
        "UPDATE jobs SET wait_until = NULL "
        "WHERE state IN ('queued', 'running') AND turn < 1 AND wait_until IS NOT NULL"
    )
    op.create_index(
        "jobs_parked",
        "jobs",
        ["wait_until"],
        **_where("state = 'queued' AND wait_until IS NOT NULL"),
    )
    _fence_old_workers()


def _fence_old_workers() -> None:
    """They look at the format only as they start, and would solve jobs with any version."""
    if op.get_bind().dialect.name == "postgresql":
        # They report this code in one line, and exit with status 2.
        op.execute(
            "CREATE FUNCTION refuse_old_worker() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE insufficient_privilege USING MESSAGE = '{TOO_OLD}'; END $$"
        )
        action = "EXECUTE FUNCTION refuse_old_worker()"
    else:
        action = f"BEGIN SELECT RAISE(ABORT, '{TOO_OLD}'); END"
    for table, condition in FENCES.items():
        op.execute(
            f"CREATE TRIGGER {table}_from_old_worker BEFORE INSERT ON {table} "
            f"FOR EACH ROW WHEN ({condition}) {action}"
        )
