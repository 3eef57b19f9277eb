"""The few ways a request can fail. Pages, the API and commands each map them once, to a status or an exit code."""


class ArenaError(Exception):
    """A failure whose message is meant for the person who caused it."""


class InvalidInput(ArenaError, ValueError):
    """A file, record or argument cannot be used as it stands."""


class LimitExceeded(InvalidInput):
    """Input is larger than a configured limit allows."""


class NotSignedIn(ArenaError):
    """There are no valid credentials."""


class Forbidden(ArenaError):
    """The caller is known, and may not do this."""


class NotFound(ArenaError):
    """The thing does not exist, or the caller may not know that it does."""


class Conflict(ArenaError):
    """The request contradicts what is already stored."""


class TooManyAttempts(ArenaError):
    """Sign-in is paused after repeated failures."""


class Unavailable(ArenaError):
    """The database cannot be started or reached."""


class CallFailed(ArenaError):
    """A model's endpoint gave no whole answer. A `passing` fault may go away; a `fatal` one fails every call."""

    def __init__(self, cause: str, *, passing: bool = False, fatal: bool = False) -> None:
        super().__init__(cause)
        self.passing, self.fatal = passing, fatal
