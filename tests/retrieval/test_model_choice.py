"""A site has one embedding model, and only its owner changes it."""

import json
import shutil

import pytest

from cloneapp.retrieval.embedders import RemoteEmbedder
from tests.support import KAFKA, ask, eventually, run

FASTEMBED_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def built_with(site):
    return json.loads((site.path / "data/embeddings/en.json").read_text())["model"]


def index_bytes(site):
    return [(site.path / "data/embeddings" / name).read_bytes() for name in ("en.json", "en.bin")]


def relabel(site, model, runtime=None):
    """Make the index look like one of another model, by default with no runtime recorded."""
    file = site.path / "data/embeddings/en.json"
    manifest = json.loads(file.read_text())
    labels = {"model": model, "runtime": runtime} if runtime else {"model": model}
    file.write_text(json.dumps({key: manifest[key] for key in ("dim", "count", "chunks")} | labels))


def is_searched_by_meaning(clone):
    return clone.library.retrieve("en", "Kafka", 8, clone.spending().meter)[0].similarity is not None


def test_a_new_index_uses_voyage_4_when_there_is_a_key(site, tiny_model, voyage):
    run("index")
    assert built_with(site) == "voyage-4"


def test_with_everything_off_index_names_the_ways_to_embed(site):
    assert "local_model is empty" in run("index").stderr


@pytest.mark.parametrize("named", [None, "voyage-3.5"])
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_missing_key_replaces_nothing(site, tiny_model, voyage, make_clone, monkeypatch, named, is_damaged):
    run("index")
    relabel(site, "voyage-3.5")
    if is_damaged:
        site.write("data/embeddings/en.bin", b"cut")
    before = index_bytes(site)
    monkeypatch.delenv("VOYAGE_API_KEY")
    monkeypatch.delenv("CLONE_EMBEDDINGS_URL")
    if named:
        monkeypatch.setenv("CLONE_EMBEDDINGS_MODEL", named)
    assert "needs VOYAGE_API_KEY" in run("index").stderr
    assert make_clone().library.embedder is None
    assert index_bytes(site) == before


def test_a_new_key_changes_nothing_until_the_owner_names_a_model(site, tiny_model, make_clone, monkeypatch, request):
    run("index")
    voyage = request.getfixturevalue("voyage")
    assert 'set embeddings_model = "voyage-4"' in run("index").stderr
    assert (built_with(site), voyage.requests) == (tiny_model, [])

    monkeypatch.setenv("CLONE_EMBEDDINGS_MODEL", "voyage-4")
    clone = make_clone()
    assert is_searched_by_meaning(clone)
    assert voyage.requests == []
    assert "embeddings_model is voyage-4; run cloneapp index" in run("check").stdout

    assert "5 newly embedded with voyage-4" in run("index").stdout
    clone.library.refresh()
    assert is_searched_by_meaning(clone)
    assert voyage.requests[-1]["input_type"] == "query"
    assert clone.library.health.list_problems() == []


def test_naming_the_local_model_moves_an_index_to_it(site, tiny_model, voyage, monkeypatch):
    run("index")
    monkeypatch.setenv("CLONE_EMBEDDINGS_MODEL", tiny_model)
    assert f"5 newly embedded with {tiny_model}" in run("index").stdout


def test_another_local_model_waits_to_be_named(site, tiny_model, make_clone, monkeypatch):
    run("index")
    monkeypatch.setenv("CLONE_LOCAL_MODEL", "example/other")
    assert 'set embeddings_model = "example/other"' in run("index").stderr
    assert is_searched_by_meaning(make_clone())


@pytest.fixture(params=["fastembed", None], ids=["recorded", "inferred"])
def fastembed_index(site, tiny_model, request):
    run("index")
    relabel(site, FASTEMBED_MODEL, runtime=request.param)


@pytest.fixture
def voyage_key(monkeypatch):
    """A key for Voyage itself. Any call to it fails the test, before a connection is made."""
    monkeypatch.setenv("VOYAGE_API_KEY", "pa-test-0123456789")
    monkeypatch.setattr(RemoteEmbedder, "embed", lambda *_: pytest.fail("a paid embedder was called"))


