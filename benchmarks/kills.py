"""20 kills of the server or of its embedded Postgres, while four people vote and one imports."""

from collections.abc import Iterator

from benchmarks.figures import Figure, Options, figure
from testbed.kills import Victim, trial


def measure(options: Options) -> Iterator[Figure]:
    victims: list[Victim] = ["server", "all of Postgres", "server", "Postgres's parent process"]
    ledger = trial(5 * victims, rows_per_import=10_000, seed=options.seed)
    yield figure("votes acknowledged", len(ledger.votes), "{:,}")
    yield figure("  of them, sent again after a kill", len(ledger.retried_votes), "{:,}", least=1)
    yield figure("imports of 10,000 votes acknowledged", sum(ledger.imports.values()), "{:,}")
    yield figure("  and cut short", list(ledger.imports.values()).count(False), "{:,}", least=1)
    for what, count in ledger.damage().items():
        yield figure(what, count, "{:,}", most=0)
    for victim in dict.fromkeys(victims):
        slowest = max(seconds for killed, seconds in ledger.recoveries if killed == victim)
        yield figure(f"from a kill of {victim} to votes, at most", slowest, "{:.1f} s")
