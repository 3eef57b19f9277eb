"""What the last seven days' votes changed."""

from datetime import UTC, date, datetime, time

import numpy as np
from msgspec.structs import replace

from arena.arenas.dataset import Dataset
from arena.overview.structs import Week
from arena.ratings.leaderboard import board_of
from arena.reports.changes import movements, voted_rows


def week_of(dataset: Dataset, since: date, baseline: str | None, *, style: bool) -> Week:
    votes = dataset.votes
    recent = votes.time >= datetime.combine(since, time(), UTC).timestamp()
    if not recent.any():
        return Week(since, 0, 0, [], [])
    before, now = (
        board_of(each, style=style, baseline=baseline).standings
        for each in (replace(dataset, votes=votes.where(~recent)), dataset)
    )
    return Week(
        since=since,
        votes=int((recent & ~votes.automatic).sum()),
        voters=len(np.unique(votes.voter[recent & votes.named])),
        newly_rated=sorted(voted_rows(now).keys() - voted_rows(before).keys()),
        movements=sorted(movements(before, now), key=lambda each: -abs(each.change)),
    )
