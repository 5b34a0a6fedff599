"""Asking from the page, with or without JavaScript."""

from functools import lru_cache

from flask import Blueprint, Response, abort, g, redirect, render_template, request, url_for
from markupsafe import Markup
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response as Redirect

from cloneapp.answering import pipeline
from cloneapp.answering.actions import link_host
from cloneapp.answering.events import MAX_OFFER_CHARS, MAX_QUESTION_CHARS, Done, Question, Source
from cloneapp.answering.reader import language_note
from cloneapp.answering.reading import may_be_an_offer
from cloneapp.rendering.citations import remove_citations
from cloneapp.rendering.safe_html import Rules, render
from cloneapp.store import questions
from cloneapp.web import errors, streams
from cloneapp.web.botcheck import may_spend
from cloneapp.web.bubble import open_post
from cloneapp.web.context import clone, corpus, is_embedded, is_htmx, locale, say, typed
from cloneapp.web.conversation import Conversation, read_posted_conversation
from cloneapp.web.reply import Reply, render_answer
from cloneapp.web.security import visitor
from cloneapp.web.tokens import CONVERSATION, FEEDBACK

blueprint = Blueprint("chat", __name__, url_prefix="/<locale:locale>")
blueprint.add_app_template_global(may_be_an_offer)
blueprint.add_app_template_global(link_host, "link_host")
_THUMBS = {"up": 1, "down": -1}


@blueprint.app_template_global()
def is_checked() -> bool:
    """Return whether this site's answers are written by a model, and checked."""
    return clone().model is not None and clone().settings.strict_review


@blueprint.app_template_global()
def feedback_token(question: Question) -> str:
    """Return the token that lets a visitor rate this answer, and no other."""
    return FEEDBACK.sign(clone().settings, question.id)


@blueprint.app_template_global()
def conversation_token(question: Question) -> str:
    """Return the token that ties a lead to this question's conversation."""
    return CONVERSATION.sign(clone().settings, question.conversation)


@blueprint.app_template_global()
def contact_url(conversation: str) -> str:
    return url_for("contact.form", after=CONVERSATION.sign(clone().settings, conversation))


@blueprint.app_template_global()
def answer_html(done: Done) -> Markup:
    """Render a whole reply, with its citations as links."""
    return render_answer(done.text, done)


@blueprint.app_template_global()
def passage_html(source: Source) -> Markup:
    """Render the owner's own text under a source."""
    return _render_passage(source.text)


@lru_cache(maxsize=256)  # an open answer sends its sources again with each sentence
def _render_passage(markdown: str) -> Markup:
    return render(markdown, Rules(link=lambda url: url if url.startswith(("https://", "http://", "mailto:")) else None))


@blueprint.app_template_global("language_note")
def note_language(language: str, in_locale: str) -> str:
    return language_note(language, in_locale, corpus()).rstrip(" \u00a0:：")


@blueprint.app_template_filter()
def unlinked(markdown: str) -> Markup:
    """Render a recorded answer with no links."""
    return render(remove_citations(markdown), Rules())


def asked() -> str:
    """Return the question that was sent: that of a clicked suggestion or "Try again", else the field's."""
    return typed("preset") or typed("question")


def read_question(conversation: Conversation) -> Question:
    """Return the question that was sent, as the next one of a conversation."""
    return Question(
        asked(),
        locale(),
        conversation.history,
        visitor=visitor(),
        may_spend=may_spend(),
        conversation=conversation.id,
        post=open_post(),
        is_tapped=bool(typed("preset")),
    )


def _choose_template() -> str:
    return "pages/embed.html" if is_embedded() else "pages/about.html"


@blueprint.post("/ask")
def ask() -> Response:
    """Stream the answer, as fragments to htmx or else within a whole page."""
    text = asked()
    limit = MAX_OFFER_CHARS if "fit" in clone().settings.routes else MAX_QUESTION_CHARS
    if not text:
        raise errors.TurnedAway(400, say("empty_question"))
    if len(text) > limit:
        raise errors.TurnedAway(413, say("too_long", limit=limit))
    conversation = read_posted_conversation(asked=text)
    question = read_question(conversation)
    g.conversation = conversation.id
    events = streams.add_heartbeat(pipeline.answer(clone(), question), question.cancelled)
    reply = Reply(question, conversation, events)
    if is_htmx():
        return streams.streamed(reply.fragments(), "text/event-stream", events)
    page = streams.stream_page(_choose_template(), reply=reply, blocks=reply.blocks(), earlier=conversation.earlier)
    return streams.streamed(page, "text/html", events)


@blueprint.get("/ask")
def back_to_the_chat() -> Redirect:
    return redirect(url_for("pages.about", _anchor="ask-my-clone"))


@blueprint.post("/feedback")
def feedback() -> str | tuple[str, int]:
    """Record a thumb, and thank the visitor."""
    question_id = FEEDBACK.read(clone().settings, request.form.get("question", ""))
    rating = _THUMBS.get(request.form.get("thumb", ""))
    if not question_id or not rating:
        abort(400)
    questions.rate(clone().store, question_id, rating)
    if is_htmx():
        return render_template("chat/rated.html")
    if "history" not in request.form:
        return "", 204  # which leaves the page as it is, when there is no conversation to draw it from
    return _render_conversation(is_rated=True)


def _render_conversation(**values: object) -> str:
    """Render the page with the conversation that was posted, and no new turn."""
    conversation = read_posted_conversation()
    if conversation.earlier:
        g.conversation = conversation.id
    return render_template(_choose_template(), history=conversation.sign(), earlier=conversation.earlier, **values)


@blueprint.errorhandler(HTTPException)
def _keep_the_question(error: HTTPException) -> Response:
    def page(notice: str) -> str:
        return _render_conversation(notice=notice, typed=asked())

    return errors.respond(error, page if request.endpoint == "chat.ask" else None)
