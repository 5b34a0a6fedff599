"""The list of posts that gives the model breadth, within a size budget."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from cloneapp.corpus.documents import Document
from cloneapp.corpus.prose import estimate_tokens


def title_line(post: Document) -> str:
    return f"{post.date or 'undated'} | {post.title}"


def full_line(post: Document) -> str:
    parts = (str(post.date or "undated"), ", ".join(post.categories), post.title, ", ".join(post.tags), post.excerpt)
    return " | ".join(filter(None, parts))


def topic_counts(posts: Iterable[Document]) -> list[tuple[str, int]]:
    """Topics by number of posts: tags, else categories, else the folder that a post is filed in."""
    counts: Counter[str] = Counter()
    for post in posts:
        folder = post.work.rpartition("/")[0].rpartition("/")[2]
        filed = [folder] if folder[:1].isalpha() and not post.work.endswith("/index") else []
        counts.update(post.tags or post.categories or filed)
    return counts.most_common()


def _fitting(lines: Sequence[str], budget: float) -> list[str]:
    sizes = takewhile(lambda size: size <= budget, accumulate(map(estimate_tokens, lines)))
    return list(lines[: len(list(sizes))])


def write_digest(posts: Sequence[Document], budget: int) -> str:
    """Full lines while they fit, then titles only; failing that, recent posts and a count per topic."""
    titles = [title_line(post) for post in posts]
    spare = budget - sum(map(estimate_tokens, titles))
    if spare >= 0:
        for index, post in enumerate(posts):
            spare -= estimate_tokens(full_line(post)) - estimate_tokens(titles[index])
            if spare < 0:
                break
            titles[index] = full_line(post)
        return "\n".join(titles)
    topics = ", ".join(_fitting([f"{topic} ({count})" for topic, count in topic_counts(posts)], budget / 4))
    recent = _fitting(titles, budget - estimate_tokens(topics) - 20)
    return "\n".join([*recent, f"… {len(posts)} posts in all. Posts per topic: {topics}"])
