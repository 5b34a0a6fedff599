"""What docs/customizing.md promises to a site's own templates."""

import re

import pytest
from bs4 import BeautifulSoup

from tests.support import ROOT

DOC = (ROOT / "docs/customizing.md").read_text(encoding="utf-8")
# Names may be added here, and never taken away.
PROMISED = {
    "Blocks of `base.html`": "lang title head body header layout main",
    "Templates to include": "header.html metadata.html scripts.html notice.html chat/panel.html chat/open_post.html",
    "Globals": "say locale settings asset mounted face translations example_questions document_html is_embedded",
    "Endpoints for `url_for`": "pages.about pages.posts pages.embed chat.ask fit.form fit.analyse contact.form theme",
    "Ids in the chat": "ask-my-clone chat-log chat-form chat-state chat-send chat-stop chat-new chat-spoken chat-cut notice",
    "Ids on the fit page": "fit-report offer notice",
}


def about_page(site, make_client, template):
    site.write("templates/pages/about.html", template)
    response = make_client().get("/en/about")
    assert response.status_code == 200
    return response.text


@pytest.mark.parametrize("kind", PROMISED)
def test_the_doc_lists_what_is_promised(kind):
    row = re.search(rf"^\| {re.escape(kind)} \|(.*)", DOC, re.MULTILINE)[1]
    assert re.findall("`(.+?)`", row) == PROMISED[kind].split()


@pytest.mark.parametrize("block", PROMISED["Blocks of `base.html`"].split())
def test_each_block_can_be_filled(site, make_client, block):
    template = '{% extends "base.html" %}{% block ' + block + " %}MINE{% endblock %}"
    assert "MINE" in about_page(site, make_client, template)


def test_each_template_global_and_endpoint_is_there(site, make_client):
    lines = ['{% include "' + name + '" %}' for name in PROMISED["Templates to include"].split()]
    lines += ["{{ 'MISSING' if " + name + " is undefined }}" for name in PROMISED["Globals"].split()]
    lines += ["{{ url_for('" + name + "') }}" for name in PROMISED["Endpoints for `url_for`"].split()]
    assert "MISSING" not in about_page(site, make_client, "\n".join(lines))


def test_the_calls_give_what_the_doc_says(site, make_client):
    site.write("content/persona/fr.md", "Bonjour.")
    template = "{{ face().name }} {{ face().initials }} [{{ face().photo }}] {{ translations(none)[1] | dictsort }}"
    page = BeautifulSoup(about_page(site, make_client, template), "html.parser").text
    assert page == "Ada Example AE [] [('code', 'fr'), ('exact', True), ('name', 'Français'), ('url', '/fr/about')]"


@pytest.mark.parametrize(("path", "kind"), [("/en/about", "Ids in the chat"), ("/en/fit", "Ids on the fit page")])
def test_each_id_is_there(client, path, kind):
    assert set(PROMISED[kind].split()) <= set(re.findall(r' id="(.+?)"', client.get(path).text))


def test_the_docs_example_works(site, make_client):
    site.write("templates/header.html", re.search(r"```jinja\n(.*?)```", DOC, re.DOTALL)[1])
    assert '<a href="https://example.org/">Ada Example</a>' in make_client().get("/en/posts").text


def test_a_page_that_describes_itself_is_not_described_twice(site, make_client):
    template = '{% extends "base.html" %}{% block head %}<meta name="description" content="Mine">{% endblock %}'
    assert about_page(site, make_client, template).count('name="description"') == 1
