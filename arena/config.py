"""Settings. Every field is read from the environment variable `ARENA_<FIELD>`."""

import os
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import msgspec

from arena.errors import InvalidInput, LimitExceeded

VERSION = version("arena")
MB = 1024 * 1024


def is_in_ci() -> bool:
    """GitHub, GitLab and most others set this. Many people can read their logs."""
    return bool(os.environ.get("CI"))


class Limits(msgspec.Struct, frozen=True, kw_only=True):
    max_text_bytes: int = MB
    max_image_bytes: int = 20 * MB
    max_image_pixels: int = 50_000_000
    max_audio_bytes: int = 40 * MB
    max_audio_seconds: int = 300
    max_import_bytes: int = 2048 * MB
    max_upload_bytes: int = 200 * MB
    max_record_bytes: int = 64 * MB
    max_workbook_bytes: int = 300 * MB
    max_request_bytes: int = 10 * MB
    max_json_depth: int = 64
    max_variants: int = 1000
    max_failed_sign_ins: int = 10
    max_battle_turns: int = 20
    max_transcript_steps: int = 2000

    def describe(self, limit: str) -> str:
        value: int = getattr(self, limit)
        amount = f"{value:,}"
        if limit.endswith("_bytes"):
            amount = f"{value // MB:,} MB" if value % MB == 0 else f"{amount} bytes"
        return f"the limit of {amount} ({variable_of(limit)})"

    def check(self, limit: str, amount: int, what: str) -> None:
        if amount > getattr(self, limit):
            raise LimitExceeded(f"{what} is over {self.describe(limit)}")


class Settings(Limits, frozen=True, kw_only=True):
    database_url: str | None = None
    home: str | None = None
    postgres_bin: str | None = None
    public_url: str = "http://127.0.0.1:8000"
    trusted_proxies: str | None = None
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = None
    oidc_domains: str | None = None
    passwords: bool = True
    log_json: bool | None = None
    log_requests: bool = False
    embeddings: str | None = None
    vision: str | None = None
    background_fit_votes: int = 200_000
    endpoint_timeout_seconds: int = 300
    endpoint_attempts: int = 4
    smtp_url: str | None = None
    mail_from: str | None = None
    url: str | None = None  # Of a server for the commands to use, in place of a database.
    token: str | None = None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        values: dict[str, Any] = {}
        for field in msgspec.structs.fields(cls):
            name = variable_of(field.name)
            if text := environment.get(name, "").strip():
                values[field.name] = _READERS[field.type](name, text) if field.type in _READERS else text
        return cls(**values)

    def __post_init__(self) -> None:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise InvalidInput("Single sign-on needs both ARENA_OIDC_ISSUER and ARENA_OIDC_CLIENT_ID")
        if not (self.passwords or self.oidc_issuer):
            raise InvalidInput("With ARENA_PASSWORDS off, nobody could sign in without ARENA_OIDC_ISSUER")

    @property
    def is_secure(self) -> bool:
        return self.public_url.startswith("https:")

    def link(self, path: str) -> str:
        return self.public_url.rstrip("/") + path

    @property
    def models(self) -> str | None:
        """What evaluators are trained with. They are trained again when this changes."""
        return " ".join(filter(None, (self.embeddings, self.vision))) or None

    @property
    def home_folder(self) -> Path:
        return Path(self.home).expanduser().resolve() if self.home else default_home()


def variable_of(setting: str) -> str:
    return "DATABASE_URL" if setting == "database_url" else f"ARENA_{setting.upper()}"


def running_as_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def default_home() -> Path:
    if running_as_root():
        # Postgres runs as an unprivileged account, which cannot enter root's home.
        return Path("/var/lib/arena")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "arena"


def _positive_integer(name: str, text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise InvalidInput(f"{name} must be a whole number above zero, not {text!r}")
    return int(text)


def _flag(name: str, text: str) -> bool:
    if text.lower() not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
        raise InvalidInput(f"{name} must be on or off, not {text!r}")
    return text.lower() in ("on", "true", "yes", "1")


_READERS: dict[object, Callable[[str, str], object]] = {int: _positive_integer, bool: _flag, bool | None: _flag}
