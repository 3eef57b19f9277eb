import sys

import pytest

from testbed.kills import Ledger, trial


@pytest.mark.skipif(sys.platform != "linux", reason="it finds Postgres's processes in /proc")
def test_kills_of_postgres_and_of_the_server_lose_nothing_and_double_nothing():
    ledger = trial(["all of Postgres", "server"], rows_per_import=500)
    assert ledger.votes
    assert True in ledger.imports.values()
    assert set(ledger.damage().values()) == {0}


def test_the_ledger_notices_each_kind_of_damage():
    stored = [{"comment": "doubled", "winner": "a"}] * 2 + [{"comment": "changed", "winner": "b"}, {"voter": "half"}]
    votes, imports = dict.fromkeys(("doubled", "changed", "lost"), "a"), {"half": False, "lost": True, "cut": False}
    assert list(Ledger(2, votes=votes, imports=imports, stored=stored).damage().values()) == [2, 2, 1, 1]
