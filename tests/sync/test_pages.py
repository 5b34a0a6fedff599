"""What `cloneapp sync` makes of one page."""

import html
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cloneapp.corpus import prose
from cloneapp.corpus.documents import list_passages
from cloneapp.corpus.synced import read_synced
from cloneapp.settings import Settings
from cloneapp.sync.folder import format_post
from cloneapp.sync.page import kinds
from cloneapp.sync.page.reading import LeftOut, PageReader, Post
from cloneapp.sync.page.tree import get_text, parse, parse_fragment
from cloneapp.sync.page.visibility import read_style_sheet
from tests.published import MARKERS, PROSE, TRICKY, held_posts, names, page, sitemap, sync
from tests.support import ROOT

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
        path.write_text(format_post(post), encoding="utf-8")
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
    passage = list_passages(post)[-1]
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
    assert [sentence for sentence in prose.list_own_sentences(text) if sentence != "He wrote:"] == ["I disagree."]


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
        ('<table><caption>C</caption><tbody><tr><td colspan="2">A</td></tr></tbody><tbody><tr><td>1</td><td>2</td></tr></tbody></table>', "C\n\n| A | |\n| --- | --- |\n| 1 | 2 |"),
        ('<ol start="9"><li>a<ul><li>b</li></ul></li><li><p>c</p><p>d</p></li></ol>', "9. a\n   - b\n10. c\n\n    d"),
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
    text = format_post(read(page("Title", LONG + part)))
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
        assert post.genre == "page" and post.metadata.date is None
    assert read(page("Post")).genre == "post"


@given(TRICKY, TRICKY, st.sampled_from(["<p>{}</p>", "<p>a <br>{}</p>", "<ul><li>{}</li></ul>", "<h2>{}</h2>"]))
def test_page_text_stays_text(text, title, wrapper):
    body = f"<p>Before.</p>{wrapper.format(html.escape(text))}<p>After.</p>"
    head = f'<meta name="description" content="{html.escape(title)}">'
    found = read(page(f"A {html.escape(title)} z", body, head=head))
    post = as_the_clone_reads(found)
    assert (post.title, post.url, str(post.date)) == (found.metadata.title, ADDRESS, "2024-03-04")
    assert {section.anchor for section in post.sections} == {""}
    assert prose.list_own_sentences(post.body)[-1] == "After."
    shown = parse_fragment(MarkdownIt().enable(["table", "strikethrough"]).render(post.body))
    assert "".join(get_text(shown).split()) == "".join(get_text(parse_fragment(body)).split())
    assert {element.tag for element in shown.iter()} <= {element.tag for element in parse_fragment(body).iter()}


@given(TRICKY)
def test_a_quotation_has_the_pages_own_characters(text):
    body = f"<p>A {html.escape(text)} z</p>"
    (paragraph,) = prose.iter_own_paragraphs(markdown(body))
    assert "".join(paragraph.split()) == "".join(get_text(parse_fragment(body)).split())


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


def sync_case(site, web, name):
    web.serve_folder(ROOT / "tests/cases/sites" / name)
    sync(web.url)
    return {url.removeprefix(web.url): post for url, post in held_posts(site.path).items()}


def test_the_case_of_link_cards(site, web):
    body = sync_case(site, web, "link-cards")["/links/"].body
    assert "> I spent nine years at Fabrikam" in body
    assert "> [Somebody else on storage engines, part 1](https://other.example/1)" in body
    assert "Fabrikam" not in " ".join(prose.list_own_sentences(body))
    assert prose.list_own_sentences(body)[-1] == "A good read, though long."


def test_the_case_of_a_streamed_page(site, web):
    body = sync_case(site, web, "streamed")["/queue/"].body
    assert body.startswith("Last spring")
    assert "Loading" not in body


def test_the_case_of_a_bio_on_the_home_page(site, web):
    home = sync_case(site, web, "home-is-bio")["/"]
    assert (home.genre, home.title) == ("page", "Ada Example")
    assert home.body.startswith("I am a research engineer")
    assert home.body.endswith("University of Leeds, 2017.")


def test_the_case_of_dates(site, web):
    dates = {path: str(post.date) for path, post in sync_case(site, web, "dates").items()}
    assert dates == {"/posts/2020/05/shown/": "2020-05-31", "/embed/": "2024-09-29"}


def test_the_case_of_markup(site, web):
    posts = sync_case(site, web, "markup")
    assert "We served 4×10^6 requests, and 1/3 of them" in posts["/math/"].body
    assert "Write to me at ada@example.org about it." in posts["/cf/"].body
    assert "npm install widget@2.1.0" in posts["/cf/"].body


