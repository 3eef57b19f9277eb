"""What changed between two boards."""

import statistics

from arena.model.reports import Movement
from arena.model.standings import Standing, Standings


def voted_rows(board: Standings) -> dict[str, Standing]:
    return {row.variant: row for row in board.standings if row.source != "predicted"}


def is_comparable(before: Standings, now: Standings) -> bool:
    return (before.criterion, before.style_control) == (now.criterion, now.style_control)


def movements(before: Standings, now: Standings) -> list[Movement]:
    """A newcomer or a new baseline shifts every rating at once. That is taken out, as it is nobody's doing."""
    earlier = voted_rows(before)
    both = [(earlier[name], row) for name, row in voted_rows(now).items() if name in earlier]
    if not both or not is_comparable(before, now):
        return []
    pinned = now.baseline is not None and now.baseline == before.baseline
    # The median, so that one variant's leap is not shared out among the others.
    shift = 0 if pinned else statistics.median(row.rating - then.rating for then, row in both)
    raw_shift = 0 if pinned else statistics.median(row.raw_rating - then.raw_rating for then, row in both)
    same_anchor = now.baseline == before.baseline
    return [
        Movement(
            variant=row.variant,
            change=round(row.rating - then.rating - shift, 1) + 0.0,
            raw_change=round(row.raw_rating - then.raw_rating - raw_shift, 1) + 0.0,
            beyond_noise=same_anchor and not then.low <= row.rating - shift <= then.high,
        )
        for then, row in both
    ]
