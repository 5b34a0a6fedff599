import os
import sys
import threading
import tomllib
from contextlib import contextmanager

import httpx
import psutil
import pytest
import yaml

from cloneapp.cli import container
from tests.support import ROOT, chat_body, eventually, free_port, run, running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="containers run Linux")
ROOT_MOUNT = "1 0 0:1 / / rw - overlay overlay rw\n"


def mounted(point, kind="ext4"):
    return f"{ROOT_MOUNT}2 1 8:1 /volumes/site {point} rw,relatime shared:1 - {kind} /dev/sda1 rw\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The site's folder on a new volume, where nothing exists yet."""
    monkeypatch.setenv("CLONE_SITE", str(tmp_path / "a volume/site"))
    monkeypatch.delenv("SITE_URL", raising=False)
    (tmp_path / "mounts").write_text(mounted(rf"{tmp_path}/a\040volume"))
    monkeypatch.setattr(container, "MOUNTS", tmp_path / "mounts")
    return tmp_path / "a volume/site"


@contextmanager
def contained(tmp_path):
    """`cloneapp container`, with its mounts made up and its hour cut to a second."""
    code = (
        "from pathlib import Path; from cloneapp.cli import container, main;"
        f"container.MOUNTS, container.UPDATE_SECONDS = Path({str(tmp_path / 'mounts')!r}), 1; main(['container'])"
    )
    port, log = free_port(), tmp_path / "log"
    environment = {**os.environ, "PORT": str(port), "WEB_CONCURRENCY": "1"}
    command = [sys.executable, "-c", code]
    with log.open("w") as output, running(command, port, env=environment, stdout=output, stderr=output) as process:
        process.url, process.log = f"http://127.0.0.1:{port}", log
        try:
            yield process
        finally:
            process.terminate()
            process.wait(120)


def prepare():
    result = run("container", "--step=prepare")
    assert result.exit_code == 0, result.output
    return result.output


def settings_in(folder):
    return tomllib.loads((folder / "content/site.toml").read_text())


@pytest.mark.parametrize("mounts", [ROOT_MOUNT, mounted("/elsewhere"), mounted("{here}", "tmpfs")])
def test_it_refuses_to_start_without_a_lasting_volume(folder, tmp_path, mounts):
    (tmp_path / "mounts").write_text(mounts.format(here=tmp_path))
    result = run("container")
    assert result.exit_code == 1
    assert "not on a lasting volume" in result.output
    assert not folder.exists()


@pytest.mark.parametrize(("name", "value"), [("PORT", "http"), ("PORT", "70000"), ("SITE_URL", "my blog")])
def test_a_bad_variable_is_named(folder, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert f"Bad {name}" in run("container", *["--step=prepare"] * (name == "SITE_URL")).output


def test_an_empty_volume_gets_a_starter_and_no_sign_in_link(folder):
    said = prepare()
    assert (folder / "content/persona/en.md").exists()
    assert "cloneapp login" in said
    assert "token" not in said


def test_the_owners_site_becomes_the_source_and_the_origin(folder, other_web, monkeypatch):
    other_web.publish("queues")
    monkeypatch.setenv("SITE_URL", f"{other_web.url}/")
    prepare()
    before = (folder / "content/site.toml").read_text()
    assert [source["source"].rstrip("/") for source in settings_in(folder)["sources"]] == [other_web.url]
    assert settings_in(folder)["embed_origins"] == [other_web.url]
    prepare()
    assert (folder / "content/site.toml").read_text() == before


def test_a_site_that_is_down_at_first_is_read_later(folder, other_web, monkeypatch):
    other_web.pages, other_web.missing = {}, (404, {})
    monkeypatch.setenv("SITE_URL", other_web.url)
    assert "will be tried every hour" in prepare()
    assert settings_in(folder)["embed_origins"] == [other_web.url]
    other_web.pages["/"] = "<html><body>Home</body></html>"
    other_web.publish("queues")
    assert "1 added" in run("sync").output


def test_a_restored_site_keeps_its_settings_and_does_not_get_its_posts_twice(site, monkeypatch):
    site.write("content/site.toml", '# Mine\nembed_origins = ["https://old.example"]\n\n[links]\nBlog = "/blog"\n')
    monkeypatch.setenv("SITE_URL", "Ada.example/blog/")
    assert "waiting to be set up" not in prepare()
    origins = ["https://old.example", "https://ada.example"]
    assert settings_in(site.path) == {"embed_origins": origins, "links": {"Blog": "/blog"}}
    assert "# Mine" in (site.path / "content/site.toml").read_text()


def test_a_backup_replaces_the_starter_but_a_restart_does_not_hide_an_edit(folder, other_web, monkeypatch, tmp_path):
    other_web.publish("queues")
    monkeypatch.setenv("SITE_URL", other_web.url)
    prepare()
    run("backup", tmp_path / "site.tar.gz")
    persona = folder / "content/persona/en.md"
    outline = persona.read_text()
    persona.write_text("I am Ada.")
    prepare()
    assert run("restore", tmp_path / "site.tar.gz").exit_code == 1
    persona.write_text(outline)
    assert run("restore", tmp_path / "site.tar.gz").exit_code == 0


def test_it_syncs_and_indexes_by_itself_and_lets_an_answer_finish(
    folder, tmp_path, other_web, claude, voyage, monkeypatch
):
    other_web.publish("queues")
    monkeypatch.setenv("SITE_URL", other_web.url)
    with contained(tmp_path) as process:
        other_web.publish("queues", "later")
        eventually(lambda: any("Post later" in text for text in voyage.texts), 120)
        children = psutil.Process(process.pid).children(recursive=True)
        claude.says("We moved the tracker [1].\n\nThen ", "the end.", gate=(gate := threading.Event()))
        with httpx.stream("POST", f"{process.url}/api/chat", json=chat_body("Why a queue?"), timeout=60) as answer:
            process.terminate()
            eventually(lambda: "Handling signal: term" in process.log.read_text())
            gate.set()
            assert "the end" in answer.read().decode()
        assert process.wait(60) == 0
        assert not any(child.is_running() for child in children)


def test_the_local_model_is_left_to_the_server(site, tiny_model):
    assert run("container", "--step=index").exit_code == 0
    assert not (site.path / "data/embeddings").exists()


def test_a_bad_setting_ends_the_container_with_its_message(folder, monkeypatch, capfd):
    prepare()
    monkeypatch.setenv("CLONE_PHOTO", "missing.jpg")
    monkeypatch.setenv("PORT", str(free_port()))
    monkeypatch.setattr(container.signal, "signal", lambda *_: None)
    assert run("container").exit_code == 1
    assert "Bad setting photo" in capfd.readouterr().err


def test_only_caddy_can_be_reached_and_only_it_is_trusted():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["caddy"]
    assert services["clone"]["environment"]["CLONE_TRUSTED_PROXIES"] == "1"
    assert f"clone:{services['clone']['environment']['PORT']}" in (ROOT / "Caddyfile").read_text()
    assert "env_file" not in services["caddy"]
