"""The `cloneapp` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import logging
import sys
from typing import Any

import click

from cloneapp import SetupError
from cloneapp.cli import asking, content, evaluating, indexing, owning, serving, starting, syncing


class _Commands(click.Group):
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


for _command in (
    starting.init,
    syncing.sync,
    serving.serve,
    content.check,
    indexing.index,
    asking.ask,
    asking.search,
    asking.prompt,
    asking.fit,
    evaluating.evaluate,
    owning.login,
    owning.report,
):
    main.add_command(_command)
