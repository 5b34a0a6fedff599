"""`cloneapp sync` on one small blog, really built by Hugo, Jekyll and Pelican."""

import shutil
import subprocess
from contextlib import closing
from urllib.parse import unquote, urlsplit

import pytest
from lxml import html

from cloneapp.corpus import prose
from cloneapp.corpus.documents import list_passages
from tests.published import Published, held_posts
from tests.support import ROOT, require, run

BLOG = ROOT / "tests/generators"
COMMANDS = {
    "hugo": ["hugo", "--minify", "--destination", "public", "--baseURL", "URL/"],
    "jekyll": ["jekyll", "build", "--destination", "public", "--config", "_config.yml,url.yml"],
    "pelican": ["pelican", "content", "--output", "public", "--extra-settings", 'SITEURL="URL"'],
}
FEEDS = {"hugo": "posts/index.xml", "jekyll": "feed.xml", "pelican": "feeds/all.atom.xml"}
POSTS = {"Why we picked Kafka", "WIP: limits in Kanban"}


@pytest.fixture(scope="module", params=COMMANDS)
def built(request, tmp_path_factory):
    """The generator's blog, served on loopback. Its posts' headers are followed by the texts that all share."""
    require(shutil.which(request.param), request.param)
    folder = shutil.copytree(BLOG / request.param, tmp_path_factory.mktemp("blog") / request.param)
    for file in folder.rglob("*.md"):
        text = BLOG / "texts" / f"{file.stem.rpartition('-')[2]}.md"
        file.write_text(file.read_text() + "\n" + (text.read_text() if text.exists() else ""))
    with closing(Published()) as web:
        (folder / "url.yml").write_text(f"url: {web.url}")
        command = [
            word.replace("URL/", f"{web.url}/").replace('"URL"', f'"{web.url}"') for word in COMMANDS[request.param]
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        web.generator, web.folder = request.param, folder / "public"
        web.serve_folder(web.folder)
        yield web


@pytest.mark.parametrize("kind", ["site", "folder", "feed"])
def test_every_post_arrives_with_real_anchors_and_nothing_else_does(built, kind, tmp_path):
    sources = {
        "site": [built.url],
        "folder": [built.folder, "--url", built.url],
        "feed": [f"{built.url}/{FEEDS[built.generator]}"],
    }
    result = run("init", tmp_path, "--from", *sources[kind])
    assert result.exit_code == 0, result.output
    assert "Name: Ada Example" in result.output
    posts = {post.title: post for post in held_posts(tmp_path).values()}
    translated = {"Pourquoi Kafka"} if built.generator == "hugo" else set()
    if kind == "feed":  # its about page comes too, if the theme's home page links to it
        assert set(posts) - {"About"} == POSTS
    else:
        assert set(posts) == POSTS | translated | {"About"}

    kafka = posts["Why we picked Kafka"]
    assert (str(kafka.date), kafka.locale) == ("2021-03-04", "en")
    assert "```" in kafka.body and "consumer.seek(0)  # <from the start>" in kafka.body
    assert "> Queues are a waste of time." in kafka.body
    assert "Queues are a waste of time." not in prose.list_own_sentences(kafka.body)
    assert prose.list_own_sentences(kafka.body)[0] == "Our parcel tracking had outgrown cron."
    assert kafka.body.endswith("It cost us a week of work on call.")
    assert not [post for post in posts.values() if "SECRET" in f"{post.body} {post.excerpt}"]
    shows_tags = kind == "feed" or built.generator != "jekyll"  # Minima's pages show none
    assert ("queues" in kafka.tags) is shows_tags
    if translated and kind != "feed":
        assert (posts["Pourquoi Kafka"].locale, posts["Pourquoi Kafka"].translation_key) == (
            "fr",
            kafka.translation_key,
        )

    assert [bool(section.anchor) for section in kafka.sections] == [False, True, True]
    for passage in (passage for post in posts.values() for passage in list_passages(post)):
        address = urlsplit(passage.url)
        page = html.fromstring(built.pages[unquote(address.path)].decode())
        if address.fragment:
            assert page.get_element_by_id(unquote(address.fragment)).text_content()[:5] == passage.section.heading[:5]
    assert "0 added, 0 changed, 0 removed" in run("sync").output
