"""Fuzzes what reads the owner's files. FUZZ_EXAMPLES raises the number of examples for a long run."""

import json
import os
import shutil
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from cloneapp.corpus import dates, headers
from cloneapp.corpus.blog import Blog, read_blog
from cloneapp.corpus.generators import GeneratorConfig
from cloneapp.corpus.links import find_images, list_image_sources
from cloneapp.corpus.posts import BlogFolder, read_post
from cloneapp.corpus.profile import read_profile, scan_profile
from cloneapp.corpus.snapshot import Corpus
from cloneapp.settings import load_settings

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "60")),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
LOCALES = ("en", "fr", "ja")
SECRET = "zqsecret"
PIECES = [
    *"\n\n  \t:=-+;,\"'`[]{}()<>|&*!#%/\\.?@\xa0\u200b\ufeff\u2028—あ🚀", "---", "+++", ";;;", "```", "<!--", "-->", "\r",
    r"\uD83D", r"\0", "&a ", "*a", "2024", "-01", "T23:59", "+99:99", "0001-01-01", "9999-12-31", "mars", "年", "null",
    "true", "title", "https://", "https://x.org/", "[::1", "..", "%00", "![", "](", "a.png", "{name}", "{name:", "fr",
]  # fmt: skip
KEYS = [
    "title", "date", "expiryDate", "review_by", "slug", "permalink", "published_url", "tags", "categories", "lang",
    "description", "author", "name", "translations", "translationKey", "cascade", "extra", "build", "id", "kind",
]  # fmt: skip
PATTERNS = [
    "", "https://x.org/{year}/{path:zola}", "https://{locale}.x.org/{title}/{header.id}/{slug:hugo}",
    "https://x.org/{locale:optional}/{slug_or_title:quartz}",
]  # fmt: skip
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
values = st.recursive(
    noise, lambda one: st.lists(one, max_size=3) | st.dictionaries(st.sampled_from(KEYS), one, max_size=3), max_leaves=4
)


@st.composite
def files(draw):
    """Mostly headers that can be read, with odd values; sometimes ones that cannot."""
    keys = draw(st.dictionaries(st.sampled_from(KEYS), values, max_size=5))
    as_yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    as_typed = "".join(f"{key}: {value}\n" for key, value in keys.items())
    forms = [f"---\n{as_yaml}---", f"+++\n{as_yaml.replace(': ', ' = ')}+++", json.dumps(keys), as_typed, draw(noise)]
    return f"{draw(st.sampled_from(forms))}\n\nSome text. {draw(noise)}"


@st.composite
def drafts(draw):
    """A header with a draft flag, damaged anywhere but in the flag's own words."""
    key, value = draw(
        st.sampled_from(
            [("draft", "true"), ("Draft", "Yes"), ("published", "false"), ("private", "true"), ("status", "draft")]
        )
    )
    gap = st.sampled_from(["", "", " ", "\xa0", "\u200b", "\t", "\u3000"])
    colon = draw(st.sampled_from([": ", ": ", ":", "：", " = ", ":: "]))
    flag = f"{draw(gap)}{key}{draw(gap)}{colon}{draw(gap)}{value}{draw(gap)}"
    fence = st.sampled_from(["---", "---", "---", "+++", "--", "—", "----", "--- # note", "---\xa0", " ---", "...", ""])
    others = st.lists(
        st.sampled_from(["title: A", 'title = "A"', "tags:", "  - a", "# note", "", "summary: |"]), max_size=3
    )
    above = draw(st.just("") | noise.map("{}\n".format))
    header = "\n".join([draw(fence), *draw(others), flag, *draw(others), draw(fence)])
    return f"{above}{header}\n\nMy {SECRET} plan."


def read_all(site, **changed):
    found = load_settings(site.path, **changed)
    return read_blog(found, LOCALES, dates.now(), Blog()), found


def assert_printable(document):
    fields = (document.title, document.slug, document.url, document.excerpt, *document.tags, *document.categories)
    assert b"\0" not in " ".join([*fields, document.body]).encode()


@fuzz
@given(text=files())
def test_a_header_is_read_or_named(text):
    with suppress(headers.Unreadable):
        header, body = headers.parse(text)
        assert body in text.replace("\r\n", "\n") or body in text
        assert all("\0" not in word for word in header.words(*header.values))


@fuzz
@given(
    text=files(),
    pattern=st.sampled_from(PATTERNS),
    name=st.sampled_from(["a.md", "de/a/index.qmd", "a/_index.md", "a..mdx", "2024-01-02-.Rmd", "a/_metadata.yml"]),
)
def test_a_post_is_read_or_given_a_reason(site, text, pattern, name):
    site.write(f"posts/{name}", text)
    found = load_settings(site.path, post_url=pattern)
    file = read_post(
        name, BlogFolder(found.posts, GeneratorConfig(), found, LOCALES)
    )  # `read_blog` would catch an exception
    assert file.post or file.reason or file.problem or name.endswith(".yml")
    if file.post:
        assert_printable(file.post)
        assert file.post.url.startswith("http") or not file.post.url


