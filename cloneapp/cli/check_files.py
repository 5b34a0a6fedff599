"""What `cloneapp check` says about the owner's files, and the text that `--show` prints for one."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any
from urllib.parse import urljoin
from uuid import uuid4

import tomlkit

from cloneapp import SetupError
from cloneapp.cli.output import echo, echo_json, echo_table
from cloneapp.corpus.blog import Blog, describe_unmatched_globs, describe_unread
from cloneapp.corpus.documents import Document, Problem
from cloneapp.corpus.postfile import PostFile
from cloneapp.corpus.profile import GOALS_FILE, STYLE_FILE
from cloneapp.corpus.snapshot import Corpus
from cloneapp.corpus.synced import find_duplicates, is_synced
from cloneapp.corpus.urls import page_key
from cloneapp.languages.locales import find_unused_keys
from cloneapp.languages.plurals import format_count
from cloneapp.sync.sitemaps import read_sitemap_addresses
from cloneapp.variables import RETIRED_SETTINGS

_STATUSES = ("published", "draft", "skipped", "error")
_MAX_FOLDERS = 12
_EXAMPLE_LINKS = 3
_SYNCED_FOLDER_DEPTH = 3  # data/synced/SOURCE
_SITE_TOML = "content/site.toml"
_REPLACEMENTS = {
    "phrases": "To have a kind of question recognised, write examples under [intents].",
    "topics": "To have the topic recognised, write examples under it.",
}


def check_files(corpus: Corpus, *, as_json: bool) -> None:
    """Print the counts, a few links, what is left out and what to fix.

    With `as_json`, standard output gets a line for each file, and all the rest goes to standard error.
    """
    files = corpus.blog.files
    if as_json:
        for file in files:
            echo_json(_describe_file(file))
    echo(_describe_counts(corpus), err=as_json)
    if files:
        echo_table(["folder", *_STATUSES], _count_by_folder(files), err=as_json)
    for line in (
        *_list_example_links(corpus),
        *_list_left_out(corpus),
        *_list_blog_warnings(corpus),
        _describe_personas(corpus),
    ):
        echo(line, err=as_json)
    for problem in (*corpus.problems, *_find_retired_keys(corpus)):
        severity = "error" if problem.fatal else "warning"
        echo(f"{severity}: {problem}", err=as_json)


def check_sitemap(blog: Blog, sitemap: str, say: Callable[[str], None]) -> bool:
    """Name each post whose address the sitemap does not list. Returns whether it lists them all."""
    if blog.posts and all(is_synced(post.path) for post in blog.posts):
        say("\nEvery post was synced from its own address, so there is no guess to compare with the sitemap.")
        return True
    unlisted = _find_unlisted_posts(blog, read_sitemap_addresses(sitemap))
    if not unlisted:
        say("\nThe sitemap lists every post's address.")
        return True
    say(f"\nerror: Not in the sitemap ({len(unlisted)}). Fix post_url, exclude what is unpublished, or use sync.")
    for post in unlisted:
        say(f"  {post.path} -> {post.url}")
    return False


def _describe_file(file: PostFile) -> dict[str, object]:
    post = file.post
    return {
        "path": file.path,
        "status": file.status,
        "locale": post.locale if post else None,
        "slug": post.slug if post else None,
        "url": post.url if post else None,
        "title": post.title if post else None,
        "date": post.date.isoformat() if post and post.date else None,
        "tags": list(post.tags) if post else [],
        "problem": f"line {file.problem.line}: {file.problem.message}" if file.problem else None,
        "reason": file.reason or None,
    }


def _describe_counts(corpus: Corpus) -> str:
    """Return how many files there are, and how many posts in each language."""
    counts = Counter(post.locale for post in corpus.blog.posts)
    languages = ", ".join(f"{count} {locale}" for locale, count in counts.most_common())
    synced = sum(is_synced(file.path) for file in corpus.blog.files)
    own = len(corpus.blog.files) - synced
    holds = f"{corpus.settings.posts} holds {format_count(own, 'file')}"
    if synced:
        holds += f", and data/synced {synced}"
    return f"{holds}. Published: {languages or 'none'}."


def _count_by_folder(files: tuple[PostFile, ...]) -> list[list[object]]:
    """Return a row for each of the largest folders, with its number of files of each status."""
    top_folders = {file.path.partition("/")[0] for file in files}
    depth = 2 if len(top_folders) == 1 else 1
    folders = [_truncate_to_folder(file.path, depth) for file in files]
    largest = dict(Counter(folders).most_common(_MAX_FOLDERS))
    counts: Counter[tuple[str, str]] = Counter()
    for folder, file in zip(folders, files, strict=True):
        row_name = folder if folder in largest else "(others)"
        counts[row_name, file.status] += 1
    names = sorted({name for name, _ in counts}, key=lambda name: (name not in largest, name))
    return [[name, *(counts[name, status] or "" for status in _STATUSES)] for name in names]


def _truncate_to_folder(path: str, depth: int) -> str:
    """Return the first `depth` folders of the path. A synced file goes by its source's folder."""
    if is_synced(path):
        depth = _SYNCED_FOLDER_DEPTH
    folders = path.split("/")[:-1]
    return "/".join(folders[:depth]) or "."


