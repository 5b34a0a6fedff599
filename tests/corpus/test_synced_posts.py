import pytest
import yaml

from cloneapp.answering.events import Question
from cloneapp.answering.pipeline import preview
from tests.support import ask, run

TEXT = "I set limits on work in progress, and our Kanban board began to flow."


def synced(site, name, url, body=TEXT, **header):
    header = yaml.safe_dump({"published_url": url, "title": "Limits", "lang": "en", **header})
    site.write(f"data/synced/example.org/{name}", f"---\n{header}---\n{body}")


def files(make_clone, **settings):
    found = make_clone(**settings).library.corpus.blog.files
    return {file.path.removeprefix("data/synced/example.org/"): file for file in found if "synced" in file.path}


def test_a_synced_post_is_cited_at_its_address_and_no_draft_is_guessed(site, make_clone):
    url = "https://example.org/drafts/wip/"
    synced(site, "drafts/_wip.md", url, title="WIP: limits in Kanban", tags=["draft"], date="2099-01-01")
    done = ask(make_clone(post_url="https://else.example/{slug}"), "Have you used Kanban?")
    assert done.related[0].url == url


def test_a_site_needs_no_posts_folder(site, make_client):
    (site.path / "posts").rename(site.path / "away")
    client = make_client()
    synced(site, "a.md", "https://example.org/2020/limits.html")
    client.clone.library.refresh()
    assert "Kanban" in client.get("/en/posts/limits").text


def test_the_state_of_sync_is_not_read(site, make_clone):
    for name in (".state.json", "state.json", ".a.md", ".partial/a.md", "example.org.json"):
        site.write(f"data/synced/example.org/{name}", "{}")
    assert files(make_clone) == {}


@pytest.mark.parametrize("url", ["javascript:alert(1)", "/a/", "ftp://example.org/a", "https://", ""])
def test_a_published_url_is_a_web_address(site, make_clone, url):
    synced(site, "a.md", url)
    file = files(make_clone)["a.md"]
    assert file.status == "error"
    assert "published_url" in file.problem.message


@pytest.mark.parametrize("settings", [{"exclude": ["life"]}, {"exclude": ["/life/*"]}, {"include": ["work/**"]}])
def test_include_and_exclude_match_the_address(site, make_clone, settings):
    synced(site, "a.md", "https://example.org/life/a/")
    synced(site, "life/b.md", "https://example.org/work/b/")
    statuses = {name: file.status for name, file in files(make_clone, **settings).items()}
    assert statuses == {"a.md": "skipped", "life/b.md": "published"}


def test_slugs_come_from_the_address_and_differ(site, make_clone):
    for number, path in enumerate(["a/notes/", "b/notes/index.html", "?p=12", "", "%C3%A9t%C3%A9.html"]):
        synced(site, f"{number}.md", f"https://example.org/{path}")
    slugs = [file.post.slug for file in files(make_clone).values()]
    assert slugs[1].startswith("notes-")
    assert slugs[:1] + slugs[2:] == ["notes", "p-12", "home", "été"]


def test_a_reader_gets_one_of_the_translations(site, make_clone):
    synced(site, "en.md", "https://example.org/limits/", translations=["https://example.org/fr/limites"])
    synced(site, "fr.md", "https://example.org/fr/limites/", lang="fr")
    synced(site, "de.md", "https://example.org/de/x/", lang="de", translations=["https://example.org/limits/"])
    corpus = make_clone().library.corpus
    assert [post.slug for post in corpus.posts("fr")] == ["kafka", "limites"]
    assert [post.slug for post in corpus.posts("de")] == ["kafka", "x"]


def test_a_page_is_cited_but_is_not_a_latest_post(site, make_clone):
    synced(
        site, "projects.md", "https://example.org/projects/", title="My Kanban projects", kind="page", date="2024-01-01"
    )
    clone = make_clone()
    assert [post.slug for post in clone.library.corpus.posts("en")] == ["kafka"]
    assert ask(clone, "Have you used Kanban?").related[0].url == "https://example.org/projects/"


def test_check_warns_of_a_post_that_is_held_twice(site):
    assert "same posts" not in run("check").output
    synced(site, "a.md", "https://example.org/kafka/", title="Why we picked Kafka")
    assert "hold the same posts (1), such as en/kafka.md" in run("check").output


def test_a_page_reaches_claude(site, make_clone, claude):
    synced(site, "projects.md", "https://example.org/projects/", title="My Kanban projects", kind="page")
    ask(make_clone(triage_model=""), "Have you used Kanban?")
    assert "our Kanban board" in str(claude.requests)


@pytest.mark.parametrize("filler", ["", "Some words go by. " * 40])
def test_claude_gets_the_right_section_and_no_invented_anchor_when_headings_have_no_id(site, make_clone, filler):
    body = f"An opening.\n\n## Notes\n\nOn tea.\n\n## Notes\n\n{filler}On Kanban.\n\n## Last {{#end}}\n\nThe end."
    synced(site, "a.md", "https://example.org/a/", body)
    prompt = preview(make_clone(section_chars=300, overlap_chars=0), Question("Have you used Kanban?", "en"))
    passages = [excerpt.passage for excerpt in prompt.excerpts]
    assert f"{filler}On Kanban." in [passage.text for passage in passages]
    assert {passage.url for passage in passages} == {"https://example.org/a/", "https://example.org/a/#end"}


@pytest.mark.parametrize(
    ("glob", "left_out"),
    [
        ("notes/été", {"page", "below"}),
        ("notes/été/**", {"page", "below"}),
        ("/notes/%C3%A9t%C3%A9/", {"page", "below"}),
        ("https://example.org/notes/%C3%A9t%C3%A9/#top", {"page", "below"}),
        ("http://www.Example.org/notes/**", {"page", "below", "beside"}),
        ("https://example.org/?p=12", {"numbered"}),
        ("*.html", set()),
        ("https://other.example/notes/**", set()),
    ],
)
def test_exclude_names_a_page_by_its_path_or_its_address(site, make_clone, glob, left_out):
    paths = {"page": "notes/été/", "below": "notes/été/2/", "beside": "notes/étés/", "numbered": "?p=12", "x": "?p=1"}
    for name, path in paths.items():
        synced(site, f"{name}.md", f"https://example.org/{path}")
    found = files(make_clone, exclude=[glob])
    assert {name.removesuffix(".md") for name, file in found.items() if file.status == "skipped"} == left_out