@pytest.mark.parametrize(
    "card",
    [
        '<a href="https://bob.example/"><div>Storage</div><div>{}</div></a>',
        '<p><a href="https://bob.example/"><span>Storage engines, part one, by Bob</span><span>{}</span></a></p>',
        '<figure class="kg-card kg-bookmark-card"><a href="https://bob.example/"><div>{}</div></a></figure>',
        '<div class="link-preview"><h3><a href="https://bob.example/">Storage</a></h3><p>{}</p></div>',
        '<div class="card"><h3><a href="https://bob.example/">Storage</a></h3><p>{}</p></div>',
        '<aside class="onebox"><a href="https://bob.example/">Storage</a><p>{}</p></aside>',
        '<div class="react-tweet-theme"><article><p>{}</p><a href="https://social.example/1">4:52</a></article></div>',
    ],
)
def test_a_card_for_another_site_is_a_quotation(card):
    text = markdown(f"<p>Before.</p>{card.format('I spent nine years at Fabrikam.')}<p>After.</p>")
    assert "nine years" in text
    assert prose.list_own_sentences(text) == ["Before.", "After."]


def test_a_card_on_the_projects_page_is_the_owners():
    card = '<a href="https://code.example/ada/x"><h3>Tracker</h3><p>I built a parcel tracker.</p></a>'
    assert "I built a parcel tracker." in prose.list_own_sentences(
        read(page("Projects", card), f"{HOME}projects/").markdown
    )


@pytest.mark.parametrize(
    "body",
    [
        f'<div style="visibility:hidden"><main><h1>Go</h1>{LONG}</main></div>',
        f'<h1>Go</h1><article style="opacity: 0; transition: opacity 1s">{LONG}</article>',
        f'<main class="invisible"><h1>Go</h1>{LONG}</main>',
        f"<main><h1>Go</h1>{LONG}</main>".replace("<p>", '<p style="opacity:0;transform:translateY(20px)">'),
        '<main><!--$?--><template id="B:0"></template>Loading<!--$--><p>Loading</p><!--/$--><!--/$--></main>'
        '<div hidden id="S:0"><h1>Go</h1><template id="P:1"></template></div>'
        f'<div hidden id="S:1">{LONG}</div><script>$RS("S:1","P:1");$RC("B:0","S:0")</script>',
    ],
)
def test_an_article_that_a_script_shows_arrives_without_its_hidden_parts(body):
    hidden = '<p style="visibility:hidden">SECRET</p><div hidden id="S:9">SECRET</div>'
    body = body.replace(f"{PROSE}</p>", f"{PROSE}</p>{hidden}", 1)
    assert read(f'<title>Go</title><body>{body}<script src="/app.js"></script>').markdown == "\n\n".join([PROSE] * 3)


@pytest.mark.parametrize(
    ("above", "below", "date"),
    [
        ("", "<p>martes, 5 de enero de 2021</p>", "2021-01-05"),
        ("", "<div><span>Ada</span><span>Jan 5, 2021</span><span>4 min read</span></div>", "2021-01-05"),
        ("<div>5. Januar 2021</div>", "", "2021-01-05"),
        ("", "<div>2021年1月5日</div>", "2021-01-05"),
        ("", "<div>05.01.2021</div>", "2021-01-05"),
        ("", '<p class="date">03/04/2021</p>', "None"),
        ("", '<time datetime="2021-04-03">03/04/2021</time>', "2021-04-03"),
        ("", "<p>We left the old office on May 20, 2020.</p>", "None"),
        ("", '<blockquote><time datetime="2019-09-24">Sep 24, 2019</time></blockquote>', "None"),
    ],
)
def test_the_date_is_the_one_beside_the_title(above, below, date):
    assert str(read(f"<title>Go</title><body>{above}<h1>Go</h1>{below}{LONG}").metadata.date) == date


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "(a+1)/2"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "2 1/2"),
        ("<math><msqrt><mn>2</mn></msqrt><mo>≈</mo><msub><mi>x</mi><mn>1</mn></msub></math>", "√(2)≈x_1"),
        ("<math><msup><mn>2</mn><mn>3</mn></msup><mn>5</mn></math>", "2^3 5"),
        ('<math alttext="10^{6}"><mn>10</mn></math>', "`10^{6}`"),
        ("2<sup>n</sup>, 2<sup>n+1</sup>, 101<sub>2</sub>", "2^n, 2^(n+1), 101_2"),
        ("the 1<sup>st</sup> H<sub>2</sub>O", "the 1st H2O"),
        ("2<sup>1</sup>⁄<sub>3</sub>", "2 1⁄3"),
        ('<a href="/cdn-cgi/l/email-protection#4223022a"><span data-cfemail="4223022a">[email protected]</span></a>', "[a@h](mailto:a@h)"),
        ('<span class="comment">a remark</span> and <span class="meta">another</span>', "a remark and another"),
    ],
)  # fmt: skip
def test_inline_markup_keeps_its_meaning(markup, text):
    assert markdown(f"<p>So {markup} here.</p>") == f"So {text} here."


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("ISO-2022-JP", "iso2022_jp", "長崎に行きました。"),
        ("EUC-JP", "euc_jp", "長崎に行きました。"),
        ("Shift_JIS", "cp932", "①長崎に行きました。"),
        ("iso-8859-1", "cp1252", "Un “été” à Lyon."),
        ("utf-16", "utf-16", "Un été à Lyon."),
    ],
)
@pytest.mark.parametrize("is_in_header", [True, False])
def test_a_page_is_decoded_as_a_browser_would(site, web, declared, encoding, text, is_in_header):
    markup = page("Title", f"<p>{text}</p>").replace("utf-8", "" if is_in_header else declared).encode(encoding)
    web.pages["/a/"] = (200, {"Content-Type": f"text/html; charset={declared}"} if is_in_header else {}, markup)
    web.publish("a")
    sync(web.url)
    assert held_posts(site.path)[f"{web.url}/a/"].body == text


