"""Our own page for a post shows it as its author meant."""

import re

import pytest

from cloneapp.languages.folding import fold
from cloneapp.rendering.safe_html import Rules, render
from tests.support import ask


@pytest.fixture
def page_of(site, make_client):
    def page(body, name="en/post.md", **settings):
        site.post(name, body, title="Post")
        site.post("en/2020-01-02-other-post.md", "## My heading\n\nOther words.", title="Another story")
        site.post("en/plans.md", "Not yet.", title="Plans", draft="true")
        site.write("posts/en/photo.png", b"png")
        return make_client(**settings).get("/en/posts/post").text

    return page


def test_a_footnote_links_to_its_text_and_back(page_of):
    page = page_of("I use Go.[^go]\n\n[^go]: Since *2019*.")
    assert "[^go]" not in page
    assert re.search(r'<sup id="fnref:go"><a [^>]*href="#fn:go">1</a>', page)
    assert re.search(r'<li id="fn:go">\s*<p>Since <em>2019</em>.*href="#fnref:go"', page)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("$$\n\\frac{a_1}{b_2}\n- c\n$$", '<math display="block"><mrow><mfrac>'),
        ("So $x^2$ grows.", '<math display="inline"><mrow><msup><mi>x</mi><mn>2</mn>'),
        ("It cost $5, then $10.", "It cost $5, then $10."),
        ("In $HOME/$USER.", "In $HOME/$USER."),
        ("`$x$`", "<code>$x$</code>"),
        ("$$x^$$", "<code>$$x^$$</code>"),
        ("$$\\text{a<b&c}$$", "<mtext>a&lt;b&amp;c</mtext>"),
    ],
)
def test_maths(page_of, written, shown):
    assert shown in page_of(written)


@pytest.mark.parametrize(
    "link",
    [
        "[see](/blog/other-post)",
        "[see](/2020/01/02/other-post.html)",
        "[see](../other-post/)",
        "[see](2020-01-02-other-post.md)",
        "[see](@/blog/other-post.md)",
        '[see]({{< ref "other-post.md" >}})',
        "[see]({% post_url 2020-01-02-other-post %})",
        "[see][1]\n\n[1]: /blog/other-post/",
        "[[Other post|see]]",
        "[[Another story|see]]",
    ],
)
def test_a_link_to_another_post_leads_to_it(page_of, link):
    assert '<a href="/en/posts/other-post">see</a>' in page_of(link)


def test_a_wikilink_may_name_a_heading(page_of):
    assert 'href="/en/posts/other-post#my-heading"' in page_of("[[other-post#My heading]]")


@pytest.mark.parametrize("link", ["[[plans|see]]", "[see](/blog/plans)", "[see](plans.md)", "[see](/tags/kafka)"])
def test_a_link_to_no_published_post_is_its_label(page_of, link):
    page = page_of(link)
    assert "<p>see</p>" in page
    assert "plans" not in page


def test_any_other_path_leads_to_the_blog(page_of):
    assert 'href="https://example.org/talks"' in page_of("[see](/talks)", blog_url="https://example.org")


def test_a_figure_has_its_image_and_caption(page_of):
    page = page_of('{{< figure src="photo.png" alt="A desk" caption="My desk (2020)" >}}')
    assert re.search(r'<figure><img alt="A desk" [^>]*src="/media/en/photo.png"><figcaption>My desk \(2020\)<', page)


@pytest.mark.parametrize(
    ("image", "inside"),
    [
        ("![Desk](photo.png)", "<img [^>]*>"),
        ("![Desk](https://example.net/a.png)", "Desk"),
        ("![](https://example.net/a.png)", "https://example.org/x"),
    ],
)
def test_a_linked_image_keeps_its_link(page_of, image, inside):
    assert re.search(f'<a href="https://example.org/x"[^>]*>{inside}</a>', page_of(f"[{image}](https://example.org/x)"))


@pytest.mark.parametrize("inside", ["\n# list\nls *.md {a,b}\n", "{`# list\nls *.md {a,b}`}"])
def test_a_terminal_is_code(page_of, inside):
    page = page_of(f"<Terminal wrap={{true}}>{inside}</Terminal>", name="en/post.mdx")
    assert "<code># list\nls *.md {a,b}</code>" in page


