import json
import re
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from cloneapp.web.face import initials

HOSTILE_NAME = 'Ada "</script><b>" Example'


def soup_of(client, path, **options):
    return BeautifulSoup(client.get(path, **options).text, "html.parser")


def tags_of(client, path, **options):
    soup = soup_of(client, path, **options)
    tags = [(tag.get("property") or tag.get("name"), tag["content"]) for tag in soup.select("meta[content]")]
    tags += [("canonical", link["href"]) for link in soup.select("link[rel=canonical]")]
    assert len(tags) == len(dict(tags))
    return dict(tags)


def sitemap_of(client):
    return [entry[0].text for entry in ElementTree.fromstring(client.get("/sitemap.xml").data)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Ada Example", "AE"),
        ("e\u0301lodie de la Tour", "ÉT"),
        ("Ada Example, PhD", "AE"),
        ("Ada (she/her)", "A"),
        ("山田 太郎", "山"),
        ("@kaityo256", "K"),
        ("42", "4"),
    ],
)
def test_initials(name, expected):
    assert initials(name) == expected


@pytest.mark.parametrize(
    ("path", "part"),
    [("/en/posts", "header.site"), ("/en/about", ".chat header"), ("/en/embed", ".chat header"), ("/en/fit", "main")],
)
def test_the_name_stands_beside_the_photo_or_the_initials(site, make_client, path, part):
    site.write("static/me.jpg", b"photo")
    with_photo = soup_of(make_client(photo="me.jpg", name=HOSTILE_NAME), path).select_one(part)
    assert with_photo.select_one("img.face")["src"].startswith("/static/me.jpg?v=")
    assert HOSTILE_NAME in with_photo.text
    assert soup_of(make_client(), path).select_one(f"{part} .face").text == "AE"


def test_the_bubble_is_given_the_face_and_the_sites_own_label(site, make_client):
    site.write("content/locales/de.toml", 'name = "Deutsch"\n[text]\nchat_title = "Frag mich"')
    client = make_client(name=HOSTILE_NAME, accent="#123456")
    response = client.get("/embed.js")
    owner = json.loads(re.match(r".*? = (.*);\n", response.text)[1])
    assert owner["locales"]["de"] == {"name": HOSTILE_NAME, "initials": "AE", "photo": "", "label": "Frag mich"}
    assert owner["color"] == "#123456"
    assert client.get("/embed.js", headers={"If-None-Match": response.headers["ETag"]}).status_code == 304


@pytest.mark.parametrize("page", ["about", "posts", "posts/kafka", "opinions/microservices", "fit", "contact"])
@pytest.mark.parametrize("locale", ["en", "fr", "ja"])
def test_each_page_describes_itself(sample, make_client, locale, page):
    client = make_client()
    tags = tags_of(client, f"/{locale}/{page}?utm_source=x")
    assert tags["canonical"] == tags["og:url"] == f"http://localhost/{locale}/{page}"
    assert tags["description"] == tags["og:description"] != ""
    assert tags["og:title"]
    assert client.get(tags["og:image"]).mimetype == "image/png"


def test_a_page_with_no_address_to_share_names_none(client):
    assert "canonical" not in tags_of(client, "/en/nope")
    assert "canonical" not in tags_of(client, "/en/embed")


def test_a_copy_names_its_original(site, make_client):
    tags = tags_of(make_client(post_url="https://blog.example/{slug}/"), "/fr/posts/kafka")
    assert tags["canonical"] == tags["og:url"] == "https://blog.example/kafka/"


def test_the_sitemap_lists_originals_only(site, make_client):
    site.post("en/draft.md", "Soon.", draft="true")
    site.post("en/copy.md", "Elsewhere.", published_url="https://blog.example/copy")
    site.post("en/r&d é.md", "Here.")
    site.write("content/answers/en.md", "## Any pets?\n\nA cat.")
    client = make_client(routes=["experience"])
    urls = sitemap_of(client)
    pages = [url.removeprefix("http://localhost/en/") for url in urls]
    assert pages[:5] == ["about", "contact", "posts", "answers", "posts/kafka"]
    assert len(pages) == 6
    assert [tags_of(client, url)["canonical"] for url in urls] == urls


@pytest.mark.parametrize(
    ("settings", "root"),
    [({}, "http://localhost/me"), ({"public_url": "https://ada.example/me/"}, "https://ada.example/me")],
)
def test_full_addresses_keep_a_proxys_prefix(site, make_client, settings, root):
    client = make_client(trusted_proxies=1, **settings)
    client.environ_base["HTTP_X_FORWARDED_PREFIX"] = "/me"
    assert {f"{root}/en/about", f"{root}/en/posts/kafka"} <= set(sitemap_of(client))
    assert tags_of(client, "/en/posts/kafka")["canonical"] == f"{root}/en/posts/kafka"
    assert {f"Sitemap: {root}/sitemap.xml", "Disallow: /me/owner"} <= set(client.get("/robots.txt").text.splitlines())