def json_ld(**item):
    return f'<script type="application/ld+json">{json.dumps(item)}</script>'


@pytest.mark.parametrize(
    ("head", "byline", "authors"),
    [
        ('<meta name="author" content="Ada Example">', "", ("Ada Example",)),
        ('<meta name="author" content="Ada Example">', '<p class="byline">Guest post by Bo Guest</p>', ("Bo Guest",)),
        ("", '<a rel="author" href="/bo">Bo Guest</a> <a rel="author" href="/cy">Cy</a>', ("Bo Guest", "Cy")),
        ('<meta name="author" content="Bo Guest, Cy Other and Di">', "", ("Bo Guest", "Cy Other", "Di")),
        (json_ld(**{"@graph": [{"@type": "Article", "author": {"@id": "#bo"}}, {"@id": "#bo", "name": "Bo"}]}), "", ("Bo",)),
        (json_ld(**{"@type": "BlogPosting", "author": [{"name": "Bo"}, "Cy"]}), "", ("Bo", "Cy")),
        ('<meta property="article:author" content="https://social.example/ada">', "", ()),
        ("", '<div class="comments"><span class="author">A reader</span></div>', ()),
    ],
)  # fmt: skip
def test_a_pages_authors_are_recorded(head, byline, authors):
    assert read(page("Title", head=head).replace("</h1>", f"</h1>{byline}")).metadata.authors == authors


@pytest.mark.parametrize(
    ("path", "genre"),
    [
        *((path, "page") for path in ("intro/about-me/", "fr/moi/qui-suis-je.html", "about/career/", "hello/")),
        *((path, "post") for path in ("posts/cv/", "posts/profile/", "posts/about-queues/")),
    ],
)
def test_an_about_page_is_known_by_its_address_or_its_link(site, web, path, genre):
    web.pages["/"] = page("Home", '<a href="/hello/">About me</a>')
    web.pages.update({f"/{path}": page("Hello"), "/sitemap.xml": sitemap(f"/{path}")})
    sync(web.url)
    assert [post.genre for post in held_posts(site.path).values()] == [genre]


def test_an_about_page_arrives_whole():
    boxes = f'<header><h1>About</h1><p>First, {PROSE}</p></header><div class="prose">{LONG * 3}</div><div><h2>Work</h2><ul><li>Northwind</li></ul></div>'
    text = read(f"<title>About</title><body><header>MENU</header><main>{boxes}</main>", f"{HOME}about/").markdown
    assert text.startswith("First, ")
    assert text.endswith("## Work\n\n- Northwind")


