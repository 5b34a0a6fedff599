"""Where a post's citations lead, by `post_url`."""

import pytest

from cloneapp import SetupError
from cloneapp.settings import load_settings
from tests.corpus.test_posts import TEXT, read

SITE = "https://x.org"


@pytest.mark.parametrize(
    ("name", "header", "pattern", "address"),
    [
        ("AWS-Lambda.md", "", "/{path:hugo}/", "/aws-lambda/"),
        ("Tech Notes/My First Post!.md", "", "/{path:hugo}/", "/tech-notes/my-first-post/"),
        ("blog/2024-01-02-hello.md", "", "/{path:zola}/", "/blog/hello/"),
        ("Blog/2024-01-02_Été 1.2/index.md", "", "/{path:zola}/", "/Blog/ete-1-2/"),
        ("Distributed Systems.md", "", "/{path:quartz}", "/Distributed-Systems"),
        ("Q&A?.md", "", "/{path:quartz}", "/Q-and-A"),
        ("My Post v1.2.md", "", "/{path:astro}/", "/my-post-v12/"),
        ("My Post.md", "", "/{path}/", "/My%20Post/"),
        ("a.md", "title: L'été, déjà !", "/{title}.html", "/lete-deja.html"),
        ("a.md", "title: Été à Go - C/C++", "/{title:hugo}/", "/%C3%A9t%C3%A9-%C3%A0-go-cc++/"),
        ("a.md", "title: My Post", "/{slug_or_title:pelican}.html", "/my-post.html"),
        ("a.md", "title: My Post\nslug: Own.1", "/{slug_or_title:pelican}.html", "/Own.1.html"),
        ("a.md", "abbrlink: 0123", "/posts/{header.abbrlink}.html", "/posts/0123.html"),
        ("a.md", "id: 'A?b#c'", "/items/{header.id}", "/items/A%3Fb%23c"),
        ("a.md", "categories: [Dev, Go]", "/{header.categories:hugo}/{slug}", "/dev/go/a"),
        ("a.md", "", "/{locale:optional}/{slug}/", "/a/"),
        ("a.fr.md", "", "/{locale:optional}/{slug}/", "/fr/a/"),
        ("a.md", "published_url: https://x.org/true?p=1", "/{slug}/", "/true?p=1"),
    ],
)
def test_a_pattern_spells_an_address_as_its_generator_does(site, name, header, pattern, address):
    assert read(site, name, f"---\n{header}\n---\n{TEXT}", post_url=SITE + pattern).post.url == SITE + address


@pytest.mark.parametrize(
    ("mark", "text", "name", "pattern", "address"),
    [
        ("hugo.toml", "", "AWS Lambda.md", "/{path}/", "/aws-lambda/"),
        ("config.toml", 'base_url = "/"', "2024-01-02-Hello.md", "/{path}/", "/hello/"),
        ("quartz.config.ts", "", "Distributed Systems.md", "/{path}/", "/Distributed-Systems/"),
        ("hugo.toml", "", "AWS.md", "/{path:exact}/", "/AWS/"),
    ],
)
def test_the_spelling_follows_the_generator_beside_the_posts(site, mark, text, name, pattern, address):
    site.write(mark, text)
    assert read(site, name, TEXT, post_url=SITE + pattern).post.url == SITE + address


def test_a_post_that_lacks_the_key_is_cited_on_our_page(site):
    file = read(site, "a.md", TEXT, post_url=SITE + "/{header.abbrlink}")
    assert file.post.url == "/en/posts/a"
    assert "abbrlink" in file.problem.message


@pytest.mark.parametrize("field", ["name", "path:huge", "year:hugo", "header.", "slug.__class__"])
def test_an_unknown_field_is_refused(site, field):
    with pytest.raises(SetupError, match="post_url"):
        load_settings(site.path, post_url=f"{SITE}/{{{field}}}")
