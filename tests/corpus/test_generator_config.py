"""What a generator's own configuration keeps unpublished is a draft."""

import pytest

from tests.corpus.test_posts import TEXT, blog
from tests.support import run

POST = "_posts/2020-01-02-a.md"
HIDE = "values: {published: false}"


def status(site, config, text, path, header="title: A", posts_dir=""):
    site.write(f"blog/{config}", text)
    site.write(f"blog/{path}", f"---\n{header}\n---\n{TEXT}")
    (file,) = blog(site, posts_dir=f"blog/{posts_dir}").files
    assert not file.reason or config.rpartition("/")[2] in file.reason
    return file.status


@pytest.mark.parametrize(
    ("config", "text", "hidden", "shown"),
    [
        ("_config.yml", f"defaults:\n- scope: {{path: '', type: posts}}\n  {HIDE}", POST, "notes/a.md"),
        ("_config.yml", f"defaults:\n- scope: {{type: pages}}\n  {HIDE}", "notes/a.md", POST),
        ("_config.yml", f"defaults:\n- scope: {{path: '', type: diary}}\n  {HIDE}", "_diary/a.md", POST),
        ("_config.yml", f"defaults:\n- scope: {{path: notes}}\n  {HIDE}", "notes/deep/a.md", "notes-2/a.md"),
        ("_config.yml", f"defaults:\n- scope: {{path: 'notes/*/diary'}}\n  {HIDE}", "notes/2020/diary/a.md", "notes/2020/a.md"),
        ("_config.yml", f"defaults:\n- scope: {{path: notes/open}}\n  values: {{published: true}}\n- {HIDE}", "notes/a.md", "notes/open/a.md"),
        ("_config.yaml", "no: &no {draft: true}\ndefaults:\n- scope: {path: notes/}\n  values: {<<: *no}", "notes/a.md", POST),
        ("_config.yml", f"source: src\ndefaults:\n- scope: {{path: notes}}\n  {HIDE}", "src/notes/a.md", "src/b/a.md"),
        ("_config.yml", "exclude: [notes/, '*.todo.md']\ninclude: [notes/open.md]", "notes/a.md", "notes/open.md"),
        ("_config.yml", "a: !ruby/regexp /b/\nexclude: ['*.todo.md']\ndefaults:\n- values: {share: false}", "notes/a.todo.md", POST),
        ("hugo.toml", r"ignoreFiles = ['\.todo\.md$']", "content/a.todo.md", "content/a.md"),
        ("hugo.toml", "ignorefiles = ['content/diary/.*', 'blog', 'tmp']", "content/diary/a.md", "content/a.md"),
        ("config.yaml", "baseURL: /\nignoreFiles:\n  - (/content/diary/|nothing)", "content/diary/a.md", "content/a.md"),
        ("hugo.json", '{"ignoreFiles": "diary"}', "content/diary/a.md", "content/a.md"),
        ("config/_default/hugo.toml", "ignoreFiles = ['diary']", "content/diary/a.md", "content/a.md"),
        ("hugo.toml", "[[cascade]]\ndraft = true\n[cascade.target]\npath = '{/diary/**,/x}'", "content/diary/a.md", "content/a.md"),
        ("hugo.toml", "[cascade.build]\nrender = 'never'\n[cascade._target]\npath = '/diary/*'", "content/en/diary/a/index.md", "content/a.md"),
        ("config/_default/module.toml", "[[mounts]]\nsource = 'content'\nexcludeFiles = 'diary/*'", "content/diary/a.md", "content/a.md"),
        ("hugo.toml", "[[module.mounts]]\nsource = 'content'\nfiles = ['! diary/**']", "content/diary/a.md", "content/a.md"),
        ("config.toml", "base_url = '/'\nignored_content = ['*.{todo,old}.md']", "content/b/a.old.md", "content/a.md"),
        ("quartz.config.ts", 'ignorePatterns: ["diary", "**/todo-*"],\n// Plugin.ExplicitPublish()', "content/diary/a.md", "content/a.md"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("is_inside", [False, True], ids=["the site's root", "its folder of posts"])
def test_a_rule_hides_what_it_names_and_nothing_else(site, config, text, hidden, shown, is_inside):
    for path, expected in ((hidden, "draft"), (shown, "published")):
        assert status(site, config, text, path, posts_dir=path.partition("/")[0] if is_inside else "") == expected
        (site.path / "blog" / path).unlink()


@pytest.mark.parametrize("header", ["published: true", "clone: true"])
def test_a_posts_own_header_wins_over_a_default(site, header):
    assert status(site, "_config.yml", f"defaults:\n- {HIDE}", POST, header) == "published"


def test_a_cascade_for_development_hides_nothing(site):
    text = "[[cascade]]\ndraft = true\n[cascade.target]\nenvironment = 'development'"
    assert status(site, "hugo.toml", text, "content/a.md") == "published"


def test_quartz_can_require_opting_in(site):
    site.write("quartz.config.ts", "filters: [Plugin.ExplicitPublish()],")
    assert blog(site).posts == ()


@pytest.mark.parametrize(
    ("config", "text"), [("_config.yml", f"title: a: b\ndefaults:\n- {HIDE}"), ("hugo.toml", "ignoreFiles = ['(']")]
)
def test_a_damaged_configuration_that_may_hide_posts_hides_all(site, config, text):
    site.write(config, text)
    result = run("check")
    assert (result.exit_code, "Published: none" in result.stdout) == (1, True)
    assert f"{config}:1: The file cannot be read" in result.stdout


def test_a_damaged_configuration_without_rules_hides_nothing(site):
    site.write("_config.yml", "title: a: b")
    assert blog(site).posts


def test_a_new_rule_reaches_a_running_server_and_the_cache(site, make_clone):
    site.write("hugo.toml", "title = 'A'")
    running = make_clone().library
    site.write("hugo.toml", "ignoreFiles = ['kafka']")
    assert make_clone().library.corpus.blog.posts == ()
    running.refresh()
    assert running.corpus.blog.posts == ()
