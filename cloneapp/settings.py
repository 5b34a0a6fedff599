"""Every setting, typed and described, and where each is read from."""

import difflib
import hmac
import logging
import os
import re
import secrets
import tomllib
from functools import cache, cached_property
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from cloneapp import SetupError, variables
from cloneapp.setting_types import (
    Link,
    Listed,
    LocaleCode,
    Origin,
    Rate,
    Route,
    Tabled,
    Url,
    UrlPattern,
    WorkspaceId,
    parse_folder_table,
    require_pattern,
)

log = logging.getLogger(__name__)
ANTHROPIC_URL = "https://api.anthropic.com"
VOYAGE_URL = "https://api.voyageai.com/v1"


class Price(BaseModel):
    """USD per million tokens. Unset, a cache read costs as input and a write a quarter more."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    input: float = Field(ge=0)
    output: float = Field(default=0, ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class SyncSource(BaseModel):
    """A published site, a built folder or a feed that `cloneapp sync` reads."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    source: str = Field(min_length=1)
    url: Url = ""
    selector: str = ""

    @model_validator(mode="before")
    @classmethod
    def _check_for_settings(cls, table: Any) -> Any:
        """Refuse a setting inside a source. In TOML, a line added at the end belongs to the last table."""
        if isinstance(table, dict) and (strays := table.keys() & Settings.model_fields.keys()):
            raise ValueError(f"move {min(strays)} above the first [[sources]]")
        return table


def _setting(description: str, default: Any, **rules: Any) -> Any:
    return Field(default=default, description=description, **rules)


def _secret(description: str, variable: str) -> Any:
    return Field(default=SecretStr(""), description=description, validation_alias=variable)


