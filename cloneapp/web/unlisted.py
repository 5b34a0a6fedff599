"""The page that a citation opens for an answer that is told only when asked. It shows that answer alone."""

from dataclasses import replace

from flask import Blueprint, abort, render_template

from cloneapp.web.context import corpus, locale

blueprint = Blueprint("unlisted", __name__)


@blueprint.get("/<locale:locale>/answers/<key>")
def answer(key: str) -> tuple[str, dict[str, str]]:
    """Show the answer in the page's language, or else in any. One that is on the page by now is shown too."""
    found = [(passage, one) for passage, one in corpus().profile.answers.items() if one.id == key] or abort(404)
    passage, written = min(found, key=lambda pair: pair[0].document.locale != locale())
    alone = replace(passage.document, body=written.text)
    page = render_template(
        "pages/unlisted.html", answer=alone, question=written.question, anchor=passage.section.anchor
    )
    return page, {"X-Robots-Tag": "noindex, nofollow"}
