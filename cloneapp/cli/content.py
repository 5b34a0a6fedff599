"""`cloneapp check`: is the owner's writing read right, and is it indexed."""

from __future__ import annotations

import sys
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from cloneapp.cli.common import echo, echo_json, echo_table, json_option, open_clone

if TYPE_CHECKING:
    from cloneapp.corpus.posts import PostFile

_STATUSES = ("published", "draft", "skipped", "error")
_MOST_FOLDERS = 12


@click.command()
@json_option
@click.option("--live", is_flag=True, help="Also make one tiny paid call to each model, and send a test alert.")
def check(as_json: bool, live: bool) -> None:
    """Say how each file is read, and what to mend. Exits 1 on errors."""
    from cloneapp.cli.live import check_services
    from cloneapp.corpus.synced import held_twice
    from cloneapp.retrieval.index_health import pending_change

    clone = open_clone()
    library = clone.library
    corpus, say = library.corpus, partial(echo, err=as_json)
    files, posts = corpus.blog.files, corpus.blog.posts
    for file in files if as_json else ():
        echo_json(_describe(file))
    languages = ", ".join(f"{count} {locale}" for locale, count in Counter(p.locale for p in posts).most_common())
    say(f"{library.settings.posts} holds {len(files)} files. Published: {languages or 'none'}.")
    if files:
        echo_table(["folder", *_STATUSES], _by_folder(files), err=as_json)
    for post in posts[:: max(1, len(posts) // 3)][:3]:
        say(f"{post.path} -> {post.url}")
    authors = Counter(" & ".join(file.authors) for file in files if file.authors)
    if len(authors) > 1:
        named = ", ".join(f"{name} ({count})" for name, count in authors.most_common(5))
        say(f"\nwarning: The posts have several authors: {named}. All are quoted as yours.")
        say("Give other people's posts clone: false, or exclude them.")
    if twice := held_twice(posts):
        say(f"\nwarning: posts_dir and data/synced hold the same posts ({len(twice)}), such as {twice[0][0].path}.")
        say("Each is searched twice. Point posts_dir at an empty folder, or remove the source.")
    personas = (code + " (not filled in)" * (not p.document.sections) for code, p in corpus.profile.personas.items())
    say(f"\nPersona: {', '.join(personas) or 'none'}.")
    for problem in corpus.problems:
        say(f"{'error' if problem.fatal else 'warning'}: {problem}")
    if trouble := library.model_trouble():
        say(trouble)
    for state in pending_change(library.current) or library.index_states():
        is_optional = state.state == "missing" and not library.embedder
        say(f"The {state.locale} index is not in use; search uses keywords alone." if is_optional else str(state))
    do_services_work = check_services(clone, say, live=live)
    if not do_services_work or any(problem.fatal for problem in corpus.problems):
        sys.exit(1)


def _describe(file: PostFile) -> dict[str, Any]:
    post = file.post
    return {
        "path": file.path,
        "status": file.status,
        **{key: post and getattr(post, key) for key in ("locale", "slug", "url", "title")},
        "date": post.date.isoformat() if post and post.date else None,
        "tags": list(post.tags) if post else [],
        "problem": file.problem and f"line {file.problem.line}: {file.problem.message}",
    }


def _by_folder(files: tuple[PostFile, ...]) -> list[list[object]]:
    depth = 2 if len({file.path.partition("/")[0] for file in files}) == 1 else 1
    folders = ["/".join(file.path.split("/")[:-1][:depth]) or "." for file in files]
    largest = dict(Counter(folders).most_common(_MOST_FOLDERS))
    counts: Counter[tuple[str, str]] = Counter(
        (f if f in largest else "(others)", file.status) for f, file in zip(folders, files, strict=True)
    )
    names = sorted({name for name, _ in counts}, key=lambda name: (name not in largest, name))
    return [[name, *(counts[name, status] or "" for status in _STATUSES)] for name in names]
