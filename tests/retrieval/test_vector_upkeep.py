"""The server fetches the local model and keeps its vectors up to date by itself."""

import shutil
import subprocess
import sys

import httpx
import pytest

from cloneapp.retrieval import upkeep
from cloneapp.retrieval.build import build_lock
from tests.hub import NAME, FakeHub
from tests.support import chat_body, eventually, run, serving


@pytest.fixture
def hub(site, tiny_model, monkeypatch):
    """For the processes that a test starts, which begin with an empty cache."""
    hub = FakeHub(site.path / tiny_model)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    monkeypatch.setenv("HF_HUB_CACHE", str(site.path / "hub"))
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    monkeypatch.setenv("CLONE_LOCAL_MODEL", NAME)
    yield hub
    hub.close()


@pytest.fixture
def start(make_client, monkeypatch):
    monkeypatch.setattr(upkeep, "POLL_SECONDS", 0.02)

    def start(**settings):
        client = make_client(**settings)
        client.get("/en/about")
        return client.clone.library

    return start


def described(site, locale="en"):
    file = site.path / f"data/embeddings/{locale}.json"
    return file.read_text() if file.exists() else ""


def answers(server):
    return "Kafka" in httpx.post(f"{server.url}/api/chat", json=chat_body("Why did you pick Kafka?"), timeout=30).text


def cloneapp(*arguments):
    return subprocess.run([sys.executable, "-m", "cloneapp", *arguments], capture_output=True, text=True)


def test_serve_answers_at_once_then_downloads_and_builds_in_one_worker(site, hub):
    hub.is_open.clear()
    with serving(site.path) as server:
        assert answers(server)
        assert not described(site)
        hub.is_open.set()
        eventually(lambda: "Kafka" in described(site), 60)
        site.post("en/new.md", "Bicycles are fine.")
        eventually(lambda: "Embedded 1 passages" in server.log.read_text(), 60)
        assert httpx.get(f"{server.url}/healthz").json()["status"] == "ready"
    assert server.log.read_text().count("Embedded 5 passages") == 1
    assert "WARNING" not in server.log.read_text()
    assert hub.downloads.count("model.safetensors") == 1


def test_with_no_network_serve_says_one_line_and_answers(site, hub):
    hub.close()
    with serving(site.path) as server:
        eventually(lambda: "cannot be reached" in server.log.read_text(), 60)
        assert answers(server)
        assert httpx.get(f"{server.url}/healthz").json()["status"] == "ready"
    assert server.log.read_text().count("WARNING") == 1
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize("names_errors", [True, False], ids=["hub", "mirror"])
def test_index_downloads_once(site, hub, names_errors):
    hub.names_errors = names_errors
    assert f"Downloading {NAME}" in cloneapp("index").stderr
    hub.close()
    again = cloneapp("index")
    assert (again.stderr.strip(), "0 newly embedded" in again.stdout) == ("", True)


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(site, hub, tiny_model):
    site.write(f"{tiny_model}/config.json", '{"model_type": "mpnet"}')
    assert "its architecture is mpnet" in cloneapp("index").stderr
    assert "model.safetensors" not in hub.downloads


def test_an_unknown_name_is_named(site, hub, monkeypatch):
    monkeypatch.setenv("CLONE_LOCAL_MODEL", "example/typo")
    assert "neither a folder nor a public model" in cloneapp("index").stderr


def test_offline_index_names_the_way_out(site, monkeypatch):
    monkeypatch.setenv("CLONE_LOCAL_MODEL", NAME)
    assert "set local_model to a folder" in run("index").stderr


def test_vectors_follow_the_persona_drafts_and_languages(site, tiny_model, start):
    site.post("fr/ete.md", "Les développeurs migrent en été.")
    site.post("en/secret.md", "Regrettable words.")
    library = start()
    eventually(lambda: set(library.index().vectors) == {"en", "fr"})
    site.post("en/secret.md", "Regrettable words.", draft="true")
    site.write("content/persona/en.md", "# Ada\n\nI keep bees.")
    (site.path / "posts/fr/ete.md").unlink()
    eventually(lambda: "bees" in described(site) and "Regrettable" not in described(site) and not described(site, "fr"))


def test_a_damaged_local_index_is_built_again(site, tiny_model, start):
    run("index")
    site.write("data/embeddings/en.bin", b"cut")
    library = start()
    assert eventually(lambda: library.index().vectors)["en"].matrix.shape == (5, 16)


def test_serving_keeps_the_vectors_of_posts_that_are_away(site, tiny_model, start, caplog):
    run("index")
    shutil.rmtree(site.path / "posts")
    start()
    eventually(lambda: "holds no posts" in caplog.text)
    assert '"count": 5' in described(site)


def step(make_client):
    clone = make_client().clone
    work = upkeep.VectorUpkeep(clone.library, clone._stopped)
    work.step()
    work.close()


def test_serving_never_spends_on_indexing(site, tiny_model, voyage, make_client):
    step(make_client)
    assert (voyage.requests, described(site)) == ([], "")


def test_serving_leaves_the_index_to_a_running_command(site, tiny_model, make_client):
    with build_lock(site.path / "data/embeddings"):
        step(make_client)
    assert not described(site)
    step(make_client)
    assert described(site)


def test_synced_posts_do_not_hide_that_a_blogs_folder_is_away(site, tiny_model, monkeypatch):
    site.write("data/synced/blog/a.md", "---\ntitle: A\npublished_url: https://example.org/a/\n---\nSome words.")
    (site.path / "posts").rename(site.path / "mounted")
    monkeypatch.setenv("CLONE_POSTS_DIR", "mounted")
    run("index")
    shutil.rmtree(site.path / "mounted/en")  # a mount point stays, empty
    assert "holds no posts" in run("index").stderr
    assert '"count": 6' in described(site)
