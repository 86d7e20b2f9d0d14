"""Turning a client and its settings into the edits that the engine runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from sim.base import units
from sim.base.errors import KeyPath, Problem
from sim.models.profile import Profile
from sim.models.vendors import vendor_of
from sim.scenario.clients.definition import NO_CLIENT, Client, client_named
from sim.scenario.clients.settings import Given, checked, with_defaults
from sim.scenario.clients.template import Run, filled_in
from sim.scenario.strategy import EDIT_LISTS, SINGLE_EDITS, Strategy
from sim.scenario.workload import Workload

_FROM_SCENARIO = ("cache", "billing")  # a scenario may give these for all of its strategies


@dataclass(frozen=True)
class InClient:
    """A client with some of its settings given, on one model."""

    id: str
    given: Given
    run: Run

    @property
    def client(self) -> Client:
        return client_named(self.id)

    def keys(self) -> dict[str, Any]:
        """The strategy that these settings mean, as a scenario would hold it."""
        names = with_defaults(self.client, self.given) | {"run": self.run}
        return filled_in(self.client.strategy, names)

    def default_keys(self) -> dict[str, Any]:
        return _default_keys(self.id, self.run)

    def idle_settings(self) -> list[str]:
        """List the settings that differ from their defaults, and yet change nothing in this run."""
        idle: list[str] = []
        keys, values = self.keys(), with_defaults(self.client, self.given)
        for name in self.given:
            if name.partition(".")[0] in idle:  # its whole group is
                continue
            others = {k: v for k, v in self.given.items() if not f"{k}.".startswith(f"{name}.")}
            try:
                if (
                    with_defaults(self.client, others) != values
                    and replace(self, given=others).keys() == keys
                ):
                    idle.append(name)
            except Problem:  # the others cannot stand without it
                continue
        return idle


@lru_cache(maxsize=64)
def _default_keys(id: str, run: Run) -> dict[str, Any]:
    """A search asks for these with every candidate. Callers must not change them."""
    return InClient(id, {}, run).keys()


def _run(model: Profile, workload: Workload, tools: Sequence[str], is_agent: bool) -> Run:
    return Run(
        model=model.base or model.name,
        window=model.window,
        max_input=model.largest_prompt,
        max_output=workload.max_tokens or model.max_output,
        caches_itself=model.cache_rules.automatic or vendor_of(model) == "openai",
        compacts=model.server_compaction,
        chars=workload.chars_per_token,
        tools=tuple(tools),
        is_agent=is_agent,
    )


def usual_compaction(id: str, model: Profile) -> dict[str, Any]:
    """Return how a client compacts when its prompt grows too large, leaving out the trigger."""
    found = InClient(id, {}, _run(model, Workload.model_construct(), [], is_agent=False))
    edits = [edit for edit in found.default_keys().get("compact", []) if "when" not in edit] or [{}]
    return {key: value for key, value in edits[-1].items() if key not in ("trigger", "client")}


def given_settings(strategy: Strategy, id: str | None, path: KeyPath) -> Given:
    """Check the settings of the strategy at `path`, which runs in the client `id`."""
    if id in (None, NO_CLIENT):
        if strategy.settings:
            message = "say whose these are, with `client`. `ctxsim clients` lists them."
            raise Problem(message, *path, "settings")
        return {}
    try:
        return checked(client_named(id), strategy.settings)
    except Problem as problem:
        raise Problem(str(problem), *path, "settings", *problem.path) from None


def check_as_written(strategy: Strategy, scenario_client: str | None, path: KeyPath) -> None:
    """Check a strategy that has not yet taken on the scenario's cache and billing."""
    id = strategy.client or scenario_client
    given = given_settings(strategy, id, path)
    for key in filter(strategy.was_set, _FROM_SCENARIO) if id and given else ():
        for name in sorted(client_named(str(id)).reads(key) & given.keys()):
            raise Problem(f"settings.{name} sets this too. Remove one of the two.", *path, key)


def _laid_over(key: str, own: Any, theirs: Any, default: Any) -> Any:
    """Lay a strategy's own edits over the client's edits that have the same `when`."""
    is_off = not own or own == "off"
    if is_off and theirs and theirs != default:
        raise Problem("the client's settings change this edit. Remove one of the two.", key)
    if is_off or not theirs:
        return own

    def twin(edit: dict[str, Any], among: Any) -> dict[str, Any]:
        edits: Any = units.listed(among or [])
        return next((e for e in edits if e.get("when", "always") == edit.get("when", "always")), {})

    own_edits: Any = units.listed(own)
    their_edits: Any = units.listed(theirs)
    for edit in own_edits:
        base, stock = twin(edit, theirs), twin(edit, default)
        for name in edit.keys() & base.keys() - {"when", "summary", "reattach"}:
            if base[name] != stock.get(name):
                raise Problem(
                    "the client's settings give this too. Remove one of the two.", key, name
                )
    merged = [edit for edit in their_edits if not any(edit is twin(e, theirs) for e in own_edits)]
    merged += [twin(edit, theirs) | edit for edit in own_edits]
    return merged if key in EDIT_LISTS else merged[0]


def _combined(strategy: Strategy, found: InClient, only_changes: bool) -> Strategy:
    theirs, defaults = found.keys(), found.default_keys()
    settled = [key for key in _FROM_SCENARIO if found.client.reads(key) & found.given.keys()]
    if only_changes:
        changed = [
            k for k in (*defaults, *theirs) if k in settled or theirs.get(k) != defaults.get(k)
        ]
        theirs = {key: theirs.get(key, "off") for key in changed}
    own = strategy.model_fields_set - {"client", "settings", "edits", *settled}
    edits = own & {*EDIT_LISTS, *SINGLE_EDITS}
    written = strategy.model_dump(include=edits, exclude_unset=True)
    merged = {k: _laid_over(k, written[k], theirs.get(k), defaults.get(k)) for k in edits}
    whole = Strategy.model_validate(theirs | merged)
    whole = whole.model_copy(update={key: getattr(strategy, key) for key in own - edits})
    whole._in_client = found
    caps = (theirs | merged).get("cap_results")
    whole._has_stock_caps = caps == defaults.get("cap_results")
    return whole


def in_client(
    strategy: Strategy,
    workload: Workload,
    model: Profile,
    tools: Sequence[str],
    path: KeyPath,
    parent: Strategy | None = None,
) -> Strategy:
    """Return the strategy with its client's edits in it. `parent` is given for a sub-agent.

    Logs already show what their client does by default, so there only the changes are applied.
    """
    above: InClient | None = parent.in_client if parent else None
    id = strategy.client or (above.id if above else None)
    given = given_settings(strategy, id, path)
    if not id or id == NO_CLIENT:
        return strategy
    if above and above.id == id and above.client.agents_share_settings:
        given = above.given | given
    run = _run(model, workload, tools, is_agent=parent is not None)
    try:
        return _combined(strategy, InClient(id, given, run), only_changes=bool(workload.logs))
    except Problem as problem:
        raise Problem(str(problem), *path, *(problem.path or ["settings"])) from None
    except ValidationError as error:
        first = error.errors()[0]
        key, why = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise Problem(
            f"on {model.name}, these give an impossible {key}: {why}", *path, "settings"
        ) from None
