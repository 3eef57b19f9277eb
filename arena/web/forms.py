"""Read a posted form, and gather what the form of filters offers."""

from typing import Any, Self, TypeVar

import msgspec
from litestar.datastructures import FormMultiDict

from arena.arenas.dataset import Filters
from arena.arenas.ops.access import arena_for
from arena.errors import InvalidInput
from arena.media.text.answers import with_unix_line_ends
from arena.ratings.ops import views
from arena.runtime import Caller
from arena.voting.structs import Answers
from arena.web.requests import Request

_Value = TypeVar("_Value")


class Form:
    def __init__(self, fields: FormMultiDict) -> None:
        # Not `multi_items`, which loses the order. Line ends are the browser's, and not the person's.
        self._fields = [(name, with_unix_line_ends(value)) for name, value in fields.items() if isinstance(value, str)]
        self.original: dict[str, Any] = {}  # What the page showed, from `forms.original` in its template.
        for shown in self.all("original"):
            try:
                self.original |= msgspec.json.decode(shown, type=dict[str, str | bool | int | None])
            except (msgspec.DecodeError, RecursionError):
                raise InvalidInput("The form is damaged. Load the page again.") from None

    @classmethod
    async def of(cls, request: Request) -> Self:
        return cls(await request.form())

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def __getitem__(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        return [value for field, value in self._fields if field == name]

    def changed(self, *names: str) -> dict[str, str]:
        """Those of these fields that the person changed, with the line ends that they had.

        Saving only these also keeps what somebody else has changed since the page was drawn.
        """
        changed = {}
        for name in filter(self.__contains__, names):
            old = "" if self.original.get(name) is None else str(self.original[name])
            if name not in self.original or self[name] != with_unix_line_ends(old):
                changed[name] = self[name].replace("\n", "\r\n") if "\r\n" in old else self[name]
        return changed

    def toggled(self, *names: str) -> dict[str, bool]:
        """The same for checkboxes."""
        return {name: name in self for name in names if (name in self) != self.original.get(name)}

    def filled(self, *names: str) -> dict[str, str]:
        """Those of these fields that are not empty."""
        return {name: self[name] for name in names if self[name].strip()}

    def starting(self, prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): value for name, value in self._fields if name.startswith(prefix)}


def converted(value: Any, kind: type[_Value] | Any) -> _Value:
    try:
        result: _Value = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"The form is not filled in correctly: {error}") from None
    return result


def answers_in(form: Form) -> Answers:
    return converted({"winners": form.starting("winner:"), **form.filled("comment", "reason")}, Answers)


def sampling_in(form: Form) -> dict[str, Any]:
    try:
        extra = msgspec.json.decode(form["extra"].strip() or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise InvalidInput('Extra settings are a JSON object, such as {"top_k": 40}.') from None
    return {**form.filled("temperature", "top_p", "max_tokens", "seed"), "extra": extra}


async def filter_form(caller: Caller, name: str, filters: Filters) -> dict[str, Any]:
    choices = await views.filter_choices(caller, name, filters)
    return {"arena": await arena_for(caller, name, "viewer"), "filters": filters, **msgspec.structs.asdict(choices)}
