"""The promise, across everything: what the owner withdraws reaches no visitor and no model, and leaves `data/`.

The two exceptions are a synced post's kept-aside file and the owner's record of past conversations.
"""

import html
import json
import re
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, field

import pytest
from sqlalchemy import select, update
from werkzeug.routing import BuildError

from cloneapp.owner import rehearsal
from cloneapp.retrieval import debounce, upkeep
from cloneapp.store import retention, tables
from tests import support
from tests.fakes import Reply
from tests.published import page, sync
from tests.support import HTMX, KAFKA, PERSONA, api_events, eventually, run, sign_in
from tests.teaching import Owner

MARKER = "zebrafish"
FACT = "I keep a zebrafish in my aquarium, and I change a third of its water every Sunday, after breakfast."
BODY = f"{FACT}\n\n## Zebrafish food\n\n{FACT} It eats flakes twice a day, and brine shrimp when I remember."
QUESTION = "Do you keep an aquarium?"  # an example question, so that its answer is saved
ABOUT_KAFKA = "What is “Why we picked Kafka” about?"
LATEST = "What are your latest posts?"
OFFER = "Requirements\n- You keep an aquarium\n- Kafka"
POST, ABOUT, ANSWERS, OPINION = (
    "posts/en/tank/index.md", "content/persona/en.md", "content/answers/en.md", "content/opinions/en/tank.md",
)  # fmt: skip
SETTINGS = "content/site.toml"


def post(header="", body=BODY):
    return f"---\ntitle: Zebrafish queues\ntags: [queues, zebrafish]\nauthor: Ada Example\n{header}\n---\n{body}"


def writes(path, text):
    return lambda world: world.site.write(path, text)


def deletes(path):
    return lambda world: (world.site.path / path).unlink()


def prepends(path, text):
    def prepend(world):
        file = world.site.path / path
        file.write_text(text + (file.read_text() if file.exists() else ""))

    return prepend


def serves(answer):
    def serve(world):
        world.web.pages["/tank/"] = answer
        sync()

    return serve


def flags_synced_file(flag):
    def add_flag(world):
        (file,) = world.site.path.glob("data/synced/*/tank*.md")
        file.write_text(file.read_text().replace("---\n", f"---\n{flag}\n", 1))
        sync()

    return add_flag


def plant_synced_page(world):
    world.web.pages["/tank/"] = page("Zebrafish queues", f"<p>{FACT}</p><h2>Zebrafish food</h2><p>{FACT}</p>")
    world.web.publish("other", "tank")
    sync(world.web.url)


def unlist(world):
    world.web.publish("other")
    sync()


def plant_vault(world):
    world.site.write(POST, post("publish: true"))
    world.site.write("posts/en/kafka.md", KAFKA.replace("title:", "clone: true\ntitle:"))


def rename_as_draft(world):
    (world.site.path / "posts/en/tank").rename(world.site.path / "posts/en/_tank")


def publish_correction(world):
    world.owner.post("/owner/inbox", data=world.csrf | {"locale": "en", "question": QUESTION, "answer": "Not now."})


def expire_conversations(world):
    with world.store.write() as connection:
        connection.execute(update(tables.questions).values(at=time.time() - 91 * retention.DAY))
    retention.purge(world.store, 90)


def delete_from(world, listing):
    """Press every delete button that the owner's list leads to."""
    for address in set(re.findall(rf"/owner/{listing}/\w+", world.owner.get(f"/owner/{listing}").text)):
        assert world.owner.post(f"{address}/delete", data=world.csrf).status_code == 303


