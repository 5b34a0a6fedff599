"""`cloneapp eval`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from cloneapp import SetupError
from cloneapp.cli.common import checked_locale, echo, echo_json, echo_table, json_option, open_clone

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("eval")
@click.argument("file", required=False, type=_FILE)
@click.option("--retrieval-only", is_flag=True, help="Stop after the search. Calls no chat model.")
@click.option("--quotes", is_flag=True, help="Answer in quotes even when there is a key.")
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
    """Score the questions in FILE, by default data/golden.jsonl."""
    from rich.console import Console
    from rich.progress import track

    from cloneapp.evaluation import scores
    from cloneapp.evaluation.cases import read_cases
    from cloneapp.evaluation.run import CHECKS, run_case

    thresholds, limits = scores.parse_thresholds(minimums), scores.parse_thresholds(maximums)
    before = scores.read_run(compare) if compare else []
    clone = open_clone(anthropic_api_key="") if quotes or retrieval_only else open_clone()
    cases = read_cases(file or clone.settings.data / "golden.jsonl")
    try:
        for case in cases:
            checked_locale(clone, case.locale or "?")
    except SetupError as error:
        raise SetupError(f"{case.question!r}: {error}") from None
    clone.library.health.warn()
    clone.library.queries.warm_up()
    running = track(cases, "Asking", console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    results = [run_case(clone, case, retrieval_only=retrieval_only) for case in running]
    groups = scores.score_groups(results)

    if as_json:
        for result in results:
            echo_json({"type": "result", **result.model_dump()})
        for group in groups:
            echo_json({"type": "score", **asdict(group)})
    else:
        checks = [check for check in CHECKS if check in groups[-1].rates]
        rows = (
            [g.group, g.count, *(g.rates.get(check, "") for check in checks), g.median_ms, f"{g.cost_usd:.4f}"]
            for g in groups
        )
        echo_table(["group", "n", *(f"{check} %" for check in checks), "median ms", "USD"], rows)
        for result in (result for result in results if result.failed):
            found = ", ".join(filter(None, [result.outcome, *result.retrieved[:1]])) or "nothing found"
            echo(f"failed {', '.join(result.failed)}: [{result.locale} {result.kind}] {result.question} -> {found}")
    if compare:
        turned = scores.changes(before, results)
        echo(
            f"\nAgainst {compare}: {sum(t[2] for t in turned)} better, {sum(not t[2] for t in turned)} worse.",
            err=as_json,
        )
        for result, check, passed in turned:
            echo(f"{'better' if passed else 'worse'} {check}: {result.question}", err=as_json)
    if missed := scores.shortfalls(groups, thresholds) + scores.excesses(groups, limits):
        raise SetupError("; ".join(missed) + ".")
