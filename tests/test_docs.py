"""The docs name every command, flag and setting, and their links lead somewhere."""

import re
from pathlib import Path

import click
import pytest

from arena.cli import arena
from arena.config import Settings, variable_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(group=arena, words="arena"):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{words} {name}")
        else:
            yield f"{words} {name}", command


def test_the_reference_lists_every_command_with_exactly_its_flags():
    rows = re.findall(
        r"^\| `(arena(?: [a-z]+)+)[^`]*` \|(.*?)\|", (ROOT / "docs/reference.md").read_text(), re.MULTILINE
    )
    assert {name: set(re.findall("--[a-z-]+", flags)) for name, flags in rows} == {
        name: {option.opts[0] for option in command.params if isinstance(option, click.Option)}
        for name, command in commands()
    }


def test_every_setting_is_documented():
    page = (ROOT / "docs/operations.md").read_text()
    assert [name for name in map(variable_of, Settings.__struct_fields__) if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.(?:md|png))(?:#[\w-]+)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_sections_find_their_heading(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\(([\w./-]+\.md)?#([\w-]+)\)", page.read_text())
    assert [(target, anchor) for target, anchor in links if anchor not in anchors(target or page.name)] == []