@pytest.mark.parametrize("is_named", [False, True])
def test_an_index_of_fastembed_is_built_again_for_free(
    site, tiny_model, fastembed_index, voyage_key, make_clone, monkeypatch, is_named
):
    if is_named:
        monkeypatch.setenv("CLONE_EMBEDDINGS_MODEL", FASTEMBED_MODEL)
    assert "fastembed, which is no longer supported; run cloneapp index" in run("check").stdout
    assert not is_searched_by_meaning(make_clone())

    result = run("index")
    assert f"5 newly embedded with {tiny_model}" in result.stdout
    assert ("remove the line" in result.stderr) == is_named
    assert "0 newly embedded" in run("index").stdout
    clone = make_clone()
    assert is_searched_by_meaning(clone)
    assert clone.library.health.list_problems() == []


def test_a_server_builds_an_index_of_fastembed_again(site, tiny_model, fastembed_index, voyage_key, make_client):
    client = make_client()
    client.get("/en/about")
    eventually(lambda: is_searched_by_meaning(client.clone))
    assert built_with(site) == tiny_model


def test_with_no_local_model_an_index_of_fastembed_is_left(site, fastembed_index, voyage_key, monkeypatch):
    monkeypatch.setenv("CLONE_LOCAL_MODEL", "")
    before = index_bytes(site)
    assert "Set local_model" in run("index").stderr
    assert index_bytes(site) == before


def test_the_owner_may_move_an_index_of_fastembed_to_a_paid_model(site, fastembed_index, voyage, monkeypatch):
    monkeypatch.setenv("CLONE_EMBEDDINGS_MODEL", "voyage-4")
    assert "5 newly embedded with voyage-4" in run("index").stdout


def test_the_vectors_of_fastembed_are_not_reused_for_a_local_model_of_the_same_name(site, tiny_model):
    run("index")
    relabel(site, tiny_model)
    assert "5 newly embedded" in run("index").stdout


def test_a_missing_service_is_not_taken_for_fastembed(site, tiny_model):
    run("index")
    relabel(site, "nomic-embed-text")
    before = index_bytes(site)
    assert "needs embeddings_url" in run("index").stderr
    assert index_bytes(site) == before


def test_turning_the_model_off_is_no_trouble(site, tiny_model, make_clone):
    run("index")
    clone = make_clone(local_model="")
    assert (is_searched_by_meaning(clone), clone.library.health.list_problems()) == (False, [])


@pytest.mark.parametrize(("key", "is_embedded"), [("", True), ("pa-test-0123456789", False)])
def test_only_a_free_query_is_embedded_when_nothing_may_be_spent(site, voyage, make_clone, key, is_embedded):
    run("index")
    voyage.requests.clear()
    ask(make_clone(voyage_api_key=key), "Why did you pick Kafka?", may_spend=False)
    assert bool(voyage.requests) == is_embedded


def test_min_similarity_is_the_models_own_unless_set(site, make_clone):
    default = "ibm-granite/granite-embedding-107m-multilingual"
    assert make_clone(local_model=default).library.index().min_similarity == 0.6
    assert make_clone(voyage_api_key="pa-1").library.index().min_similarity == 0.35
    assert make_clone(local_model=default, min_similarity=0).library.index().min_similarity == 0


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_index_refuses_while_the_posts_are_away(site, tiny_model, leaves_a_folder):
    run("index")
    before = index_bytes(site)
    shutil.rmtree(site.path / ("posts/en" if leaves_a_folder else "posts"))
    result = run("index")
    assert (result.exit_code, "holds no posts" in result.stderr) == (1, True)
    assert index_bytes(site)[1] == before[1]
    site.write("posts/en/kafka.md", KAFKA)
    assert "0 newly embedded" in run("index").stdout


def test_a_site_with_no_posts_or_only_drafts_is_indexed(site, tiny_model):
    site.write("content/opinions/en/tabs.md", "# Tabs\n\nSpaces are better.")
    run("index")
    site.post("en/kafka.md", "Kafka again.", draft="true")
    assert run("index").exit_code == 0
    assert b"Replay" not in index_bytes(site)[0]
    shutil.rmtree(site.path / "posts")
    shutil.rmtree(site.path / "content/opinions")
    assert run("index").exit_code == 0