class Settings(BaseSettings):
    """One site's settings. Read them with `load_settings`."""

    model_config = SettingsConfigDict(
        env_prefix="CLONE_", env_file_encoding="utf-8-sig", extra="ignore", frozen=True, allow_inf_nan=False
    )

    site: Path = Field(default=Path(), exclude=True)

    name: str = _setting("Your name. Unset: the persona's `name`, or its first heading.", "")
    tagline: str = _setting("One line under your name. Unset: the persona's `tagline`.", "")
    photo: str = _setting("A picture of you: a file name in the site's `static/`.", "")
    cv: str = _setting("A CV to download: a file name in the site's `static/`.", "")
    links: Annotated[dict[str, Link], *Tabled] = _setting("Links under your name, as label = address.", {})
    booking_url: Url = _setting(
        "A page where visitors book a call with you. It is offered beside the contact form.", ""
    )
    accent: Annotated[str, require_pattern(r"#[0-9a-fA-F]{6}", 'write a colour like "#1f6f5c"')] = _setting(
        "The accent colour. Its lightness is adapted to light and dark pages.", "#1f6f5c"
    )
    default_locale: LocaleCode = _setting("The language to fall back on.", "en", min_length=2)
    pin_language: bool = _setting("Reply in the page's language, whatever the question's.", False)
    public_url: Url = _setting("The clone's own address, for login links and alerts.", "")
    embed_origins: Annotated[tuple[Origin, ...], *Listed] = _setting("Sites that may frame the chat.", ())

    posts_dir: Path = _setting("The blog's folder, anywhere; relative to the site.", Path("posts"))
    sources: tuple[SyncSource, ...] = _setting(
        "What [`cloneapp sync`](sync.md) reads: `[[sources]]` tables of `source`, `url` and `selector`.", ()
    )
    include: Annotated[tuple[str, ...], *Listed] = _setting(
        "Globs of paths or synced addresses: only these are read.", ()
    )
    exclude: Annotated[tuple[str, ...], *Listed] = _setting(
        "Globs of paths or synced addresses to leave out. After `=`, exactly one path or address.", ()
    )
    authors: Annotated[tuple[str, ...], *Listed] = _setting(
        "Other names on posts that the clone may use as yours, such as a pen name.", ()
    )
    ignored_flags: Annotated[tuple[str, ...], *Listed] = _setting(
        "Header keys, such as `share`, that do not mark a draft on your site.", ()
    )
    publish_unmarked: bool = _setting("Use notes that lack `publish` or `dg-publish`, though others opt in.", False)
    post_url: Annotated[dict[str, UrlPattern], NoDecode, BeforeValidator(parse_folder_table)] = _setting(
        "Where posts are published: one pattern, or a table of folder = pattern. Unset: our own pages.", {}
    )
    blog_url: Url = _setting("What a post's own `permalink` is under. Unset: the host of `post_url`.", "")
    section_chars: int = _setting("Longer sections are cut into windows.", 4000, ge=200)
    overlap_chars: int = _setting("How much windows overlap; at most half of `section_chars`.", 400, ge=0)
    digest_tokens: int = _setting("The size of the list of posts that Claude always gets.", 1500, ge=100)
    catalogue_tokens: int = _setting("The size of the router's list of titles.", 20_000, ge=100)
    passage_tokens: int = _setting("The size of a question's passages. Sections go whole where they fit.", 3000, ge=200)

    top_k: int = _setting("Passages retrieved for a question.", 8, ge=1, le=50)
    local_model: str = _setting(
        "Searches by meaning on this machine: a Hugging Face name or a folder. Empty: off.",
        "ibm-granite/granite-embedding-107m-multilingual",
    )
    embeddings_model: str = _setting(
        "The model of a new index. Once you set it, `cloneapp index` moves an existing index to it too.",
        "voyage-4",
        min_length=1,
    )
    embeddings_url: Url = _setting("Any compatible service, ending in `/v1`.", VOYAGE_URL, min_length=1)
    min_similarity: float | None = _setting(
        "The cosine under which meaning alone finds nothing. Unset: the model's own.", None, ge=0, le=1
    )

    model: str = _setting("The model that writes answers.", "claude-sonnet-5-6", min_length=1)
    max_tokens: int = _setting("The longest answer, thinking included.", 3000, ge=16, le=32_000)
    effort: Literal["", "low", "medium", "high", "xhigh", "max"] = _setting(
        "How hard `model` thinks: `low` to `max`. Unset: `low`, for the models known to take it.", ""
    )
    triage_model: str = _setting("The router: reads each question and picks its posts. Empty: off.", "claude-haiku-5-5")
    strict_review: bool = _setting(
        "Show a sentence only once `review_model` has found the lines that support it.", True
    )
    review_model: str = _setting("The checker. Unset: `triage_model`, or `model` when that is empty.", "")
    routes: Annotated[tuple[Route, ...], *Listed] = _setting(
        "The routes that are on. The others deflect.", ("experience", "meta", "opinion", "fit")
    )
    deadline_seconds: float = _setting("The longest that one question may take.", 90, gt=0, le=600)

    monthly_budget_usd: float = _setting("A hard cap for each calendar month (UTC).", 10, ge=0, le=1e9)
    daily_share: float = _setting("The part of the budget that one day may use.", 0.2, gt=0, le=1)
    prices: Annotated[dict[str, Price], *Tabled] = _setting(
        "USD per million tokens, as model = {input, output, cache_read, cache_write}.", {}
    )
    rate_limit: Rate = _setting("Per visitor. Unset: `10/minute;100/day`, or `60/minute` when free.", "")
    fit_rate_limit: Rate = _setting("Job offers per visitor.", "3/minute;10/day", min_length=1)
    contact_rate_limit: Rate = _setting("Messages per visitor.", "3/hour;10/day", min_length=1)
    bot_check: bool = _setting("Ask browsers for a proof of work before spending money.", False)
    mcp: bool = _setting("Answer assistants at `POST /mcp`.", True)
    retention_days: int = _setting("How long questions are kept. 0 keeps no text.", 90, ge=0, le=36_500)

    trusted_proxies: int = _setting("How many proxies stand in front, such as 1 for nginx.", 0, ge=0)
    max_streams: int = _setting("Claude's open answers per worker. Further visitors get the reader.", 40, ge=1)
    database_url: Annotated[
        str, require_pattern(r"(sqlite|postgres(ql)?(\+psycopg)?)://.+", "start it with postgresql:// or sqlite:///")
    ] = _setting("The store. Unset: SQLite in `data/`.", "", repr=False)
    limiter_url: Annotated[str, require_pattern(r"rediss?://.+", "start it with redis://")] = _setting(
        "Redis, for rate limits. Unset: the store.", "", repr=False
    )

    anthropic_base_url: Url = _setting("Another server for Claude.", "", validation_alias="ANTHROPIC_BASE_URL")
    anthropic_api_key: SecretStr = _secret("Turns Claude on.", "ANTHROPIC_API_KEY")
    anthropic_workspace_id: WorkspaceId = _setting(
        "The workspace to use, for a key that is not tied to one.", "", validation_alias="ANTHROPIC_WORKSPACE_ID"
    )
    voyage_api_key: SecretStr = _secret("Sent to `embeddings_url`.", "VOYAGE_API_KEY")
    secret_key: SecretStr = _secret("Signs everything. Unset: made once, in `data/`.", "CLONE_SECRET_KEY")
    api_token: SecretStr = _secret("Lets curl past the bot check.", "CLONE_API_TOKEN")
    notify_urls: SecretStr = _secret("Apprise URLs for alerts, separated by spaces.", "CLONE_NOTIFY_URLS")
    login_notify_url: SecretStr = _secret(
        "One private Apprise URL, to which the sign-in page can send a link.", "CLONE_LOGIN_NOTIFY_URL"
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, dotenv_settings, init_settings  # site.toml comes in as `init_settings`

    @property
    def content(self) -> Path:
        return self.site / "content"

    @property
    def data(self) -> Path:
        return self.site / "data"

    def keyed(self, text: str) -> bytes:
        """Return an HMAC of the text under the secret. It is the same in every worker, and cannot be reversed."""
        return hmac.digest(self.secret.encode(), text.encode(), "sha256")

    @property
    def claude_key(self) -> str:
        return self.anthropic_api_key.get_secret_value().strip()

    @property
    def checker_model(self) -> str:
        return self.review_model or self.triage_model or self.model

    @property
    def posts(self) -> Path:
        """The blog's folder. It is resolved each time, since a deploy may switch a link to another release."""
        return (self.site / self.posts_dir.expanduser()).resolve()

    @cached_property
    def secret(self) -> str:
        return self.secret_key.get_secret_value() or _read_or_create_secret(self.data / "secret_key")


def _read_or_create_secret(path: Path) -> str:
    """Return the secret in a file, which is made on first use. Raises SetupError."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(48))
            try:
                os.link(draft, path)  # unlike a rename, this cannot replace another worker's secret
            except FileExistsError:
                pass
            finally:
                draft.unlink()
        if secret := path.read_text().strip():
            return secret
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}. Make data/ writable, or set CLONE_SECRET_KEY.") from None
    raise SetupError(f"{path} is empty. Delete it, and a new one will be made.")


def read_toml(path: Path) -> dict[str, Any]:
    """Read one of the owner's TOML files. Raises SetupError with the fix."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        fix = 'Write each line as key = "text", with straight quotes and plain spaces (not no-break or full-width).'
        raise SetupError(f"{path}: {error}. {fix}") from None


def _check_keys(keys: set[str], where: str) -> None:
    fields = Settings.model_fields
    for key in sorted(keys):
        if key.lower() in fields and (variable := fields[key.lower()].validation_alias):
            raise SetupError(f"{where}: {key} does not belong here. Set {variable} in .env instead.")
        if key not in fields or key == "site":
            close = difflib.get_close_matches(key.lower().removeprefix("clone_"), set(fields) - {"site"}, 1)
            fix = f"Did you mean {close[0]}?" if close and key not in variables.RETIRED_SETTINGS else "Remove it."
            raise SetupError(f"{where}: there is no setting called {key}. {fix}")


def _check_tables(tables: dict[str, Any], path: Path, parent: str = "") -> None:
    """Refuse a setting that stands below a table's heading, since TOML makes it a key of that table."""
    for name, table in tables.items():
        if isinstance(table, dict):
            for key, value in table.items():
                may_be_a_label = "_" not in key and re.match("https?://|mailto:|/", str(value))  # `cv = "/cv.pdf"`
                if key in Settings.model_fields and key != "site" and not may_be_a_label:
                    raise SetupError(f"{path}: move {key} up, above [{parent}{name}]. Below it, it is no setting.")
            _check_tables(table, path, f"{name}.")


def load_settings(site: str | Path | None = None, **overrides: Any) -> Settings:
    """Read site.toml, then `.env`, then the environment, then `overrides`; the last wins."""
    folder = Path(site or os.environ.get(variables.SITE) or ".").expanduser().resolve()
    if not folder.is_dir():
        raise SetupError(f"The site folder {folder} does not exist. Check CLONE_SITE, or run cloneapp init.")
    path = folder / "content" / "site.toml"
    written = read_toml(path) if path.exists() else {}
    written = {key: value for key, value in written.items() if key not in variables.RETIRED_SETTINGS}
    _check_keys(set(written), str(path))
    _check_tables(written, path)
    _check_keys(set(overrides) - set(Settings.model_fields), "create_app")
    _warn_about_variables(folder)
    if default_proxies := os.environ.get(variables.DEFAULT_PROXIES):
        written.setdefault("trusted_proxies", default_proxies)
    try:
        found = Settings(_env_file=folder / ".env", **written)  # type: ignore[call-arg]
        forced = {key: _validate(key, value) for key, value in overrides.items()}
    except ValidationError as error:
        raise SetupError("\n".join(_describe_error(e["loc"], e["msg"]) for e in error.errors())) from None
    settings = found.model_copy(update={**forced, "site": folder})
    if settings.overlap_chars * 2 > settings.section_chars:
        raise SetupError("Bad setting overlap_chars: make it at most half of section_chars.")
    if settings.posts_dir != Path("posts") and not settings.posts.is_dir():
        raise SetupError(f"Bad setting posts_dir: {settings.posts} is not a folder. Point it at your blog.")
    return settings


def list_forced_settings(site: Path) -> set[str]:
    """Return the settings that the environment or `.env` gives, on which site.toml has no effect."""
    return Settings(_env_file=site / ".env").model_fields_set  # type: ignore[call-arg]


def find_fault(key: str, value: Any) -> str:
    """Return how to fix a value that the setting does not take, or an empty string."""
    try:
        _validate(key, value)
        _check_tables({key: value}, Path())
    except ValidationError as error:
        return error.errors()[0]["msg"].removeprefix("Value error, ")
    except SetupError:
        return "choose a label that is not the name of a setting"
    return ""


def _warn_about_variables(folder: Path) -> None:
    """Warn about variables that have no effect.

    They are never errors: the environment is not all ours, and a site with a stray variable must still start.
    """
    fields = {key: field for key, field in Settings.model_fields.items() if key != "site"}
    known = [str(field.validation_alias or f"CLONE_{key.upper()}") for key, field in fields.items()]
    for message in variables.describe_unknown(folder, known):
        _warn_once(folder, message)


@cache
def _warn_once(folder: Path, message: str) -> None:
    """Log a warning once for each site, although a server loads its settings twice."""
    log.warning("%s", message)


def _validate(key: str, value: Any) -> Any:
    """Validate a value under its key, so that an error names the setting."""
    keyed: Any = GenericAlias(dict, (str, Settings.model_fields[key].rebuild_annotation()))
    return TypeAdapter(keyed).validate_python({key: value})[key]


def _describe_error(location: tuple[int | str, ...], message: str) -> str:
    key = str(location[0])
    where = f"{key} in the environment" if key.isupper() else f"content/site.toml or CLONE_{key.upper()}"
    name = ".".join(str(part) for part in location if part != "")
    return f"Bad setting {name}: {message.removeprefix('Value error, ')}. Fix it in {where}."
