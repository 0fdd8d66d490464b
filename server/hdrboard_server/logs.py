"""Our own events, and the libraries' warnings. No access log: paths can hold secrets."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from hdrboard_server.settings import Settings

_fields: ContextVar[Mapping[str, object]] = ContextVar("fields")


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add these, where not None, to every line that the block logs."""
    known = {name: value for name, value in fields.items() if value is not None}
    token = _fields.set({**_fields.get({}), **known})
    try:
        yield
    finally:
        _fields.reset(token)


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Json() if settings.log_format == "json" else _Text("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    for package in ("hdrboard_server", "hdrboard_worker"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        pairs = (f" {name}={value}" for name, value in _fields.get({}).items())
        return super().formatMessage(record) + "".join(pairs)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields.get({}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)
