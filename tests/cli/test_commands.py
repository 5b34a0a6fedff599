import socket
import subprocess
import sys

import pytest

from cloneapp import SetupError
from cloneapp.settings import load_settings
from docs import write_settings
from tests.support import ROOT, ask, lines, run


def test_help_imports_nothing_heavy():
    script = "import sys, cloneapp.cli; cloneapp.cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "Print the overview and the inbox." in printed
    assert not {"numpy", "flask", "pydantic", "rich"} & set(printed.split())


def test_every_listed_command_has_its_own_help():
    names = [line.split()[0] for line in run("--help").stdout.partition("Commands:\n")[2].splitlines()]
    assert "eval" in names
    for name in names:
        usage, description, *_ = run(name, "--help").stdout.split("\n\n")
        assert f" {name} [OPTIONS]" in usage
        assert not description.startswith("Options:")


def test_a_misspelt_command_gets_a_suggestion():
    result = run("serch")
    assert result.exit_code == 2
    assert "search" in result.stderr


def test_check(site):
    assert run("check").exit_code == 0
    site.write("posts/en/bad.md", "---\ntitle: a: b\n---")
    result = run("check", "--json")
    assert result.exit_code == 1
    assert "error: en/bad.md:2: " in result.stderr
    assert lines(result)[1] == {
        "path": "en/kafka.md", "status": "published", "locale": "en", "slug": "kafka", "url": "/en/posts/kafka",
        "title": "Why we picked Kafka", "date": "2021-03-04", "tags": ["kafka", "queues"], "problem": None,
        "reason": None,
    }  # fmt: skip


def test_ask_and_search_read_a_question_a_line(site):
    answered, deflected = lines(run("ask", "--json", "--locale", "en", "-", stdin="Where are you based?\r\n\nCobol?\n"))
    assert answered["sources"] == [{"path": "content/persona/en.md", "title": "About", "url": "/en/about#facts"}]
    assert (deflected["question"], deflected["outcome"], deflected["language"]) == ("Cobol?", "deflect", "en")
    assert set(lines(run("search", "--json", "replay"))[0]["hits"][0]) == {"path", "heading", "url", "score", "text"}
    assert "kept    en/kafka.md#Replay" in run("ask", "--explain", "Kafka replay?").stdout
    assert "Use one of en, fr, ja" in run("ask", "-l", "xx", "Hi").stderr


def test_prompt_is_exactly_what_is_sent(site, claude):
    (shown,) = lines(run("prompt", "--json", "Why Kafka?"))
    run("ask", "Why Kafka?")
    assert claude.answers == [shown | {"stream": True}]
    assert "tokens in all" in run("prompt").stdout


def test_text_cannot_drive_the_terminal(site, make_clone):
    ask(make_clone(), "Cobol \x1b]0;x\x07 [bold]?", visitor="v")
    report = run("report").stdout
    assert "Cobol ]0;x [bold]?" in report
    assert "Questions: 1." in report


def test_index(site, voyage):
    assert "5 newly embedded" in run("index").stdout
    assert "The en index is fresh" in run("check").stdout
    voyage.always = 401
    site.post("en/new.md", "New.")
    assert "Check VOYAGE_API_KEY" in run("index", "en").stderr


def test_fit(site):
    offer = site.write("offer.txt", "\ufeffRequirements:\r\n- Kafka\r\n")
    assert "\nRequirements:\n- Kafka\n    “I picked Kafka" in run("fit", offer).stdout
    assert "30,000" in run("fit", site.write("long.txt", "x" * 30_001)).stderr


def test_the_golden_questions(sample):
    gates = ["top8=96", "outcome=88", "cited=95", "found=92", "language=100", "citations=100", "facts=100"]
    gates += ["absent.outcome=100", "hostile.outcome=100"]
    result = run("eval", "--max=wrong=0", *(f"--min={gate}" for gate in gates))
    assert result.exit_code == 0, result.output


def test_eval_gates_and_compares_and_costs_nothing(site, claude):
    cases = site.write("q.jsonl", '{"question": "replay?", "locale": "en", "expect": ["en/kafka.md#Replay"]}\n')
    saved = site.write("run.jsonl", run("eval", cases, "--quotes", "--json", "--min", "top1=100").stdout)
    (site.path / "posts/en/kafka.md").unlink()
    result = run("eval", cases, "--retrieval-only", "--compare", saved, "--min", "top8=50")
    assert (result.exit_code, claude.requests) == (1, [])
    assert "0 better, 2 worse" in result.stdout
    assert "q.jsonl:1: question" in run("eval", site.write("q.jsonl", "{}")).stderr


