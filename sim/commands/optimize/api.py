"""`sim.optimize`."""

from collections.abc import Mapping
from typing import Any

from sim.base.workers import Progress, Workers
from sim.commands.optimize.findings import OptimizeFindings
from sim.results.result import Result
from sim.scenario.loading import ScenarioLike, load_scenario


class OptimizeResult(Result):
    """A `Result` that also has the best strategy. With several models, that is for the first."""

    command, findings_type = "optimize", OptimizeFindings
    in_json = ("best", "settings", "snippet", "context_management", "betas", "summary", "frontier")

    def _best(self, key: str) -> Any:
        answer = self.facts["answers"][0]
        is_none = answer["unmet"] or answer["outcome"] == "nothing_completes"
        return None if is_none else answer["best"].get(key)

    @property
    def best(self) -> dict[str, Any] | None:
        """The best strategy, as a scenario would hold it. It is the baseline if nothing beats that.

        It is None if no strategy completes a session, or meets the constraints.
        """
        return self._best("strategy")

    @property
    def settings(self) -> dict[str, Any] | None:
        """With a client, the best strategy in that client's own names; otherwise None."""
        return self._best("client_settings")

    @property
    def snippet(self) -> str | None:
        """With a client, those settings as it takes them: Python, JSON or TOML."""
        return next((each["text"] for each in self._best("snippets") or []), None)

    @property
    def context_management(self) -> dict[str, Any] | list[dict[str, Any]] | None:
        """The best strategy's edits as its vendor's API takes them; None if the API makes none."""
        return self._best("context_management")

    @property
    def betas(self) -> list[str]:
        """The beta headers that `context_management` needs."""
        return self._best("betas") or []


def optimize(
    scenario: ScenarioLike,
    *,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> OptimizeResult:
    """Search for the strategy to recommend, among thousands of settings.

    Args:
        scenario: The path of a YAML file, a dict with the same keys, or a `Scenario`.
        set: Keys of the scenario to change, by path, as in `{"workload.requests": 200}`.
        workers: The number of cores to use. Default: all of them, if the job is long.
        scheduler: The address of a Dask cluster to run on. Default: this machine.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.optimize.study import OptimizeStudy

    with Workers(workers, scheduler, progress) as pool:
        return OptimizeResult(OptimizeStudy(load_scenario(scenario, set), pool))
