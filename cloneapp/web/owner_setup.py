"""The steps of a new site's set-up."""

from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from cloneapp.background import offload
from cloneapp.corpus.synced import list_failures
from cloneapp.cv import drafts
from cloneapp.cv.private import detect_private_detail
from cloneapp.cv.sources import list_page_sources
from cloneapp.owner import recruiter_facts, setup
from cloneapp.owner.editing import NotSaved
from cloneapp.owner.persona import read_persona_file, try_persona
from cloneapp.owner.sources import list_rows
from cloneapp.web import owner_profile, owner_sources
from cloneapp.web.context import clone, corpus, typed
from cloneapp.web.studio import form_version, redirect_page, uploaded


def add_routes(blueprint: Blueprint) -> None:
    blueprint.add_url_rule("/setup", "setup", start)
    blueprint.add_url_rule("/setup/cv", "setup_cv", show_upload)
    blueprint.add_url_rule("/setup/cv", view_func=take_cv, methods=["POST"])
    blueprint.add_url_rule("/setup/claude", view_func=start_reading, methods=["POST"])
    blueprint.add_url_rule("/setup/reading", view_func=poll_reading)
    blueprint.add_url_rule("/setup/review", "setup_review", show_review)
    blueprint.add_url_rule("/setup/review", view_func=approve_draft, methods=["POST"])
    blueprint.add_url_rule("/setup/preview", view_func=preview_draft, methods=["POST"])
    blueprint.add_url_rule("/setup/facts", "setup_facts", show_facts)
    blueprint.add_url_rule("/setup/facts", view_func=save_facts, methods=["POST"])
    blueprint.add_url_rule("/setup/look", "setup_look", lambda: owner_profile.show_profile(step="look"))
    blueprint.add_url_rule("/setup/look", view_func=save_look, methods=["POST"])
    blueprint.add_url_rule("/setup/pages", "setup_pages", show_pages)
    blueprint.add_url_rule("/setup/done", "setup_done", lambda: render_template("owner/setup/done.html", step="done"))
    blueprint.add_app_template_global(lambda: setup.needs_setup(corpus()), "needs_setup")
    blueprint.add_app_template_global(has_sources)


def start() -> Response:
    """Lead to the first step that is not done."""
    if drafts.find_waiting_draft(clone().settings) or setup.is_reading(clone()):
        return redirect(url_for("owner.setup_review"))
    return redirect(url_for("owner.setup_facts" if setup.has_persona(corpus()) else "owner.setup_cv"))


def show_upload() -> str:
    return render_template(
        "owner/setup/cv.html",
        step="cv",
        pages=list_page_sources(corpus()),
        report=setup.read_report(clone().settings),
        has_persona=setup.has_persona(corpus()),
        has_draft=bool(drafts.find_waiting_draft(clone().settings)),
    )


def take_cv() -> Response:
    sources = []
    if (data := uploaded("cv")) is not None:
        sources.append(setup.read_upload(clone().settings, request.files["cv"].filename or "", data))
    if typed("text"):
        sources.append(setup.read_pasted(typed("text")))
    if typed("with_pages"):
        sources += list_page_sources(corpus())
    setup.make_draft(clone(), corpus(), sources, with_claude=bool(typed("with_claude") and clone().model))
    return redirect_page(url_for("owner.setup_review"))


def start_reading() -> Response:
    setup.start_reading(clone(), corpus())
    return redirect_page(url_for("owner.setup_review"))


def poll_reading() -> Response:
    return Response(status=204) if setup.is_reading(clone()) else redirect_page(url_for("owner.setup_review"))


def show_review() -> str | Response:
    settings, site = clone().settings, corpus()
    draft = setup.read_draft(settings)
    if setup.is_reading(clone()):
        return render_template("owner/setup/reading.html", step="review")
    if not draft:
        is_approved = setup.has_persona(site) and not setup.read_report(settings).notes
        return redirect(url_for("owner.persona" if is_approved else "owner.setup_cv"))
    drafted = try_persona(settings, draft.language, draft.header)
    source = setup.read_source_text(settings) or "\n\n".join(page.text for page in list_page_sources(site))
    doubts = setup.list_doubts(draft.body)
    name = site.settings.name or drafted.name or next(filter(None, site.profile.names), "")
    return render_template(
        "owner/setup/review.html",
        step="review",
        draft=draft,
        name=name or setup.read_heading_name(settings, draft),
        tagline=site.settings.tagline or drafted.tagline,
        doubts=doubts,
        source=[(line, detect_private_detail(line)) for line in source.split("\n")] if source else [],
        preview=_render_preview(draft.language, draft.body, doubts),
        report=setup.read_report(settings),
        has_persona=setup.has_persona(site),
    )


def preview_draft() -> str:
    """Return the preview, and the list of doubts again if the owner's edit has changed it."""
    draft, doubts = setup.read_draft(clone().settings), _posted_doubts()
    preview = _render_preview(draft.language if draft else clone().settings.default_locale, typed("text"), doubts)
    if [doubt.id for doubt in doubts] == request.form.getlist("seen"):
        return preview
    return preview + render_template("owner/setup/doubts.html", doubts=doubts, is_update=True)


def approve_draft() -> Response:
    doubts = _posted_doubts()
    if unseen := [doubt for doubt in doubts if doubt.looks_like and doubt.id not in request.form.getlist("seen")]:
        raise NotSaved(f"“{unseen[0].text}” looks like {unseen[0].looks_like}. Choose above whether to leave it out.")
    name, tagline = (" ".join(typed(field).split()) for field in ("name", "tagline"))
    setup.approve(corpus(), setup.apply_choices(typed("text"), doubts), form_version(), name=name, tagline=tagline)
    return redirect_page(url_for("owner.setup_facts"))


def show_facts() -> str:
    code = _main_language()
    file = read_persona_file(corpus(), code)
    facts = recruiter_facts.read_facts(corpus(), code, file.text)
    return render_template("owner/setup/facts.html", step="facts", facts=facts, file=file, code=code)


def save_facts() -> Response:
    values = {topic: typed(topic) for topic in recruiter_facts.TOPICS}
    recruiter_facts.save_facts(corpus(), _main_language(), values, form_version())
    return redirect_page(url_for("owner.setup_look"))


def save_look() -> Response:
    return owner_profile.save_profile(next_endpoint="owner.setup_pages")


def show_pages() -> str | Response:
    return owner_sources.show_sources(step="pages") if has_sources() else redirect(url_for("owner.setup_done"))


def has_sources() -> bool:
    """Tell whether the Pages step has anything to show: a source to switch, or a sync that failed."""
    site = corpus()
    return bool(list_failures(site.settings) or offload(lambda: list_rows(site)))


def _main_language() -> str:
    return corpus().persona(corpus().settings.default_locale).document.locale


def _posted_doubts() -> list[setup.Doubt]:
    return setup.list_doubts(typed("text"), seen=request.form.getlist("seen"), ticked=request.form.getlist("leave_out"))


def _render_preview(language: str, body: str, doubts: list[setup.Doubt]) -> str:
    return owner_profile.render_preview(language, drafts.hold_back_flagged_lines(setup.apply_choices(body, doubts)))