WRITING = {
    "post": (
        writes(POST, post()),
        {
            "deleted": deletes(POST),
            "edited": writes(POST, "---\ntitle: Tanks\n---\nI gave my aquarium away."),
            "commented out": writes(POST, f"---\ntitle: Tanks\n---\nMy aquarium.\n\n<!-- {BODY} -->"),
            "made private": writes(POST, f"---\ntitle: Tanks\n---\nMy aquarium.\n\n::: private\n{BODY}\n:::"),
            "draft": writes(POST, post("draft: true")),
            "clone: false": writes(POST, post("clone: false")),
            "expired": writes(POST, post("expiryDate: 2020-01-01")),
            "scheduled": writes(POST, post("date: 2999-01-01")),
            "damaged header": writes(POST, post("draft: true: yes")),
            "renamed": rename_as_draft,
            "folder hidden": writes("posts/en/tank/_metadata.yml", "draft: true"),
            "ignored by the generator": writes("hugo.toml", "ignoreFiles = ['tank']"),
            "excluded": writes(SETTINGS, 'exclude = ["tank"]'),
            "not included": writes(SETTINGS, 'include = ["kafka.md"]'),
        },
    ),
    "note": (plant_vault, {"no longer opts in": writes(POST, post())}),
    "synced page": (
        plant_synced_page,
        {
            "edited": serves(page("Tanks")),
            "404": serves((404, {})),
            "403": serves((403, {})),
            "noindex": serves(page("Zebrafish", f"<p>{FACT}</p>", head='<meta name="robots" content="noindex">')),
            "emptied": serves(page("Zebrafish", "")),
            "unlisted": unlist,
            "draft": flags_synced_file("draft: true"),
            "clone: false": flags_synced_file("clone: false"),
            "excluded": prepends(SETTINGS, 'exclude = ["tank"]\n'),
            "source dropped": writes(SETTINGS, ""),
        },
    ),
    "persona line": (
        writes(ABOUT, f"{PERSONA}- **Aquarium**: {FACT}\n"),
        {"deleted": writes(ABOUT, PERSONA), "commented out": writes(ABOUT, f"{PERSONA}<!-- {FACT} -->\n")},
    ),
    "written answer": (
        writes(ANSWERS, f"## {QUESTION}\n\n{FACT}\n"),
        {
            "deleted": deletes(ANSWERS),
            "commented out": writes(ANSWERS, f"<!--\n## {QUESTION}\n\n{FACT}\n-->\n"),
            "corrected": publish_correction,
        },
    ),
    "opinion": (writes(OPINION, post()), {"draft": writes(OPINION, post("draft: true"))}),
}

ONLY_WHEN_ASKED = {  # these are on no page
    "unlisted answer": (
        writes(ANSWERS, f"## {QUESTION} {{# only when asked #}}\n\n{FACT}\n"),
        {"deleted": deletes(ANSWERS)},
    ),
    "goal": (
        writes("data/todos.json", json.dumps({"items": [{"text": FACT}]})),
        {"deleted": deletes("data/todos.json")},
    ),
}


