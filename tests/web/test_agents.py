import json
import re

import pytest

from tests.support import PERSONA

PUBLIC = "https://clone.example.org"


def links_in(text):
    return re.findall(r"^- \[(?:[^\[\]\\]|\\.)+\]\((\S+?)\)(?:: .+)?$", text, re.M)


def json_ld(page):
    return [json.loads(text) for text in re.findall(r'<script type="application/ld\+json">(.*?)</script>', page)]


def test_llms_txt_has_the_usual_shape_and_its_links_work(sample, make_client):
    client = make_client(public_url=PUBLIC)
    text = client.get("/llms.txt").text
    assert re.match(r"# \S.*\n\n> \S", text)
    assert "fictional" in text
    items = [line for line in text.partition("\n## ")[2].splitlines()[1:] if line and not line.startswith("## ")]
    assert len(links_in(text)) == len(items) > 10
    for link in set(links_in(text)) - {f"{PUBLIC}/mcp", f"{PUBLIC}/api/chat"}:
        assert link.startswith(PUBLIC)
        assert client.get(link.removeprefix(PUBLIC)).status_code == 200, link


def test_a_title_stays_text_in_llms_txt(site, make_client):
    site.post("en/odd (1).md", "Words.", title='"a](https://evil.example) <b> [x"')
    links = links_in(make_client(post_url="https://example.org/{slug:exact}").get("/llms.txt").text)
    assert "https://example.org/odd%20%281%29" in links
    assert not any("evil" in link for link in links)


def test_a_long_blog_is_cut_and_says_where_the_rest_is(site, make_client):
    for number in range(201):
        site.post(f"en/p{number}.md", f"Words {number}.")
    text = make_client().get("/llms.txt").text
    assert text.count("/en/posts/") == 200
    assert "[All posts](http://localhost/en/posts)" in text


def test_the_persona_is_offered_as_markdown(site, make_client):
    site.write("content/persona/fr.md", "## Faits\n\n- **Préavis** : trois mois\n")
    client = make_client(tagline="Back ends & <queues>", links={"GitHub": "https://github.com/ada"})
    response = client.get("/en/about.md")
    assert response.content_type == "text/markdown; charset=utf-8"
    assert response.text.startswith("# Ada Example\n\n> Back ends & \\<queues\\>\n")
    for part in ("- [GitHub](https://github.com/ada)", "- **Location**: Leeds, UK", "trois mois", "/en/contact"):
        assert part in response.text
    assert 'type="text/markdown" href="/en/about.md"' in client.get("/en/about").text
    assert client.get("/xx/about.md").status_code == 404


@pytest.mark.parametrize("path", ["/llms.txt", "/en/about.md"])
def test_nothing_private_or_only_when_asked_is_listed(site, make_client, path):
    site.write("content/persona/en.md", f"{PERSONA}\n<!-- SECRET -->\n")
    site.write("content/answers/en.md", "## Why SECRET? {# only when asked #}\n\nMy SECRET manager.\n")
    site.write("data/profile/en.md", "A SECRET draft.")
    site.post("en/draft.md", "SECRET", title="SECRET", draft="true")
    text = make_client().get(path).text
    assert "Ada Example" in text
    assert "SECRET" not in text


def test_the_about_page_is_a_profile_page(site, make_client):
    site.write("static/me.png", b"png")
    name, links = 'Ada "</script><b>" Example', {"GitHub": "https://github.com/ada", "Mail": "mailto:ada@example.org"}
    client = make_client(name=name, tagline="Back ends", photo="me.png", links=links, public_url=PUBLIC)
    (page,) = json_ld(client.get("/en/about").text)
    assert page["@type"] == "ProfilePage"
    assert page["mainEntity"].pop("image").startswith(f"{PUBLIC}/static/me.png")
    assert page["mainEntity"] == {
        "@type": "Person",
        "name": name,
        "description": "Back ends",
        "url": f"{PUBLIC}/en/about",
        "sameAs": ["https://github.com/ada"],
    }
    assert json_ld(client.get("/en/posts/kafka").text) == []


def test_a_site_with_no_name_claims_no_person(make_client):
    client = make_client()
    assert json_ld(client.get("/en/about").text) == []
    assert client.get("/llms.txt").status_code == client.get("/en/about.md").status_code == 200
