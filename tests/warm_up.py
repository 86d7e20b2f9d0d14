"""Compile the kernel and list the fonts, so that the tests' workers need not each do so."""

import simpy
from support import ONE_CALL, burst, fleet, sampled, written

import sim

SCENARIO = sampled(2, {"pings": {"keep_alive": {}}})

if __name__ == "__main__":
    sim.run(SCENARIO).plot.cost()
    sim.run(fleet(SCENARIO, 5), strategies={"own": lambda history: sim.Summarise()})
    burst(written(ONE_CALL), 2, concurrency=1)
    env = simpy.Environment()
    env.run(env.process(sim.Sessions(SCENARIO).process(env, 0)))
