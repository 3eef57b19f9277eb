"""Read a posted form."""

from typing import Any, Self, TypeVar

import msgspec
from litestar.datastructures import FormMultiDict

from arena.doors import Request
from arena.errors import InvalidInput
from arena.model.voting import Answers

_Value = TypeVar("_Value")


class Form:
    def __init__(self, fields: FormMultiDict) -> None:
        self._fields = [(name, value) for name, value in fields.multi_items() if isinstance(value, str)]

    @classmethod
    async def of(cls, request: Request) -> Self:
        return cls(await request.form())

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def __getitem__(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        return [value for field, value in self._fields if field == name]

    def given(self, *names: str) -> dict[str, str]:
        """Those of these fields that the form has, empty or not."""
        return {name: self[name] for name in names if name in self}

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
    return converted({"winners": form.starting("winner:"), "comment": form["comment"]}, Answers)


def sampling_in(form: Form) -> dict[str, Any]:
    try:
        extra = msgspec.json.decode(form["extra"].strip() or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise InvalidInput('Extra settings are a JSON object, such as {"top_k": 40}.') from None
    return {**form.filled("temperature", "top_p", "max_tokens", "seed"), "extra": extra}
