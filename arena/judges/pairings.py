"""Which outputs a judge compares. All pairs would be quadratic in the variants."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import chain, zip_longest

import numpy as np

from arena.base.arrays import Ints

Call = tuple[int, int]  # The ids of two outputs, in the order that they are shown.

_NEIGHBOURS = 5


def cycle_pairs(prompt: Ints, variant: Ints, identity: Ints) -> tuple[Ints, Ints]:
    """Rows of outputs that meet: on each prompt, those up to five places apart in a shuffled cycle.

    That is every pair where a prompt has up to eleven outputs. The cycle is shuffled by `identity`, so a newcomer
    changes few of the pairs. The nearest come first, and so the first few already reach every output.
    """
    order = np.lexsort((_scrambled(identity), prompt))
    _, starts, sizes = np.unique(prompt[order], return_index=True, return_counts=True)
    start, size = np.repeat(starts, sizes), np.repeat(sizes, sizes)
    place: Ints = np.arange(len(order)) - start
    found = []
    for step in range(1, _NEIGHBOURS + 1):
        once = (2 * step < size) | ((2 * step == size) & (place < step))
        found.append(np.stack([order[once], order[(start + (place + step) % size)[once]]]))
    first, second = np.hstack(found)
    apart = variant[first] != variant[second]
    return first[apart], second[apart]


def calls_wanted(voted: Iterable[Call], others: Iterable[Call], asked: Collection[Call]) -> list[Call]:
    """Both orders of each pair, unless they are among those `asked`, with the most useful first.

    A pair that lacks one order comes before all. Then pairs that people voted on, which the card needs, alternate
    with those whose outputs have been judged least, which the board needs.
    """
    judged = Counter(chain.from_iterable(asked))
    least_judged = sorted(others, key=lambda pair: min(judged[pair[0]], judged[pair[1]]))
    in_turn = filter(None, chain.from_iterable(zip_longest(voted, least_judged)))
    calls = chain((call[::-1] for call in asked), (call for pair in in_turn for call in (pair, pair[::-1])))
    return [call for call in dict.fromkeys(calls) if call not in asked]


def _scrambled(numbers: Ints) -> Ints:
    mixed = numbers.astype(np.uint64)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        mixed = mixed * np.uint64(factor)
        mixed ^= mixed >> np.uint64(31)
    return mixed.astype(np.int64)
