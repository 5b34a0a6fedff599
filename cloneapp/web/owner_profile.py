"""The owner's pages for their profile and their personas."""

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.cv.drafts import read_persona_outline
from cloneapp.owner import persona, profile
from cloneapp.owner.editing import NotSaved
from cloneapp.owner.profile import ProfileForm, Upload
from cloneapp.web.context import corpus, tidy, typed
from cloneapp.web.studio import form_version, redirect_page, uploaded


def add_routes(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/profile", "profile", show_profile)
    blueprint.add_url_rule("/profile", view_func=save_profile, methods=["POST"])
    blueprint.add_url_rule("/persona", "persona", show_persona)
    blueprint.add_url_rule("/persona", view_func=save_persona, methods=["POST"])
    blueprint.add_url_rule("/persona/preview", view_func=preview_persona, methods=["POST"])


def show_profile(step: str = "") -> str:
    """Show the profile's form. `step` is set during set-up."""
    return render_template(
        "owner/profile.html", values=profile.read_form(corpus()), limits=profile.MAX_CHARS, step=step
    )


def save_profile(next_endpoint: str = "owner.profile") -> Response:
    rows = zip(request.form.getlist("link_label"), request.form.getlist("link_address"), strict=False)
    links = ((_one_line(label), tidy(address)) for label, address in rows)
    form = ProfileForm(
        name=_one_line(typed("name")),
        tagline=_one_line(typed("tagline")),
        links=tuple(link for link in links if any(link)),
        booking_url=typed("booking_url"),
        accent=typed("accent").lower(),
        tone=typed("tone"),
    )
    photo, cv = (Upload(uploaded(key), remove=bool(typed(f"remove_{key}"))) for key in ("photo", "cv"))
    profile.save_form(corpus(), form, form_version(), photo=photo, cv=cv)
    return redirect_page(url_for(next_endpoint))


def show_persona() -> str:
    site, code = corpus(), _language()
    file = persona.read_persona_file(site, code)
    text = file.text or read_persona_outline(code)
    languages = persona.list_languages(site)
    return render_template(
        "owner/persona.html",
        code=code,
        file=file,
        text=text,
        languages=languages,
        others=[other for other, found in site.profile.personas.items() if other != code and found.document.sections],
        preview=render_preview(code, text),
    )


def preview_persona() -> str:
    return render_preview(_language(), typed("text"))


def save_persona() -> Response:
    persona.save_persona(corpus(), _language(), typed("text"), form_version())
    return redirect_page(url_for("owner.persona", locale=_language() if typed("text") else None))


def render_preview(code: str, text: str) -> str:
    """Return the text as the about page would show it, or the reason why it would not."""
    try:
        return render_template("owner/persona_preview.html", shown=persona.try_persona(corpus().settings, code, text))
    except NotSaved as error:
        return render_template("notice.html", notice=str(error))


def _language() -> str:
    """Return the language that the request names, which must be one of the site's."""
    code = request.values.get("locale") or persona.list_languages(corpus())[0]
    return code if code in corpus().locales else abort(404)


def _one_line(text: str) -> str:
    return " ".join(tidy(text).split())
