"""Arena: blind votes in, honest ratings out.

The names in `__all__` are the public Python interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from arena.errors import ArenaError, Conflict, Forbidden, InvalidInput, NotFound, NotSignedIn, Unavailable

if TYPE_CHECKING:
    from arena.client import Client
    from arena.library import compare, explain, predict, rank
    from arena.scoring import Evaluator
else:

    def __getattr__(name: str) -> object:
        """Each is loaded when it is first used, so that importing the package costs nothing."""
        if name not in __all__:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        return getattr(
            import_module({"Client": "arena.client", "Evaluator": "arena.scoring"}.get(name, "arena.library")), name
        )

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "ArenaError",
    "Client",
    "Conflict",
    "Evaluator",
    "Forbidden",
    "InvalidInput",
    "NotFound",
    "NotSignedIn",
    "Unavailable",
    "compare",
    "explain",
    "predict",
    "rank",
]
