"""Dates as authors write them in a header."""

import subprocess
import sys

import pytest

from tests.support import lines, run


def check_post(site, written):
    site.write("posts/en/kafka.md", f'---\ndate: "{written}"\n---\nWe moved to a queue.')
    return lines(run("check", "--json"))[0]


@pytest.mark.parametrize(
    "written",
    [
        "martes, 5 de enero de 2021", "mar. 5 janv. 2021", "martedì 5 gennaio 2021", "5 de janeiro de 2021",
        "Dienstag, 5. Januar 2021", "5 января 2021 г.", "2021년 1월 5일", "Jan 05 2021", "2021 Jan 5", "2021-Jan-05",
        "Tue Jan 05 2021 23:30:00 GMT-0800 (Pacific Standard Time)", "January 5th, 2021 at 3pm",
    ],
)  # fmt: skip
def test_a_spelled_date_is_read_in_its_language(site, written):
    assert check_post(site, written)["date"] == "2021-01-05"


@pytest.mark.parametrize("written", ["03/04/2021", "Tuesday 03/04/2021", "3.4.2021", "03 04 2021", "3. 4. 2021"])
def test_a_date_with_two_readings_is_refused(site, written):
    post = check_post(site, written)
    assert post["date"] is None
    assert "day first or month first" in post["problem"]


@pytest.mark.parametrize("written", ["March 2021", "5 March", "yesterday", "31 February 2021", "2021", "03/04/21"])
def test_a_partial_date_is_not_completed(site, written):
    post = check_post(site, written)
    assert post["date"] is None
    assert "is not a full date" in post["problem"]


def test_the_server_starts_without_dateparser(site):
    script = "import sys, cloneapp; cloneapp.create_app(); assert 'dateparser' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
