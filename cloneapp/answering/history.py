"""What a conversation remembers of its earlier turns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cloneapp.answering.events import MAX_QUESTION_CHARS, Done, Question, Source, Turn
from cloneapp.corpus.blog import fingerprint
from cloneapp.corpus.documents import Document, Passage, list_passages
from cloneapp.corpus.snapshot import Corpus
from cloneapp.rendering.citations import remove_citations
from cloneapp.retrieval.search import Index

MAX_HISTORY_CHARS = 12_000
CUT_SHORT = "[…]"
_MOST_SECTIONS = 8
_SEARCHED_CHARS = 400


def recent(turns: Iterable[Turn]) -> tuple[Turn, ...]:
    """Return the latest turns that fit in the history. A long answer is kept by its beginning."""
    kept: list[Turn] = []
    room = MAX_HISTORY_CHARS
    for turn in reversed(list(turns)):
        turn = replace(turn, question=turn.question[:MAX_QUESTION_CHARS], answer=turn.answer[: MAX_HISTORY_CHARS // 4])
        room -= len(turn.question) + len(turn.answer)
        if room < 0:
            break
        kept.append(turn)
    return tuple(reversed(kept))


def make_turn(question: Question, text: str, sources: Sequence[Source], corpus: Corpus, *, is_whole: bool) -> Turn:
    """Return a reply as the history keeps it: without citations, whose numbers mean other sources next time."""
    answer = remove_citations(text).strip()
    sections = tuple(dict.fromkeys((source.path, source.heading) for source in sources))
    return Turn(
        question.text,
        answer if is_whole else f"{answer} {CUT_SHORT}".lstrip(),
        sections,
        post=question.post.path if question.post else "",
        version=hash_writing((path for path, _ in sections), corpus),
    )


def remember(question: Question, done: Done, corpus: Corpus) -> tuple[Turn, ...]:
    """Return the history with this turn in it, if it was answered, even in part."""
    is_answered = done.outcome in ("answer", "deflect") or (done.cut_short and not done.retracted)
    if not is_answered or not done.text.strip():
        return question.history
    turn = make_turn(question, done.text, (*done.sources, *done.related), corpus, is_whole=not done.cut_short)
    return recent([*question.history, turn])


def hash_writing(paths: Iterable[str], corpus: Corpus) -> str:
    """Return a hash that changes when the owner edits or withdraws anything that a reply drew on.

    The check gives every claim a source, in the profile or in the files at `paths`. Without it, any post may be one.
    """
    if not corpus.settings.strict_review:
        return corpus.fingerprint
    posts = _find_documents(set(paths), corpus).values()
    return fingerprint([corpus.profile.fingerprint, *((post.title, post.excerpt, post.body) for post in posts)])


def is_current(turn: Turn, corpus: Corpus) -> bool:
    """Tell whether all that a turn drew on is still published, unchanged."""
    return turn.version == hash_writing((path for path, _ in turn.sections), corpus)


def find_last_passages(question: Question, index: Index) -> list[Passage]:
    """Return the passages behind the last answer. For a history that names none, search with its words."""
    if not question.history:
        return []
    turn = question.history[-1]
    if not turn.sections:
        searched = f"{turn.question[:_SEARCHED_CHARS]} {turn.answer[:_SEARCHED_CHARS]}"
        terms = index.vocabulary.terms(searched, question.locale, correct=False)
        return [hit.passage for hit in index.rank(question.locale, terms, 1) if hit.coverage]
    documents = _find_documents({path for path, _ in turn.sections}, index.corpus)
    answers = {(one.document.path, one.section.heading): one for one in index.corpus.profile.answers}
    passages = []
    for path, heading in turn.sections[:_MOST_SECTIONS]:
        if (path, heading) in answers:
            passages.append(answers[path, heading])
        elif path in documents:
            whole = list_passages(documents[path])
            passages += [passage for passage in whole if passage.section.heading == heading][:1] or whole[:1]
    return passages


def _find_documents(paths: set[str], corpus: Corpus) -> dict[str, Document]:
    return {one.path: one for one in (*corpus.profile.documents, *corpus.blog.posts) if one.path in paths}
