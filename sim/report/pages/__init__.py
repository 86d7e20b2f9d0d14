"""What each command has to say, the answer first."""

from sim.report.pages import optimize, plan, replay, run, sweep

PAGES = {
    "run": run.page,
    "replay": replay.page,
    "sweep": sweep.page,
    "optimize": optimize.page,
    "plan": plan.page,
}
