"""Prefixes that change, or that differ by tenant."""

import pytest
from support import PLAIN

import sim

CHAT = {"system_prompt": 2000, "turns": 3, "steps": 2, "user_message": 100, "pause": 10}
FLEET = {"arrivals": {"per_hour": 600}, "duration": "1h", "replications": 2}


def reads(workload, strategy=None, **keys):
    scenario = {"model": PLAIN, "workload": CHAT | workload, "strategies": {"it": strategy or {}}}
    requests = sim.run(scenario | ({} if keys else {"sessions": 1}) | keys).requests
    return requests.cache_read_tokens[requests.step == 0] if keys else requests.cache_read_tokens


@pytest.mark.parametrize(
    ("changes", "hits"),
    [("never", "111111"), ("session", "011111"), ("turn", "010101"), ("call", "000000")],
)
def test_a_changed_prefix_reads_nothing(changes, hits):
    workload = {"prefix_changes": changes, "prefix_warm": 1}
    assert "".join(str(int(read > 0)) for read in reads(workload)) == hits
    assert reads(workload, {"steady_prefix": True}).all()


def test_sessions_whose_prefixes_differ_share_nothing_in_a_fleet():
    assert not reads({"prefix_changes": "session"}, fleet=FLEET).any()


def test_a_tenants_prefix_is_warm_as_often_as_its_own_arrivals_allow():
    first = reads({"turns": 1, "tenants": {"count": 100, "prefix": 6000}}, fleet=FLEET)
    assert set(first) == {2000, 8000}
    # Six arrivals an hour for each tenant: one came in the last five minutes with 1 - exp(-0.5).
    assert (first == 8000).mean() == pytest.approx(0.39, abs=0.05)
