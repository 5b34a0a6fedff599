"""Record the sentences that the check dropped, and when and for whom each answer was saved."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("questions", Column("withheld", JSON(none_as_null=True)))
    op.execute("DELETE FROM saved_answers")  # none of them was checked
    op.add_column("saved_answers", Column("at", Double, nullable=False, server_default="0"))
    op.add_column("saved_answers", Column("conversation", Text, nullable=False, server_default=""))
