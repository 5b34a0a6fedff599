"""A visitor reaches the page that they mean, and keeps their language on the way."""

import pytest
from bs4 import BeautifulSoup

from tests.support import HTMX

FRENCH = {"Accept-Language": "fr"}


@pytest.fixture
def client(sample, make_client):
    sample.write("content/answers/en.md", "## Do you own a kayak?\n\nYes, a yellow kayak.")
    sample.post("fr/lien.md", "Voir [ceci](../ja/working-in-fukuoka.md).", title="Un lien")
    return make_client()


def soup_of(client, path):
    return BeautifulSoup(client.get(path).text, "html.parser")


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/en/about/", "/en/about"),
        ("/about", "/fr/about"),
        ("/about/", "/fr/about"),
        ("/about.html", "/fr/about"),
        ("/index.html", "/fr/about"),
        ("/ja/index.html", "/ja/about"),
        ("/en-GB/about", "/en/about"),
        ("/JA/posts/", "/ja/posts"),
        ("/fit", "/fr/fit"),
        ("/contact/?after=a%20b", "/fr/contact?after=a%20b"),
        ("/posts", "/fr/posts"),
        ("/posts/kafka/", "/fr/posts/kafka"),
        ("/en/posts/kafka/index.html", "/en/posts/kafka"),
        ("/opinions/microservices", "/fr/opinions/microservices"),
        ("/healthz/", "/healthz"),
    ],
)
def test_a_near_address_leads_to_its_page(client, path, page):
    response = client.get(path, headers=FRENCH, follow_redirects=True)
    assert (response.status_code, response.request.full_path.rstrip("?")) == (200, page)


def test_a_redirect_that_depends_on_the_browser_is_not_permanent(client):
    response = client.get("/about")
    assert (response.status_code, response.headers["Vary"]) == (302, "Accept-Language")


@pytest.mark.parametrize(
    "path", ["/nope/", "/xx/about/", "/en/posts/nope/", "/%2Fother.example/", "/%5Cother.example/"]
)
def test_any_other_address_is_not_found(client, path):
    assert client.get(path, follow_redirects=True).status_code == 404


def test_an_untranslated_post_opens_in_the_visitors_interface(client):
    link = soup_of(client, "/fr/posts").select_one("a[href$=working-in-fukuoka]")["href"]
    page = soup_of(client, link)
    assert (page.html["lang"], page.article["lang"]) == ("fr", "ja")
    assert "japonais" in page.select_one("main > .meta").text
    assert page.select_one("link[rel=canonical]")["href"] == "http://localhost/ja/posts/working-in-fukuoka"
    assert [link["hreflang"] for link in page.select("link[rel=alternate]")] == ["ja"]


@pytest.mark.parametrize("path", ["/ja/posts/working-in-fukuoka", "/en/answers"])
def test_the_language_switch_stays_on_an_untranslated_text(client, path):
    original = soup_of(client, path)
    pages = [soup_of(client, link["href"]) for link in original.select(".languages a")]
    assert [page.html["lang"] for page in pages] == ["en", "fr", "ja"]
    assert {page.article.p.find_next("p").text for page in pages} == {original.article.p.find_next("p").text}


def test_links_in_posts_and_answers_keep_the_interface(client):
    assert soup_of(client, "/fr/posts/lien").article.a["href"] == "/fr/posts/working-in-fukuoka"
    answer = client.post("/fr/ask", data={"question": "Do you own a kayak?"}, headers=HTMX).text
    assert 'href="/fr/answers#' in answer
    assert 'href="/en/' not in answer


def test_a_translation_under_another_slug_is_preferred(site, make_client):
    site.post("fr/kafka.md", "Le rejeu.", slug="pourquoi-kafka")
    assert make_client().get("/fr/posts/kafka").location == "/fr/posts/pourquoi-kafka"
