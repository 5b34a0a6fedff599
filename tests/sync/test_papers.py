"""`cloneapp sync` on PDFs that the owner names."""

import io

import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from cloneapp.sync import limits
from tests.published import held_posts, names, page, sync
from tests.support import ask

LINES = [
    "Ada Example and Bo Other", "Abstract", "We schedule zeppelins with a queue, and we mea-", "sure the *delay* of each.",
    "1 Introduction", "Airships wait at their masts for a very long time.", "References", "Cy Third. I hate queues. 2001.",
]  # fmt: skip


def pdf(title="Queues for Airships", lines=LINES, password="", **details):
    writer = pypdf.PdfWriter()
    sheet = writer.add_blank_page(600, 800)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(name) for key, name in font.items()})}
    sheet[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    content = DecodedStreamObject()
    shown = "".join(f"BT /F 10 Tf 50 {700 - 14 * row} Td ({line}) Tj ET\n" for row, line in enumerate(lines))
    content.set_data(f"BT /F 20 Tf 50 750 Td ({title}) Tj ET\n{shown}".encode())
    sheet.replace_contents(content)
    writer.add_metadata({f"/{key}": value for key, value in details.items()})
    if password:
        writer.encrypt(password)
    writer.write(output := io.BytesIO())
    return output.getvalue()


def save(site, name, content):
    path = site.write(name, "")
    path.write_bytes(content)
    return path


def test_a_file_becomes_a_paper_on_a_page_of_ours(site, web, make_client):
    sync(save(site, "papers/Été 2021.pdf", pdf(Title="Microsoft Word - v3")))
    (paper,) = held_posts(site.path).values()
    assert (paper.genre, paper.title, paper.locale) == ("paper", "Queues for Airships", "en")
    assert [section.heading for section in paper.sections] == ["", "Abstract", "1 Introduction"]
    assert "we measure the \\*delay\\* of each." in paper.body
    assert "I hate queues" not in paper.body
    client = make_client()
    assert client.clone.library.corpus.posts("en") == []
    assert "We schedule zeppelins" in client.get(paper.url).text
    assert "Queues for Airships" in repr(ask(client.clone, "Did you schedule zeppelins with a queue?"))
    assert "1 unchanged" in sync()


@pytest.mark.parametrize(
    ("source", "url", "cited"),
    [
        ("papers", "https://example.org/pdf", "https://example.org/pdf/2021/a%20b.PDF"),
        ("papers/2021/a b.PDF", "https://example.org/pdf/", "https://example.org/pdf/a%20b.PDF"),
        ("papers/2021/a b.PDF", "https://doi.example/10.1/abc", "https://doi.example/10.1/abc"),
    ],
)
def test_url_says_where_a_paper_is_cited(site, web, source, url, cited):
    save(site, "papers/2021/a b.PDF", pdf())
    sync(site.path / source, "--url", url)
    assert list(held_posts(site.path)) == [cited]


def test_a_folder_gives_its_papers_and_says_why_not_the_rest(site, web):
    files = {
        "a.pdf": pdf(), "drafts/b.pdf": pdf(), "Ada_CV.pdf": pdf(lines=["Born 1990"]), "scan.pdf": pdf("", []),
        "ada.pdf": pdf("Curriculum Vitae", ["Born 1990"]), "me.pdf": pdf("Ada", ["Education", "Leeds", "Work Experience"]),
        "locked.pdf": pdf(password="x"), "fake.pdf": b"Hello",
        "cut.pdf": pdf()[:200],
    }  # fmt: skip
    for name, content in files.items():
        save(site, f"papers/{name}", content)
    (site.path / "papers/link.pdf").symlink_to(save(site, "private.pdf", pdf()))
    output = sync(site.path / "papers", exit_code=1)
    assert names(site) == ["a"]
    for reason in ("Left out 3: a CV", "a draft", "such as a scan", "password", "not a PDF", "cut.pdf is damaged"):
        assert reason in output


@pytest.mark.parametrize("source", ["papers", "papers/a.pdf"])
def test_a_deleted_file_is_withdrawn_and_returns(site, web, source):
    file = save(site, "papers/a.pdf", pdf())
    sync(site.path / source)
    file.unlink()
    assert "1 removed" in sync()
    assert names(site) == []
    file.write_bytes(pdf())
    sync()
    assert names(site) == ["a"]


@pytest.mark.parametrize("path", ["/a.pdf", "/pdf/2101.1"])
@pytest.mark.parametrize(("answer", "is_kept"), [((404, {}), False), (page("Sign in"), False), ((500, {}), True)])
def test_a_paper_at_an_address_is_withdrawn_as_a_post_is(site, web, path, answer, is_kept):
    web.pages[path] = pdf()
    sync(web.url + path)
    assert held_posts(site.path)[web.url + path].genre == "paper"
    web.requests.clear()
    sync()
    assert web.requests == [(path, 304)]
    web.pages[path] = answer
    sync(exit_code=int(is_kept))
    assert bool(names(site)) is is_kept


def test_a_sites_pdfs_are_never_read(site, web):
    site.write("public/index.html", page("Home", '<a href="/a/">A</a> <a href="/paper.pdf">Paper</a>'))
    site.write("public/a/index.html", page("A"))
    save(site, "public/paper.pdf", pdf())
    web.serve_folder(site.path / "public")
    assert "--url" in sync(site.path / "public", exit_code=1)
    sync(site.path / "public", "--url", "https://example.org")
    for file in site.path.glob("public/**/*.html"):
        file.unlink()
    sync(exit_code=1)
    sync(web.url)
    assert names(site) == ["a", "a"]
    assert "/paper.pdf" not in dict(web.requests)


@pytest.mark.parametrize(("limit", "message"), [("MAX_PDF_PAGES", "0 pages"), ("MAX_PDF_BYTES", "0 MB")])
def test_past_a_limit_it_is_refused(site, web, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 0)
    assert f"over the limit of {message}" in sync(save(site, "a.pdf", pdf()), exit_code=1)
