"""Tells whether the writing behind a kept reply is unchanged, has changed around it, or is withdrawn."""

import re
from functools import lru_cache

from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.decisions import Evidence, KeptReply
from cloneapp.corpus.documents import Document, Passage, Section
from cloneapp.corpus.prose import strip_markdown
from cloneapp.corpus.snapshot import Corpus
from cloneapp.languages.folding import fold


def find_passage(evidence: Evidence, corpus: Corpus) -> Passage | None:
    """Return the section that some evidence names, as it is published now."""
    for passage in corpus.profile.answers:
        if (passage.document.path, passage.section.heading) == (evidence.path, evidence.heading):
            return passage
    for document in (*corpus.profile.documents, *corpus.blog.posts):
        is_off = document.kind == "opinion" and "opinion" not in corpus.settings.routes
        if document.path == evidence.path and not is_off and not (document.kind == "answer" and evidence.heading):
            return Passage(document, Section(evidence.heading, evidence.anchor, text=""))
    return None


def stamp_reply(reply: KeptReply, corpus: Corpus) -> KeptReply:
    """Return the reply with the versions of today's writing."""
    return reply.model_copy(
        update={"version": _compute_version(reply, corpus), "context": _compute_context(reply, corpus)}
    )


def is_unchanged(reply: KeptReply, corpus: Corpus) -> bool:
    """Tell whether the persona, and all that a reply cites, are as they were when it was stamped."""
    is_published = all(find_passage(evidence, corpus) for evidence in reply.sources)
    return is_published and reply == stamp_reply(reply, corpus)


def is_still_backed(reply: KeptReply, corpus: Corpus) -> bool:
    """Tell whether every line behind a reply is still published. If not, the reply may hold withdrawn text."""
    if is_unchanged(reply, corpus):
        return True
    if reply.context not in ("", _compute_context(reply, corpus)):
        return False
    return all(is_published(evidence, corpus) for evidence in reply.sources)


def is_published(evidence: Evidence, corpus: Corpus) -> bool:
    """Tell whether the heading and each quoted line stand in the document, whatever their markup."""
    passage = find_passage(evidence, corpus)
    if not passage:
        return False
    document, answer = passage.document, corpus.profile.answers.get(passage)
    written = _list_letters(answer.markdown if answer else _join_texts(document))
    if document.kind == "persona":  # it is quoted with the owner's name and tagline, and with the goals
        locales = corpus.profile.locales
        beside = [f"{corpus.name(code)} {corpus.tagline(code)} {corpus.say(code, 'goals')}" for code in locales]
        written += _keep_letters(" ".join([*beside, *(goal.text for goal in corpus.profile.goals)]))
    lines = [evidence.heading, *re.split(r"\n|…| \| ", evidence.quote)]
    return all(_keep_letters(line) in written or _keep_letters(strip_markdown(line)) in written for line in lines)


def _compute_version(reply: KeptReply, corpus: Corpus) -> str:
    profile, settings = corpus.profile, corpus.settings
    personas = [(one.name, one.tagline, one.document.title, one.document.body) for one in profile.personas.values()]
    cited = [_describe(find_passage(evidence, corpus), corpus) for evidence in reply.sources]
    return fingerprint([*personas, settings.name, settings.tagline, profile.goals, *cited])


def _compute_context(reply: KeptReply, corpus: Corpus) -> str:
    goals = sorted(goal.text for goal in corpus.profile.goals)  # no citation leads to them
    return fingerprint([*goals, corpus.fingerprint if reply.uses_whole_site else ""])


def _describe(passage: Passage | None, corpus: Corpus) -> object:
    """Return all of a cited text. Written answers share a file, but each one is a text by itself."""
    if not passage:
        return None
    if answer := corpus.profile.answers.get(passage):
        return answer.markdown
    return _join_texts(passage.document)


def _join_texts(document: Document) -> str:
    """Return all of a document that can be quoted, with the fields of its line in the list of posts."""
    fields = (document.genre, str(document.date or ""), *document.categories, *document.tags)
    return "\n".join([*fields, document.title, document.excerpt, document.body])


@lru_cache(maxsize=64)
def _list_letters(markdown: str) -> str:
    """Return a text's letters and digits, with and without its links' addresses."""
    return _keep_letters(" ".join([markdown, *map(strip_markdown, markdown.split("\n"))]))


def _keep_letters(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))