@dataclass
class World:
    """A running site, its owner, a visitor, and the tabs that the visitor has left open."""

    site: support.Site
    web: object
    models: list
    tabs: list = field(default_factory=list)

    def start(self, client):
        self.visitor, self.owner, self.store = client, client.application.test_client(), client.clone.store
        self.owner.clone = client.clone
        self.csrf = sign_in(self.owner)

    def ask(self, question, headers=None, **form):
        response = self.visitor.post("/en/ask", data={"question": question, **form}, headers=headers)
        assert response.status_code == 200
        return response.text

    def open_tab(self, *questions):
        """Hold one conversation with JavaScript and one without. Return all that the visitor saw."""
        seen = ""
        for headers in (HTMX, None):
            form = {}
            for question in questions:
                reply = self.ask(question, headers, **form)
                form, seen = {"history": support.field(reply, "history")}, seen + reply
            self.tabs.append((headers, form))
        return seen

    def go_on_in_old_tabs(self):
        """Ask a follow-up in each tab, and send an empty question, which draws the old turns again."""
        for headers, form in self.tabs:
            yield self.ask("Tell me more about that", headers, **form)
            yield self.visitor.post("/en/ask", data=form).text

    def pages(self, *, of_owner=False):
        """Yield every page that has a GET route, in two languages."""
        routes = self.visitor.application.url_map.bind("localhost")
        values = {"slug": "tank", "path": "en/tank/index.md", "name": "site.css"}
        for rule in routes.map.iter_rules():
            if "GET" in rule.methods and rule.rule.startswith("/owner") == of_owner and "login" not in rule.rule:
                for locale in ("en", "fr") if "locale" in rule.arguments else ("en",):
                    given = {
                        key: value for key, value in (values | {"locale": locale}).items() if key in rule.arguments
                    }
                    with suppress(BuildError):  # one conversation's page, which its list links
                        client = self.owner if of_owner else self.visitor
                        yield client.get(routes.build(rule.endpoint, given), follow_redirects=True).text

    def look_around(self):
        """Return all that a new visitor can get, and all that is sent to a model for it."""
        for model in self.models:
            model.requests.clear()
        seen = list(self.pages())
        for address in ("/en/posts/tank", f"{self.web.url}/tank/"):
            seen.append(self.visitor.get("/en/embed", query_string={"page": address}).text)
            seen.append(self.ask("What is this post about?", HTMX, page=address))
        seen += [self.ask(question, HTMX) for question in (QUESTION, ABOUT_KAFKA, "What are your latest posts?")]
        seen.append(json.dumps(api_events(self.visitor, QUESTION)))
        seen.append(self.visitor.post("/en/fit", data={"offer": OFFER}).text)
        seen += self.go_on_in_old_tabs()
        return [*seen, *(json.dumps(model.requests) for model in self.models)]

    def files_with_marker(self):
        """Name the files under `data/` that hold it. Closing the store's here would drop SQLite's locks."""
        found = subprocess.run(["grep", "-rli", MARKER, "data"], cwd=self.site.path, capture_output=True, text=True)
        return found.stdout.split()

    def tables_with_marker(self):
        with self.store.read() as connection:
            rows = {name: connection.execute(select(table)).all() for name, table in tables.metadata.tables.items()}
        return {name for name in rows if MARKER in str([tuple(row) for row in rows[name]]).lower()}


def leaks(texts):
    text = "\n".join(texts).lower()
    return [text[max(found.start() - 80, 0) : found.end() + 80] for found in re.finditer(MARKER, text)]


def repeat_the_marker(request):
    """Write as a model that uses whatever it is given, unless it is asked about Kafka."""
    if MARKER in json.dumps(request).lower() and "Kafka" not in str(request["messages"][-1]):
        return f"{FACT[:-1]} [1]."
    return "I picked Kafka because it can replay events [1]."


@pytest.fixture(params=["claude", "no key"])
def world(request, site, other_web, voyage, monkeypatch):
    models = [voyage]
    if request.param == "claude":
        models.append(request.getfixturevalue("claude"))
        models[-1].script = [Reply([repeat_the_marker])]
    monkeypatch.setattr(upkeep, "_SCAN_SECONDS", 0.05)
    monkeypatch.setattr(debounce, "DEBOUNCE_SECONDS", 0.05)
    for limit in ("RATE_LIMIT", "FIT_RATE_LIMIT", "CONTACT_RATE_LIMIT"):
        monkeypatch.setenv(f"CLONE_{limit}", "1000/minute")
    monkeypatch.setenv("CLONE_MONTHLY_BUDGET_USD", "1000")
    site.write("content/locales/en.toml", f'examples = ["{QUESTION}"]')
    return World(site, other_web, models)


