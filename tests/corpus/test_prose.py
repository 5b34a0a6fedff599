import datetime

import pytest

from cloneapp.corpus.documents import Document
from cloneapp.corpus.prose import clean, list_own_sentences
from cloneapp.corpus.sections import split_sections
from cloneapp.corpus.snapshot import write_digest


@pytest.mark.parametrize(
    "written",
    [
        "kept <!-- GONE -->", "kept\n\n<!--\n```\nGONE\n```\n-->", "kept\n<!-- GONE", "kept %% GONE\n\nx %%",
        "kept {/* GONE */}", "{% comment %}GONE{% endcomment %} kept", "kept {# GONE #}", "{% comment --- %}GONE{% endcomment --- %}kept", "[//]: # (GONE)\nkept",
        "- kept\n\n    <!-- GONE -->", "<script>GONE</script>kept", "<style>\nGONE\n</style>kept",
        '{{< note GONE="1" >}}kept{{< /note >}}', "{% note GONE %}kept{% endnote %}", "kept {{ page.GONE }}",
        'import GONE from "./x";\n\nkept', "import {\n  GONE,\n} from 'x'\n\nkept", "export const GONE = {\n}\n\nkept",
        '<Box a={{GONE: (x) => x > 1}} b="c>d">kept</Box>', "![](data:image/png;base64,GONE) kept",
        '<div hx-get="/GONE">\n    <p>kept</p>\n</div>', ":::GONE\nkept\n:::", "[[GONE|kept]]",
        "<div hidden><div>x</div>GONE</div>kept", '<p style="color: red; display: none">GONE</p>kept',
        '<p class="hidden-xs" title="not hidden here">kept</p>',
    ],
)  # fmt: skip
def test_what_is_not_prose_goes_and_what_it_wraps_stays(written):
    assert "GONE" not in clean(written)
    assert list_own_sentences(clean(written)) == ["kept"]


@pytest.mark.parametrize("code", ["<!-- a -->", "{{ b }}", '<Chart id="c" />', 'import d from "d";', "%% e %%"])
@pytest.mark.parametrize("frame", ["```\n{}\n```", "~~~~x\n{}\n~~~~", "Run `{}` now.", "Run:\n\n    {}\n\nDone."])
def test_code_samples_are_left_alone(code, frame):
    assert code in clean(frame.format(code))


def test_generics_are_prose():
    assert clean("I use List<String> and Vec<T>.") == "I use List<String> and Vec<T>."


@pytest.mark.parametrize(
    "quoted",
    [
        "> I left Google.", "> So.\nI left Google.", "- > I left Google.", "“So. I left Google. Yes.”",
        "<blockquote><p>So.</p>\n\n<p>I left Google.</p></blockquote>", '<aside class="pquote">I left Google.</aside>',
        '{{< fig-quote title="x" >}}\nI left Google.\n{{< /fig-quote >}}', "{% blockquote A %}I left Google.{% endblockquote %}",
        '{% quote(author="A") %}\nI left Google.\n{% end %}', '!!! quote "A"\n    So.\n\n    I left Google.',
        ":::quote\nI left Google.\n:::",
    ],
)  # fmt: skip
def test_a_quotation_is_not_the_owners_words(quoted):
    text = clean(f"Mine.\n\n{quoted}\n\nAlso mine.")
    assert "I left Google" in text
    assert list_own_sentences(text) == ["Mine.", "Also mine."]


@pytest.mark.parametrize(
    ("body", "headings"),
    [
        ("Intro\n\n## A\n\nx\n\n### B\n\ny\n\n## A\n\nz", [("", ""), ("A", "a"), ("A", "a-1")]),
        ("## Setup\n\n~~~sh\n## install\n~~~", [("Setup", "setup")]),
        ("### Only {#own}\n\nx\n\n### 転職の話\n\ny", [("Only", "own"), ("転職の話", "転職の話")]),
        ("<h2>In HTML</h2><p>x</p>", [("In HTML", "in-html")]),
        ("Under\n-----\n\nx", [("Under", "under")]),
    ],
)
def test_sections(body, headings):
    assert [(s.heading, s.anchor) for s in split_sections(clean(body), 4000, 400)] == headings


def test_long_sections_overlap_and_lose_nothing():
    paragraphs = [f"Paragraph {number} says something at length." for number in range(300)]
    windows = [section.text for section in split_sections("\n\n".join(paragraphs), 4000, 400)]
    assert max(map(len, windows)) <= 4000
    assert all(any(paragraph in window for window in windows) for paragraph in paragraphs)
    assert windows[1][:300] in windows[0]


@pytest.mark.parametrize("body", ["> " + "I left Google. " * 900, "```\n" + "I left Google.\n" * 900 + "```"], ids="qc")
def test_a_window_that_starts_in_a_quotation_or_in_code_says_so(body):
    sections = split_sections(body, 4000, 400)
    assert len(sections) > 2
    assert not any(list_own_sentences(section.text) for section in sections)


@pytest.mark.parametrize(
    ("count", "has"), [(5, "tech | Post 4 | docker | An"), (36, "| Post 35"), (900, "docker (900)")]
)
def test_the_digest_keeps_to_its_budget(count, has):
    about = {
        "date": datetime.date(2020, 1, 1),
        "excerpt": "An excerpt " * 9,
        "categories": ("tech",),
        "tags": ("docker",),
    }
    digest = write_digest([Document("post", "", "en", "", f"Post {n}", "", (), "", **about) for n in range(count)], 500)
    text = "\n".join([*digest.lines, digest.topics])
    assert has in text
    assert len(text) <= 500 * 4  # English has about four characters to a token


@pytest.mark.parametrize("first", ["Tampering (Everitt et al. 2019) is rare.", "See Fig. 2 and Eq. 4 by Prof. Ito."])
def test_a_reference_does_not_end_a_sentence(first):
    assert list_own_sentences(f"{first} I agree.") == [first, "I agree."]
