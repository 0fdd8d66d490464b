"""The site's configuration, read from HDRBOARD_* environment variables."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, Self

from platformdirs import user_data_path
from pydantic import (
    AnyHttpUrl,
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from hdrboard_scoring.limits import MAX_ARCHIVE_BYTES

_SERVER = r"://([^@/?#\s]*@)?([\w.-]*|\[[\da-fA-F:]+\])(:[1-5]?\d{1,4}|:6[0-5]\d{3})?"
_OPTIONS = r"(\?[^@#\s]*)?"
# By setting: its form, and an example.
_URLS = {
    "database_url": (
        rf"postgres(ql)?(\+psycopg)?{_SERVER}(/[^@?#\s]*)?{_OPTIONS}",
        "postgresql://USER:PASSWORD@HOST:5432/DATABASE",
    ),
    "redis_url": (rf"rediss?{_SERVER}(/\d*)?{_OPTIONS}", "redis://:PASSWORD@HOST:6379/0"),
    "s3_url": (r"s3://[\w.-]+(/[\w=-][\w.=-]*)*/?", "s3://BUCKET/PREFIX"),
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HDRBOARD_", env_ignore_empty=True)

    data: Path = Field(default_factory=lambda: user_data_path("hdrboard"))
    database_url: SecretStr = SecretStr("")
    redis_url: SecretStr = SecretStr("")
    s3_url: SecretStr = SecretStr("")
    s3_endpoint: AnyHttpUrl | None = None
    s3_region: str | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr = SecretStr("")
    cache_size: ByteSize = ByteSize(20_000_000_000)
    keep_archives_days: Annotated[int, Field(ge=1, le=100_000)] | None = None
    metrics_token: SecretStr = SecretStr("")
    log_level: Literal["info", "warning"] = "info"
    log_format: Literal["text", "json"] = "text"

    public_url: AnyHttpUrl | None = None
    max_archive_size: ByteSize = ByteSize(MAX_ARCHIVE_BYTES)
    max_split_size: ByteSize = ByteSize(100_000_000_000)
    scoring_threads: PositiveInt | None = None
    weights: Path | None = None
    lease_seconds: PositiveFloat = 20

    smtp_host: str | None = None
    smtp_port: int = 587
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_user: str | None = None
    smtp_password: SecretStr = SecretStr("")
    mail_from: str | None = None

    @field_validator("data")
    @classmethod
    def _make_absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator(*_URLS)
    @classmethod
    def _check_url(cls, url: SecretStr, info: ValidationInfo) -> SecretStr:
        form, example = _URLS[str(info.field_name)]
        if url and not re.fullmatch(form, url.get_secret_value()):
            escaping = ", with any @, /, ? or # in the password percent-encoded"
            raise ValueError(f"Write it like {example}{escaping * ('PASSWORD' in example)}.")
        return url

    @field_validator("redis_url")
    @classmethod
    def _verify_tls(cls, secret: SecretStr) -> SecretStr:
        """Unless told to, kombu checks no certificate."""
        url = secret.get_secret_value()
        if url.startswith("rediss:") and "ssl_cert_reqs=" not in url:
            return SecretStr(f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required")
        return secret

    @model_validator(mode="after")
    def _check_mail(self) -> Self:
        # Links in mail never come from a request's Host header, which its sender chooses.
        if self.smtp_host and not (self.public_url and self.mail_from):
            raise ValueError("Sending mail also needs HDRBOARD_PUBLIC_URL and HDRBOARD_MAIL_FROM.")
        return self

    def link(self, path: str, fallback_origin: str = "") -> str:
        return str(self.public_url or fallback_origin).rstrip("/") + path

    @property
    def weights_folder(self) -> Path:
        return (self.weights or self.data / "weights").expanduser().resolve()

    @property
    def lease(self) -> timedelta:
        """How long a silent worker keeps its job. The other job timings follow from it."""
        return timedelta(seconds=self.lease_seconds)

    @property
    def heartbeat_seconds(self) -> float:
        return self.lease_seconds / 40

    @property
    def sweep_seconds(self) -> float:
        return self.lease_seconds / 10

    @property
    def stall_seconds(self) -> float:
        """How long a pause in an upload may take."""
        return self.lease_seconds * 6
