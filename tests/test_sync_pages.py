"""What `cloneapp sync` makes of one page."""

import html
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cloneapp.corpus import prose
from cloneapp.corpus.documents import passages_of
from cloneapp.corpus.synced import read_synced
from cloneapp.settings import Settings
from cloneapp.sync.folder import file_text
from cloneapp.sync.page import kinds
from cloneapp.sync.page.reading import LeftOut, PageReader, Post
from cloneapp.sync.page.styles import read_style_sheet
from cloneapp.sync.page.tree import parse, parse_fragment, text_of
from tests.published import MARKERS, PROSE, TRICKY, page

HOME = "https://example.org/"
ADDRESS = f"{HOME}blog/post/"
LONG = f"<p>{PROSE}</p>" * 3


def read(markup, address=ADDRESS, **options):
    return PageReader(HOME, **options).read(parse(markup.encode() if isinstance(markup, str) else markup), address)


def markdown(body):
    return read(page("Title", body)).markdown


def as_the_clone_reads(post):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data/synced/source/post.md")
        path.parent.mkdir(parents=True)
        path.write_text(file_text(post), encoding="utf-8")
        file = read_synced("data/synced/source/post.md", Settings.model_construct(site=Path(folder)), ("en",))
    assert file.status == "published", file.problem
    return file.post


def test_a_page_gives_its_own_details():
    head = """<meta property="article:tag" content="queues"><meta name="description" content="Why a queue.">
    <link rel="alternate" hreflang="fr" href="/fr/blog/billet/"><link rel="alternate" hreflang="en" href="/blog/post/">
    <link rel="alternate" hreflang="x-default" href="/choose/"><link rel="alternate" hreflang="de" href="/de/">"""
    about = read(page("WIP: limits in Kanban", head=head, lang="en-GB")).metadata
    assert (about.title, str(about.date), about.language) == ("WIP: limits in Kanban", "2024-03-04", "en")
    assert (about.tags, about.description) == (("queues",), "Why a queue.")
    assert about.translations == (f"{HOME}fr/blog/billet/",)


@pytest.mark.parametrize(
    ("title", "headings", "expected"),
    [
        ("Go | Ada writes things", "<h1>Ada writes things</h1><h2>Go</h2>", "Go"),
        ("Go - Ada’s long-running blog", "<h1>Go</h1><h1>Ada’s long-running blog</h1>", "Go"),
        ("Ada writes things » Why Go", "", "Why Go"),
        ("Why Go", "<h2>Why Go</h2><h1>Setup</h1>", "Why Go"),
        ("Go: a review - Some Name", "<h1>Go: a review</h1><h2>Go</h2>", "Go: a review"),
        ("Ada writes things", "<h1>Ada writes things</h1><h2>Why Go</h2>", "Why Go"),
    ],
)
def test_the_title_is_neither_the_sites_name_nor_a_sections(title, headings, expected):
    post = read(
        f"<title>{title}</title><body>{headings}{LONG}",
        site_names=frozenset({"Ada writes things", "Ada's long-running blog"}),
    )
    assert post.metadata.title == expected


@pytest.mark.parametrize(("line", "date"), [("Posted on May 20, 2020", "2020-05-20"), ("I left in 2019.", "None")])
def test_a_date_under_the_title_needs_no_markup(line, date):
    assert str(read(f"<title>Go</title><h1>Go</h1><div>{line}</div>{LONG}").metadata.date) == date


@pytest.mark.parametrize("declared", ["en", "english", ""])
def test_the_text_overrules_a_themes_language(declared):
    german = "<p>Wir haben die Sendungsverfolgung auf eine Warteschlange umgestellt, weil sie zu langsam war.</p>" * 3
    assert read(page("Titel", german, lang=declared)).metadata.language == "de"


