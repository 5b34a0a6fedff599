"""The `cloneapp` command, with a module for each subcommand.

Each subcommand imports what it needs when it runs, so that `--help` is quick.
"""

import logging
import sys
from typing import Any

import click

from cloneapp import SetupError
from cloneapp.cli import (
    ask,
    backup,
    check,
    container,
    evaluate,
    fit,
    index,
    init,
    login,
    profile,
    prompt,
    report,
    search,
    serve,
    sync,
)


class _Commands(click.Group):
    """Prints a SetupError as a message, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cloneapp")
def main() -> None:
    """An AI clone that answers visitors from your Markdown.

    The site is the current folder, or CLONE_SITE.
    """
    logging.basicConfig(level=logging.WARNING, format="%(message)s", stream=sys.stderr)


main.add_command(init.init)
main.add_command(profile.profile)
main.add_command(sync.sync)
main.add_command(serve.serve)
main.add_command(check.check)
main.add_command(index.index)
main.add_command(ask.ask)
main.add_command(search.search)
main.add_command(prompt.prompt)
main.add_command(fit.fit)
main.add_command(evaluate.evaluate)
main.add_command(login.login)
main.add_command(report.report)
main.add_command(backup.backup)
main.add_command(backup.restore)
main.add_command(container.container)
