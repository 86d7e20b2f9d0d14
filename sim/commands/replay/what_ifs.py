"""The strategies that the logs' client really offers, and the settings that turn them on."""

from typing import Any

import numpy as np

from sim.base.formats import exact
from sim.logs.reconstruct.clients import clients_of, compaction_facts
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.scenario.edits import Compact
from sim.scenario.strategy import Strategy

_TRIGGERS = (70_000, 100_000, 150_000, 200_000, 300_000, 500_000)
_MOST_TRIGGERS = 4
_ROOM_TO_WORK = 20_000  # between what a compaction leaves and its trigger


def _triggers(logged: LoggedSessions, facts: dict[str, Any]) -> list[int]:
    requests = logged.requests
    left = sum(logged.summary_sizes or (facts["summary"], facts["reattach"]))
    least = np.quantile(requests.prefixes, 0.9) + left + _ROOM_TO_WORK
    most = min(requests.prompt.max(), 0.85 * max(model.window for model in logged.models))
    return [trigger for trigger in _TRIGGERS if least <= trigger < most][:_MOST_TRIGGERS]


def default_strategies(logged: LoggedSessions) -> dict[str, dict[str, Any]]:
    """List each cache lifetime, each compaction threshold, and each pair of the two."""
    table, lifetimes = logged.requests.table, []
    can_choose = any("cache" in client for client in clients_of(logged.requests))
    if can_choose and any(model.cache_rules.charges_writes for model in logged.models):
        used = [each for each in ("5m", "1h") if table[f"cache_write_{each}_tokens"].any()]
        lifetimes = [each for each in ("5m", "1h") if used != [each]]
    facts = compaction_facts(logged.requests, has_sizes=bool(logged.summary_sizes))
    caches: dict[str, dict[str, Any]] = {"": {}} | {each: {"cache": each} for each in lifetimes}
    compactions: dict[str, dict[str, Any]] = {"": {}} | {
        f"compact_{exact(trigger)}": {"compact": {"trigger": trigger, **facts}}
        for trigger in _triggers(logged, facts)
    }
    return {
        ("+".join(filter(None, (first, second))) if first else f"cache_{second}"): compaction
        | lifetime
        for first, compaction in compactions.items()
        for second, lifetime in caches.items()
        if first or second
    }


def settings_for(strategy: Strategy, logged: LoggedSessions) -> list[str]:
    """How to adopt a strategy's lifetime and threshold, in each client."""
    steps = []
    for client in clients_of(logged.requests):
        changes = []
        if strategy.cache and strategy.cache.history != "off" and "cache" in client:
            retention = "long" if strategy.cache.history == "1h" else "short"
            changes.append(
                client["cache"].format(lifetime=strategy.cache.history, retention=retention)
            )
        for edit in [edit for edit in strategy.compact if edit.when == "always"][:1]:
            window = max(edit.trigger + client.get("reserve", 0), client.get("least_window", 0))
            plain = Compact(trigger=edit.trigger)
            on_server = all(plain.on_server(model) for model in logged.conversation_models)
            advice = client["compact"] + client.get("on_server", "") * on_server
            changes.append(advice.format(trigger=edit.trigger, window=window))
        if changes:
            steps.append(f"In {client['title']}: {'; '.join(changes)}.")
    return steps
