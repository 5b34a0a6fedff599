"""Record the sentences that the check dropped, when and for whom each answer was saved, and rehearsals."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("questions", Column("withheld", JSON(none_as_null=True)))
    op.execute("DELETE FROM saved_answers")  # none of them was checked
    op.add_column("saved_answers", Column("at", Double, nullable=False, server_default="0"))
    op.add_column("saved_answers", Column("conversation", Text, nullable=False, server_default=""))
    op.create_table(
        "rehearsals",
        Column("locale", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("position", Integer, nullable=False),
        Column("claimed_until", Double, nullable=False),
        Column("result", JSON(none_as_null=True)),
        Column("writing", Text, nullable=False),
    )
    op.create_table(
        "interview_questions",
        Column("locale", Text, primary_key=True),
        Column("position", Integer, primary_key=True, autoincrement=False),
        Column("result", JSON(none_as_null=True), nullable=False),
        Column("writing", Text, nullable=False),
    )
