"""The log: one JSON object a line, or plain lines in a terminal. It never holds a prompt, an output or a secret."""

import logging
import sys
import traceback
from datetime import UTC, datetime

import msgspec

from arena.errors import Unavailable

_LOG = logging.getLogger("arena")


def log_event(name: str, level: int = logging.INFO, **fields: object) -> None:
    _LOG.log(level, name, extra={"fields": fields})


def log_failure(error: BaseException) -> None:
    log_event("failure", logging.ERROR, **_without_its_message(error))


def start_logging(as_json: bool | None) -> None:
    """By default it is JSON, unless someone is watching."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(not sys.stderr.isatty() if as_json is None else as_json))
    logging.basicConfig(handlers=[handler], force=True)
    _LOG.setLevel(logging.INFO)


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        """Of another library's message only the first line is kept, without the values that it would be filled with."""
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "event": str(record.msg).partition("\n")[0]}
        fields = getattr(record, "fields", {"logger": record.name})
        if record.exc_info and record.exc_info[1]:
            fields = fields | _without_its_message(record.exc_info[1])
        if self._as_json:
            return msgspec.json.encode(head | fields).decode()
        return " ".join([*head.values(), *(f"{name}={value}" for name, value in fields.items())])


def _without_its_message(error: BaseException) -> dict[str, object]:
    """A message may quote a prompt or an output, so only the error's kind and its place are logged."""
    if isinstance(error, Unavailable):
        return {"error": "Unavailable", "detail": str(error)}
    places = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
    return {"error": type(error).__name__, "trace": places}
