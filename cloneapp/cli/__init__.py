"""The `cloneapp` command. A subcommand's module is imported only when it runs, so that `--help` is quick."""

import logging
import pkgutil
import sys
from typing import Any

import click

from cloneapp import SetupError

# Each subcommand: where it is in this package, and its line in `cloneapp --help`.
_COMMANDS = {
    "ask": ("ask:ask", "Answer a question."),
    "backup": ("backup:backup", "Write the whole site to an archive."),
    "check": ("check:check", "Say how each file is read, and what to fix."),
    "container": ("container:container", "Serve, and run sync and index every hour. The image runs this."),
    "eval": ("evaluate:evaluate", "Score a file of questions, or the checker on labelled drafts."),
    "fit": ("fit:fit", "Check a job offer against your writing."),
    "index": ("index:index", "Embed what has changed, for search by meaning."),
    "init": ("init:init", "Start a site."),
    "login": ("login:login", "Print a link that signs you in to /owner."),
    "profile": ("profile:profile", "Draft your persona from a CV, a LinkedIn export or your pages."),
    "prompt": ("prompt:prompt", "Print what Claude would be sent for a question."),
    "report": ("report:report", "Print the overview and the inbox."),
    "restore": ("backup:restore", "Unpack a backup."),
    "search": ("search:search", "Show the passages found for a question."),
    "serve": ("serve:serve", "Serve the site under gunicorn."),
    "sync": ("sync:sync", "Read a published site, GitHub projects or papers."),
}


class _LazyGroup(click.Group):
    """Lists placeholders, and imports the real subcommand to run it. Prints a SetupError with no traceback."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name:
            location, _ = _COMMANDS[name]
            command = pkgutil.resolve_name(f"{__name__}.{location}")
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, (_, summary) in _COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="cloneapp")
def main() -> None:
    """An AI clone that answers visitors from your Markdown.

    The site is the current folder, or CLONE_SITE.
    """
    logging.basicConfig(level=logging.WARNING, format="%(message)s", stream=sys.stderr)
