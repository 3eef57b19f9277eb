"""What the commands share."""

from collections.abc import Iterable

import click
import msgspec

criterion_option = click.option("--criterion", metavar="C", help="Default: overall.")
category_option = click.option("--category", metavar="C", help="Count only prompts of this category.")
raw_option = click.option("--raw", is_flag=True, help="Do not control for style.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding_option = click.option("--encoding", metavar="NAME", help="Of text files that are not UTF-8.")


def print_json(result: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(result)))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
