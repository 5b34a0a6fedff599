"""Makes a draft of the persona from its sources, with no model."""

from collections.abc import Sequence

from cloneapp import SetupError
from cloneapp.cv.drafts import Draft
from cloneapp.cv.persona import collect_resume_words, join_lines, write_open_topics, write_resume
from cloneapp.cv.resume import merge_resumes
from cloneapp.cv.sources import Source
from cloneapp.languages.identify import detect_language
from cloneapp.languages.plurals import format_count
from cloneapp.settings import Settings


def draft_as_written(sources: Sequence[Source], default_language: str) -> Draft:
    """Lay out the sources that have fields, and keep the others' text whole. Raises SetupError for a scan."""
    refuse_scans(sources)
    notes = [
        f"{source.name} has {format_count(source.scanned_pages, 'page')} with no text. Only Claude can read a scan."
        for source in sources
        if source.scanned_pages
    ]
    if not all(source.resume for source in sources):
        notes.append("The text is kept whole. To have it laid out, with a key: cloneapp profile FILE --with-claude")
    resumes = [source.resume for source in sources if source.resume]
    resume = merge_resumes(resumes)
    texts = [source for source in sources if not source.resume]
    longest_lines = sorted((line for source in texts[:1] for line in source.text.split("\n")), key=len, reverse=True)
    language = (
        detect_language(collect_resume_words(resume) if resumes else ". ".join(longest_lines)) or default_language
    )
    parts = [source.markdown for source in texts]
    if resumes:
        laid_out = join_lines(line.markdown for line in write_resume(resume, language))
        parts = [laid_out, *(text if text.startswith("## ") else f"## CV\n\n{text}" for text in parts)]
    else:
        parts.append(join_lines(line.markdown for line in write_open_topics(language)))
    return Draft(
        language,
        body="\n\n".join(parts),
        source_text=join_file_texts(sources),
        name=next(filter(None, (resume.basics.name, *(source.owner_name for source in sources))), ""),
        tagline=resume.basics.label,
        left_out=tuple(detail for source in sources for detail in source.left_out),
        notes=tuple(notes),
    )


def require_key(settings: Settings) -> None:
    """Raise SetupError if the site cannot call Claude."""
    if not settings.claude_key:
        raise SetupError("--with-claude needs ANTHROPIC_API_KEY, in the environment or in the site's .env.")


def refuse_scans(sources: Sequence[Source]) -> None:
    """Raise SetupError for a source that only Claude can read."""
    for source in sources:
        if not source.text:
            raise SetupError(f"{source.name} is a scan, with no text. Use --with-claude, or give the original file.")


def join_file_texts(sources: Sequence[Source]) -> str:
    """Return the text of the files. Pages are under `data/synced` already, and go from there when withdrawn."""
    return "\n\n".join(source.text for source in sources if not source.is_page)
