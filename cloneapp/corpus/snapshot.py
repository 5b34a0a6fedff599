"""One consistent view of everything that the owner has published, and the digest that lists its posts."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from cloneapp.corpus.blog import Blog
from cloneapp.corpus.documents import Document, Problem
from cloneapp.corpus.goals import Goal
from cloneapp.corpus.persona import Persona, is_translation
from cloneapp.corpus.profile import Profile
from cloneapp.corpus.prose import estimate_tokens
from cloneapp.languages.locales import Locale, read_locale
from cloneapp.settings import Settings

_ID_TOKENS = 3  # the prompt starts each line with an id
_TOPICS_SHARE = 0.25  # of the budget, for the counts by topic when not every title fits


@dataclass(frozen=True)
class Digest:
    """A line for each of the newest posts and, when some are left out, the number of posts on each topic."""

    lines: tuple[str, ...]
    topics: str = ""


def format_title_line(post: Document) -> str:
    """Return the post's date, if it has one, and its title."""
    return f"{post.date} | {post.title}" if post.date else post.title


def _format_full_line(post: Document) -> str:
    """Return the post's date, categories, title, tags and excerpt."""
    parts = (str(post.date or ""), ", ".join(post.categories), post.title, ", ".join(post.tags), post.excerpt)
    return " | ".join(filter(None, parts))


def count_topics(posts: Iterable[Document]) -> list[tuple[str, int]]:
    """Return topics by number of posts: tags, else categories, else the folder that a post is filed in."""
    counts: Counter[str] = Counter()
    for post in posts:
        folder = post.translation_key.rpartition("/")[0].rpartition("/")[2]
        if post.tags or post.categories:
            counts.update(post.tags or post.categories)
        elif folder[:1].isalpha() and not post.translation_key.endswith("/index"):
            counts[folder] += 1
    return counts.most_common()


def write_digest(posts: Sequence[Document], budget: int) -> Digest:
    """List the posts within `budget` tokens.

    Use full lines while they fit, and then titles only. If even those do not fit, give recent posts and a count for
    each topic.
    """
    lines = [format_title_line(post) for post in posts]
    spare = budget - sum(estimate_tokens(line) + _ID_TOKENS for line in lines)
    if spare < 0:
        counts = [f"{topic} ({count})" for topic, count in count_topics(posts)]
        topics = ", ".join(take_within_budget(counts, budget * _TOPICS_SHARE))
        return Digest(tuple(take_within_budget(lines, budget - estimate_tokens(topics))), topics)
    for index, post in enumerate(posts):
        spare -= estimate_tokens(_format_full_line(post)) - estimate_tokens(lines[index])
        if spare < 0:
            break
        lines[index] = _format_full_line(post)
    return Digest(tuple(lines))


def take_within_budget(lines: Iterable[str], budget: float) -> list[str]:
    """Return the first lines that fit in `budget` tokens, with room for an id on each."""
    kept = []
    for line in lines:
        budget -= estimate_tokens(line) + _ID_TOKENS
        if budget < 0:
            break
        kept.append(line)
    return kept


