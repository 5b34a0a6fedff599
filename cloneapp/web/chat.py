"""Asking from the page, with or without JavaScript."""

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from markupsafe import Markup
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as Redirect

from cloneapp.answering import pipeline
from cloneapp.answering.events import MAX_OFFER_CHARS, MAX_QUESTION_CHARS, Question, Turn, new_id
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.store import questions
from cloneapp.web import errors, streams
from cloneapp.web.botcheck import may_spend
from cloneapp.web.context import clone, is_embedded, is_htmx, locale, say, typed
from cloneapp.web.reply import Reply
from cloneapp.web.security import visitor
from cloneapp.web.tokens import CONVERSATION, FEEDBACK, HISTORY

blueprint = Blueprint("chat", __name__, url_prefix="/<locale:locale>")
blueprint.before_request(streams.refuse_when_full)


@blueprint.app_template_global()
def feedback_token(question: Question) -> str:
    return FEEDBACK.sign(clone().settings, question.id)


@blueprint.app_template_global()
def contact_url(question: Question) -> str:
    return url_for("contact.form", after=CONVERSATION.sign(clone().settings, question.conversation))


@blueprint.app_template_filter()
def unlinked(markdown: str) -> Markup:
    return render(markdown, Rules(lambda _: None))


def asked() -> str:
    """A clicked example or a retry comes as `preset`, beside whatever is being typed."""
    return typed("preset") or typed("question")


def _conversation() -> tuple[str, tuple[Turn, ...]]:
    conversation, turns = HISTORY.read(clone().settings, request.form.get("history", "")) or (new_id(), [])
    return conversation, tuple(Turn(*turn) for turn in turns)


def _page() -> str:
    return "pages/embed.html" if is_embedded() else "pages/about.html"


@blueprint.post("/ask")
def ask() -> Response:
    text = asked()
    limit = MAX_OFFER_CHARS if "fit" in clone().settings.routes else MAX_QUESTION_CHARS
    if not text:
        raise errors.TurnedAway(400, say("empty_question"))
    if len(text) > limit:
        raise errors.TurnedAway(413, say("too_long", limit=limit))
    conversation, history = _conversation()
    question = Question(text, locale(), history, visitor=visitor(), may_spend=may_spend(), conversation=conversation)
    events = pipeline.answer(clone(), question)
    reply = Reply(question, events)
    if is_htmx():
        return streams.streamed(reply.fragments(), "text/event-stream", events)
    page = streams.page_chunks(_page(), reply=reply, blocks=reply.blocks(), earlier=history)
    return streams.streamed(page, "text/html", events)


@blueprint.get("/ask")
def back_to_the_chat() -> Redirect:
    return redirect(url_for("pages.about", _anchor="ask-my-clone"))


@blueprint.post("/feedback")
def feedback() -> str | tuple[str, int]:
    question_id = FEEDBACK.read(clone().settings, request.form.get("question", "")) or abort(400)
    questions.rate(clone().store, question_id, {"up": 1, "down": -1}.get(request.form.get("thumb", "")) or abort(400))
    return render_template("chat/rated.html") if is_htmx() else ("", 204)  # a 204 leaves the page as it is


@blueprint.errorhandler(HTTPException)
def _keep_the_question(error: HTTPException) -> Response:
    def page(notice: str) -> str:
        state = {"typed": asked(), "history": request.form.get("history", ""), "earlier": _conversation()[1]}
        return render_template(_page(), notice=notice, **state)

    return errors.respond(error, page if request.endpoint == "chat.ask" else None)
