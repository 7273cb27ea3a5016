"""Cores, memory, licences and projects; published code; labels and notifications."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def _required(name: str, kind: Any, default: Any = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def _table(name: str, key: list[str], *items: Any) -> None:
    primary = sa.PrimaryKeyConstraint(*key, name=f"{name}_pk")
    op.create_table(name, *items, primary, sqlite_autoincrement=key == ["seq"])


def _owner(table: str, column: str, owner: str) -> sa.ForeignKeyConstraint:
    name = f"{table}_{column}_fk"
    return sa.ForeignKeyConstraint([column], [owner], name=name, ondelete="CASCADE")


def upgrade() -> None:
    _placement()
    _published_code()
    _labels()
    _notifications()


def _placement() -> None:
    op.add_column("batches", _required("profile", sa.Text(), ""))
    # The default is for a submitter of format 0001 that is still connected.
    op.add_column("batches", _required("margin", sa.Double(), sa.text("0.5")))
    op.execute(
        "UPDATE batches SET margin = CASE WHEN deadline - created_at > 3000 THEN 30 "
        "ELSE (deadline - created_at) / 100 END WHERE deadline - created_at > 50"
    )
    # A job that is here already keeps its memory limit, and reserves nothing.
    op.add_column("jobs", _required("profile", sa.Text(), ""))
    op.add_column("jobs", _required("cores", sa.Integer(), sa.text("1")))
    op.add_column("jobs", _required("spare_cores", sa.Integer(), sa.text("0")))
    op.add_column("workers", sa.Column("room", sa.BigInteger()))
    op.add_column("workers", sa.Column("sizes", sa.JSON()))
    op.drop_index("jobs_queued", "jobs")
    order: list[Any] = [sa.literal_column("priority DESC"), "turn", "deadline", "seq"]
    op.create_index(
        "jobs_queued",
        "jobs",
        ["model", "needs_version", "profile", *order, "batch_id"],
        **_where("state = 'queued'"),
    )
    _table("licences", ["name"], _required("name", sa.Text()), _required("total", sa.Integer()))
    _table(
        "holdings",
        ["job_id", "licence"],
        _required("job_id", sa.Text()),
        _required("licence", sa.Text()),
        _required("attempt", sa.Integer()),
        _required("amount", sa.Integer()),
        _owner("holdings", "job_id", "jobs.id"),
    )
    _table(
        "reservations",
        ["job_id"],
        _required("job_id", sa.Text()),
        _required("worker_id", sa.Text()),
        _required("since", sa.Double()),
        _required("good_until", sa.Double()),
        sa.Column("starts_by", sa.Double()),
        sa.Column("needs", sa.JSON()),
    )
    _table(
        "batch_needs",
        ["batch_id", "model", "licence"],
        _required("batch_id", sa.Text()),
        _required("model", sa.Text()),
        _required("licence", sa.Text()),
        _required("amount", sa.Integer()),
        _owner("batch_needs", "batch_id", "batches.id"),
    )


def _published_code() -> None:
    op.add_column("workers", sa.Column("follows", sa.JSON()))
    _table(
        "published_code",
        ["digest"],
        _required("digest", sa.Text()),
        _required("body", sa.LargeBinary()),
    )
    _table(
        "publications",
        ["seq"],
        _required("seq", SERIAL),
        _required("model", sa.Text()),
        _required("version", sa.Text()),
        _required("digest", sa.Text()),
        _required("versions", sa.JSON()),
        _required("files", sa.JSON()),
        _required("size", sa.Integer()),
        _required("published_at", sa.Double()),
        _required("published_by", sa.Text()),
        _required("cores", sa.Integer()),
        sa.Column("failure", sa.Text()),
        sa.ForeignKeyConstraint(
            ["digest"], ["published_code.digest"], name="publications_digest_fk"
        ),
    )
    op.create_index("publications_of_model", "publications", ["model", "seq"])


def _labels() -> None:
    op.add_column("batches", _required("label", sa.Text(), ""))
    first = "SELECT name FROM jobs WHERE batch_id = batches.id ORDER BY seq LIMIT 1"
    more = "CASE WHEN size > 1 THEN ' and ' || CAST(size - 1 AS TEXT) || ' more' ELSE '' END"
    op.execute(f"UPDATE batches SET label = coalesce(({first}), id) || {more}")


def _notifications() -> None:
    _table(
        "subscriptions",
        ["seq"],
        _required("seq", SERIAL),
        _required("batch_id", sa.Text()),
        _required("url", sa.Text()),
        _required("secret", sa.Text()),
        _required("is_open", sa.Boolean()),
        _required("was_at_risk", sa.Boolean(), sa.false()),
        sa.Column("check_at", sa.Double()),
        sa.Column("off_course_since", sa.Double()),
        _owner("subscriptions", "batch_id", "batches.id"),
    )
    op.create_index("subscriptions_of_batch", "subscriptions", ["batch_id", "url"], unique=True)
    op.create_index("subscriptions_open", "subscriptions", ["seq"], **_where("is_open"))
    _table(
        "notifications",
        ["seq"],
        _required("seq", SERIAL),
        _required("subscription", sa.BigInteger()),
        _required("message_id", sa.Text()),
        _required("event", sa.Text()),
        _required("body", sa.Text()),
        _required("created_at", sa.Double()),
        sa.Column("send_at", sa.Double()),
        sa.Column("sender", sa.Text()),
        _required("attempts", sa.Integer(), sa.text("0")),
        sa.Column("error", sa.Text()),
        _owner("notifications", "subscription", "subscriptions.seq"),
    )
    op.create_index("notifications_of_subscription", "notifications", ["subscription"])
    op.create_index("notifications_due", "notifications", ["send_at"])
    _table("settings", ["name"], _required("name", sa.Text()), _required("value", sa.JSON()))