def test_a_page_in_its_declared_encoding():
    markup = page("日記", "<p>長崎に行きました。</p>").replace("utf-8", "shift_jis").encode("shift_jis")
    assert read(markup).markdown == "長崎に行きました。"


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [
        ('<h2 id="Real_Id">Setup<a class="anchor" href="#Real_Id">#</a></h2>', "#Real_Id"),
        ('<h2><a href="#inside" id="inside">Setup</a></h2>', "#inside"),
        ('<h2><span id="unseen" aria-hidden="true"></span>Setup</h2>', "#unseen"),
        ('<p><a name="before"></a></p><h2>Setup</h2>', "#before"),
        ('<section id="around"><h2>Setup</h2>', "#around"),
        ('<h2 id="設定 #1">Setup</h2>', "#%E8%A8%AD%E5%AE%9A%20%231"),
        ('<h2 id="comments">Setup</h2>', "#comments"),
        ("<h2>Setup</h2>", ""),
        ("<h2>Setup {#made-up}</h2>", ""),
        ('<p id="taken">First.</p><h2 id="taken">Setup</h2>', ""),
        ('<h2>Setup</h2><p>One.</p><h2 id="setup">Setup</h2>', "#setup"),
    ],
)
def test_a_section_is_cited_by_its_real_anchor_or_by_none(heading, anchor):
    post = as_the_clone_reads(read(page("Title", f"{LONG}{heading}<p>Install it.</p>")))
    passage = passages_of(post)[-1]
    assert passage.section.heading.startswith("Setup")
    assert passage.url == ADDRESS + anchor


@pytest.mark.parametrize(
    "quotation",
    [
        "<blockquote><p>I hate tests.</p><footer>Bob</footer></blockquote>",
        "<ul><li>He wrote:<blockquote>I hate tests.</blockquote></li></ul>",
        "<table><tr><td><blockquote>I hate tests.</blockquote></td></tr></table>",
        '<a href="https://bob.example"><blockquote>I hate tests.</blockquote></a>',
        '<div class="pullquote">I hate tests.</div>',
        "<p><q>I hate tests.</q></p>",
    ],
)
def test_other_peoples_words_stay_quotations(quotation):
    text = markdown(f"{quotation}I disagree.")
    assert "I hate tests." in text
    assert [sentence for sentence in prose.own_sentences(text) if sentence != "He wrote:"] == ["I disagree."]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<pre><code class="language-go"><span class="comment">// a</span>\n  b &lt;- c</code></pre>', "```go\n// a\n  b <- c\n```"),
        ("<pre>```\n# no heading\n```</pre>", "````\n```\n# no heading\n```\n````"),
        ('<table><tr><td class="gutter"><pre>1<br>2</pre></td><td><pre>a<br>b</pre></td></tr></table>', "```\na\nb\n```"),
        ('<p><a href="../other (1)/">A</a> <a href="javascript:x()">b</a></p>', f"[A]({HOME}blog/other%20%281%29/) b"),
        ('<p>10<sup>6</sup> rows in 2019<sup><a href="#fn1">1</a></sup></p>', "10^6 rows in 2019"),
        ('<ol start="²"><li>a</li></ol>', "1. a"),
        ("<h2>Done</h2><p>It is Done</p><h2>Comments</h2>", "## Done\n\nIt is Done"),
        ("<p>snake_case, <del>ten</del> <b>two</b></p>", "snake_case, ~~ten~~ **two**"),
        ("<table><tr><th>A|B</th></tr><tr><td>1</td></tr></table>", "| A\\|B |\n| --- |\n| 1 |"),
    ],
)  # fmt: skip
def test_elements_become_their_markdown(body, expected):
    assert markdown(body) == expected


