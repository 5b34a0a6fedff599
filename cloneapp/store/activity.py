"""The sums behind the owner's overview."""

from collections import Counter
from dataclasses import dataclass, field

from sqlalchemy import func, select

from cloneapp.store.database import LONG_SECONDS, Store
from cloneapp.store.spend import day_key
from cloneapp.store.tables import calls, leads, questions


@dataclass
class Activity:
    """What a period's questions, paid calls and leads add up to."""

    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by day and outcome
    failures: Counter[str] = field(default_factory=Counter)  # by day, like `micros`
    micros: Counter[str] = field(default_factory=Counter)
    writers: Counter[str] = field(default_factory=Counter)
    cited: Counter[tuple[str, str]] = field(default_factory=Counter)  # by title and address
    first_words_ms: list[float] = field(default_factory=list)
    prompt_tokens: int = 0
    cached_tokens: int = 0
    leads: int = 0


def summarize(store: Store, start: float) -> Activity:
    """Add up what was asked, answered and spent from `start` on."""
    activity = Activity()
    asked = select(*questions.c["at", "outcome", "failed", "writer", "first_words_ms", "sources"])
    paid = select(*calls.c["at", "purpose", "micros", "input_tokens", "cache_read_tokens", "cache_write_tokens"])
    with store.read(seconds=LONG_SECONDS) as connection:
        for row in connection.execute(asked.where(questions.c.at >= start)):
            activity.outcomes[day_key(row.at), row.outcome] += 1
            activity.failures[day_key(row.at)] += row.failed
            activity.writers[row.writer] += 1
            posts = (source for source in row.sources if not source["path"].startswith("content/persona/"))
            activity.cited.update({(source["title"], source["url"].partition("#")[0]) for source in posts})
            if row.first_words_ms is not None:
                activity.first_words_ms.append(row.first_words_ms)
        for call in connection.execute(paid.where(calls.c.at >= start)):
            activity.micros[day_key(call.at)] += call.micros
            if call.purpose == "answer":
                activity.prompt_tokens += call.input_tokens + call.cache_read_tokens + call.cache_write_tokens
                activity.cached_tokens += call.cache_read_tokens
        activity.leads = connection.scalar(select(func.count()).select_from(leads).where(leads.c.at >= start)) or 0
    return activity
