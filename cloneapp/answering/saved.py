"""Claude's answers to the example questions, kept until the content or the settings change."""

from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from cloneapp.answering.events import Done, Question
from cloneapp.answering.suggestions import examples, questions_about
from cloneapp.corpus.blog import fingerprint
from cloneapp.resources import prompt_text
from cloneapp.retrieval.search import Index
from cloneapp.store import questions
from cloneapp.store.database import Store, StoreUnavailable

_DONE = TypeAdapter(Done)


def find(store: Store, question: Question, index: Index) -> Done | None:
    """The saved answer, if a visitor asks an example question that has one."""
    if question.is_from_owner or not _is_example(question, index):
        return None
    with suppress(StoreUnavailable, ValidationError):
        if found := questions.saved_answer(store, _key(question), _fingerprint(index)):
            return replace(_DONE.validate_json(found), writer="saved", micros=0)
    return None


def save(store: Store, question: Question, index: Index, done: Done) -> None:
    """Saves Claude's answer, if it is sound and a visitor opened a conversation with an example question."""
    # By a history, one visitor could steer what all the others are told.
    if question.is_from_owner or question.history or not _is_example(question, index):
        return
    if done.writer != "claude" or done.outcome not in ("answer", "deflect") or done.cut_short or done.unverified:
        return
    with suppress(StoreUnavailable):
        questions.save_answer(store, _key(question), _fingerprint(index), _DONE.dump_json(done).decode())


def _is_example(question: Question, index: Index) -> bool:
    if question.post and question.text in questions_about(question.post, index, question.locale):
        return True
    return question.text in examples(index, question.locale)


def _key(question: Question) -> str:
    """What an answer is saved under. It names the open post, since "this post" differs on each."""
    if question.post:
        return f"{question.locale}/{fingerprint([question.post.path])}:{question.text}"
    return f"{question.locale}:{question.text}"


def _fingerprint(index: Index) -> str:
    """A digest of all that an answer depends on: the writing, the settings, the vectors and the prompts."""
    corpus = index.corpus
    vectors = sorted((locale, file.model, len(file.matrix)) for locale, file in index.vectors.items())
    prompts = [prompt_text("rules"), prompt_text("triage"), prompt_text("open_post")]
    return fingerprint([corpus.fingerprint, corpus.settings.model_dump_json(), vectors, prompts])
