import os
import shutil
from contextlib import closing

import pytest
from flask.testing import FlaskClient
from huggingface_hub import constants as hub_constants
from hypothesis import settings

from cloneapp import create_app
from cloneapp.answering import router
from cloneapp.clone import Clone
from cloneapp.retrieval import library
from cloneapp.retrieval.local import model_files
from cloneapp.settings import load_settings
from tests import shortcuts
from tests.fakes import KEY, VOYAGE_KEY, FakeClaude, FakeVoyage
from tests.published import Published
from tests.services import Postgres
from tests.support import KAFKA, PERSONA, ROOT, Site, require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")
_IS_HUB_OFFLINE = hub_constants.HF_HUB_OFFLINE


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.share_compiled_templates(patch)
        shortcuts.compile_url_builders_on_use(patch)
        shortcuts.share_certificates(patch)
        shortcuts.keep_bytecode(patch)
        shortcuts.collect_garbage_less()
        yield


def _isolate(monkeypatch, site_folder):
    """Hide the developer's keys, site and local model."""
    for name in list(os.environ):
        if name.startswith(("CLONE_", "ANTHROPIC_", "VOYAGE_", "OTEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CLONE_SITE", str(site_folder))
    monkeypatch.setenv("CLONE_LOCAL_MODEL", "")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # for the processes that a test starts
    monkeypatch.setattr(hub_constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(library, "EMBEDDING_SECONDS", 10)  # a busy machine is no slow service
    monkeypatch.setattr(router, "ROUTER_SECONDS", 30)


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    _isolate(monkeypatch, tmp_path)


def _make_site(folder):
    site = Site(folder)
    site.write("content/persona/en.md", PERSONA)
    site.write("posts/en/kafka.md", KAFKA)
    return site


@pytest.fixture
def site(tmp_path):
    return _make_site(tmp_path)


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    """One site for all the rows of a module's tables. No test may change it."""
    return _make_site(tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="module")
def shared_clone(shared_site):
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, shared_site.path)
        clone = Clone(load_settings(shared_site.path))
        clone.library.index()
    with closing(clone):
        yield clone


@pytest.fixture
def sample(tmp_path):
    """A copy of the sample site."""
    for folder in ("content", "posts"):
        shutil.copytree(ROOT / folder, tmp_path / folder, dirs_exist_ok=True)
    (tmp_path / "data").mkdir()
    for name in ("todos.json", "golden.jsonl"):
        shutil.copy(ROOT / "data" / name, tmp_path / "data")
    return Site(tmp_path)


@pytest.fixture
def claude(monkeypatch):
    fake = FakeClaude()
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", fake.url)
    yield fake
    fake.close()


@pytest.fixture
def voyage(monkeypatch):
    fake = FakeVoyage()
    monkeypatch.setenv("VOYAGE_API_KEY", VOYAGE_KEY)
    monkeypatch.setenv("CLONE_EMBEDDINGS_URL", f"{fake.url}/v1")
    yield fake
    fake.close()


@pytest.fixture
def web(site):
    (site.path / "posts/en/kafka.md").unlink()
    with closing(Published()) as published:
        yield published


@pytest.fixture
def other_web():
    with closing(Published()) as published:
        yield published


@pytest.fixture(scope="session")
def _downloaded_model():
    name = model_files.DEFAULT_MODEL
    if not model_files.load_encoder(name, ROOT):
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(hub_constants, "HF_HUB_OFFLINE", _IS_HUB_OFFLINE)
                model_files.download(name, lambda done, total: None)
        except model_files.DownloadFailed as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is needed, but {error}")
    return name


@pytest.fixture
def local_model(_downloaded_model, monkeypatch):
    """Turns the real local model on, and gives its name. Skips with no network, except in CI."""
    monkeypatch.setenv("CLONE_LOCAL_MODEL", _downloaded_model)
    return _downloaded_model


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    """Turns on a local model that needs no download and understands nothing. Gives its folder in the site."""
    shutil.copytree(ROOT / "tests/models/tiny", tmp_path / "models/tiny")
    monkeypatch.setenv("CLONE_LOCAL_MODEL", "models/tiny")
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(hub_constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return "models/tiny"


@pytest.fixture
def clones():
    made = []
    yield made
    for clone in made:
        clone.close()


@pytest.fixture
def make_clone(tmp_path, clones):
    def make(**settings):
        clones.append(Clone(load_settings(tmp_path, **settings)))
        return clones[-1]

    return make


class _BufferingClient(FlaskClient):
    def open(self, *args, buffered=True, **kwargs):
        return super().open(*args, buffered=buffered, **kwargs)


@pytest.fixture
def make_client(tmp_path, clones):
    def make(**settings):
        app = create_app(tmp_path, **settings)
        app.test_client_class = _BufferingClient
        client = app.test_client()
        client.clone = app.extensions["cloneapp"]
        clones.append(client.clone)
        return client

    return make


@pytest.fixture
def client(site, make_client):
    return make_client()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright  # the `local` extra is tested without it

    expect.set_options(timeout=20_000)
    program = require(
        next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None), "Chromium"
    )
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--test-third-party-cookie-phaseout"]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        yield page
        assert faults == []


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    server.start()
    yield server
    server.stop()
    shutil.rmtree(server.folder)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, monkeypatch):
    """Runs the test on each kind of store."""
    if request.param == "postgres":
        monkeypatch.setenv("CLONE_DATABASE_URL", request.getfixturevalue("postgres").new_database())
