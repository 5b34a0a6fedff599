"""Withdrawn text leaves the index files with no embedder, and its vector is kept for its return."""

import json

import pytest

from cloneapp.retrieval.build import build_lock
from tests.support import KAFKA, PERSONA, eventually, run

SYNCED = "---\ntitle: Zebrafish\npublished_url: https://example.org/zebrafish/\n{}---\nI keep a zebrafish."


def on_disk(site):
    return b"".join(file.read_bytes() for file in (site.path / "data").glob("[ec]*/*") if file.is_file()).lower()


def described(site):
    return json.loads((site.path / "data/embeddings/en.json").read_text())


@pytest.mark.parametrize("state", ["paid", "key removed", "damaged vectors"])
def test_a_draft_leaves_the_index_files_with_no_call(site, voyage, monkeypatch, state):
    site.post("zebrafish.md", "## Zebrafish care\n\nI keep a zebrafish.", title="Zebrafish")
    run("index")
    calls = len(voyage.requests)
    site.post("zebrafish.md", "I keep a zebrafish.", draft="true")
    site.write("data/embeddings/.en.json.0a1b", "zebrafish, left by a killed build")
    if state == "key removed":
        monkeypatch.delenv("VOYAGE_API_KEY")
        monkeypatch.delenv("CLONE_EMBEDDINGS_URL")
    elif state == "damaged vectors":
        site.write("data/embeddings/en.bin", b"cut")
    run("check")
    assert b"zebrafish" not in on_disk(site)
    assert b"replay events" in on_disk(site)
    assert len(voyage.requests) == calls


def test_a_running_server_removes_an_edited_persona_with_the_local_model_off(site, tiny_model, make_client):
    site.write("content/persona/en.md", PERSONA + "- I keep a zebrafish.\n")
    run("index")
    make_client(local_model="").get("/healthz")
    assert b"zebrafish" in on_disk(site)
    site.write("content/persona/en.md", PERSONA)
    eventually(lambda: b"zebrafish" not in on_disk(site))


def test_an_edited_section_still_ranks_by_its_old_vector(site, voyage, make_clone):
    run("index")
    site.write("posts/en/kafka.md", KAFKA.replace("12,000", "many"))
    index = make_clone().library.index()
    assert b"12,000" not in on_disk(site)
    assert None not in map(index.vectors["en"].row, index.passages)
    assert "1 newly embedded" in run("index").stdout


def test_a_running_build_puts_the_removal_off(site, voyage, make_clone):
    run("index")
    library = make_clone().library
    site.post("en/kafka.md", "Gone.", draft="true")
    with build_lock(library.folder):
        library.refresh()
    assert b"replay events" in on_disk(site)
    library.refresh()
    assert b"replay events" not in on_disk(site)


def test_a_synced_post_returns_at_no_cost_and_its_vector_goes_with_its_file(site, voyage, make_client):
    file = site.write("data/synced/example.org/a.md", SYNCED.format(""))
    run("index")
    count, calls = described(site)["count"], len(voyage.requests)
    for _ in range(2):
        file.write_text(SYNCED.format("draft: true\n"))
        run("index")
        run("index")
        assert b"zebrafish" not in on_disk(site)
        assert "The en index is fresh" in run("check").stdout
        file.write_text(SYNCED.format(""))
        assert "The en index is fresh" in run("check").stdout
        run("index")
    assert len(voyage.requests) == calls
    file.unlink()
    run("index")
    assert described(site)["count"] == count - 1
