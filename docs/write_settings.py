"""Writes settings.md from the code: `make docs`."""

import json
from pathlib import Path

from pydantic import SecretStr

from cloneapp.settings import Settings

INTRO = """# Settings

<!-- Written by `make docs` from cloneapp/settings.py. -->

Write settings as flat keys in `content/site.toml`. `CLONE_<KEY>` in the site's `.env` wins over that file, and
the environment wins over both. In the environment, a list is comma-separated and a table is JSON.
`CLONE_SITE` names the site folder when it is not the current one.

An unknown key in `site.toml`, a setting below a table such as `[links]`, or a line of `.env` that cannot be read stops
the start. An unknown `CLONE_` variable is ignored, and every command and the server's log name it, with the one that
you probably meant.

After a change, restart or reload the server (`kill -HUP` to its master process). These keys of `site.toml` need
neither: `include`, `exclude`, `authors`, `[[sources]]`, `name`, `tagline`, `photo`, `cv`, `links`, `booking_url` and
`accent`.
"""
OUTRO = """
The `OTEL_*` variables turn on [traces](deploying.md#logs-and-traces). `WEB_CONCURRENCY` sets the number of workers (2);
it is read from the environment alone, not from `.env`.

## Extras

Some features need an optional extra: `alerts`, `botcheck`, `traces`, `postgres` or `redis`. Install them from a
checkout, as in `pip install '.[alerts,botcheck]'`.
"""


def page() -> str:
    keys = ["", "| Key | Default | Meaning |", "|---|---|---|"]
    variables = ["", "## Only in `.env` or the environment", "", "| Variable | Meaning |", "|---|---|"]
    for key, field in Settings.model_fields.items():
        if field.validation_alias:
            variables.append(f"| `{field.validation_alias}` | {field.description} |")
        elif field.description:
            is_unset = field.default in (None, "", (), {}, SecretStr(""))
            default = "" if is_unset else f"`{json.dumps(field.default, default=str)}`"
            keys.append(f"| `{key}` | {default} | {field.description} |")
    return INTRO + "\n".join(keys + variables) + "\n" + OUTRO


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), encoding="utf-8")
