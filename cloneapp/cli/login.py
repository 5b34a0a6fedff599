"""`cloneapp login`: makes a link to the owner's pages."""

import click

from cloneapp.cli.announce import find_served_address
from cloneapp.cli.output import echo
from cloneapp.cli.site import load_existing_site
from cloneapp.web.login import make_login_path


@click.command()
@click.option("--url", default="", help="The clone's address. Default: public_url, else that of cloneapp serve.")
def login(url: str) -> None:
    """Print a link that signs you in to /owner, once, within 15 minutes."""
    settings = load_existing_site()
    address = url or settings.public_url or find_served_address(settings) or "http://127.0.0.1:8000"
    echo(address.rstrip("/") + make_login_path(settings))
