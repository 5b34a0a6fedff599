"""Reads, previews and saves the persona of one language."""

from cloneapp.background import offload
from cloneapp.corpus.persona import Persona
from cloneapp.corpus.profile import read_trial_persona
from cloneapp.corpus.snapshot import Corpus
from cloneapp.owner.editing import Edit, NotSaved, SiteFile, change_files, read_file
from cloneapp.settings import Settings


def list_languages(corpus: Corpus) -> list[str]:
    """Return the languages that have a persona, the default one first."""
    default = corpus.settings.default_locale
    return sorted(corpus.profile.personas, key=lambda code: (code != default, code)) or [default]


def read_persona_file(corpus: Corpus, locale: str) -> SiteFile:
    """Read the file that holds a language's persona, or that would. Raises NotSaved."""
    persona = corpus.profile.personas.get(locale)
    return read_file(corpus.settings, persona.document.path if persona else f"content/persona/{locale}.md")


def try_persona(settings: Settings, locale: str, text: str) -> Persona:
    """Read a text as the site would read it from the persona's file. Raises NotSaved if it would not be used."""
    try:
        settings.data.mkdir(exist_ok=True)
        profile = offload(lambda: read_trial_persona(settings, settings.data, f"{locale}.md", text))
    except OSError as error:
        raise NotSaved(f"The server cannot write in data/ ({error.strerror}). Fix that, and try again.") from None
    if not profile.personas:
        reasons = (*profile.left_out.values(), *(problem.message for problem in profile.problems if problem.fatal))
        raise NotSaved(f"The clone could not use this text. {reasons[0]}")
    return next(iter(profile.personas.values()))


def save_persona(corpus: Corpus, locale: str, text: str, version: str, what: str = "") -> None:
    """Replace a language's persona, or delete it for an empty text. Raises Conflict or NotSaved.

    `what` names the part that was edited, for the Undo button.
    """
    name = read_persona_file(corpus, locale).name
    if text:
        try_persona(corpus.settings, locale, text)
    what = what or f"your persona ({corpus.locales[locale].name})"
    summary = f"{'Saved' if text else 'Deleted'} {what}"
    change_files(corpus.settings, summary, Edit(name, f"{text}\n" if text else None, version))
