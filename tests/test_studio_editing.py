"""The one way in which the studio changes a file."""

import errno
import os

import pytest

from cloneapp.owner import editing
from cloneapp.owner.editing import Conflict, Edit, NotSaved, change_files, read_file
from cloneapp.settings import load_settings
from tests.support import HTMX, field, sign_in

STYLE = "content/style.md"


@pytest.fixture
def settings(site):
    site.write(STYLE, "Dry.")
    return load_settings(site.path)


def save(settings, text, name=STYLE):
    change_files(settings, "Saved your tone", Edit(name, text, read_file(settings, name).version))


def test_an_edit_made_elsewhere_is_not_overwritten(site, settings):
    opened = read_file(settings, STYLE)
    site.write(STYLE, "By hand.")
    with pytest.raises(Conflict) as conflict:
        change_files(settings, "Saved", Edit("content/new.md", "New.", "none"), Edit(STYLE, "Warm.", opened.version))
    assert conflict.value.text == "By hand."
    assert (site.path / STYLE).read_text() == "By hand."
    assert not (site.path / "content/new.md").exists()


def test_a_double_click_saves_once_and_can_be_undone(site, settings):
    edit = Edit(STYLE, "Warm.", read_file(settings, STYLE).version)
    change_files(settings, "Saved", edit)
    change_files(settings, "Saved", edit)
    editing.undo(settings, editing.find_last_change(settings).id)
    assert (site.path / STYLE).read_text() == "Dry."


def test_a_full_disk_changes_no_file(site, settings, monkeypatch):
    room = iter([True])

    def fsync(_):
        if not next(room, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(NotSaved, match="disk is full"):
        save(settings, "Warm.")
    assert (site.path / STYLE).read_text() == "Dry."
    assert not list(site.path.rglob("*.new"))


def test_a_link_and_its_permissions_are_kept(site, settings, tmp_path):
    real = site.write("elsewhere/style.md", "Linked.")
    real.chmod(0o640)
    (site.path / STYLE).unlink()
    (site.path / STYLE).symlink_to(real)
    save(settings, "Warm.")
    assert real.read_text() == "Warm."
    assert real.stat().st_mode & 0o777 == 0o640


def test_undo_and_redo(site, settings, client):
    csrf = sign_in(client)
    save(settings, "New.", "content/opinions/new.md")
    client.post("/owner/undo", data=csrf | {"change": field(client.get("/owner").text, "change")})
    assert not (site.path / "content/opinions/new.md").exists()
    page = client.get("/owner").text
    assert "Undone: Saved your tone" in page
    client.post("/owner/undo", data=csrf | {"change": field(page, "change")})
    assert (site.path / "content/opinions/new.md").read_text() == "New."


@pytest.mark.parametrize("later", [lambda site, _: site.write(STYLE, "Later."), lambda _, found: save(found, "Later.")])
def test_undo_leaves_a_later_edit_alone(site, settings, client, later):
    csrf = sign_in(client)
    save(settings, "Warm.")
    change = field(client.get("/owner").text, "change")
    later(site, settings)
    response = client.post("/owner/undo", data=csrf | {"change": change}, headers=HTMX)
    assert "can no longer be undone" in response.text
    assert (site.path / STYLE).read_text() == "Later."


def test_the_copy_expires(site, settings, monkeypatch):
    save(settings, "Warm.")
    editing.erase_expired_copy(settings)
    assert editing.find_last_change(settings)
    monkeypatch.setattr(editing, "UNDO_SECONDS", -1)
    assert not editing.find_last_change(settings)
    editing.erase_expired_copy(settings)
    assert not list(site.path.glob("data/undo/*.json"))


def test_an_ended_session_keeps_the_text_without_javascript(site, client):
    form = {"csrf": "old", "locale": "en", "question": "Rates?", "answer": "£650 <b>a day</b>."}
    response = client.post("/owner/inbox", data=form)
    assert response.status_code == 403
    assert "£650 &lt;b&gt;a day&lt;/b&gt;.</textarea>" in response.text
    csrf = sign_in(client)
    assert field(client.post("/owner/inbox", data=form).text, "csrf") == csrf["csrf"]
    assert not (site.path / "content/answers/en.md").exists()
