"""The owner's written answers: their list, the form that writes or corrects one, and moving a fact among them."""

from contextlib import suppress
from dataclasses import replace

from flask import abort, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.answering.approved import is_declined
from cloneapp.corpus.answers import identify_question
from cloneapp.owner import answers, inbox, moving, reach
from cloneapp.owner.answer_files import Draft
from cloneapp.owner.answers import MAX_QUESTION_CHARS, Stored
from cloneapp.owner.inbox import Wording
from cloneapp.store import questions
from cloneapp.store.database import StoreUnavailable
from cloneapp.web.context import clone, corpus, index, is_htmx, typed
from cloneapp.web.errors import TurnedAway
from cloneapp.web.studio import form_version, redirect_page

MOST_WORDINGS_SHOWN = 20
_PLACES = ("answers", "rehearsal", "interview", "conversations")  # that a form can lead back to


def list_all() -> str:
    problems = [problem for problem in corpus().profile.problems if problem.path.startswith("content/answers/")]
    return render_template("owner/teach/answers.html", answers=answers.list_answers(corpus()), problems=problems)


def write() -> str:
    return show_form(Draft("", ""))


def edit(code: str, key: str) -> str:
    stored = answers.find_answer(corpus(), key, code)
    if not stored:
        raise TurnedAway(404, "That answer has been withdrawn, or its question has changed.")
    return show_form(answers.open_answer(clone().settings, stored), edited=stored)


def correct(question_id: str) -> str:
    """Show the form for a reply that a visitor got. If the owner has answered that very question, it edits that."""
    records = [record for record in questions.find_by_ids(clone().store, [question_id]) if record.question]
    if not records:
        raise TurnedAway(404, "That question is no longer kept.")
    asked = " ".join(records[0].question.split())
    stored = answers.find_answer_to(corpus(), asked)
    draft = answers.open_answer(clone().settings, stored) if stored else Draft(asked[:MAX_QUESTION_CHARS], "")
    return show_form(draft, stored, inbox.by_wording(records), record=records[0], back={"back": "conversations"})


def show_form(
    draft: Draft,
    edited: Stored | None = None,
    wordings: list[Wording] | None = None,
    template: str = "owner/teach/write.html",
    **values: object,
) -> str:
    """Render a page with the form of an answer, and what is already written on its subject."""
    locale = edited.locale if edited else answers.choose_language(draft, corpus())
    values = {
        "version": answers.read_version(clone().settings, edited) if edited else None,
        "ids": " ".join(record.id for wording in wordings or () for record in wording.records),
        "ticked": [wording.id for wording in (wordings or ())[:1]],
        "back": request.args.to_dict(),
        **_describe_nearest(draft, locale, edited),
        **values,
    }
    return render_template(template, draft=draft, edited=edited, wordings=wordings or [], **values)


def preview() -> str:
    """Show what a form's answer might contradict, and what each of the visitors' wordings would get."""
    edited, wordings, draft = _find_edited(), posted_wordings(), read_form()
    locale, ticked = choose_locale(draft), request.form.getlist("covers")
    text = draft.text[: clone().settings.section_chars]
    shortened = replace(draft, question=draft.question[:MAX_QUESTION_CHARS], text=text)
    reached = reach.preview(
        shortened.question, text, wordings[:MOST_WORDINGS_SHOWN], ticked, locale, index(), is_unlisted=draft.is_unlisted
    )
    if is_htmx():
        nearest = _describe_nearest(shortened, locale, edited)
        return render_template("owner/preview.html", wordings=wordings, reached=reached, **nearest)
    version, language = typed("version") or None, typed("language")
    return show_form(draft, edited, wordings, reached=reached, ticked=ticked, version=version, language=language)


def save() -> Response:
    """Save the form's answer. An edit replaces the answer that it was opened on, unless that has changed since."""
    settings, edited, wordings = clone().settings, _find_edited(), posted_wordings()
    draft = read_form(wordings)
    if edited:
        draft = replace(draft, is_verbatim=answers.open_answer(settings, edited).is_verbatim)
    if typed("id") and not answers.is_saved(corpus(), draft):
        answers.check_version(edited, answers.read_version(settings, edited), form_version())
    answers.save_answer(corpus(), draft, choose_locale(draft), edited)
    with suppress(StoreUnavailable):  # the answer is in use, and its questions can be dismissed later
        mark_answered(wordings, draft)
    back = request.args.get("back", "")
    place = back if back in _PLACES else "answers"
    card = f"card-{request.args['card']}" if request.args.get("card") else None
    return redirect_page(
        url_for(f"owner.{place}", lang=request.args.get("lang"), at=request.args.get("at"), _anchor=card)
    )


def withdraw() -> Response:
    if stored := _find_edited():
        answers.check_version(stored, stored.version, form_version())
        answers.withdraw_answer(clone().settings, stored)
    return redirect_page(url_for("owner.answers"))


def set_discretion() -> Response:
    stored, is_unlisted = _find_edited(), typed("discretion") != "page"
    if stored and stored.answer.is_unlisted != is_unlisted:
        answers.check_version(stored, stored.version, form_version())
        answers.set_discretion(clone().settings, stored, is_unlisted=is_unlisted)
    return redirect_page(url_for("owner.answers"))


def list_facts() -> str:
    topics = {topic: moving.list_lines(topic, index()) for topic in moving.TOPICS}
    return render_template("owner/teach/facts.html", topics=topics, names=moving.TOPICS)


def move_fact(topic: str) -> Response:
    if topic not in moving.TOPICS:
        abort(404)
    moving.move_lines(topic, request.form.getlist("covers"), index())
    return redirect_page(url_for("owner.answers"))


def read_form(wordings: list[Wording] | None = None) -> Draft:
    """Return the posted answer, with the wordings that were typed, and those of `wordings` that were ticked."""
    ticked = [wording for wording in wordings or () if wording.id in request.form.getlist("covers")]
    draft = Draft(" ".join(typed("question").split()), typed("answer"), is_unlisted=typed("discretion") != "page")
    others = [*map(str.strip, typed("wordings").split("\n")), *reach.coverable(ticked, index())]
    return replace(draft, wordings=tuple(text for text in others if text and identify_question(text) != draft.id))


def choose_locale(draft: Draft) -> str:
    """Return the language that was picked in the form, or else the one that the answer is written in."""
    return typed("language") if typed("language") in corpus().locales else answers.choose_language(draft, corpus())


def posted_ids() -> list[str]:
    """Return the ids of the visitors' questions that a form is about."""
    return typed("ids").split()[: inbox.MOST_READ]


def posted_wordings() -> list[Wording]:
    """Return their wordings. The form holds only ids, so that nothing but a visitor's own words can be ticked."""
    return inbox.by_wording(questions.find_by_ids(clone().store, posted_ids())) if posted_ids() else []


def mark_answered(wordings: list[Wording], draft: Draft) -> None:
    """Take out of the inbox the wordings that now get this answer. Raise StoreUnavailable."""
    answered = reach.list_answered(wordings, draft.id, clone().library.index())
    if answered:
        questions.mark_handled(clone().store, [record.id for wording in answered for record in wording.records])


def _find_edited() -> Stored | None:
    return answers.find_answer(corpus(), typed("id"), typed("locale"))


def _describe_nearest(draft: Draft, locale: str, edited: Stored | None) -> dict[str, object]:
    nearest = answers.find_nearest(draft, locale, index(), edited)
    return {"nearest": nearest, "was_declined": is_declined(draft.question, corpus())}
