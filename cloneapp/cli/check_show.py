"""`cloneapp check --show`: the text that the clone may use from one file."""

from pathlib import Path

from cloneapp import SetupError
from cloneapp.corpus.documents import Document
from cloneapp.corpus.profile import GOALS_FILE, STYLE_FILE
from cloneapp.corpus.snapshot import Corpus


def usable_text(corpus: Corpus, given_path: str) -> str:
    """All that the clone may use from the file. Raises SetupError, with the reason, when that is nothing."""
    texts, reasons = _texts_by_path(corpus), _reasons_by_path(corpus)
    for path in _possible_paths(given_path, corpus):
        if path in texts:
            if not texts[path]:
                raise SetupError(f"The clone uses nothing from {path}. It is not filled in.")
            return texts[path]
        if path in reasons:
            raise SetupError(f"The clone uses nothing from {path}. {reasons[path]}")
    raise SetupError(f"The clone reads no file called {given_path}. Give a path as cloneapp check --json lists it.")


def _possible_paths(given_path: str, corpus: Corpus) -> list[str]:
    """What the path may stand for: a file from here, from the site or from `posts_dir`."""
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


def _texts_by_path(corpus: Corpus) -> dict[str, str]:
    profile = corpus.profile
    texts = {document.path: _labelled_text(document) for document in (*corpus.blog.posts, *profile.notes)}
    for answer in profile.unlisted:
        texts[answer.path] = f"{texts.get(answer.path, '')}\n\nOnly when asked:\n{answer.body}".lstrip()
    for persona in profile.personas.values():
        texts[persona.document.path] = _labelled_text(persona.document, Name=persona.name, Tagline=persona.tagline)
    if profile.style:
        texts[STYLE_FILE] = profile.style
    if profile.goals:
        texts[GOALS_FILE] = "\n".join(f"- {'done' if goal.done else 'open'}: {goal.text}" for goal in profile.goals)
    return texts


def _labelled_text(document: Document, **first_fields: str) -> str:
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


def _reasons_by_path(corpus: Corpus) -> dict[str, str]:
    """Why each unused file is not used."""
    reasons = {file.path: file.reason for file in corpus.blog.files if file.reason}
    errors = {problem.path: f"Line {problem.line}: {problem.message}" for problem in corpus.problems if problem.fatal}
    return {**reasons, **corpus.profile.left_out, **errors}
