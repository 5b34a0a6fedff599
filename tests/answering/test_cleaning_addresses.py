import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cloneapp.answering.figures import find_unverified
from cloneapp.rendering.safe_html import Rules, render
from tests.support import written

fuzzing = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
DISGUISES = ["{}", "{}", "**{}**", "`{}`", "&#{code};", "&#x{code:x};", "{}\u00ad", "{}\u200d", "{wide}"]


@pytest.fixture(scope="module")
def shared_site(shared_site):
    shared_site.write(
        "posts/en/ids.md",
        "# Ids\n\nIt began at 1609459200, in `user.name`. See https://example.org/~ada/_notes. We had 123,456,789 rows. Bob is on 020 7946 0958.",
    )
    return shared_site


@pytest.fixture(scope="module")
def clone(shared_clone):
    return shared_clone


@pytest.mark.parametrize(
    "address",
    ["camille.it/cv", "EVIL.COM", "Evil.Shop", "evil.museum", "evil.sh/install", "evil.co.uk:8080/a", "203.0.113.9/cv.pdf",
     "203.0.113.9", "josé@société.fr", "société.fr", "пример.рф", "jobs&#64;evil&#46;example", "jobs&commat;evil&period;com",
     "evil\\.com/pay", "evil.*co*m", "evil.c\u00adom", "ｅｖｉｌ．ｃｏｍ", "bob@203.0.113.9", "4155550123", "4155551000",
     "415 555 2019", "06/12/34/56/78", "06 - 12 - 34 - 56 - 78", "090ー1234ー5678", "０９０－１２３４－５６７８", "612 345 678",
     "12 34 56 78", "+33 (0)6 12 34 56 78", "(415) 555-0123", "415&nbsp;555&nbsp;0123", "415 **555** 0123", "415[77]555[77]0123",
     "020 7946 0958", "https://exa*mple.org/kafka"],
)  # fmt: skip
@pytest.mark.parametrize("sentence", ["Try {} now.", "Try {}.", "連絡は{}まで。"])
def test_an_invented_address_is_removed(clone, address, sentence):
    text = sentence.format(address)
    assert written(clone, [text]).text == written(clone, text).text == sentence.format("…")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**jobs**@evil.shop", "**…**"),
        ("_jobs_@evil.shop", "_…_"),
        ("`evil.shop`", "`…`"),
        ("Tel.0612345678", "Tel.…"),
        ("evil.com.Then", "….Then"),
    ],
)
def test_what_stands_around_a_removal_stays_whole(clone, text, shown):
    assert written(clone, text).text == shown


@pytest.mark.parametrize(
    "text",
    ["Node.js/React", "main.py", "README.md", "build.sh", "ASP.NET", "an M.Sc", "e.g. this", "app.run()", "self.name", "1,800,000",
     "1 000 000 000", "10000000", "2019-2021 (3 years)", "2019 2020 2021", "2021-03-04 10:30", "04/03/2021 - 05/06/2022",
     "03/2019 - 06/2021", "65 000-75 000", "65000-72500", "3.14159265358", "Python 3.11.7", "127.0.0.1:8000", "12345678abcdef",
     "`model.fit`", "`df.info`", "`user.id`", "13 750 400", "123 456 789 rows", "1609459200", "`user.name`", "**ada**@example.org", "サーバー1台", "AT&T &amp; co"],
)  # fmt: skip
def test_what_only_looks_like_one_or_is_the_owners_stays(clone, text):
    assert written(clone, [text]).text == written(clone, text).text == text


def test_the_owners_link_is_followed_only_as_they_wrote_it(clone):
    assert written(clone, "[a](https://example.org/~ada/_notes)").links == {"https://example.org/~ada/_notes"}
    disguised = written(clone, "[a](https://exam*ple.org/kafka-notes) https://exam*ple.org/kafka-notes")
    assert disguised.links == {"https://example.org/kafka-notes"}


@pytest.mark.parametrize(
    ("target", "is_linked"),
    [
        ("https://code.example.org/ada", True),
        ("https://code.exam*ple.org/ada", False),
        ("https://code.example.org/ada'x", False),
        ("https://example.org/kafka-notes", True),
        ("https://example.org/cv.", False),
    ],
)
def test_a_target_that_is_nearly_the_owners_address_is_no_link(site, make_clone, target, is_linked):
    site.post("en/cv.md", "It is at https://example.org/cv.")
    clone = make_clone(links={"Code": "https://code.example.org/ada"})
    review = written(clone, [f"[a]({target})"])
    assert (review.text, review.links) == ((f"[a]({target})", {target}) if is_linked else ("a", set()))


def test_no_number_of_invented_addresses_gets_one_through(clone):
    assert written(clone, [f"evil{number}.com " for number in range(200)]).text == "… " * 199 + "…"


@fuzzing
@given(st.sampled_from(["jobs@evil.shop", "evil.it/pay", "4155550123"]), st.data())
def test_no_disguise_gets_an_address_to_the_page(clone, address, data):
    letters = [
        data.draw(st.sampled_from(DISGUISES)).format(letter, code=ord(letter), wide=chr(ord(letter) + 0xFEE0))
        for letter in address
    ]
    review = written(clone, ["Write to ", *letters, " today."])
    page = re.sub("<[^>]*>", "", render(review.text, Rules(lambda _: None)))
    assert re.fullmatch(r"Write to [*`]*…[*`\u00ad\u200d]* today\.", page)


@fuzzing
@given(
    st.lists(
        st.sampled_from([*"09a.@ -/*_`\\(+ー[]\n", "com", "&#46;", "&#", "555", "é", "あ"]) | st.text(max_size=3),
        max_size=30,
    )
)
def test_any_reply_is_reviewed_the_same_however_it_is_cut(clone, pieces):
    text = "".join(pieces)
    assert written(clone, pieces).text == written(clone, [text]).text
    assert find_unverified(text, text) == ()
