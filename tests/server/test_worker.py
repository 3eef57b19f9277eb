import asyncio

from arena.evaluator.ops import training
from arena.server import worker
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


def test_a_failed_sweep_stops_neither_running_jobs_nor_other_sweeps(own_site, monkeypatch):
    events, sweeps = [], []

    async def always_due(_runtime):
        return [1]

    async def run(*_):
        events.append("began")
        try:
            await asyncio.Event().wait()
        finally:
            events.append("ended")

    async def failing(_runtime):
        if events:
            sweeps.append("failed")
            raise RuntimeError
        return []

    monkeypatch.setattr(
        worker, "_KINDS", {"bad": worker._Kind(failing, run, 1), "long": worker._Kind(always_due, run, 1)}
    )
    monkeypatch.setattr(worker, "_SECONDS_AFTER_FAILURE", 0)
    with own_site(with_worker=True):
        eventually(lambda: len(sweeps) >= 2)
        assert events == ["began"]


def test_the_queues_history_is_pruned(own_site, monkeypatch):
    def due_once(_runtime):
        return asyncio.sleep(0, [] if done else [1])

    async def run(*_):
        done.append(True)

    done = []
    monkeypatch.setattr(worker, "_KINDS", {"once": worker._Kind(due_once, run, 1)})
    monkeypatch.setattr(worker, "_SECONDS_BETWEEN_PRUNINGS", 0)
    with own_site(with_worker=True) as site:
        eventually(lambda: done)
        assert eventually(lambda: not site.sql("SELECT FROM pgqueuer UNION ALL SELECT FROM pgqueuer_log"))
