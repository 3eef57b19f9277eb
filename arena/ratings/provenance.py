"""Where a result comes from: when it was made, from which votes, and by which version."""

import hashlib
from datetime import UTC, datetime

import msgspec
import numpy as np

from arena.arenas.dataset import Dataset
from arena.config import VERSION
from arena.ratings.structs import Provenance


def provenance_of(dataset: Dataset) -> Provenance:
    taken = dataset.taken
    return Provenance(
        made_on=(taken.taken_at if taken else datetime.now(UTC)).astimezone(UTC).date(),
        version=VERSION,
        votes_digest=_digest(dataset),
        snapshot=taken.name if taken else None,
        purged_at=taken.purged_at if taken else None,
    )


def snapshot_caveats(dataset: Dataset) -> list[str]:
    found = []
    if (taken := dataset.taken) and taken.purged_at:
        found.append(
            f"A purge on {taken.purged_at:%Y-%m-%d} took data from this snapshot, so its figures may have moved."
        )
    if taken and taken.version != VERSION:
        found.append(f"This snapshot was taken with Arena {taken.version}. The changelog says if the method is new.")
    return found


def _digest(dataset: Dataset) -> str:
    """Of how often each variant beat and tied each other, so neither the votes' order nor their sides matter."""
    votes, voted = dataset.votes, np.flatnonzero(np.bincount(np.append(dataset.votes.a, dataset.votes.b)))
    names = [dataset.variants[each] for each in voted]
    place = np.zeros(len(dataset.variants), np.int64)
    place[voted] = np.argsort(np.argsort(names))
    a, b, halves = place[votes.a], place[votes.b], (2 * votes.score).astype(np.int64)
    outcomes = np.bincount(3 * (np.minimum(a, b) * len(names) + np.maximum(a, b)) + np.where(a < b, halves, 2 - halves))
    return hashlib.blake2b(
        msgspec.json.encode(sorted(names)) + outcomes.astype("<i8").tobytes(), digest_size=6
    ).hexdigest()
