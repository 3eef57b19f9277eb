"""The places of an arena, and the pages in each."""

from typing import NamedTuple

from arena.arenas.ops.access import sees_live_standings
from arena.arenas.structs import Arena


class Link(NamedTuple):
    label: str
    url: str
    is_current: bool


class Navigation(NamedTuple):
    places: list[Link]
    pages: list[Link]  # Of the current place.


def navigation(arena: Arena, path: str, *, has_battles: bool, has_trade_offs: bool) -> Navigation:
    """A page shows only to those who may open it, and only once it has something to show."""
    live, votes, owns = sees_live_standings(arena), arena.role != "viewer", arena.role == "owner"
    home = f"/arenas/{arena.name}"
    here = "/".join(path.split("/")[3:])
    places = {
        "Overview" if live else "Reports": [
            ("Summary", "", live),
            ("Reports", "reports", True),
            ("Health", "health", owns),
        ],
        "Vote": [("Pairs", "vote", votes), ("Live battle", "battle", votes and (has_battles or here == "battle"))],
        "Leaderboard": [
            ("Ranking", "leaderboard", live),
            ("Compare", "compare", live),
            ("Head to head", "views/matrix", live),
            ("Over time", "views/history", live),
            ("Trade-offs", "views/trade-offs", live and has_trade_offs),
            ("Taste", "taste", live and votes),
            ("Snapshots", "snapshots", live),
        ],
        "Variants": [
            ("Variants", "variants", owns),
            ("Prompts", "prompts", owns),
            ("Import", "imports", owns),
            ("Evaluator", "evaluator", owns),
        ],
        "Settings": [("General", "settings", owns), ("Members", "members", owns), ("Log", "log", owns)],
    }
    # These have no link of their own, and count as a part of the page that leads to them.
    if owns and here.startswith("judges"):
        here = "evaluator"
    elif here == "side-by-side":
        here = "compare"
    elif not owns and here.startswith(("judges", "evaluator", "variants")):
        here = "leaderboard"

    found = Navigation([], [])
    for place, pages in places.items():
        links = [
            Link(label, f"{home}/{tail}".rstrip("/"), f"{here}/".startswith(f"{tail}/"))
            for label, tail, is_shown in pages
            if is_shown
        ]
        if links:
            found.places.append(Link(place, links[0].url, is_current := any(link.is_current for link in links)))
            found.pages.extend(links if is_current and len(links) > 1 else ())
    return found
