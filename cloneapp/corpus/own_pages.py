"""Which document each of our own pages shows. A locale's pages also show what it has no translation of."""

from urllib.parse import unquote

from cloneapp.corpus.documents import Document
from cloneapp.corpus.links import page_url
from cloneapp.corpus.snapshot import Corpus


def own_path(document: Document, locale: str = "") -> str:
    """The path of the document's page here, among the pages of `locale`, or of its own language."""
    path = page_url(document.locale, document.slug) if document.kind == "post" else document.url
    return f"/{locale or document.locale}/{path.split('/', 2)[2]}"


def document_at(page: str, locale: str, corpus: Corpus) -> Document | None:
    """What `/{locale}/{page}` shows, for a decoded `page` such as `posts/kafka` or `answers`."""
    if page == "about":
        return corpus.persona(locale).document
    folder, _, slug = page.partition("/")
    for code in dict.fromkeys((locale, *corpus.written_locales, *corpus.locales)):
        if folder == "posts" and (file := corpus.blog.by_slug.get((code, slug))):
            return file.post
        for note in corpus.profile.notes:
            if unquote(note.url) == f"/{code}/{page}":
                return note
    return None


def translations_of(document: Document, corpus: Corpus) -> dict[str, Document]:
    """The document and its translations, by locale."""
    documents = corpus.blog.posts if document.kind == "post" else corpus.profile.notes
    return {other.locale: other for other in (*documents, document) if other.is_version_of(document)}


def among_pages_of(locale: str, url: str, corpus: Corpus) -> str:
    """Moves a link to one of our documents among the pages of `locale`, if the same text is shown there."""
    path, mark, fragment = url.partition("#")
    code, _, page = path.removeprefix("/").partition("/")
    if code == locale or code not in corpus.locales:
        return url
    if page == "about" and not fragment:  # a link to the page in that language, not to a part of the persona
        return url
    document = document_at(unquote(page), code, corpus)
    if document and document is document_at(unquote(page), locale, corpus):
        return f"/{locale}/{page}{mark}{fragment}"
    return url