@pytest.mark.parametrize(
    "part",
    [
        "<p hidden>SECRET</p>",
        '<span aria-hidden="true">SECRET</span>',
        '<div style="color: red; DISPLAY : none !important"><p>SECRET</p></div>',
        '<p style="visibility:hidden">SECRET</p>',
        '<p style="position:absolute;left:-9999px">SECRET</p>',
        '<p class="note d-none">SECRET</p>',
        '<style>.post-content .mine { display: none }</style><p class="mine">SECRET</p>',
        "<!-- SECRET --><template>SECRET</template><script>SECRET</script><noscript>SECRET</noscript>",
        "<pre>shown<span hidden>SECRET</span></pre>",
        '<div class="hugo-encryptor-container"><div>SECRET</div></div>',
        "<fixit-encryptor><cipher-text>SECRET</cipher-text></fixit-encryptor>",
        '<div data-password="abc">SECRET</div>',
        '<form><p>SECRET</p><input type="password"></form>',
        '<section id="comments"><div class="e-content">SECRET</div></section>',
        '<div class="related-posts"><p>SECRET</p></div>',
        '<h3>Siehe auch</h3><ul><li><a href="/a/">SECRET</a></li></ul>',
    ],
)
def test_what_is_hidden_locked_or_not_the_post_never_arrives(part):
    text = file_text(read(page("Title", LONG + part)))
    assert PROSE in text
    assert not [word for word in ("SECRET", "Siehe", "MENU", "FOOTER") if word in text]


@pytest.mark.parametrize("part", ["<p hidden>My salary is low</p>", '<div class="encrypted">0a1b</div>'])
def test_a_description_does_not_give_away_a_hidden_part(part):
    head = '<meta name="description" content="We moved. My salary is low…">'
    assert read(page("Title", LONG + part, head=head)).metadata.description == ""


def test_a_linked_style_sheet_hides_too():
    markup = page("Title", f'{LONG}<p id="mine">SECRET</p>', head='<link rel="stylesheet" href="/site.css">')
    sheets = {f"{HOME}site.css": read_style_sheet("#mine{display:none}")}
    assert "SECRET" not in read(markup, linked_sheet=sheets.__getitem__).markdown


@pytest.mark.parametrize(
    "part",
    [
        '<div class="tag-encryption overflow-hidden"><p>SHOWN</p></div>',
        '<section id="encryption"><h2>Keys</h2><p>SHOWN</p></section>',
        '<section id="related-work"><h2>Related work</h2><p>SHOWN</p></section>',
        '<p class="hidden md:block" style="opacity:0.5">SHOWN</p>',
        '<style>.tab{display:none} .tab.on{display:block} @media print{.x{display:none}}</style><p class="tab x">SHOWN</p>',
        "<aside>SHOWN</aside>",
        "<details><summary>More</summary>SHOWN</details>",
    ],
)
def test_what_only_sounds_hidden_stays(part):
    assert "SHOWN" in markdown(LONG + part)


def test_the_text_is_found_with_no_article_or_main_and_a_selector_can_say_where():
    markup = f"""<title>Queues</title><div id="top"><a href="/">Home</a> <a href="/x/">MENU</a></div>
    <div id="w"><h1>Queues</h1><p>A short opening line.</p><div id="one"><h2>One</h2>{LONG * 3}</div></div>
    <div id="end">Made by FOOTER</div>"""
    text = read(markup).markdown
    assert text.startswith("A short opening line.\n\n## One {#one}") and text.endswith(PROSE)
    assert read(markup, selector="#end").markdown == "Made by FOOTER"
    assert read(markup, selector="#missing") is LeftOut.NO_TEXT


@pytest.mark.parametrize(
    ("path", "is_list"),
    [
        *(
            (path, True)
            for path in ("", "tags/go/", "fr/categories/a/b/", "blog/tag/go.html", "page/2/", "index2.html")
        ),
        *((path, True) for path in ("archives/2019/05/", "2019/", "author/ada/", "search/", "?cat=1", "404.html")),
        *((path, False) for path in ("archives/123/", "blog/2019/", "posts/tags/", "category/go/why-go/", "?p=1")),
    ],
)
def test_some_lists_are_known_by_their_address(path, is_list):
    assert kinds.is_list_address(HOME + path, HOME) is is_list


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize(
    "entry",
    [
        '<article><h2><a href="/p{0}/">Post {0}</a></h2><div class="entry-content"><p>{1}</p></div></article>',
        '<article><h2>Post {0}</h2><p>{1}</p><a href="/p{0}/"></a></article>',
        '<h2><a href="/p{0}/">Post {0}</a></h2><p>{1}</p>',
        '<ul><li>2024 <a href="/p{0}/">The title of post number {0}</a></li></ul>',
    ],
)
def test_other_lists_are_known_by_their_shape(entry, count):
    entries = "".join(entry.format(number, PROSE) for number in range(count))
    assert read(f"<title>Notes</title><main><h1>Notes</h1>{entries}</main>", f"{HOME}notes/") is LeftOut.LIST


