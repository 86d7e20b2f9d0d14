"""Compile the kernel and list the fonts, so that the tests' workers need not each do so."""

import simpy
from support import ONE_CALL, burst, fleet, sampled, written

import sim


def read_quote(request):
    assert request.cache_read_tokens >= 0
    yield from ()


if __name__ == "__main__":
    strategies = {"pings": {"keep_alive": {}}, "own": lambda history: sim.Summarise()}
    scenario = sampled(2, strategies, cache_loss={"turn": "5%"})
    sim.run(scenario).plot.cost()
    sim.run(fleet(scenario, 5))
    burst(written(ONE_CALL), 2, concurrency=1)
    for name in strategies:
        env = simpy.Environment()
        sessions = sim.Sessions(scenario, name)
        env.run(env.process(sessions.process(env, 0, before_request=read_quote)))
