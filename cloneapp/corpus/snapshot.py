"""One consistent view of everything that the owner has published."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from cloneapp.corpus.blog import Blog
from cloneapp.corpus.digest import Digest, write_digest
from cloneapp.corpus.documents import Document, Problem
from cloneapp.corpus.goals import Goal
from cloneapp.corpus.persona import Persona, is_translation
from cloneapp.corpus.profile import Profile
from cloneapp.languages.locales import Locale, read_locale
from cloneapp.settings import Settings


@dataclass(frozen=True, eq=False)
class Corpus:
    """The profile and the blog together, as a reader of each locale gets them."""

    settings: Settings
    profile: Profile
    blog: Blog
    _posts: dict[str, list[Document]] = field(default_factory=dict)
    _digests: dict[str, Digest] = field(default_factory=dict)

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
        """The first filled-in persona, trying `locale`, the default language, then any. Failing that, a blank one."""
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
        """The filled-in personas beside the reader's, whose facts count too. The default language's is first."""
        own = self.persona(locale).document
        others = [persona.document for persona in self.profile.personas.values() if persona.document is not own]
        filled = [document for document in others if document.sections]
        return sorted(filled, key=lambda document: document.locale != self.settings.default_locale)

    def untranslated_personas(self, locale: str) -> list[Document]:
        """Those of `other_personas` that may say something which the ones before them do not."""
        kept = [self.persona(locale).document]
        for document in self.other_personas(locale):
            if not any(is_translation(document, earlier) for earlier in kept):
                kept.append(document)
        return kept[1:]

    def name(self, locale: str) -> str:
        """The owner's name: from the settings, else from a persona, else the locale's words for "the author"."""
        names = (persona.name for persona in (self.persona(locale), *self.profile.personas.values()))
        return self.settings.name or next(filter(None, names), "") or self.locales[locale].say("author")

    def tagline(self, locale: str) -> str:
        """The line under the name: from the settings, else from a persona."""
        taglines = (persona.tagline for persona in (self.persona(locale), *self.profile.personas.values()))
        return self.settings.tagline or next(filter(None, taglines), "")

    def say(self, locale: str, key: str, /, **values: object) -> str:
        """The locale's text for `key`, filled in with `values` and the owner's name."""
        return self.locales[locale].say(key, **{"name": self.name(locale), **values})

    def goals(self, locale: str) -> list[Goal]:
        """The goals for every locale, with those in `locale`, or else those in the default language."""
        goals = self.profile.goals
        wanted = locale if any(goal.locale == locale for goal in goals) else self.settings.default_locale
        return [goal for goal in goals if goal.locale in ("", wanted)]

    def posts(self, locale: str) -> list[Document]:
        """The posts that a reader of `locale` gets, newest first, without about and projects pages."""
        if locale not in self._posts:
            posts = (post for post in self.blog.posts if post not in self.blog.pages)
            self._posts[locale] = self.for_reader(posts, locale)
        return self._posts[locale]

    def digest(self, locale: str) -> Digest:
        """The list of posts for the prompt, within `digest_tokens`."""
        if locale not in self._digests:
            self._digests[locale] = write_digest(self.posts(locale), self.settings.digest_tokens)
        return self._digests[locale]

    def for_reader(self, documents: Iterable[Document], locale: str) -> list[Document]:
        """One version of each text: in the reader's language, else the default one, else any."""
        documents = list(documents)
        preferred = (locale, self.settings.default_locale)
        chosen: dict[str, str] = {}  # a locale, by translation key
        for document in sorted(documents, key=lambda document: [document.locale != code for code in preferred]):
            chosen.setdefault(document.translation_key, document.locale)
        return [document for document in documents if chosen[document.translation_key] == document.locale]
