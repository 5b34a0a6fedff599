"""What assistants read: `/llms.txt`, and the persona as Markdown. Neither holds a written answer."""

import re
from urllib.parse import quote

from flask import Blueprint, Response, render_template, url_for

from cloneapp.web.context import corpus, locale, mounted
from cloneapp.web.crawlers import absolute

blueprint = Blueprint("agents", __name__)
_MOST_LISTED = 200  # of each kind, so that the file fits in an assistant's context


@blueprint.app_template_global()
def public_address(url: str) -> str:
    """Return a link in full, whether it is to one of our pages or elsewhere."""
    return absolute(mounted(url)) if url.startswith("/") and not url.startswith("//") else url


@blueprint.app_template_filter()
def markdown_text(text: str) -> str:
    """Return text as one line that Markdown shows as it is."""
    return re.sub(r"[\\\[\]<>`*]", r"\\\g<0>", " ".join(text.split()))


@blueprint.app_template_filter()
def markdown_url(url: str) -> str:
    """Return an address that cannot end its Markdown link early."""
    return re.sub(r"[\s()<>\\]", lambda character: quote(character[0]), url)


def list_tools() -> list[str]:
    """Return the names of the tools that this site offers over MCP."""
    return ["ask", "fit", "profile"] if "fit" in corpus().settings.routes else ["ask", "profile"]


def profile_text() -> str:
    """Return the persona as Markdown, with those in other languages that add to it."""
    return render_template("agents/about.md").strip() + "\n"


@blueprint.get("/<locale:locale>/about.md")
def profile() -> Response:
    canonical = f'<{absolute(url_for("pages.about"))}>; rel="canonical"'
    return Response(profile_text(), mimetype="text/markdown", headers={"Link": canonical})


@blueprint.get("/llms.txt")
def llms() -> Response:
    site = corpus()
    posts = site.posts(locale())
    others = site.for_reader(site.blog.posts, locale())
    lists = {
        "Projects": [post for post in others if post.genre == "project"],
        "Papers": [post for post in others if post.genre == "paper"],
        "Opinions": site.for_reader((note for note in site.profile.notes if note.kind == "opinion"), locale()),
        "Posts": posts,
    }
    text = render_template(
        "agents/llms.txt",
        persona=site.persona(locale()),
        tools=list_tools(),
        lists={heading: documents[:_MOST_LISTED] for heading, documents in lists.items()},
        has_more_posts=len(posts) > _MOST_LISTED,
    )
    return Response(text, mimetype="text/plain", headers={"Vary": "Accept-Language"})
