"""The studio's profile, persona and sources."""

import io

import pytest
from bs4 import BeautifulSoup
from PIL import Image

from cloneapp.retrieval import live_settings
from tests.published import page, sync
from tests.studio import open_form, send
from tests.support import HTMX, PERSONA, sign_in

TOML = "content/site.toml"
PDF = b"%PDF-1.4 a CV"


@pytest.fixture
def owner(client):
    sign_in(client)
    return client


@pytest.fixture(autouse=True)
def _no_wait(monkeypatch):
    monkeypatch.setattr(live_settings, "sleep", lambda _: None)


def save_profile(owner, **fields):
    return send(owner, open_form(owner, "/owner/profile"), **fields)


def photo(size=(1600, 1200)):
    """A photo on its side, red on top once upright, with a place in its metadata."""
    picture = Image.new("RGB", size, "blue")
    picture.paste("red", (0, 0, size[0] // 2, size[1]))
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "12 Secret Street"
    file = io.BytesIO()
    picture.save(file, "JPEG", exif=exif, comment=b"12 Secret Street")
    return io.BytesIO(file.getvalue()), "../IMG_1.html"


def test_a_change_shows_in_every_worker_and_keeps_the_comments(site, make_client):
    site.write(TOML, '# Mine.\naccent = "#112233" # dark\n\n[links]\n# Work.\nOld = "https://old.example"\n')
    owner, other_worker = make_client(), make_client()
    sign_in(owner)
    links = {"link_label": ["", "Mail"], "link_address": ["github.com/ada", "ada@example.org"]}
    save_profile(
        owner, tagline="Queue whisperer", accent="#803300", booking_url="cal.example/ada", tone="Dry.", **links
    )
    about = other_worker.get("/en/about").text
    for shown in ("Queue whisperer", "https://github.com/ada", "mailto:ada@example.org", "theme.css?v=803300"):
        assert shown in about
    assert "old.example" not in about
    assert "https://cal.example/ada" in other_worker.get("/en/contact").text
    assert other_worker.clone.library.index().corpus.profile.style == "Dry."
    for comment in ("# Mine.", "# dark", "# Work."):
        assert comment in (site.path / TOML).read_text()


def test_saving_an_untouched_form_writes_nothing(site, owner):
    assert save_profile(owner).status_code == 200
    assert "Undo" not in owner.get("/owner/profile").text
    assert not (site.path / "data/undo/last-change.enc").exists()


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"booking_url": "call me"}, "booking link"),
        ({"name": ""}, "top of your persona"),
        ({"accent": "red;}"}, "colour"),
        ({"link_label": ["A"], "link_address": ["javascript:alert(1)"]}, "the link “A”"),
        ({"link_label": ["A"], "link_address": [""]}, "needs an address"),
        ({"link_label": ["A", "A"], "link_address": ["a.example", "b.example"]}, "two links"),
        ({"link_label": ["posts_dir"], "link_address": ["/etc"]}, "name of a setting"),
        ({"tone": "x" * 5001}, "5000"),
        ({"photo": (b"<svg onload=alert(1)>", "me.jpg")}, "not a JPEG"),
        ({"cv": (b"<html>", "cv.pdf")}, "must be a PDF"),
        ({"cv": (PDF * 800_000, "cv.pdf")}, "over 10 MB"),
        ({"cv": (PDF * 2_000_000, "cv.pdf")}, "at most 10 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_value_is_named_and_changes_nothing(site, owner, fields, said):
    fields = {key: (io.BytesIO(value[0]), value[1]) if isinstance(value, tuple) else value for key, value in fields.items()}  # fmt: skip
    response = save_profile(owner, tagline="Whisperer", **fields)
    assert response.status_code in (400, 413)
    assert said in response.text
    assert "Whisperer" not in owner.get("/en/about").text
    assert not (site.path / "static").exists()


def test_a_form_sets_nothing_but_its_own_fields(site, owner):
    save_profile(owner, tagline='a"\nposts_dir = "/"', posts_dir="/", photo="../.env", cv="../.env")
    settings = owner.clone.library.index().corpus.settings
    assert (settings.tagline, settings.photo, settings.cv) == ('a" posts_dir = "/"', "", "")


def test_a_setting_from_the_environment_is_not_pretended_to_change(site, make_client, monkeypatch):
    monkeypatch.setenv("CLONE_TAGLINE", "Fixed")
    owner = make_client()
    sign_in(owner)
    assert "CLONE_TAGLINE" in save_profile(owner, tagline="New").text
    assert save_profile(owner, tone="Dry.").status_code == 200


def test_only_an_edit_of_the_same_settings_is_a_conflict(site, owner):
    form = open_form(owner, "/owner/profile")
    site.write(TOML, "top_k = 5\n")
    assert send(owner, form, tagline="Mine").status_code == 200
    assert "top_k = 5" in (site.path / TOML).read_text()
    response = send(owner, form, tagline="From another tab")
    assert response.status_code == 409
    assert "Tagline: Mine" in response.text


def test_a_photo_is_upright_small_and_without_metadata(site, owner):
    save_profile(owner, photo=photo())
    served = owner.get(BeautifulSoup(owner.get("/en/about").text, "lxml").select_one("img.photo")["src"])
    assert served.mimetype == "image/jpeg"
    assert b"Secret" not in served.data
    picture = Image.open(io.BytesIO(served.data))
    assert picture.size == (512, 512)
    assert picture.getpixel((500, 10))[0] > 200
    assert [path.name for path in (site.path / "static").iterdir()] == ["portrait.jpg"]


def test_a_replaced_or_removed_cv_is_no_longer_served(site, make_client):
    site.write("static/old.pdf", PDF)
    site.write(TOML, 'cv = "old.pdf"')
    owner = make_client()
    sign_in(owner)
    save_profile(owner, cv=(io.BytesIO(PDF), "new.html"))
    assert owner.get("/static/old.pdf").status_code == 404
    assert owner.get("/static/cv.pdf").headers["Content-Disposition"].startswith("attachment")
    save_profile(owner, remove_cv="on")
    assert owner.get("/static/cv.pdf").status_code == 404
    send(owner, open_form(owner, "/owner/profile", "form.undo"))
    assert owner.get("/static/cv.pdf").data == PDF
    assert "cv.pdf" in owner.get("/en/about").text


def test_a_persona_is_previewed_then_saved(site, owner):
    form, text = open_form(owner, "/owner/persona"), f"{PERSONA}- **Pets**: A zebrafish. <!-- two, really -->"
    preview = owner.post("/owner/persona/preview", data=form.fields | {"text": text}, headers=HTMX).text
    assert "A zebrafish" in preview
    assert "really" not in preview
    assert "zebrafish" not in owner.get("/en/about").text
    send(owner, form, text=text)
    assert "A zebrafish" in owner.get("/en/about").text


def test_a_persona_that_would_not_be_used_is_refused(site, owner):
    response = send(owner, open_form(owner, "/owner/persona"), text="---\nname: [\n---\nHello.")
    assert "could not use this text" in response.text
    assert (site.path / "content/persona/en.md").read_text() == PERSONA


def test_another_language_is_added_and_the_editor_says_that_they_fill_each_other(site, owner):
    assert "from your others" not in owner.get("/owner/persona").text
    send(owner, open_form(owner, "/owner/persona?locale=fr"), text="Je vis à Lyon.")
    assert (site.path / "content/persona/fr.md").read_text() == "Je vis à Lyon.\n"
    assert "from your others (Français)" in owner.get("/owner/persona").text
    assert send(owner, open_form(owner, "/owner/persona"), locale="../../templates/base").status_code == 404


def switch(owner, place):
    return send(owner, open_form(owner, f"/owner/sources?q={place}", "form.source"))


def in_use(owner):
    owner.clone.library.refresh()
    return {post.title for post in owner.clone.library.corpus.blog.posts}


def test_sources_give_the_status_and_the_reason(site, make_client):
    site.post("en/soon.md", "Later.", title="Soon", draft="true")
    owner = make_client()
    sign_in(owner)
    rows = [row.get_text(" ", strip=True) for row in BeautifulSoup(owner.get("/owner/sources").text, "lxml").select(".source")]  # fmt: skip
    assert rows == ["Why we picked Kafka in use post · en/kafka.md", "en/soon.md draft Its header has draft: true."]


def test_the_switch_leaves_out_one_file_and_no_namesake(site, make_client):
    site.post("kafka.md", "At the top.", title="Top [1]")
    owner = make_client()
    sign_in(owner)
    assert "left out" in switch(owner, "top").text
    assert in_use(owner) == {"Why we picked Kafka"}
    assert "in use" in switch(owner, "top").text
    assert in_use(owner) == {"Why we picked Kafka", "Top [1]"}


def test_the_switch_leaves_out_one_page_and_not_those_below_it(site, other_web, make_client):
    for path, title in (("tanks", "Tanks"), ("tanks/food", "Food")):
        other_web.pages[f"/{path}/"] = page(title, f"<p>{f'All about {title}, at some length, for a reader. ' * 9}</p>")
    other_web.publish("tanks", "tanks/food")
    sync(other_web.url)
    owner = make_client()
    sign_in(owner)
    rows = BeautifulSoup(owner.get("/owner/sources").text, "lxml").select(".source")
    (row_id,) = (row.select_one("[name=id]")["value"] for row in rows if row.strong.text == "Tanks")
    form = open_form(owner, "/owner/sources", "form.source")
    send(owner, form, id=row_id, use="no")
    assert in_use(owner) == {"Why we picked Kafka", "Food"}
    sync()
    send(owner, form, id=row_id, use="yes")
    sync()
    assert "Tanks" in in_use(owner)
