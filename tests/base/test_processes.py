import asyncio
import os
import time

import pytest

from arena.base.processes import run_in_process


def report_own_id_and_hang(report):
    report(os.getpid())
    time.sleep(120)


def fail(_report):
    raise ValueError("Sealed".upper())


def die(_report):
    os._exit(1)


def test_progress_arrives_during_the_work_and_cancelling_ends_the_process():
    async def cancel_at_first_report():
        reports = asyncio.Queue()
        task = asyncio.create_task(run_in_process(report_own_id_and_hang, reports.put))
        pid = await asyncio.wait_for(reports.get(), 60)
        task.cancel()
        await asyncio.wait([task])
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)

    asyncio.run(cancel_at_first_report())


def test_a_failure_is_logged_by_its_place_and_never_by_its_message(caplog):
    with pytest.raises(RuntimeError, match=r"^ValueError\. The log says where\."):
        asyncio.run(run_in_process(fail, asyncio.sleep))
    [record] = [each for each in caplog.records if each.name == "arena"]
    assert "in fail" in str(record.fields)
    assert "SEALED" not in str(record.fields)


def test_a_process_that_dies_is_an_error():
    with pytest.raises(RuntimeError, match="ended early"):
        asyncio.run(run_in_process(die, asyncio.sleep))
