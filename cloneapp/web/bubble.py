"""The chat on the owner's own site: the bubble's script, and the post that is open behind it."""

from dataclasses import asdict

from flask import Blueprint, Response, redirect, render_template, request, url_for
from werkzeug.wrappers import Response as Redirect

from cloneapp.answering.suggestions import list_post_questions, plain_heading
from cloneapp.corpus.documents import Document
from cloneapp.corpus.pages import find_post_by_address
from cloneapp.web.assets import read_static_text
from cloneapp.web.context import corpus, locale, say
from cloneapp.web.face import face

blueprint = Blueprint("bubble", __name__)
_SCRIPT_SECONDS = 3600


@blueprint.app_template_global()
def open_post() -> Document | None:
    """Return the post at the address that the request gives as `page`."""
    address = request.values.get("page")
    return find_post_by_address(address, corpus(), locale()) if address else None


@blueprint.app_template_global()
def questions_on_post(post: Document) -> dict[str, str]:
    """Return each question that is offered about the post, with a label that leaves out the post's title."""
    labels: dict[str, str] = {}
    for question, passage in list_post_questions(post, corpus(), locale()).items():
        if not labels:  # the first is on the whole post
            labels[question] = say("ask_this_post")
        else:
            labels[question] = say("ask_this_section", heading=plain_heading(passage))
    return labels


@blueprint.get("/embed.js")
def script() -> Response:
    """Serve `static/embed.js`, after a line that gives it the owner's face, colour and label in each locale."""
    site = corpus()
    locales = {code: {**asdict(face(code)), "label": say("chat_title", code)} for code in site.profile.locales}
    owner = {"locales": locales, "fallback": site.written_locales[0], "color": site.settings.accent}
    text = render_template("embed.js", owner=owner, script=read_static_text("embed.js"))
    response = Response(text, mimetype="text/javascript")
    response.cache_control.public = True
    response.cache_control.max_age = _SCRIPT_SECONDS
    response.add_etag()
    response.make_conditional(request)
    return response


@blueprint.get("/embed")
def chat_in_any_locale() -> Redirect:
    """Redirect to the chat in the language of the bubble's page or, if this site lacks it, the browser's."""
    wanted = request.args.get("locale", "")
    code = wanted if wanted in corpus().locales else locale()
    return redirect(url_for("pages.embed", locale=code, page=request.args.get("page")))


@blueprint.get("/<locale:locale>/embed/post")
def post_questions() -> str:
    """Render the questions about the open post, for when the page behind the bubble has changed."""
    return render_template("chat/post_questions.html")
