"""Find each part's routes. Every handler in a part's `pages` or `api` is served."""

from importlib import import_module
from pkgutil import iter_modules

from litestar import Router
from litestar.handlers import HTTPRouteHandler

from arena.config import Settings
from arena.web.requests import TAKES_FILES


def handlers_in(name: str) -> list[HTTPRouteHandler]:
    """Those of a module, or of a package's modules."""
    module = import_module(f"arena.{name}")
    own = [value for value in vars(module).values() if isinstance(value, HTTPRouteHandler)]
    inner = iter_modules(getattr(module, "__path__", ()))
    return own + [handler for each in inner for handler in handlers_in(f"{name}.{each.name}")]


def with_size_limits(handlers: list[HTTPRouteHandler], settings: Settings) -> list[Router | HTTPRouteHandler]:
    """Those that take files get the larger limit on the size of a request."""
    limit = settings.max_upload_bytes
    return [
        Router("/", route_handlers=[each], request_max_body_size=limit) if each.opt.get(TAKES_FILES) else each
        for each in handlers
    ]
