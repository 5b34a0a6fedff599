"""The store's schema. Any change to it needs a migration, and a new `VERSION`."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, MetaData, Table, Text

VERSION = "0002"
metadata = MetaData()

# Times are seconds since the epoch, days are UTC, and money is in millionths of a dollar.

counters = Table(
    "counters",
    metadata,
    Column("key", Text, primary_key=True),
    Column("count", Integer, nullable=False),
    Column("expires", Double, nullable=False),
)
totals = Table(
    "totals",
    metadata,
    Column("key", Text, primary_key=True),  # a month, a day, or a day and a visitor
    Column("micros", BigInteger, nullable=False),
)
calls = Table(
    "calls",
    metadata,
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
reservations = Table(
    "reservations",
    metadata,
    Column("id", Text, primary_key=True),  # of its call
    Column("keys", Text, nullable=False),
    Column("micros", BigInteger, nullable=False),
    Column("expires", Double, nullable=False),
)
questions = Table(
    "questions",
    metadata,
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
    Column("withheld", JSON(none_as_null=True)),  # the sentences that the check dropped; null for none
)
leads = Table(
    "leads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("name", Text, nullable=False),
    Column("email", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("locale", Text, nullable=False),
    Column("conversation", Text, nullable=False),
)
saved_answers = Table(
    "saved_answers",
    metadata,
    Column("key", Text, primary_key=True),  # the locale and the example question
    Column("fingerprint", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("at", Double, nullable=False, server_default="0"),
    Column("conversation", Text, nullable=False, server_default=""),  # in which it was written
)
rehearsals = Table(
    "rehearsals",
    metadata,
    Column("locale", Text, primary_key=True),
    Column("id", Text, primary_key=True),  # of the question
    Column("position", Integer, nullable=False),
    Column("claimed_until", Double, nullable=False),
    Column("result", JSON(none_as_null=True)),  # null while it waits
    Column("writing", Text, nullable=False),  # the fingerprint against which the result was last checked
)
interview_questions = Table(
    "interview_questions",
    metadata,
    Column("locale", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("result", JSON(none_as_null=True), nullable=False),
    Column("writing", Text, nullable=False),
)
alerts = Table(
    "alerts",
    metadata,
    Column("event", Text, primary_key=True),
    Column("target", Text, primary_key=True),  # a hash: the URL itself is a secret
    Column("at", Double, nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Double),  # null once sent
)
