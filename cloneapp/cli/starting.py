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
from cloneapp.cli.common import echo
from cloneapp.cli.syncing import adopt_owner, sync_new_site


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", default="", help="Your name.")
@click.option("--posts", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Your blog's folder.")
@click.option("--cv", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A PDF, Markdown or text CV.")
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
    from cloneapp.languages.identify import identify
    from cloneapp.resources import packaged

    outline = packaged("outline")
    cv_text = _read_cv(cv) if cv else ""
    if not source and (url or selector):
        raise click.UsageError("--url and --selector go with --from.")
    owner = sync_new_site(folder, source, url, selector) if source else None
    languages = _languages(posts) if posts else []
    if owner:
        name, languages = name or owner.name, [*owner.languages, *languages]
    cv_language = identify(cv_text, [path.stem for path in outline.glob("??.md")])[0] if cv_text else ""
    languages = list(dict.fromkeys(filter(None, [*languages, cv_language]))) or ["en"]
    values = {"name": name, "default_locale": languages[0], "posts_dir": str(posts.resolve()) if posts else "posts"}

    files = {"content/site.toml": _filled((outline / "site.toml").read_text(encoding="utf-8"), values)}
    for language in languages:
        template = outline / f"{language}.md"
        persona = (template if template.is_file() else outline / "en.md").read_text(encoding="utf-8")
        if owner and not cv:
            persona = owner.introduce(persona, language)
        files[f"content/persona/{language}.md"] = persona + (
            f"\n## CV\n\n{cv_text}\n" if language == cv_language else ""
        )
    for target in ("wsgi.py", "gunicorn.conf.py", ".gitignore", ".env"):
        files[target] = (outline / f"{target.lstrip('.')}.txt").read_text(encoding="utf-8")
    try:
        for target, text in files.items():
            echo(f"{'wrote' if _write_new(folder / target, text) else 'kept '} {folder / target}")
        if not posts:
            (folder / "posts").mkdir(exist_ok=True)
        if owner:
            adopt_owner(folder, owner)
    except OSError as error:
        raise SetupError(f"{error.filename} cannot be written ({error.strerror}). Choose another folder.") from None
    echo(f"\nNext: fill in the persona, then run: cd {shlex.quote(str(folder))} && cloneapp serve")
    echo(f"For Claude's answers, your ANTHROPIC_API_KEY goes in {folder / '.env'}. Try it with: cloneapp check --live")
    if cv:
        echo("The persona is public. Take out of the CV's text whatever you would not publish, such as your address.")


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
    """The built-in languages that the blog is written in, the commonest first. A stray post is not one."""
    from collections import Counter

    from cloneapp.corpus.blog import Blog, read_blog
    from cloneapp.corpus.dates import now
    from cloneapp.languages.locales import built_in
    from cloneapp.settings import Settings

    blog = read_blog(Settings.model_construct(posts_dir=posts.resolve()), built_in(), now(), Blog())
    counts = Counter(post.locale for post in blog.posts if post.locale in built_in())
    echo(f"Found {len(blog.posts)} published posts in {posts}.")
    return [locale for locale, count in counts.most_common() if count >= 0.05 * len(blog.posts)]


def _read_cv(path: Path) -> str:
    import pypdf

    from cloneapp.corpus import headers

    try:
        if path.suffix.lower() == ".pdf":
            pages = (page.extract_text() for page in pypdf.PdfReader(path).pages)
            text = "\n".join(
                f"{line.strip()}  " for page in pages for line in page.splitlines()
            )  # keep its line breaks
        else:
            text = re.sub(r"(?m)^# ", "### ", headers.parse(headers.read_text(path), bare=False)[1])
    except (headers.Unreadable, pypdf.errors.PyPdfError, pypdf.errors.DependencyError) as error:
        raise SetupError(f"{path} cannot be read: {error} Give a PDF, Markdown or text file.") from None
    if not text.strip():
        raise SetupError(f"{path} holds no text; it may be a scan. Give a PDF with text, Markdown or a text file.")
    return text.replace("\0", "").strip()
