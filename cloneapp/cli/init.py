"""`cloneapp init`: writes a new site's files."""

import json
import os
import re
import shlex
from collections import Counter
from functools import partial
from pathlib import Path

import click

from cloneapp import SetupError, starter
from cloneapp.cli.init_from import adopt_owner, sync_new_site
from cloneapp.cli.output import echo
from cloneapp.cli.profile import claude_option, may_send, read_pages, save_and_describe
from cloneapp.corpus.blog import Blog, describe_unread, read_blog
from cloneapp.corpus.dates import now
from cloneapp.cv.claude import draft_with_claude
from cloneapp.cv.drafting import draft_as_written, refuse_scans, require_key
from cloneapp.cv.drafts import Draft, read_persona_outline
from cloneapp.cv.sources import Source, read_source
from cloneapp.languages.locales import built_in
from cloneapp.languages.plurals import format_count
from cloneapp.resources import packaged
from cloneapp.settings import Settings, load_settings
from cloneapp.sync.owner import Owner

_MIN_LANGUAGE_SHARE = 0.05  # a stray post does not make a language of the site
_CV_HELP = "Your CV: PDF, Word (.docx), JSON Resume, LinkedIn's export, Markdown or text."


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", default="", help="Your name.")
@click.option("--posts", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Your blog's folder.")
@click.option("--cv", "cv_file", type=click.Path(exists=True, path_type=Path), help=_CV_HELP)
@claude_option
@click.option("--from", "source", metavar="SOURCE", help="Your published site: its address, built folder or feed.")
@click.option("--url", metavar="ADDRESS", help="Where the folder given to --from is published.")
@click.option("--selector", metavar="CSS", help="The element that holds a post's text there, if it is not found.")
def init(
    folder: Path,
    name: str,
    posts: Path | None,
    cv_file: Path | None,
    with_claude: bool | None,
    source: str | None,
    url: str | None,
    selector: str | None,
) -> None:
    """Start a site in DIR. Files that exist are left as they are."""
    if not source and (url or selector):
        raise click.UsageError("--url and --selector go with --from.")
    if with_claude and not (cv_file or source):
        raise click.UsageError("--with-claude goes with --cv or --from.")
    is_new = not folder.is_dir() or not any(starter.list_changes(folder))
    cvs = [read_source(cv_file)] if cv_file else []
    if cvs or with_claude:
        _refuse_if_claude_is_needed(folder, cvs, with_claude)
    owner = sync_new_site(folder, source, url=url, selector=selector) if source else None

    languages: list[str] = []
    if owner:
        name = name or owner.name
        languages += owner.languages
    if posts:
        languages += _detect_blog_languages(posts)
    draft = None
    if cvs or owner:
        settings = load_settings(folder, default_locale=next(iter(languages), "en"))
        draft = _make_draft(settings, cvs, owner, with_claude)
    if draft:
        languages.append(draft.language)
    languages = list(dict.fromkeys(languages)) or ["en"]

    files = {"content/site.toml": _render_site_toml(name=name, default_locale=languages[0], posts=posts)}
    files |= _render_personas(languages, introduced_by=owner)
    for path in ("wsgi.py", "gunicorn.conf.py", ".gitignore", ".env"):
        files[path] = _read_outline(f"{path.lstrip('.')}.txt")

    try:
        _write_new_files(folder, files)
        if not posts:
            (folder / "posts").mkdir(exist_ok=True)
        if owner:
            adopt_owner(folder, owner, cv_headline=draft.tagline if draft else "")
    except OSError as error:
        raise SetupError(f"{error.filename} cannot be written ({error.strerror}). Choose another folder.") from None
    if draft:
        save_and_describe(load_settings(folder), draft)
    if is_new:
        starter.record(folder)
    for note in (*_explain_translation(folder, languages), *_list_next_steps(folder, has_draft=draft is not None)):
        echo(note)


def _refuse_if_claude_is_needed(folder: Path, cvs: list[Source], with_claude: bool | None) -> None:
    """Make the site's folder. Raise SetupError, leaving none, if Claude is asked for or needed and cannot be used."""
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        settings = load_settings(folder)
        if with_claude:
            require_key(settings)
        elif with_claude is False or not settings.claude_key:
            refuse_scans(cvs)
    except OSError as error:
        raise SetupError(f"{error.filename} cannot be written ({error.strerror}). Choose another folder.") from None
    except SetupError:
        if is_new:
            folder.rmdir()
        raise


def _make_draft(settings: Settings, cvs: list[Source], owner: Owner | None, with_claude: bool | None) -> Draft | None:
    """Draft as `cloneapp profile` does. If Claude fails, the site is still made, and a CV's text is kept whole."""
    if owner:  # its source is not in site.toml yet
        settings = settings.model_copy(update={"sources": (*settings.sources, owner.source)})
    if settings.claude_key and with_claude is not False:
        sources = [*cvs, *read_pages(settings)]
        if may_send(settings, sources, with_claude):
            try:
                return draft_with_claude(settings, sources)
            except SetupError as error:
                echo(str(error), err=True)
    return draft_as_written(cvs, settings.default_locale) if cvs else None


def _detect_blog_languages(posts: Path) -> list[str]:
    """Print how many posts the folder holds, and return their languages, the commonest first."""
    settings = Settings.model_construct(posts_dir=posts.resolve())
    blog = read_blog(settings, built_in(), now(), Blog())
    echo(f"Found {format_count(len(blog.posts), 'published post')} in {posts}. {describe_unread(settings)}".rstrip())
    counts = Counter(post.locale for post in blog.posts)
    needed = min(_MIN_LANGUAGE_SHARE * len(blog.posts), max(counts.values(), default=0))
    return [locale for locale, count in counts.most_common() if count >= needed]


def _read_outline(name: str) -> str:
    return (packaged("outline") / name).read_text(encoding="utf-8")


def _render_site_toml(*, name: str, default_locale: str, posts: Path | None) -> str:
    posts_dir = os.path.abspath(posts) if posts else "posts"  # noqa: PTH100 (a link is kept, since it may be switched)
    values = {"name": name, "default_locale": default_locale, "posts_dir": posts_dir}

    def quote_value(placeholder: re.Match[str]) -> str:
        return json.dumps(values[placeholder[1]], ensure_ascii=False)

    return re.sub(r"\$(\w+)", quote_value, _read_outline("site.toml"))


def _render_personas(languages: list[str], *, introduced_by: Owner | None) -> dict[str, str]:
    """Return a persona to fill in for each language, by its path."""
    personas = {}
    for language in languages:
        text = read_persona_outline(language)
        if introduced_by:
            text = introduced_by.with_introduction(text, language)
        personas[f"content/persona/{language}.md"] = text
    return personas


def _write_new_files(folder: Path, files: dict[str, str]) -> None:
    """Write each file that does not exist yet, and say which were written and which kept."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o600 if path.name == ".env" else 0o666  # it will hold keys
        try:
            with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=mode)) as file:
                file.write(text)
        except FileExistsError:
            echo(f"kept  {path}")
        else:
            echo(f"wrote {path}")


def _explain_translation(folder: Path, languages: list[str]) -> list[str]:
    """Return how to translate the interface, for each of the site's languages that has no strings."""
    notes = []
    for language in languages:
        strings = folder / f"content/locales/{language}.toml"
        if language not in built_in() and not strings.exists():
            notes += [
                f'\nThe interface has no "{language}" strings, so its buttons and notices will be in English.',
                f"To translate it, write {strings} with `name` and any keys under [text] of",
                f"  {packaged('languages/strings') / 'en.toml'}",
            ]
    return notes


def _list_next_steps(folder: Path, *, has_draft: bool) -> list[str]:
    task = "correct the draft and run cloneapp profile --approve" if has_draft else "fill in the persona"
    return [
        f"\nNext, run: cd {shlex.quote(str(folder))} && cloneapp serve",
        "It builds the search index, as cloneapp index does, and prints a link to finish the set-up in your browser.",
        f"To use an editor instead, {task}.",
        f"For Claude's answers, your ANTHROPIC_API_KEY goes in {folder / '.env'}. Try it with: cloneapp check --live",
    ]
