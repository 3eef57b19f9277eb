import asyncio

from arena.evaluator.ops import training
from testbed.harness import eventually

LOCKS = """
    SELECT state FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND datname = current_database()
"""


def test_training_holds_its_lock_outside_any_transaction_and_frees_it_when_cancelled(own_site, monkeypatch):
    async def for_ever(*_):
        await asyncio.Event().wait()

    with own_site() as site:
        assert (site.run(training.refresh(site.runtime, 1)), site.sql(LOCKS)) == (True, [])
        monkeypatch.setattr(training, "_read", for_ever)
        first = asyncio.run_coroutine_threadsafe(training.refresh(site.runtime, 1), site._loop)
        eventually(lambda: site.sql(LOCKS) == [("idle",)], 10)
        assert not site.run(training.refresh(site.runtime, 1))
        first.cancel()
        eventually(lambda: not site.sql(LOCKS))