def _list_example_links(corpus: Corpus) -> Iterator[str]:
    """Yield the addresses of a few posts, spread over the blog."""
    posts = corpus.blog.posts
    step = max(1, len(posts) // _EXAMPLE_LINKS)
    for post in posts[::step][:_EXAMPLE_LINKS]:
        yield f"{post.path} -> {post.url}"
    if corpus.settings.post_url and _find_guessed_posts(corpus.blog):
        yield "Links made from Markdown files are a guess. Test them with check --sitemap, or use cloneapp sync."


def _list_blog_warnings(corpus: Corpus) -> Iterator[str]:
    """Yield warnings on files in formats that are not read, globs that match nothing, and duplicate posts."""
    if unread := describe_unread(corpus.settings):
        yield f"\n{unread}"
    for unmatched in describe_unmatched_globs(corpus.settings):
        yield f"\nwarning: {unmatched}"
    if twice := find_duplicates(corpus.blog.posts):
        yield f"\nwarning: posts_dir and data/synced hold the same posts ({len(twice)}), such as {twice[0][0].path}."
        yield "Each is searched twice. Point posts_dir at an empty folder, or remove the source."


def _describe_personas(corpus: Corpus) -> str:
    personas = corpus.profile.personas
    states = [code if persona.document.sections else f"{code} (not filled in)" for code, persona in personas.items()]
    return f"\nPersona: {', '.join(states) or 'none in use'}."


def _list_left_out(corpus: Corpus) -> Iterator[str]:
    """Yield each reason for leaving files out, followed by the files that it applies to."""
    paths: dict[tuple[str, str], list[str]] = {}
    for file in corpus.blog.files:
        if file.reason:
            paths.setdefault((file.status, file.reason), []).append(file.path)
    for path, reason in corpus.profile.left_out.items():
        paths.setdefault(("draft", reason), []).append(path)
    for status, reason in sorted(paths):
        yield f"\n{status}: {reason}"
        yield from (f"  {path}" for path in paths[status, reason])


def _find_unlisted_posts(blog: Blog, listed: Collection[str]) -> list[Document]:
    """Return the posts under `posts_dir` whose addresses are not among a sitemap's.

    Raises SetupError when none has one.
    """
    posts = _find_guessed_posts(blog)
    if not posts:
        raise SetupError("No post under posts_dir links to your site, so there is nothing to compare. Set post_url.")
    sites = {urljoin(post.url, "/") for post in posts}
    # Some sitemaps give paths alone.
    pages = {page_key(urljoin(site, address)) for site in sites for address in listed}
    return [post for post in posts if page_key(post.url) not in pages]


def _find_guessed_posts(blog: Blog) -> list[Document]:
    """Return the posts whose address is made from `post_url` or a header, and so may be wrong."""
    return [post for post in blog.posts if not is_synced(post.path) and not post.url.startswith("/")]


def _find_retired_keys(corpus: Corpus) -> Iterator[Problem]:
    """Yield a warning, with its line, for each key to remove from site.toml and the locale files."""
    site = corpus.settings.site
    unreadable = {problem.path for problem in corpus.problems if problem.fatal}
    locale_files = sorted(f"content/{name}" for name in corpus.profile.stamps if name.startswith("locales/"))
    for path in (_SITE_TOML, *locale_files):
        if path in unreadable or not (site / path).is_file():
            continue
        document = tomlkit.parse((site / path).read_text(encoding="utf-8-sig"))
        keys: list[tuple[str, ...]]
        if path == _SITE_TOML:
            keys = [(key,) for key in RETIRED_SETTINGS if key in document]
        else:
            keys = find_unused_keys(document.unwrap())
        for line, key in sorted((_find_line(document, key), key) for key in keys):
            message = f"{'.'.join(key)} has no effect. Remove it. {_REPLACEMENTS.get(key[0], '')}"
            yield Problem(path, message.strip(), line)


def _find_line(document: Any, key: tuple[str, ...]) -> int:
    """Return the line of a key. TOML parsers keep no positions, so look for a marker put in place of its value."""
    table, marker = reduce(getitem, key[:-1], document), uuid4().hex
    value = table[key[-1]]
    table[key[-1]] = marker
    before_marker, _, _ = tomlkit.dumps(document).partition(marker)
    table[key[-1]] = value
    return before_marker.count("\n") + 1


def read_usable_text(corpus: Corpus, given_path: str) -> str:
    """Return all that the clone may use from the file. Raises SetupError, with the reason, when that is nothing."""
    texts, reasons = _collect_texts(corpus), _collect_reasons(corpus)
    for path in _list_possible_paths(given_path, corpus):
        if path in texts:
            if not texts[path]:
                raise SetupError(f"The clone uses nothing from {path}. It is not filled in.")
            return texts[path]
        if path in reasons:
            raise SetupError(f"The clone uses nothing from {path}. {reasons[path]}")
    raise SetupError(f"The clone reads no file called {given_path}. Give a path as cloneapp check --json lists it.")


def _list_possible_paths(given_path: str, corpus: Corpus) -> list[str]:
    """Return the site's names for a path, taken as relative to here, to the site and to `posts_dir`."""
    settings = corpus.settings
    roots = {"content/": settings.content.resolve(), "data/": settings.data.resolve(), "": settings.posts}
    paths = []
    for start in (Path.cwd(), settings.site, settings.posts):
        file = start / Path(given_path).expanduser()
        file = file.parent.resolve() / file.name
        for prefix, root in roots.items():
            if file.is_relative_to(root):
                paths.append(prefix + file.relative_to(root).as_posix())
    return paths


def _collect_texts(corpus: Corpus) -> dict[str, str]:
    profile = corpus.profile
    texts = {document.path: _label_text(document) for document in (*corpus.blog.posts, *profile.notes)}
    for answer in profile.unlisted:
        texts[answer.path] = f"{texts.get(answer.path, '')}\n\nOnly when asked:\n{answer.body}".lstrip()
    for persona in profile.personas.values():
        texts[persona.document.path] = _label_text(persona.document, Name=persona.name, Tagline=persona.tagline)
    if profile.style:
        texts[STYLE_FILE] = profile.style
    if profile.goals:
        texts[GOALS_FILE] = "\n".join(f"- {'done' if goal.done else 'open'}: {goal.text}" for goal in profile.goals)
    return texts


def _label_text(document: Document, **first_fields: str) -> str:
    fields = {
        **first_fields,
        "Title": document.title,
        "Date": str(document.date or ""),
        "Categories": ", ".join(document.categories),
        "Tags": ", ".join(document.tags),
        "Excerpt": document.excerpt,
    }
    top = "\n".join(f"{label}: {value}" for label, value in fields.items() if value)
    return f"{top}\n\n{document.body}".strip()


def _collect_reasons(corpus: Corpus) -> dict[str, str]:
    """Return why each unused file is not used."""
    reasons = {file.path: file.reason for file in corpus.blog.files if file.reason}
    errors = {problem.path: f"Line {problem.line}: {problem.message}" for problem in corpus.problems if problem.fatal}
    return {**reasons, **corpus.profile.left_out, **errors}
