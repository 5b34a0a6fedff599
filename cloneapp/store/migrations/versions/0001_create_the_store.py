"""Create the store."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "counters",
        Column("key", Text, primary_key=True),
        Column("count", Integer, nullable=False),
        Column("expires", Double, nullable=False),
    )
    op.create_table("totals", Column("key", Text, primary_key=True), Column("micros", BigInteger, nullable=False))
    op.create_table(
        "calls",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("question_id", Text, nullable=False),
        Column("purpose", Text, nullable=False),
        Column("model", Text, nullable=False),
        Column("input_tokens", Integer, nullable=False),
        Column("output_tokens", Integer, nullable=False),
        Column("cache_read_tokens", Integer, nullable=False),
        Column("cache_write_tokens", Integer, nullable=False),
        Column("micros", BigInteger, nullable=False),
        Column("estimated", Boolean, nullable=False),
    )
    op.create_table(
        "reservations",
        Column("id", Text, primary_key=True),
        Column("keys", Text, nullable=False),
        Column("micros", BigInteger, nullable=False),
        Column("expires", Double, nullable=False),
    )
    op.create_table(
        "questions",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("conversation", Text, nullable=False, index=True),
        Column("locale", Text, nullable=False),
        Column("route", Text, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("writer", Text, nullable=False),
        Column("question", Text, nullable=False),
        Column("answer", Text, nullable=False),
        Column("stages", JSON, nullable=False),
        Column("sources", JSON, nullable=False),
        Column("first_words_ms", Double),
        Column("micros", BigInteger, nullable=False),
        Column("cause", Text, nullable=False),
        Column("unverified", Text, nullable=False),
        Column("failed", Boolean, nullable=False),
        Column("thumb", Integer, nullable=False),
        Column("handled", Boolean, nullable=False),
    )
    op.create_table(
        "leads",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("name", Text, nullable=False),
        Column("email", Text, nullable=False),
        Column("message", Text, nullable=False),
        Column("locale", Text, nullable=False),
        Column("conversation", Text, nullable=False),
    )
    op.create_table(
        "saved_answers",
        Column("key", Text, primary_key=True),
        Column("fingerprint", Text, nullable=False),
        Column("answer", Text, nullable=False),
    )
    op.create_table(
        "alerts",
        Column("event", Text, primary_key=True),
        Column("target", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("title", Text, nullable=False),
        Column("body", Text, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("due", Double),
    )
