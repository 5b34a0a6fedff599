"""`cloneapp init --from`: a new site from a published one."""

import json
from contextlib import closing

import pytest

from cloneapp.clone import Clone
from cloneapp.settings import load_settings
from tests.published import Published, held_posts, page, rss, sync
from tests.support import ask, run


def test_init_from_a_site_gives_a_clone_that_cites_it(tmp_path, clones):
    introduction = "Je suis développeuse à Lyon, et je construis des systèmes de paiement."
    with closing(Published()) as web:
        head = '<meta name="author" content="Ada Exemple"><meta name="description" content="Paiements &quot;fiables&quot;">'
        web.pages["/"] = page("Accueil", head=head, lang="fr")
        web.pages["/kafka/"] = page(
            "Kafka", '<h2 id="sec:1">Rejouer</h2><p>Kafka rejoue les événements.</p>', lang="fr"
        )
        web.pages["/a-propos/"] = page("À propos", f"<p>{introduction}</p>", lang="fr")
        web.publish("kafka", "a-propos")
        assert run("init", tmp_path / "new", "--from", web.url).exit_code == 0
        assert run("init", tmp_path / "named", "--from", web.url, "--name", "Ada").exit_code == 0
        assert run("init", tmp_path / "none", "--from", f"{web.url}/missing/").exit_code == 1
    settings = load_settings(tmp_path / "new")
    assert (settings.name, settings.tagline, settings.default_locale) == ("Ada Exemple", 'Paiements "fiables"', "fr")
    assert list(settings.links.values()) == [f"{web.url}/"]
    assert [source.source for source in settings.sources] == [web.url]
    assert introduction in (tmp_path / "new/content/persona/fr.md").read_text()
    assert load_settings(tmp_path / "named").name == "Ada"
    assert not (tmp_path / "none/content").exists()
    clones.append(Clone(settings))
    assert f"{web.url}/kafka/#sec%3A1" in repr(ask(clones[0], "Kafka rejoue les événements ?", "fr"))


@pytest.mark.parametrize(
    ("description", "headline", "tagline"),
    [
        ("Quietly brilliant", "Back-end engineer", "Back-end engineer"),
        ("", "Back-end engineer", "Back-end engineer"),
        ("Quietly brilliant", "", "Quietly brilliant"),
        ("We moved the parcel tracker to a …", "", "Ada's blog"),
    ],
)
def test_init_prints_the_tagline_that_the_page_shows(
    tmp_path, other_web, clones, monkeypatch, description, headline, tagline
):
    other_web.pages["/"] = page("Welcome", head=f'<meta name="description" content="{description}">', date="")
    other_web.publish("a")
    cv = tmp_path / "resume.json"
    cv.write_text(json.dumps({"basics": {"name": "Ada Example", "label": headline, "summary": "I build things."}}))
    assert f"Tagline: {tagline}\n" in run("init", tmp_path / "new", "--from", other_web.url, "--cv", cv).output
    monkeypatch.setenv("CLONE_SITE", str(tmp_path / "new"))
    run("profile", "--approve")
    clones.append(Clone(load_settings(tmp_path / "new")))
    assert clones[0].library.corpus.tagline("en") == tagline


BIO = "I study scheduling at Northwind Labs, in Leeds. Before that I spent four years at Contoso Books, working on search and on ranking."
PNG = b"\x89PNG\r\n\x1a\n picture"


def home(body, title="Quiet Systems", head=""):
    return (
        f'<html lang="en"><head><title>{title}</title>{head}</head><body>{body}<a href="/a/">A post</a></body></html>'
    )


