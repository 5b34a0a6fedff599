"""The leads as a spreadsheet."""

import csv
import io
import re
import time
from collections.abc import Iterable

from cloneapp.store.leads import Lead

_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def utc_time(at: float) -> str:
    """Format seconds since the epoch as a date and time in UTC."""
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(at))


def format_leads_csv(leads: Iterable[Lead]) -> bytes:
    """Return leads as CSV. Every cell is quoted, and one that would start a formula gets an apostrophe first."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(["received", "name", "email", "message", "locale", "conversation"])
    for lead in leads:
        cells = (utc_time(lead.at), lead.name, lead.email, lead.message, lead.locale, lead.conversation)
        writer.writerow(f"'{cell}" if _STARTS_A_FORMULA.match(cell) else cell for cell in cells)
    return sheet.getvalue().encode("utf-8-sig")  # the byte order mark is how Excel learns that it is UTF-8
