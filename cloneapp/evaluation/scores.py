"""Sums results up, holds them to thresholds, and compares two runs."""

import json
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cloneapp import SetupError
from cloneapp.evaluation.run import CHECKS, Result, passes


@dataclass(frozen=True)
class Score:
    group: str
    count: int
    rates: Mapping[str, float]  # in percent
    median_ms: float
    cost_usd: float


def score(group: str, results: Sequence[Result]) -> Score:
    marks = {name: [r.checks[name] for r in results if name in r.checks] for name in CHECKS}
    rates = {name: round(100 * statistics.fmean(found), 1) for name, found in marks.items() if found}
    median = round(statistics.median(result.ms for result in results), 1)
    return Score(group, len(results), rates, median, round(sum(result.cost_usd for result in results), 6))


def score_groups(results: Sequence[Result]) -> list[Score]:
    """By kind, then by locale, then all together."""
    groups: dict[str, list[Result]] = {}
    for attribute in ("kind", "locale"):
        for result in results:
            groups.setdefault(getattr(result, attribute), []).append(result)
    groups.pop("all", None)
    return [*(score(group, found) for group, found in groups.items()), score("all", results)]


def parse_thresholds(written: Iterable[str]) -> dict[tuple[str, str], float]:
    thresholds = {}
    for text in written:
        name, _, value = text.partition("=")
        group, _, check = name.rpartition(".")
        if check not in CHECKS or not value.removesuffix("%").replace(".", "", 1).isdecimal():
            raise SetupError(f"Bad threshold {text!r}. Write top8=90 or direct.cited=85. Checks: {', '.join(CHECKS)}.")
        thresholds[group or "all", check] = float(value.removesuffix("%"))
    return thresholds


def shortfalls(scores: Sequence[Score], thresholds: Mapping[tuple[str, str], float]) -> list[str]:
    rates = {(found.group, check): rate for found in scores for check, rate in found.rates.items()}
    return [
        f"{'.'.join(key)} is {rates.get(key, 'not measured')}, and {least:g} is needed"
        for key, least in thresholds.items()
        if rates.get(key, -1) < least
    ]


def excesses(scores: Sequence[Score], limits: Mapping[tuple[str, str], float]) -> list[str]:
    rates = {(found.group, check): rate for found in scores for check, rate in found.rates.items()}
    return [
        f"{'.'.join(key)} is {rates.get(key, 'not measured')}, and at most {most:g} is allowed"
        for key, most in limits.items()
        if rates.get(key, math.inf) > most
    ]


def read_run(path: Path) -> list[Result]:
    try:
        lines = map(json.loads, filter(str.strip, path.read_text(encoding="utf-8-sig").split("\n")))
        return [Result.model_validate(line) for line in lines if line["type"] == "result"]
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{path} is not a saved run. Make one with: cloneapp eval --json > {path}") from None


def changes(before: Sequence[Result], after: Sequence[Result]) -> list[tuple[Result, str, bool]]:
    """Each check that turned, and whether it now passes."""
    old = {result.key: result.checks for result in before}
    return [
        (result, name, passes(name, passed))
        for result in after
        for name, passed in result.checks.items()
        if old.get(result.key, {}).get(name, passed) != passed
    ]