def init_from(web, folder, *arguments):
    web.pages.setdefault("/a/", page("A"))
    result = run("init", folder, "--from", web.url, *arguments)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("markup", "name"),
    [
        (home(f"<h1>Quiet Systems</h1><p>Hi, I’m Ada van der Berg. {BIO}</p>"), "Ada van der Berg"),
        (home(f"<h1>Quiet Systems</h1><p>Hello! I'm Ada, an engineer. {BIO}</p><footer>© 2024 Ada Example</footer>"), "Ada Example"),
        (home(f"<p>Ada Example is a research engineer. {BIO}</p>"), "Ada Example"),
        (home(f"<h1>Ada Example</h1><p>I am Associate Professor at Leeds. {BIO}</p>"), "Ada Example"),
        (home(f"<p>My name is Éva K. Example. {BIO}</p>", head='<meta name="author" content="Quiet Systems">'), "Éva K. Example"),
        (home("", head='<script type="application/ld+json">{"mainEntity": {"@type": "Person", "name": "山田 花子"}}</script>'), "山田 花子"),
        (home('<p class="h-card"><span class="p-name">Ada Example</span></p>'), "Ada Example"),
        (home("", title="Ada Example's blog"), "Ada Example"),
        (home("<h1>Quiet Harbour</h1><footer>© 2024 Quiet Harbour</footer>", title="Quiet Harbour"), ""),
        (home(f"<h1>Code Notes</h1><p>{BIO}</p>", title="Code Notes"), ""),
        (home("", head='<meta name="author" content="Your Name">'), ""),
        (home("", title="quiet.example", head='<meta name="author" content="quiet.example">'), ""),
    ],
)  # fmt: skip
def test_the_name_is_the_persons_and_never_the_sites(tmp_path, other_web, markup, name):
    other_web.pages["/"] = markup
    output = init_from(other_web, tmp_path)
    assert load_settings(tmp_path).name == name
    assert ("Your name. Set name" in output) is (not name)


def test_a_site_with_a_bio_and_no_post_is_enough(tmp_path, other_web):
    other_web.pages.update({"/": home(f"<h1>Ada Example</h1><p>{BIO}</p>"), "/a/": (404, {})})
    assert "Writing: 1 page\n" in init_from(other_web, tmp_path)
    assert BIO in (tmp_path / "content/persona/en.md").read_text()


def test_the_persona_has_the_whole_about_page(tmp_path, other_web, make_client):
    about = f"""<img src="/me.png"><p>{BIO}</p><h3 id="w">Work</h3><ul><li>Northwind, 2021</li></ul><p>{{% comment %}}</p>
    <h4>Talks</h4><p>See <a href="/talk/">my talk</a>.</p><blockquote>Ada is great.</blockquote>"""
    other_web.pages.update({"/": home('<a href="/intro/about-me/">Me</a>'), "/intro/about-me/": page("Me", about)})
    output = init_from(other_web, tmp_path)
    assert f"Bio: {other_web.url}/intro/about-me/, copied into the persona" in output
    expected = f"{BIO}\n\n## Work\n\n- Northwind, 2021\n\n### Talks\n\nSee [my talk]({other_web.url}/talk/).\n\n> Ada is great."
    assert expected in (tmp_path / "content/persona/en.md").read_text()
    assert "my talk" in make_client().get("/en/about").text


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("", '<img class="u-photo" src="/p/1">'),
        ("", '<img src="/logo.png" class="avatar"><div class="profile"><img src="/p/1"></div>'),
        ('<script type="application/ld+json">{"@type": "Person", "image": {"url": "/p/1"}}</script>', ""),
        ('<meta name="author" content="Ada Example">', '<img src="/p/1" alt="Ada Example, smiling">'),
    ],
)
def test_a_declared_photo_is_taken(tmp_path, other_web, make_client, head, body):
    other_web.pages.update({"/": home(body, head=head), "/p/1": PNG})
    assert "Photo: static/photo.png" in init_from(other_web, tmp_path)
    assert (tmp_path / "static/photo.png").read_bytes() == PNG
    assert "/static/photo.png" in make_client().get("/en/about").text


