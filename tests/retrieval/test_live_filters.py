"""A running server follows `include` and `exclude` with no reload."""

import pytest

from cloneapp.retrieval import live_settings

TOML = "content/site.toml"


@pytest.fixture(autouse=True)
def _no_wait(monkeypatch):
    monkeypatch.setattr(live_settings, "sleep", lambda _: None)


def posts_after(library, site, settings):
    site.write(TOML, settings)
    library.refresh()
    return [post.path for post in library.corpus.blog.posts]


def test_a_post_goes_and_returns(site, make_clone):
    library = make_clone().library
    assert posts_after(library, site, 'exclude = ["kafka.md"]') == []
    assert not (site.path / "data/cache/posts.zip").exists()
    assert posts_after(library, site, "") == ["en/kafka.md"]
    assert posts_after(library, site, 'include = ["fr"]') == []


@pytest.mark.parametrize("edit", ['exclude = ["kafka.md"', 'posts_dir = "content"'])
def test_a_damaged_file_or_another_blogs_filters_publish_nothing(site, make_clone, edit):
    site.write(TOML, 'exclude = ["kafka.md"]')
    assert posts_after(make_clone().library, site, edit) == []


def test_a_file_that_is_being_written_publishes_nothing(site, make_clone, monkeypatch):
    site.write(TOML, 'exclude = ["kafka.md"]')
    library = make_clone().library
    monkeypatch.setattr(live_settings, "sleep", lambda _: site.write(TOML, 'exclude = ["kafka.md", "more"]'))
    assert posts_after(library, site, "") == []


def test_a_value_given_to_create_app_wins(site, make_clone):
    assert posts_after(make_clone(exclude=["kafka.md"]).library, site, 'exclude = ["other"]') == []
