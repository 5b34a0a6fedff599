"""`cloneapp init`."""

from __future__ import annotations

import json
import os
import re
import shlex
from functools import partial
from pathlib import Path

import click

from cloneapp import SetupError
from cloneapp.cli import personas
from cloneapp.cli.common import echo
from cloneapp.cli.syncing import adopt_owner, sync_new_site

_CV_HELP = "Your CV: PDF, Word (.docx), JSON Resume, Markdown or text."


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", default="", help="Your name.")
@click.option("--posts", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Your blog's folder.")
@click.option("--cv", type=click.Path(exists=True, dir_okay=False, path_type=Path), help=_CV_HELP)
@click.option("--from", "source", metavar="SOURCE", help="Your published site: its address, built folder or feed.")
@click.option("--url", metavar="ADDRESS", help="Where the folder given to --from is published.")
@click.option("--selector", metavar="CSS", help="The element that holds a post's text there, if it is not found.")
def init(
    folder: Path,
    name: str,
    posts: Path | None,
    cv: Path | None,
    source: str | None,
    url: str | None,
    selector: str | None,
) -> None:
    """Start a site in DIR. Files that exist are left as they are."""
    from cloneapp.resources import packaged

    if not source and (url or selector):
        raise click.UsageError("--url and --selector go with --from.")
    outline = packaged("outline")
    from_cv = personas.read_cv_file(cv) if cv else None
    owner = sync_new_site(folder, source, url, selector) if source else None
    languages = _languages(posts) if posts else []
    if owner:
        name = name or (from_cv.cv.name if from_cv else "") or owner.name
        languages = [*owner.languages, *languages]
    if from_cv:
        from_cv = from_cv.in_a_language(fallback=languages[0] if languages else "en")
        languages.append(from_cv.language)
    languages = list(dict.fromkeys(languages)) or ["en"]
    posts_dir = os.path.abspath(posts) if posts else "posts"  # noqa: PTH100 (a link is kept, since it may be switched)
    values = {"name": name, "default_locale": languages[0], "posts_dir": posts_dir}

    files = {"content/site.toml": _filled((outline / "site.toml").read_text(encoding="utf-8"), values)}
    for language in languages:
        persona = personas.outline_in(language)
        files[f"content/persona/{language}.md"] = owner.introduce(persona, language) if owner and not cv else persona
    cv_notes = personas.add_cv(from_cv, folder, files) if from_cv else []
    for target in ("wsgi.py", "gunicorn.conf.py", ".gitignore", ".env"):
        files[target] = (outline / f"{target.lstrip('.')}.txt").read_text(encoding="utf-8")
    try:
        for target, text in files.items():
            echo(f"{'wrote' if _write_new(folder / target, text) else 'kept '} {folder / target}")
        if not posts:
            (folder / "posts").mkdir(exist_ok=True)
        if owner:
            adopt_owner(folder, owner, cv_headline=from_cv.cv.tagline if from_cv else "")
    except OSError as error:
        raise SetupError(f"{error.filename} cannot be written ({error.strerror}). Choose another folder.") from None
    for note in (*cv_notes, *personas.translation_notes(folder, languages)):
        echo(note)
    echo(
        f"\nNext: {'read' if cv else 'fill in'} the persona, then run: cd {shlex.quote(str(folder))} && cloneapp serve"
    )
    echo(f"For Claude's answers, your ANTHROPIC_API_KEY goes in {folder / '.env'}. Try it with: cloneapp check --live")


def _write_new(path: Path, text: str) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600 if path.name == ".env" else 0o666  # it will hold keys
    try:
        with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=mode)) as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def _filled(template: str, values: dict[str, str]) -> str:
    return re.sub(r"\$(\w+)", lambda found: json.dumps(values[found[1]], ensure_ascii=False), template)


def _languages(posts: Path) -> list[str]:
    """The languages that the blog is written in, the commonest first. A stray post is not one."""
    from collections import Counter

    from cloneapp.corpus.blog import Blog, describe_unread, read_blog
    from cloneapp.corpus.dates import now
    from cloneapp.languages.locales import built_in
    from cloneapp.languages.plurals import counted
    from cloneapp.settings import Settings

    settings = Settings.model_construct(posts_dir=posts.resolve())
    blog = read_blog(settings, built_in(), now(), Blog())
    counts = Counter(post.locale for post in blog.posts)
    echo(f"Found {counted(len(blog.posts), 'published post')} in {posts}. {describe_unread(settings)}".rstrip())
    commonest = counts.most_common()
    return [locale for locale, count in commonest if count >= min(0.05 * len(blog.posts), commonest[0][1])]
