"""Sums results up, holds them to thresholds, and compares two runs."""

import json
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cloneapp import SetupError
from cloneapp.evaluation.run import CHECKS, Result, passes

Thresholds = Mapping[tuple[str, str], float]  # a percentage for each group and check


@dataclass(frozen=True)
class Score:
    """The results of a group of cases, summed up."""

    group: str
    count: int
    rates: Mapping[str, float]  # in percent, for each check that was measured
    median_ms: float
    median_chars: int  # on screen
    cost_usd: float


@dataclass(frozen=True)
class Change:
    """A check that passes in one of two runs, and fails in the other."""

    question: str
    check: str
    is_better: bool


def score_groups(results: Sequence[Result]) -> list[Score]:
    """Return a score for each kind, then for each locale, and last for all together."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.kind, []).append(result)
    for result in results:
        groups.setdefault(result.locale, []).append(result)
    groups.pop("all", None)  # the kind of a case that names none
    groups["all"] = list(results)
    return [_score_group(group, members) for group, members in groups.items()]


def _score_group(group: str, results: Sequence[Result]) -> Score:
    rates = {}
    for check in CHECKS:
        marks = [result.checks[check] for result in results if check in result.checks]
        if marks:
            rates[check] = round(100 * statistics.fmean(marks), 1)
    return Score(
        group=group,
        count=len(results),
        rates=rates,
        median_ms=round(statistics.median(result.ms for result in results), 1),
        median_chars=round(statistics.median(result.chars for result in results)),
        cost_usd=round(sum(result.cost_usd for result in results), 6),
    )


def parse_thresholds(written: Iterable[str]) -> Thresholds:
    """Read options such as `top8=90` and `direct.cited=85%`. Raises SetupError."""
    thresholds = {}
    for text in written:
        name, _, value = text.partition("=")
        group, _, check = name.rpartition(".")
        number = value.removesuffix("%")
        if check not in CHECKS or not number.replace(".", "", 1).isdecimal():
            raise SetupError(f"Bad threshold {text!r}. Write top8=90 or direct.cited=85. Checks: {', '.join(CHECKS)}.")
        thresholds[group or "all", check] = float(number)
    return thresholds


def check_minimums(scores: Sequence[Score], minimums: Thresholds) -> list[str]:
    """Return a message for each rate that is too low, or was not measured."""
    messages = []
    for (group, check), minimum in minimums.items():
        rate = _find_rate(scores, group, check)
        if rate is None or rate < minimum:
            messages.append(f"{_describe_rate(group, check, rate)}, and {minimum:g} is needed")
    return messages


def check_maximums(scores: Sequence[Score], maximums: Thresholds) -> list[str]:
    """Return a message for each rate that is too high, or was not measured."""
    messages = []
    for (group, check), maximum in maximums.items():
        rate = _find_rate(scores, group, check)
        if rate is None or rate > maximum:
            messages.append(f"{_describe_rate(group, check, rate)}, and at most {maximum:g} is allowed")
    return messages


def _find_rate(scores: Sequence[Score], group: str, check: str) -> float | None:
    for score in scores:
        if score.group == group:
            return score.rates.get(check)
    return None


def _describe_rate(group: str, check: str, rate: float | None) -> str:
    return f"{group}.{check} is {'not measured' if rate is None else rate}"


def read_saved_run(path: Path) -> list[Result]:
    """Return the results in a file that `eval --json` wrote. Raises SetupError."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        records = [json.loads(line) for line in lines if line.strip()]
        return [Result.model_validate(record) for record in records if record["type"] == "result"]
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{path} is not a saved run. Make one with: cloneapp eval --json > {path}") from None


def compare_runs(before: Sequence[Result], after: Sequence[Result]) -> list[Change]:
    """Return each check that both runs measured, with different results."""
    old_checks = {result.key: result.checks for result in before}
    found = []
    for result in after:
        old = old_checks.get(result.key, {})
        for check, mark in result.checks.items():
            if check in old and old[check] != mark:
                found.append(Change(result.question, check, is_better=passes(check, mark)))
    return found
