"""`cloneapp eval`: asks a file of questions, and prints their scores."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import click

from cloneapp import SetupError
from cloneapp.cli.output import echo, echo_json, echo_table, json_option
from cloneapp.cli.site import open_clone, prepare_for_questions, resolve_locale
from cloneapp.clone import Clone
from cloneapp.evaluation import scores
from cloneapp.evaluation.cases import Case, LabelledDraft, is_drafts_file, read_cases, read_drafts
from cloneapp.evaluation.drafts import check_draft
from cloneapp.evaluation.run import Result, run_case
from cloneapp.evaluation.scores import Change, Score

_Row = TypeVar("_Row", Case, LabelledDraft)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("eval")
@click.argument("file", required=False, type=_FILE)
@click.option("--retrieval-only", is_flag=True, help="Stop after the search. Calls no chat model.")
@click.option("--quotes", is_flag=True, help="Use the reader even when there is a key.")
@click.option("--min", "minimums", multiple=True, metavar="[GROUP.]CHECK=PERCENT", help="Exit 1 below this.")
@click.option("--max", "maximums", multiple=True, metavar="[GROUP.]CHECK=PERCENT", help="Exit 1 above this.")
@click.option("--compare", type=_FILE, help="A run saved from --json.")
@json_option
def evaluate(
    file: Path | None,
    retrieval_only: bool,
    quotes: bool,
    minimums: tuple[str, ...],
    maximums: tuple[str, ...],
    compare: Path | None,
    as_json: bool,
) -> None:
    """Score the questions in FILE, by default data/golden.jsonl, or the checker on a FILE of labelled drafts."""
    floors = scores.parse_thresholds(minimums)
    ceilings = scores.parse_thresholds(maximums)
    saved_results = scores.read_saved_run(compare) if compare else []
    clone = open_clone(anthropic_api_key="") if quotes or retrieval_only else open_clone()
    path = file or clone.settings.data / "golden.jsonl"
    if is_drafts_file(path):
        results = [result for draft in _prepare(clone, read_drafts(path)) for result in check_draft(clone, draft)]
    else:
        results = [run_case(clone, case, retrieval_only=retrieval_only) for case in _prepare(clone, read_cases(path))]
    groups = scores.score_groups(results)

    if as_json:
        for result in results:
            echo_json({"type": "result", **result.model_dump()})
        for group in groups:
            echo_json({"type": "score", **asdict(group)})
    else:
        _print_scores(groups)
        _print_failures(results)
    if compare:
        _print_changes(scores.compare_runs(saved_results, results), against=compare, err=as_json)
    missed = scores.check_minimums(groups, floors) + scores.check_maximums(groups, ceilings)
    if missed:
        raise SetupError("; ".join(missed) + ".")


def _prepare(clone: Clone, rows: Sequence[_Row]) -> Iterator[_Row]:
    """Check every row's locale, get the site ready, and yield the rows under a progress bar."""
    for row in rows:
        try:
            resolve_locale(clone, row.locale or "?")  # an empty one is refused, not taken for the default
        except SetupError as error:
            raise SetupError(f"{row.question!r}: {error}") from None
    prepare_for_questions(clone)
    with click.progressbar(rows, label="Asking", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield from bar


def _print_scores(groups: list[Score]) -> None:
    checks = list(groups[-1].rates)  # the last group is all questions, so it has every check that was measured
    rows = []
    for score in groups:
        rates = [score.rates.get(check, "") for check in checks]
        rows.append([score.group, score.count, *rates, score.median_chars, score.median_ms, f"{score.cost_usd:.4f}"])
    echo_table(["group", "n", *(f"{check} %" for check in checks), "median chars", "median ms", "USD"], rows)


def _print_failures(results: list[Result]) -> None:
    for result in results:
        if result.failed:
            found = ", ".join(filter(None, [result.outcome, *result.retrieved[:1]])) or "nothing found"
            echo(f"failed {', '.join(result.failed)}: [{result.locale} {result.kind}] {result.question} -> {found}")


def _print_changes(changes: list[Change], *, against: Path, err: bool) -> None:
    better = sum(change.is_better for change in changes)
    echo(f"\nAgainst {against}: {better} better, {len(changes) - better} worse.", err=err)
    for change in changes:
        direction = "better" if change.is_better else "worse"
        echo(f"{direction} {change.check}: {change.question}", err=err)