@pytest.mark.parametrize(("what", "way"), [(what, way) for what in WRITING for way in WRITING[what][1]])
def test_withdrawn_writing(world, make_client, what, way):
    plant, ways = WRITING[what]
    plant(world)
    result = run("index")
    assert result.exit_code == 0, result.output
    world.start(make_client())
    assert leaks([world.open_tab(QUESTION)])
    if what == "post":  # a reply that does not cite it still suggests it
        suggested = re.search(rf'(?i)name="preset" value="([^"]*{MARKER}[^"]*)"', world.open_tab(ABOUT_KAFKA))
        world.open_tab(html.unescape(suggested[1]), ABOUT_KAFKA)
        world.open_tab("What are your latest posts?", "Thanks!")
    assert leaks(world.pages())
    assert "data/embeddings/en.json" in world.files_with_marker()

    ways[way](world)
    may_be_kept_aside = what == "synced page" and way != "edited"
    excepted = ("data/clone.db", "data/synced/") if may_be_kept_aside else "data/clone.db"
    eventually(lambda: all(name.startswith(excepted) for name in world.files_with_marker()))
    eventually(lambda: not leaks([world.visitor.get("/en/posts").text]))  # sync erases before the server's next scan
    assert leaks(world.look_around()) == []
    eventually(lambda: world.tables_with_marker() <= {"questions"})

    delete_from(world, "conversations")
    if what == "synced page":
        run("sync", "--force")
        if way in ("draft", "clone: false"):  # the owner's own flag is in that file, so sync leaves it
            next(world.site.path.glob("data/synced/*/tank*.md")).unlink()
    if (what, way) == ("persona line", "commented out"):  # the owner's editor shows their file as it is
        world.site.write(ABOUT, PERSONA)
    assert leaks(world.pages(of_owner=True)) == []
    eventually(lambda: world.files_with_marker() == [])


@pytest.mark.parametrize(
    ("what", "way"),
    [
        ("post", "draft"),
        ("post", "commented out"),
        ("synced page", "404"),
        ("persona line", "deleted"),
        ("written answer", "commented out"),
        ("written answer", "corrected"),
        ("unlisted answer", "deleted"),
        ("goal", "deleted"),
    ],
)
def test_withdrawn_writing_that_was_rehearsed_and_approved(world, make_client, monkeypatch, what, way):
    usual = {"recruiters": ["What are your goals?"], "stories": ["Do you change its water?"], "readers": [LATEST]}
    monkeypatch.setattr(rehearsal, "_read_usual_questions", lambda: {"en": usual})
    plant, ways = (WRITING | ONLY_WHEN_ASKED)[what]
    plant(world)
    world.start(make_client())
    owner = Owner(world.owner)
    world.csrf = owner.csrf
    owner.rehearse()
    for card in owner.open("/owner/rehearsal").xpath("//article[.//button[.='Approve']]"):
        owner.do(card, "Approve")
    assert leaks(world.pages(of_owner=True))

    ways[way](world)
    eventually(lambda: not leaks([repr(world.visitor.clone.library.corpus.blog.posts)]))
    asked = [world.ask(question, HTMX) for questions in usual.values() for question in questions]
    assert leaks([*asked, *world.look_around(), *world.pages(of_owner=True)]) == []
    eventually(lambda: world.tables_with_marker() == set())
    eventually(lambda: all(name.startswith("data/synced/") for name in world.files_with_marker()))


@pytest.mark.parametrize("way", ["deleted", "expired", "no text is kept", "its lead is deleted"])
def test_a_withdrawn_question_and_lead(world, make_client, way):
    world.start(make_client(notify_urls=f"json://{world.web.url.removeprefix('http://')}"))
    seen = world.open_tab("I am Zebrafish. Why did you pick Kafka?", "How many events?")
    if way == "its lead is deleted":
        for token in set(re.findall(r'data-conversation="([^"]*)', seen)):
            lead = {"name": "Zebrafish", "email": "zebrafish@example.org", "message": f"{FACT} {token}", "after": token}
            assert world.visitor.post("/en/contact", data=lead).status_code == 303
        assert {"leads", "alerts"} <= world.tables_with_marker()
    assert leaks(world.pages(of_owner=True))

    if way == "expired":
        expire_conversations(world)
    elif way == "no text is kept":
        retention.purge(world.store, 0)
        world.tabs.clear()  # the visitor's own tab is then the only place that a conversation is in
    else:
        delete_from(world, "conversations" if way == "deleted" else "leads")
    assert leaks([*world.look_around(), *world.pages(of_owner=True)]) == []
    eventually(lambda: world.files_with_marker() == [])