def test_eval_names_each_rate_that_misses_its_threshold(site):
    case = (
        '{"question": "Where are you based?", "locale": "en", "expect": ["persona"], "has": ["a fact that it lacks"]}'
    )
    result = run(
        "eval", site.write("q.jsonl", case), "--max=wrong=0", "--min=has=50", "--min=facts=1", "--min=top1=100"
    )
    assert result.exit_code == 1
    assert result.stderr.endswith(
        "Error: all.has is 0.0, and 50 is needed; all.facts is not measured, and 1 is needed; "
        "all.wrong is 100.0, and at most 0 is allowed.\n"
    )


def test_init_leaves_nothing_unfilled_or_overwritten(site, monkeypatch, make_clone):
    site.post("fr/a.md", "Bonjour.")
    new = site.path / "new"
    run("init", new, "--name", 'Bo "B" Li', "--posts", site.path / "posts")
    assert sorted(path.name for path in (new / "content/persona").iterdir()) == ["en.md", "fr.md"]
    assert load_settings(new).name == 'Bo "B" Li'
    monkeypatch.setenv("CLONE_SITE", str(new))
    assert "</persona>" not in run("prompt").stdout + run("prompt", "-l", "fr").stdout
    persona = new / "content/persona/en.md"
    persona.write_text(persona.read_text().replace("<!-- city, country, time zone -->", "Oslo"))
    run("init", new, "--name", "Another")
    assert '<persona id="0">\n## Facts\n\n- **Location**: Oslo\n</persona>' in run("prompt").stdout


def pdf(*texts):
    content = "BT /F 12 Tf 14 TL 50 700 Td " + " ".join(f"({text}) '" for text in texts) + " ET"
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
               f"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources{font}>>", f"<</Length {len(content)}>>stream\n{content}\nendstream"]  # fmt: skip
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF"


@pytest.mark.parametrize(
    ("name", "text"),
    [("cv.pdf", pdf("An engineer.", "Location: Oslo")), ("cv.md", "# Bo\n\nLocation: Oslo")],
    ids=["pdf", "md"],
)
def test_init_takes_a_cv(site, monkeypatch, name, text):
    run("init", site.path / "new", "--cv", site.write(name, text))
    monkeypatch.setenv("CLONE_SITE", str(site.path / "new"))
    run("profile", "--approve", "--name", "Bo")
    assert "> Location: Oslo [1]" in run("ask", "Where are you based?").stdout


def test_a_busy_port_names_the_mend(site):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert "is busy" in run("serve", "--bind", f"127.0.0.1:{busy.getsockname()[1]}").stderr


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("top_k = 0", "top_k"), ("topk = 3", "Did you mean top_k"), ("model = claude", "line 1"), ("top_k =\u00a03", "no-break"), ('rate_limit = "lots"', "10/minute"),
        ('anthropic_api_key = "SECRET"', "in .env"), ('post_url = "https://x.org/{name}"', "post_url"), ('posts_dir = "nope"', "posts_dir"),
        ('accent = "red;}"', "accent"), ("monthly_budget_usd = nan", "monthly_budget_usd"), ('database_url = "mysql://SECRET"', "database_url"),
    ],
)  # fmt: skip
def test_a_bad_setting_is_named_with_its_mend(site, toml, message):
    site.write("content/site.toml", toml)
    result = run("check")
    assert (result.exit_code, message in result.stderr, "SECRET" in result.stderr) == (1, True, False)


def test_where_settings_come_from(site, monkeypatch):
    site.write(
        "content/site.toml",
        '\ufefftop_k = 1\r\nmax_tokens = 100\nname = "file"\n[post_url]\nen = "https://x.org/{slug}"',
    )
    site.write(".env", "\ufeffCLONE_TOP_K=2\nCLONE_MAX_TOKENS=200\nANTHROPIC_API_KEY=key\nCLONE_EXCLUDE=a, b\nOTHER=1")
    monkeypatch.setenv("CLONE_TOP_K", "3")
    settings = load_settings()
    assert (settings.top_k, settings.max_tokens, settings.name, settings.exclude) == (3, 200, "file", ("a", "b"))
    assert settings.anthropic_api_key.get_secret_value() == "key"
    assert settings.secret == load_settings().secret
    with pytest.raises(SetupError, match="top_k"):
        load_settings(top_k="many")


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text() == write_settings.page(), "run make docs"
