"""The list of posts that gives the model breadth, within a size budget."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cloneapp.corpus.documents import Document
from cloneapp.corpus.prose import estimate_tokens

_ID_TOKENS = 3  # the prompt starts each line with an id
_TOPICS_SHARE = 0.25


@dataclass(frozen=True)
class Digest:
    """A line for each of the newest posts and, when some are left out, the number of posts on each topic."""

    lines: tuple[str, ...]
    topics: str = ""


def title_line(post: Document) -> str:
    """The post's date, if it has one, and its title."""
    return f"{post.date} | {post.title}" if post.date else post.title


def full_line(post: Document) -> str:
    """The post's date, categories, title, tags and excerpt."""
    parts = (str(post.date or ""), ", ".join(post.categories), post.title, ", ".join(post.tags), post.excerpt)
    return " | ".join(filter(None, parts))


def topic_counts(posts: Iterable[Document]) -> list[tuple[str, int]]:
    """Topics by number of posts: tags, else categories, else the folder that a post is filed in."""
    counts: Counter[str] = Counter()
    for post in posts:
        folder = post.translation_key.rpartition("/")[0].rpartition("/")[2]
        if post.tags or post.categories:
            counts.update(post.tags or post.categories)
        elif folder[:1].isalpha() and not post.translation_key.endswith("/index"):
            counts[folder] += 1
    return counts.most_common()


def write_digest(posts: Sequence[Document], budget: int) -> Digest:
    """Full lines while they fit, then titles only; failing that, recent posts and a count per topic."""
    lines = [title_line(post) for post in posts]
    spare = budget - sum(estimate_tokens(line) + _ID_TOKENS for line in lines)
    if spare < 0:
        counts = [f"{topic} ({count})" for topic, count in topic_counts(posts)]
        topics = ", ".join(fitting(counts, budget * _TOPICS_SHARE))
        return Digest(tuple(fitting(lines, budget - estimate_tokens(topics))), topics)
    for index, post in enumerate(posts):
        spare -= estimate_tokens(full_line(post)) - estimate_tokens(lines[index])
        if spare < 0:
            break
        lines[index] = full_line(post)
    return Digest(tuple(lines))


def fitting(lines: Iterable[str], budget: float) -> list[str]:
    """The first lines that fit in `budget` tokens, with room for an id on each."""
    kept = []
    for line in lines:
        budget -= estimate_tokens(line) + _ID_TOKENS
        if budget < 0:
            break
        kept.append(line)
    return kept
