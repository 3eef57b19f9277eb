import sys

import pytest

from testbed.harness import Site, fresh_database
from testbed.rig import Rig
from testbed.workers import trial


@pytest.mark.skipif(sys.platform != "linux", reason="the rig needs Linux")
def test_two_servers_agree_and_two_workers_do_each_job_once_and_take_over_from_each_other(postgres):
    url = fresh_database(postgres)
    with Site.running(url) as one, Site.running(url) as other, Rig.around(url) as rig:
        first = one.person("admin").api
        outcome = trial(rig, first, other.client("/api/v1", headers=first.headers), hurry=True)
    (before, also_before), (after, also_after) = outcome.standings
    assert before == also_before != after == also_after
    assert outcome.times_done == dict.fromkeys(("evaluate", "report", "deliver", "run", "answer", "check", "audit"), 1)
    assert sorted(outcome.callers) == ["one", "two"]
    assert outcome.outputs_after_takeover == 6
