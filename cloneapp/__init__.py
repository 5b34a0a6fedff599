"""A self-hosted AI clone that answers visitors from your Markdown.

`create_app` and `SetupError` are the public Python surface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cloneapp.web import create_app

__all__ = ["SetupError", "create_app"]


class SetupError(Exception):
    """Something that the owner must fix. The message names the setting or file, and the fix."""


def __getattr__(name: str) -> Any:
    # Imported late: `cloneapp --help` stays quick, and gevent patches before Flask loads.
    if name == "create_app":
        from cloneapp.web import create_app

        return create_app
    raise AttributeError(name)