def test_an_about_or_projects_page_is_kept_as_a_page():
    links = '<ul><li><a href="/projects/a/">A parcel tracker</a></li></ul>'
    for post in (read(page("About"), f"{HOME}about/"), read(page("Projects", links, date=""), f"{HOME}projects/")):
        assert post.is_page and post.metadata.date is None
    assert not read(page("Post")).is_page


@given(TRICKY, TRICKY, st.sampled_from(["<p>{}</p>", "<p>a <br>{}</p>", "<ul><li>{}</li></ul>", "<h2>{}</h2>"]))
def test_page_text_stays_text(text, title, wrapper):
    body = f"<p>Before.</p>{wrapper.format(html.escape(text))}<p>After.</p>"
    head = f'<meta name="description" content="{html.escape(title)}">'
    found = read(page(f"A {html.escape(title)} z", body, head=head))
    post = as_the_clone_reads(found)
    assert (post.title, post.url, str(post.date)) == (found.metadata.title, ADDRESS, "2024-03-04")
    assert {section.anchor for section in post.sections} == {""}
    assert prose.own_sentences(post.body)[-1] == "After."
    shown = parse_fragment(MarkdownIt().enable(["table", "strikethrough"]).render(post.body))
    assert "".join(text_of(shown).split()) == "".join(text_of(parse_fragment(body)).split())
    assert {element.tag for element in shown.iter()} <= {element.tag for element in parse_fragment(body).iter()}


@given(TRICKY)
def test_a_quotation_has_the_pages_own_characters(text):
    body = f"<p>A {html.escape(text)} z</p>"
    (paragraph,) = prose.own_paragraphs(markdown(body))
    assert "".join(paragraph.split()) == "".join(text_of(parse_fragment(body)).split())


TAGS = "p div a b em code pre blockquote ul ol li table tr td h1 h2 br img sup del math annotation style body".split()
ATTRIBUTES = [
    "",
    ' id="a"',
    ' href="//["',
    ' href="/x"',
    ' class="post-content"',
    ' start="²"',
    ' colspan="²"',
    " hidden",
]
PIECES = st.one_of(
    st.builds("<{}{}>".format, st.sampled_from(TAGS), st.sampled_from(ATTRIBUTES)),
    st.sampled_from(TAGS).map("</{}>".format),
    st.sampled_from([*MARKERS, PROSE, "&#1;", "&#xFFFF;"]),
)


@given(st.lists(PIECES, max_size=30).map("".join), st.booleans())
def test_any_markup_gives_a_readable_post_or_a_reason(soup, is_wrapped):
    found = read(page("Title", soup) if is_wrapped else soup)
    assert isinstance(found, LeftOut) or (isinstance(found, Post) and as_the_clone_reads(found).url == ADDRESS)


@pytest.mark.parametrize(
    ("description", "is_kept"),
    [("Worth a read. Comments Grace Hopper I hated working at …", False), ("A link about queues.", True)],
)
def test_neither_the_description_nor_the_text_keeps_a_trace_of_the_comments(description, is_kept):
    body = '<p>Worth a read.</p><h1>Comments</h1><div class="comments">Grace Hopper I hated working at Globex.</div>'
    post = read(page("Title", body, head=f'<meta name="description" content="{description}">'))
    assert post.markdown == "Worth a read."
    assert post.metadata.description == (description if is_kept else "")


@pytest.mark.parametrize(
    ("text", "language"),
    [("Ich habe heute den ganzen Tag an meinem neuen Fahrrad geschraubt.", "de"), ("Guten Morgen!", "en")],
)
def test_one_plain_sentence_overrules_the_themes_language(text, language):
    assert read(page("Title", f"<p>{text}</p>", lang="en")).metadata.language == language