@fuzz
@given(text=files(), address=noise)
def test_a_synced_file_is_read_or_named(site, text, address):
    site.write(
        "data/synced/a/a.md",
        text.replace("---\n", f"---\npublished_url: {json.dumps(f'https://x.org/{address}')}\n", 1),
    )
    blog, _ = read_all(site)
    assert not any("cannot be read" in problem.message for problem in blog.problems)
    for post in blog.posts:
        assert_printable(post)


@fuzz
@given(text=drafts())
def test_no_damage_publishes_a_draft(site, text):
    site.write("posts/a.md", text)
    assert [post.slug for post in read_all(site)[0].posts] == ["kafka"]


@fuzz
@given(written=noise | st.from_regex(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ]\d\d:\d\d[+-]\d{4}", fullmatch=True))
def test_a_date_is_read_or_refused(written):
    dates.find_date_in_path(written)
    dates.remove_days_and_months(written)
    try:
        day = dates.parse_date(written)
    except ValueError as error:
        assert str(error).startswith(("is not", "could be"))
    else:
        assert dates.find_start_time(day, written).date() == day


@fuzz
@given(source=noise)
@example(source="../../")
@example(source="%2e%2e/%2e%2e/")
def test_an_image_is_never_outside_the_folder(site, source):
    site.write("posts/a.png", "")
    site.write("a.png", "")
    sources = list_image_sources(f"![](../a.png)\n\n![]({source}a.png) ![](<{source}/a.png>)")
    images = find_images(sources, "en/a.md", site.path / "posts")
    assert {(site.path / "posts" / path).resolve() for _, path in images} == {site.path / "posts/a.png"}


small_files = st.one_of(
    st.tuples(
        st.sampled_from(
            ["content/persona/en.md", "content/opinions/a.md", "content/answers/fr.md", "content/style.md"]
        ),
        files(),
    ),
    st.tuples(
        st.just("data/todos.json"),
        st.builds(lambda text, locale: json.dumps({"items": [{"text": text, "locale": locale}]}), values, values),
    ),
    st.tuples(
        st.sampled_from(["content/locales/en.toml", "content/locales/de.toml"]),
        st.builds(
            lambda key, value: f"{key} = {json.dumps(value, ensure_ascii=False)}",
            st.sampled_from(
                ["role", "text.author", "text.greeting", "text.too_long", "phrases.hostile", "topics.a.says"]
            ),
            values,
        ),
    ),
)


@fuzz
@given(file=small_files)
def test_a_small_file_is_read_or_named(site, file):
    for folder in ("content", "data"):
        shutil.rmtree(site.path / folder, ignore_errors=True)
    site.write(*file)
    found = load_settings(site.path)
    profile = read_profile(found, scan_profile(found), dates.today())
    assert not any("cannot be read" in problem.message for problem in profile.problems)
    for document in profile.documents:
        assert_printable(document)
    corpus = Corpus(found, profile, Blog())
    for locale, strings in corpus.locales.items():
        said = [corpus.say(locale, "greeting"), corpus.say(locale, "too_long", limit=9), strings.role.format(name="A")]
        assert "".join(said).encode()


def instructions(work):
    """How many Python calls `work` makes: a measure that a busy machine does not change."""
    count = 0

    def tally(*_):
        nonlocal count
        count += 1

    sys.setprofile(tally)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    "piece", ["a: b\n", "  - a\n", "draft: no ", "tags: [a]\n", "---\n", "export const a\n", "![](a.png) ", "#a "]
)
@pytest.mark.parametrize("frame", ["{}", "---\n{}\n---\nText.", "---\ntitle: A\n---\n{}"])
def test_work_grows_with_a_files_length(site, frame, piece):
    def work(count):
        site.write("posts/a.mdx", frame.format(piece * count))
        return instructions(lambda: read_post("a.mdx", folder))

    found = load_settings(site.path)
    folder = BlogFolder(found.posts, GeneratorConfig(), found, LOCALES)
    work(1)  # loads the language identifier
    assert work(800) < 6 * work(200)


def test_work_grows_with_the_number_of_files(site):
    def work(count):
        for number in range(count):
            site.post(f"en/{number}/index.md", "Text.", draft=number % 2)
            site.post(f"en/{number}/notes.md", "Text.")
        return instructions(lambda: read_all(site))

    assert 6 * work(25) > work(100)