def test_no_page_title_or_digest_shows_private_text(site, make_client):
    site.write(
        "content/persona/en.md", '---\nname: "Ada <!-- CANARY -->"\ntagline: "Coder <i hidden>CANARY</i>"\n---\nHello.'
    )
    site.post(
        "en/post.md",
        "::: hidden\n# CANARY\n:::\n\nShown.\n\n<Terminal>ls {/* CANARY */}</Terminal>\n\n<p hidden>CANARY",
        title='"Post <!-- CANARY -->"',
        description='"About {#CANARY#} <span class=private>CANARY</span>"',
        tags='"go <!-- CANARY too -->"',
    )
    client = make_client()
    pages = [client.get(f"/en/{path}").text for path in ("about", "posts", "posts/post")]
    digest = client.clone.library.index().corpus.digest("en")
    assert "Shown." in pages[-1]
    assert "Post | go | About" in digest.lines
    assert "CANARY" not in "".join([*pages, *digest.lines])


@pytest.mark.parametrize("indent", ["", "  ", "   ", "    "])
def test_a_step_right_after_a_fence_is_a_step(indent):
    steps = f"1. Run:\n{indent}```sh\n{indent}ls\n{indent}```\n2. Read.\n3. Stop."
    html = render(steps, Rules(lambda _: None))
    assert html.count("<li>") == 3
    assert ">ls</code>" in html


def test_a_radical_from_a_pdf_is_found_as_its_character(site, make_clone):
    site.post("ja/trip.md", "私は⻑崎の大学で造船を学びました。", title="⻑崎の造船")
    assert fold("⻑崎 ⻄ ⻘森 神⼾ ⿊") == "長崎 西 青森 神戸 黒"
    assert [source.url for source in ask(make_clone(), "長崎", "ja").related] == ["/ja/posts/trip"]


@pytest.mark.parametrize(
    "above", ["- Remote", "1. Remote\n   - Fully", "> Remote", "| a |\n|---|\n| Remote |", "Remote"]
)
def test_a_heading_needs_no_blank_line_above_it(page_of, above):
    page = page_of(f"{above}\n## Skills\n- Python")
    assert re.search(r'</(ul|ol|blockquote|table|p)>\s*<h2 id="skills">Skills</h2>\s*<ul>', page)


@pytest.mark.parametrize("name", ["aligned", "align*", "align", "eqnarray*", "split", "dcases"])
@pytest.mark.parametrize("dollars", ["$$\n", "$$"])
def test_aligned_formulas_have_rows(page_of, name, dollars):
    page = page_of(f"{dollars}\\begin{{{name}}}\na &= b \\\\\n- c &= d\n\\end{{{name}}}{dollars[::-1]}")
    assert page.count("<mtr>") == 2
    assert "&amp;" not in re.search("<math.*</math>", page, re.S)[0]


@pytest.mark.parametrize(
    "formula",
    [r"$$a \\ b$$", r"$$\begin{gathered}a \\ b\end{gathered}$$", r"$$\begin{alignedat}{2}a &= 1 \\ b &= 2\end{alignedat}$$",
     "\\begin{align}\na &= 1 \\\\\nb &= 2\n\\end{align}"],
)  # fmt: skip
def test_other_formulas_of_two_lines_have_rows(page_of, formula):
    assert page_of(formula).count("<mtr>") == 2


def test_a_formula_whose_rows_cannot_be_drawn_is_code(page_of):
    assert r"<code>$$\begin{CD} a &amp; b" in page_of(r"$$\begin{CD} a & b \\ c & d \end{CD}$$")


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('<Snippet source="./files/compose.yaml" language="yaml" />', "Snippet"),
        ('<StepsCard\n  title="Steps"\n  steps={[\n    { content: "Run `a > b`" },\n  ]}\n/>', "StepsCard"),
        ('<Terminal source="./out.txt"></Terminal>', "Terminal"),
        ("<CodeBlock>{Source}</CodeBlock>", "CodeBlock"),
        ('See <Snippet source="a.sh"/> for it.', "Snippet"),
        ("{{< gist ada 0a1b >}}", "gist"),
    ],
)
def test_a_component_that_cannot_be_shown_leaves_a_mark(page_of, written, name):
    body = f"Do this:\n\n{written}\n\nThen rest."
    assert f"[{name} …]" in page_of(body, "en/post.mdx")
    linked = page_of(body, "en/post.mdx", post_url="https://example.org/{slug}/")
    assert re.search(rf'<a href="https://example.org/post/"[^>]*>\[{name} …\]</a>', linked)


def test_a_mark_is_not_quoted_and_a_decoration_leaves_none(site, make_clone):
    site.post("a.mdx", '<Snippet source="a.sh" />\n\n<Spacer size="2" />\n\nI use <Logo of="go" /> Go.', title="A")
    post = make_clone(post_url="https://example.org/{slug}").library.corpus.blog.by_slug["en", "a"].post
    assert (post.excerpt, post.body.count("…")) == ("I use Go.", 1)
