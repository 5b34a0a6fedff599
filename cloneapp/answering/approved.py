"""The replies that the owner has settled in advance: approved answers, and the refusal of declined questions."""

from collections.abc import Iterator
from urllib.parse import unquote
from weakref import WeakKeyDictionary

from cloneapp.answering import examples
from cloneapp.answering.actions import find_markdown_links, list_site_actions
from cloneapp.answering.cleaning import find_links
from cloneapp.answering.events import Done, Question, Source, cite
from cloneapp.answering.subjects import find_answers_on_subject
from cloneapp.corpus.answers import Answer, identify_question
from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.decisions import Evidence, KeptReply
from cloneapp.corpus.documents import make_whole_passage
from cloneapp.corpus.evidence import find_passage, is_unchanged, stamp_reply
from cloneapp.corpus.snapshot import Corpus
from cloneapp.retrieval.search import Index

DECLINED = "declined"  # the route of a declined question, which keeps it out of the inbox
_verdicts: WeakKeyDictionary[Index, dict[tuple[KeptReply, str], bool]] = WeakKeyDictionary()


def find(question: Question, index: Index) -> Done | None:
    """Return the reply to a declined question, or an approved answer that still holds."""
    corpus, asked = index.corpus, identify_question(question.text)
    others = (
        () if corpus.settings.pin_language else (code for code in corpus.profile.decisions if code in corpus.locales)
    )
    locales = [question.locale, *others]
    if declined_in := corpus.profile.declined.get(asked):
        locale = declined_in if declined_in in locales else question.locale
        return Done("deflect", corpus.say(locale, "declined"), locale, locale, route=DECLINED)
    for locale in locales:
        reply = corpus.profile.approved.get(locale, {}).get(asked)
        if reply and _stands_alone(question, corpus) and is_current(reply, locale, index):
            return restore(reply, locale, corpus)
    return None


def is_declined(text: str, corpus: Corpus) -> bool:
    return identify_question(text) in corpus.profile.declined


def list_suggestions(locale: str, index: Index) -> Iterator[str]:
    """Yield the approved questions that a page in this language may offer."""
    for reply in index.corpus.profile.approved.get(locale, {}).values():
        is_readable = reply.language in ("", locale)
        if is_readable and may_suggest(reply.question, locale, index.corpus) and is_current(reply, locale, index):
            yield reply.question


def may_suggest(text: str, locale: str, corpus: Corpus) -> bool:
    """Tell whether a question is neither declined, nor answered by something that is told only when asked."""
    profile, asked = corpus.profile, identify_question(text)
    reply = profile.approved.get(locale, {}).get(asked)
    if asked in profile.declined or (reply and rests_on_unlisted(reply, corpus)):
        return False
    return not any(answer.is_unlisted and answer.id == asked for answer in profile.answers.values())


def rests_on_unlisted(reply: KeptReply, corpus: Corpus) -> bool:
    passages = (find_passage(evidence, corpus) for evidence in reply.sources)
    return any(passage and passage.document.kind == "unlisted" for passage in passages)


def is_current(reply: KeptReply, locale: str, index: Index) -> bool:
    """Tell whether the persona and all that a reply cites are unchanged, with no later answer on its subject."""
    known = _verdicts.setdefault(index, {})
    if (reply, locale) not in known:
        known[reply, locale] = is_unchanged(reply, index.corpus) and set(reply.related_answers).issuperset(
            _list_related_answers(reply, locale, index)
        )
    return known[reply, locale]


def keep(question: str, done: Done, locale: str, index: Index) -> KeptReply:
    """Return a reply in the form in which it is kept, as of today's writing."""
    is_unchecked = done.writer == "claude" and not index.corpus.settings.strict_review
    shown = done.related if done.outcome == "deflect" and not done.sources else done.sources
    reply = KeptReply(
        question=question,
        answer=done.text,
        language=done.language if done.language != locale else "",
        actions=tuple(action.url for action in done.actions),
        uses_whole_site=is_unchecked or examples.find_likeliest(question, index) in ("latest", "digest"),
        sources=tuple(map(_as_evidence, shown)),
    )
    return renew(reply, locale, index)


def renew(reply: KeptReply, locale: str, index: Index) -> KeptReply:
    """Return a reply marked as true of today's writing."""
    related = _list_related_answers(reply, locale, index)
    return stamp_reply(reply.model_copy(update={"related_answers": related}), index.corpus)


def restore(reply: KeptReply, locale: str, corpus: Corpus) -> Done:
    """Return a kept reply with the titles and addresses that its sources have now. They must all be published."""
    language = reply.language or locale
    locale = language if language in corpus.locales else locale
    cited = [(passage, one.quote) for one in reply.sources if (passage := find_passage(one, corpus))]
    linking = dict.fromkeys([corpus.persona(locale).document, *(passage.document for passage, _ in cited)])
    links = (link for document in linking for link in find_markdown_links(document.body, make_whole_passage(document)))
    on_offer = {action.url: action for action in (*links, *list_site_actions(corpus, locale))} if reply.actions else {}
    return Done(
        "answer",
        reply.answer,
        language,
        locale,
        writer="approved",
        sources=tuple(cite(passage, corpus, locale, quote) for passage, quote in cited),
        links=find_links(reply.answer, corpus),
        actions=tuple(on_offer[url] for url in reply.actions if url in on_offer),
    )


def identify_text(answer: Answer) -> str:
    """Return the version under which a reply lists a written answer on its subject."""
    return fingerprint([answer.markdown])[:8]


def _stands_alone(question: Question, corpus: Corpus) -> bool:
    """Tell whether a question was tapped, or else opens a conversation and does not point at the open post."""
    phrases = corpus.profile.phrases
    points_at_post = phrases.found("this_post", question.text) or phrases.found("refers_back", question.text)
    return question.is_tapped or not (question.history or (question.post and points_at_post))


def _list_related_answers(reply: KeptReply, locale: str, index: Index) -> tuple[str, ...]:
    passages = find_answers_on_subject(reply.question, locale, index)
    return tuple(sorted(identify_text(index.corpus.profile.answers[passage]) for passage in passages))


def _as_evidence(source: Source) -> Evidence:
    anchor = unquote(source.url.partition("#")[2])
    return Evidence(path=source.path, heading=source.heading, anchor=anchor, quote=source.text)
