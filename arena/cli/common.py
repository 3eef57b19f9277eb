"""What the commands share."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import click
import msgspec

from arena.config import Settings
from arena.ops.runtime import Caller, started

_Result = TypeVar("_Result")

criterion_option = click.option("--criterion", metavar="C", help="Default: overall.")
category_option = click.option("--category", metavar="C", help="Count only prompts of this category.")
raw_option = click.option("--raw", is_flag=True, help="Do not control for style.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding_option = click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8.")


def as_operator(work: Callable[[Caller], Awaitable[_Result]]) -> _Result:
    async def connected() -> _Result:
        async with started(Settings.from_environment()) as runtime:
            return await work(runtime.operator)

    return asyncio.run(connected())


def print_json(result: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(result)))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
