"""The large levers on a logged bill: the settings of each that are worth trying on one client."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.base.formats import exact
from sim.logs.readers.request import PING
from sim.logs.reconstruct.by_client import ClientSessions
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.scenario.edits import Compact

_TRIGGERS = (70_000, 100_000, 150_000, 200_000, 300_000, 500_000)
_MOST_TRIGGERS = 4
_ROOM_TO_WORK = 20_000  # between what a compaction leaves and its trigger
_PING_LIMITS = ("15m", "1h", "4h")

Keys = dict[str, Any]


class Setting(NamedTuple):
    """One way to pull a lever."""

    lever: str
    name: str  # of the strategy that tries it alone
    keys: Keys
    is_offered: bool  # the client has a setting for it


def together(settings: list[Setting]) -> Keys:
    """Return the keys of a strategy that has all of these settings. The later ones win."""
    keys: Keys = {}
    for setting in settings:
        agents = keys.get("agents", {}) | setting.keys.get("agents", {})
        keys |= setting.keys | ({"agents": agents} if agents else {})
    return keys


class Levers:
    def __init__(self, logged: LoggedSessions, client: ClientSessions) -> None:
        self.logged, self.client = logged, client
        self.requests = logged.requests.selected(np.isin(logged.requests.session, client.sessions))
        self.billed = logged.billed.table[np.isin(logged.billed.session, client.sessions)]
        rules = [model.cache_rules for model in client.models]
        self.pays_for_writes = any(each.charges_writes for each in rules)
        self.has_two_lifetimes = any(
            each.charges_writes and each.long > each.short for each in rules
        )
        self.knows_pauses = self.requests.table["start_s"].notna().mean() > 0.5

    def _lifetimes(self, rows: Array) -> list[str]:
        """List the lifetimes that would be a change for these requests."""
        used = [
            each for each in ("5m", "1h") if self.requests[f"cache_write_{each}_tokens"][rows].any()
        ]
        if not self.pays_for_writes:
            return []
        if not self.knows_pauses:  # a shorter lifetime would seem to lose nothing
            return [] if used else ["5m"]
        possible = ["5m", "1h"] if self.has_two_lifetimes else ["5m"]
        return [each for each in possible if rows.any() and used != [each]]

    def _cache(self) -> Iterator[Setting]:
        client, is_agent = self.client, self.requests["subagent"]
        is_apart = client.has_agents and client.offers("agents_cache")
        rows = ~is_agent if is_apart else np.ones_like(is_agent)
        for lifetime in self._lifetimes(rows):
            keys = {"cache": lifetime, **({"agents": {"cache": None}} if is_apart else {})}
            yield Setting("cache", f"cache_{lifetime}", keys, client.offers(f"cache_{lifetime}"))
        if client.vendor == "anthropic" and not client.is_uncached:
            yield Setting("cache", "cache_off", {"cache": "off"}, client.offers("cache_off"))
        if is_apart:
            for lifetime in self._lifetimes(is_agent):
                yield Setting("agents", f"agents_{lifetime}", {"agents": {"cache": lifetime}}, True)

    def _pings(self) -> Iterator[Setting]:
        client = self.client
        if (self.billed["kind"] == PING).any():
            yield Setting("pings", "pings_off", {"keep_alive": "off"}, client.offers("pings_off"))
        elif self.knows_pauses and client.vendor == "anthropic" and not self._has_billing("batch"):
            every = {"every": client.facts["ping_every"]} if "ping_every" in client.facts else {}
            main_only = {"agents": {"keep_alive": "off"}} if client.has_agents else {}
            for limit in _PING_LIMITS:
                keys = {"keep_alive": {"limit": limit, **every}, **main_only}
                yield Setting("pings", f"pings_{limit}", keys, client.offers("pings"))

    def _has_billing(self, option: str) -> bool:
        tariffs = self.logged.tariffs
        return any(option in tariffs[each].options for each in self.billed["tariff"].unique())

    def _compactions(self) -> Iterator[Setting]:
        client, sizes = self.client, self.logged.summary_sizes
        facts = client.compaction_facts(has_sizes=bool(sizes))
        usual = Compact(**facts)
        left = sum(sizes) if sizes else usual.most_left
        kept_share = getattr(usual.keep, "share", 0)
        least = (np.quantile(self.requests.prefixes, 0.9) + left + _ROOM_TO_WORK) / (1 - kept_share)
        most = min(self.requests.prompt.max(), 0.85 * max(model.window for model in client.models))
        for trigger in [each for each in _TRIGGERS if least <= each < most][:_MOST_TRIGGERS]:
            keys = {"compact": {"trigger": trigger, **facts}}
            yield Setting("compact", f"compact_{exact(trigger)}", keys, client.offers("compact"))

    def settings(self) -> list[Setting]:
        applies = {
            "standard_speed": self._has_billing("fast"),
            "steady_prefix": (self.billed["prefix_change"] != "").any(),
        }
        switches = [
            Setting(key, key, {key: True}, self.client.offers(key))
            for key in applies
            if applies[key]
        ]
        return [*switches, *self._cache(), *self._pings(), *self._compactions()]