@dataclass(frozen=True, eq=False)
class Corpus:
    """The profile and the blog together, as a reader of each locale gets them."""

    settings: Settings
    profile: Profile
    blog: Blog

    @cached_property
    def locales(self) -> dict[str, Locale]:
        """Every locale that has pages."""
        others = sorted({post.locale for post in self.blog.posts} - set(self.profile.locales))
        return {**self.profile.locales, **{code: read_locale(code) for code in others}}

    @cached_property
    def written_locales(self) -> list[str]:
        """The locales that the owner writes in, which are the ones offered to visitors."""
        default = self.settings.default_locale
        used = {document.locale for document in (*self.profile.documents, *self.blog.posts)}
        for name in self.profile.stamps:
            if name.startswith("locales/"):
                used.add(name.removeprefix("locales/").partition(".")[0])
        return sorted(used & set(self.profile.locales), key=lambda code: (code != default, code)) or [default]

    @property
    def problems(self) -> list[Problem]:
        return [*self.profile.problems, *self.blog.problems]

    @property
    def fingerprint(self) -> str:
        """Changes whenever the published writing does."""
        return self.profile.fingerprint + self.blog.fingerprint

    def persona(self, locale: str) -> Persona:
        """Return the first filled-in persona, trying `locale`, the default language, then any.

        Failing that, a blank one.
        """
        personas = self.profile.personas
        ranked = [personas[code] for code in (locale, self.settings.default_locale, *personas) if code in personas]
        filled = [persona for persona in ranked if persona.document.sections]
        if ranked:
            return (filled or ranked)[0]
        blank = Document(
            kind="persona",
            path="",
            locale=locale,
            slug="persona",
            title="",
            body="",
            sections=(),
            translation_key="",
            url=f"/{locale}/about",
        )
        return Persona(blank)

    def other_personas(self, locale: str) -> list[Document]:
        """Return the filled-in personas beside the reader's, whose facts count too. The default language's is first."""
        own = self.persona(locale).document
        others = [persona.document for persona in self.profile.personas.values() if persona.document is not own]
        filled = [document for document in others if document.sections]
        return sorted(filled, key=lambda document: document.locale != self.settings.default_locale)

    def untranslated_personas(self, locale: str) -> list[Document]:
        """Return those of `other_personas` that may say something which the ones before them do not."""
        kept = [self.persona(locale).document]
        for document in self.other_personas(locale):
            if not any(is_translation(document, earlier) for earlier in kept):
                kept.append(document)
        return kept[1:]

    def name(self, locale: str) -> str:
        """Return the owner's name: from the settings, else from a persona, else the locale's words for "the author"."""
        names = (persona.name for persona in (self.persona(locale), *self.profile.personas.values()))
        return self.settings.name or next(filter(None, names), "") or self.locales[locale].say("author")

    def tagline(self, locale: str) -> str:
        """Return the line under the name: from the settings, else from a persona."""
        taglines = (persona.tagline for persona in (self.persona(locale), *self.profile.personas.values()))
        return self.settings.tagline or next(filter(None, taglines), "")

    def say(self, locale: str, key: str, /, **values: object) -> str:
        """Return the locale's text for `key`, filled in with `values` and the owner's name."""
        return self.locales[locale].say(key, **{"name": self.name(locale), **values})

    def goals(self, locale: str) -> list[Goal]:
        """Return the goals for every locale, with those in `locale`, or else those in the default language."""
        goals = self.profile.goals
        wanted = locale if any(goal.locale == locale for goal in goals) else self.settings.default_locale
        return [goal for goal in goals if goal.locale in ("", wanted)]

    def posts(self, locale: str) -> list[Document]:
        """Return the posts that a reader of `locale` gets, newest first, without about and projects pages."""
        return self._cached_posts(locale)

    def digest(self, locale: str) -> Digest:
        """Return the list of posts for the prompt, within `digest_tokens`."""
        return self._cached_digest(locale)

    def for_reader(self, documents: Iterable[Document], locale: str) -> list[Document]:
        """Return one version of each text: in the reader's language, else the default one, else any."""
        return _choose_versions(documents, locale, self.settings.default_locale)

    # Neither cache refers to `self`, so an old snapshot is freed as soon as it is replaced.

    @cached_property
    def _cached_posts(self) -> Callable[[str], list[Document]]:
        posts = [post for post in self.blog.posts if post not in self.blog.pages]
        return cache(partial(_choose_versions, posts, default_locale=self.settings.default_locale))

    @cached_property
    def _cached_digest(self) -> Callable[[str], Digest]:
        list_posts, budget = self._cached_posts, self.settings.digest_tokens
        return cache(lambda locale: write_digest(list_posts(locale), budget))


def _choose_versions(documents: Iterable[Document], locale: str, default_locale: str) -> list[Document]:
    documents = list(documents)
    preferred = (locale, default_locale)
    chosen: dict[str, str] = {}  # a locale, by translation key
    for document in sorted(documents, key=lambda document: [document.locale != code for code in preferred]):
        chosen.setdefault(document.translation_key, document.locale)
    return [document for document in documents if chosen[document.translation_key] == document.locale]