@pytest.mark.parametrize(
    "body",
    [
        '<img src="/me.png" alt="A mountain">',
        '<img class="avatar" src="/me.png"><img class="avatar" src="/bo.png">',
        '<img class="avatar" src="/me.svg">',
        '<img class="avatar" src="OTHER/me.png">',
    ],
)
def test_another_picture_is_not(tmp_path, web, other_web, body):
    markup = home(body.replace("OTHER", web.url), head='<meta property="og:image" content="/me.png">')
    other_web.pages.update({"/": markup, "/me.png": PNG, "/bo.png": PNG, "/me.svg": "<svg onload='x()'/>"})
    assert "A photo." in init_from(other_web, tmp_path / "new")
    assert load_settings(tmp_path / "new").photo == ""
    assert web.requests == []


def test_the_owners_links_are_taken_and_their_cv_is_only_named(tmp_path, other_web):
    other_web.pages["/"] = home(
        """<a href="https://github.com/bo">Bo Other</a> <a href="https://github.com/themer/theme">GitHub</a>
        <a href="https://github.com/ada"><svg></svg></a> <a rel="me" href="https://social.example/@ada">Toots</a>
        <a rel="me" href="javascript:x()">x</a> <a href="https://x.com/share?url=a"></a> <a href="/files/cv.pdf">CV</a>""",
        head='<script type="application/ld+json">{"@type": "Person", "sameAs": ["https://uk.linkedin.com/in/ada"]}</script>',
    )
    output = init_from(other_web, tmp_path)
    assert list(load_settings(tmp_path).links.items())[1:] == [
        ("social.example", "https://social.example/@ada"),
        ("LinkedIn", "https://uk.linkedin.com/in/ada"),
        ("GitHub", "https://github.com/ada"),
    ]
    assert "cloneapp sync github:ada" in output
    assert f"{other_web.url}/files/cv.pdf, which was not read" in output
    assert "/files/cv.pdf" not in dict(other_web.requests)


DEMOS = {
    "posts/one": "This is a sample blog post. Delete it.",
    "posts/two": "Welcome to WordPress. This is your first post. Edit or delete it, then start writing!",
    "work/three": "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor.",
    "posts/maths": "Formulas are rendered between dollar signs.",
}


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_themes_sample_pages_are_left_out(tmp_path, other_web, is_linked):
    other_web.pages.update({f"/{name}/": page(name, f"<p>{text}</p>") for name, text in DEMOS.items()})
    other_web.pages["/posts/own/"] = page("Own", '<p>I never use lorem ipsum.</p><a href="/posts/maths/">Next</a>')
    listed = ["posts/own", *(DEMOS if is_linked else ())]
    other_web.pages["/archive/"] = page("Archive", "".join(f'<a href="/{name}/">Post</a>' for name in listed))
    other_web.pages["/thesis/"] = page("Thesis", "<p>On queues, by A. Example.</p>")
    other_web.pages["/"] = home('<a href="/archive/">Archive</a>', title="Ada Example")
    other_web.publish("a", "posts/own", "thesis", *DEMOS)
    assert f"left out: {3 if is_linked else 4} sample pages" in init_from(other_web, tmp_path)
    for _ in range(2):
        assert {post.slug for post in held_posts(tmp_path).values()} == {"a", "own", "thesis", *(["maths"] * is_linked)}
        sync()


def test_a_site_and_a_cv_join_a_folder_that_began_from_a_feed(tmp_path, other_web):
    other_web.pages["/feed.xml"] = rss(other_web.url, ("a", ""))
    other_web.publish("a")
    assert run("init", tmp_path, "--from", f"{other_web.url}/feed.xml").exit_code == 0
    cv = tmp_path / "resume.json"
    cv.write_text(json.dumps({"basics": {"name": "Ada Example", "summary": "I fly zeppelins."}}))
    assert "Writing: 1 post" in init_from(other_web, tmp_path, "--cv", cv)
    assert len(load_settings(tmp_path).sources) == 2
    assert run("profile", "--approve").exit_code == 0
    assert "zeppelins" in (tmp_path / "content/persona/en.md").read_text()