BIO = "<p>I am a research engineer at Northwind Labs, where I study scheduling. Before that I spent four years at <a href='/contoso/'>Contoso Books</a>, working on search.</p>"


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "entry",
    [
        '<article><h3><a href="/p{0}/">SECRET {0}</a></h3><div class="post-content"><h2>SECRET</h2><p>{1}</p></div></article>',
        '<h3><a href="/p{0}/">SECRET {0}</a></h3><p>{1}</p>',
        '<ul><li>2024-01-01 <a href="/p{0}/">The SECRET post</a>: {1}</li></ul>',
        '<div><div><a href="/p{0}/">The SECRET post</a></div><div>{1}</div></div>',
        '<a href="/p{0}/"><h3>SECRET</h3><p>{1}</p></a>',
        '<article><h3>SECRET {0}</h3><p>{1}</p><a href="/p{0}/"></a></article>',
        '<div><h3>SECRET {0}</h3><p>{1}</p><a href="/p{0}/">More</a></div>',
    ],
)
def test_a_home_page_gives_its_bio_and_none_of_its_previews(entry, count):
    entries = "".join(entry.format(number, f"SECRET {PROSE} {PROSE}") for number in range(count))
    posts = f"<h2>Latest</h2>{entries}"
    assert read(f"<title>Ada</title><main><h1>Ada</h1><p>Welcome!</p>{posts}</main>", HOME) is LeftOut.LIST
    text = read(
        f"<title>Ada</title><main><h1>Ada</h1>{BIO}{posts}<h2>Teaching</h2><p>Databases.</p></main>", HOME
    ).markdown
    assert text.startswith("I am a research engineer")
    assert text.endswith("## Teaching\n\nDatabases.")
    assert "SECRET" not in text


def test_a_short_post_has_the_language_of_a_site_whose_theme_is_wrong(site, web):
    web.pages["/"] = page("Início", "<p>Escrevo aqui sobre programação, viagens e os livros que tenho lido.</p>" * 2)
    web.pages["/a/"] = page("Olá", "<p>Bom dia!</p>")
    web.publish("a")
    sync(web.url)
    assert held_posts(site.path)[f"{web.url}/a/"].locale == "pt"


def test_the_owner_can_take_a_guests_post_in_for_good(site, web):
    site.write("content/site.toml", 'name = "Ada Example"\n')
    for name, author in {"a": "Ada Example", "b": "Ada Example", "guest": "Bo Guest"}.items():
        web.pages[f"/{name}/"] = page(name, head=f'<meta name="author" content="{author}">')
    web.publish("a", "b", "guest")
    sync(web.url)
    assert names(site) == ["a", "b"]
    file = next(site.path.glob("data/synced/*/guest-*.md"))
    file.write_text(file.read_text().replace("title:", "clone: true\ntitle:"))
    web.pages["/guest/"] = web.pages["/guest/"].replace("parcel", "letter")
    assert "1 changed" in sync()
    assert names(site) == ["a", "b", "guest"]


def test_the_day_that_is_shown_wins_over_the_same_moment_in_utc():
    markup = page("Title", date="2024-12-01").replace("</h1>", "</h1><div>Published | 2nd December 2024</div>")
    assert str(read(markup).metadata.date) == "2024-12-02"


def test_a_link_to_an_authors_page_is_a_byline_and_a_bibliography_is_not():
    cited = f'{LONG}<ol><li><div class="author">A. Einstein</div></li></ol>'
    assert read(page("Title", cited).replace("post-content", "text")).metadata.authors == ()
    byline = '</h1><span>by: <a href="/authors/bo">bo</a> on 2019-03-13</span>'
    assert read(page("Title", cited).replace("</h1>", byline)).metadata.authors == ("bo",)


def test_a_dated_list_of_short_titles_is_a_list():
    rows = "".join(f'<tr><th>Sep 2{day}, 2020</th><td><a href="/p{day}/">Go {day}</a></td></tr>' for day in range(3))
    assert read(page("2020", f"<table>{rows}</table>", date=""), f"{HOME}notes/2020/") is LeftOut.LIST


def test_an_imprint_is_no_about_page():
    assert read(page("Impressum", date=""), f"{HOME}about/") is LeftOut.LEGAL


def test_a_bio_stays_when_one_article_holds_it_and_the_previews():
    posts = '<h2><a href="/security/">Recent work</a></h2><ul><li><a href="/p/">A SECRET audit</a></li></ul>'
    text = read(f"<title>Ada</title><main><h1>Ada</h1><article>{BIO}{posts}</article></main>", HOME).markdown
    assert text.startswith("I am a research engineer")
    assert "SECRET" not in text


def test_a_way_back_is_not_part_of_the_text():
    assert markdown(f'<a href="/">Ada</a><p>{PROSE}</p><p><a href="/posts/">← Back</a></p>') == PROSE
    assert markdown(f'<p>{PROSE} See <a href="/posts/">my posts</a></p>').endswith(f"[my posts]({HOME}posts/)")
