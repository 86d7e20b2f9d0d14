"""Which client ran each logged session, on which vendor's models, and what its user can set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.base.formats import duration, series
from sim.engine.config import PING_SHARE_OF_LIFETIME
from sim.logs.clients import OTHER, clients
from sim.logs.reconstruct.growth import Requests
from sim.models.profile import Profile
from sim.models.vendors import vendor_of
from sim.scenario.edits import Compact
from sim.scenario.in_client import usual_compaction
from sim.scenario.strategy import Strategy

_NO_CLIENT_HAS = (
    "clear_thinking",
    "clear_tool_uses",
    "fifo",
    "cap_results",
    "tool_search",
    "custom",
)


@dataclass(frozen=True)
class ClientSessions:
    """The sessions of one client on one vendor's models."""

    client: str
    vendor: str
    sessions: Array  # their numbers
    models: list[Profile]  # of their conversations, the costliest first
    has_agents: bool
    is_uncached: bool
    shares_client: bool  # the client's other sessions are on another vendor's models

    @property
    def facts(self) -> dict[str, Any]:
        return clients()[self.client]

    @property
    def name(self) -> str:
        """Its key in a strategy's `by_client`."""
        return f"{self.client}/{self.vendor}" if self.shares_client else self.client

    @property
    def title(self) -> str:
        title = self.facts["title"]
        return f"{title} on {self.vendor} models" if self.shares_client else title

    def own_part(self, strategy: Strategy) -> Strategy:
        """Return the strategy as it applies to the main agent of these sessions."""
        for key in (self.client, f"{self.client}/{self.vendor}"):
            strategy = strategy.changed_by(strategy.by_client.get(key))
        return strategy

    def how(self, lever: str, **values: object) -> str:
        """Say how to pull a lever in this client, or return "" if it has no such setting."""
        text = self.facts["levers"].get(lever, "")
        return (text.get(self.vendor, "") if isinstance(text, dict) else text).format(**values)

    def offers(self, lever: str) -> bool:
        text = self.facts["levers"].get(lever, "")
        return self.vendor in text if isinstance(text, dict) else bool(text)

    def _lifetime_s(self, lifetime: str) -> float:
        rules = self.models[0].cache_rules
        return rules.long if lifetime == "1h" else rules.short

    def _lifetime(self, lever: str, lifetime: str) -> str:
        minutes = round(self._lifetime_s(lifetime) / 60)
        return self.how(lever, lifetime=f"{minutes}m" if minutes % 60 else f"{minutes // 60}h")

    def _compaction(self, trigger: int) -> str:
        facts, model_window = self.facts, self.models[0].window
        window = max(trigger + facts.get("reserve", 0), facts.get("least_window", 0))
        sizes = {
            "headroom": max(model_window - trigger, 0),
            "share": f"{trigger / model_window:.3g}",
        }
        on_server = all(Compact(trigger=trigger).on_server(model) for model in self.models)
        text = self.how("compact", trigger=trigger, window=window, **sizes)
        return text + facts.get("on_server", "") if on_server else text

    def _cache_steps(self, main: Strategy, agents: Strategy) -> Iterator[tuple[str, str]]:
        if main.cache:
            lifetime = main.cache.history
            is_split = main.cache.prefix != lifetime
            yield "cache", "" if is_split else self._lifetime(f"cache_{lifetime}", lifetime)
            if self.is_uncached and lifetime != "off" and self.offers("cache_on"):
                yield "cache", self.how("cache_on")
        is_apart = self.offers("agents_cache") or agents.cache != main.cache
        if self.has_agents and is_apart and agents.cache and agents.cache.history != "off":
            yield "agents.cache", self._lifetime("agents_cache", agents.cache.history)
        if pings := main.keep_alive:
            lifetime_s = self._lifetime_s(main.cache.history if main.cache else "5m")
            when = "just before the cache expires"
            if main.cache or pings.every:
                when = f"every {duration(pings.every or PING_SHARE_OF_LIFETIME * lifetime_s)}"
            limit, minutes = duration(pings.limit), round(pings.limit / 60)
            yield "keep_alive", self.how("pings", when=when, limit=limit, minutes=minutes)
        elif main.was_set("keep_alive"):
            yield "keep_alive", self.how("pings_off")

    def steps(self, strategy: Strategy) -> list[tuple[str, str]]:
        """Return each key of a strategy, and how to adopt it. That is "" if the client cannot."""
        main = self.own_part(strategy)
        found = list(self._cache_steps(main, main.changed_by(main.agents)))
        found += [
            (key, self.how(key))
            for key in ("standard_speed", "steady_prefix")
            if getattr(main, key)
        ]
        for edit in main.compact:
            is_plain = isinstance(edit.trigger, int) and edit.when == "always"
            found.append(("compact", self._compaction(edit.trigger) if is_plain else ""))
        if self.has_agents and main.agents and main.agents.model:
            found.append(("agents.model", self.how("agents_model", model=main.agents.model.name)))
        return found + [(key, "") for key in _NO_CLIENT_HAS if getattr(main, key)]

    def advice(self, strategy: Strategy) -> Iterator[str]:
        """Say in sentences how to adopt a strategy."""
        steps = self.steps(strategy)
        if possible := [text for _, text in steps if text]:
            yield f"In {self.title}: {'; '.join(possible)}."
        missing = dict.fromkeys(key for key, text in steps if not text)
        if missing and self.client != OTHER:
            yield f"{self.title} has no setting for this strategy's {series(list(missing))}."

    def compaction_facts(self, has_sizes: bool) -> dict[str, Any]:
        """The settings of this client's compaction, with its sizes unless the logs show those."""
        usual = usual_compaction(self.client, self.models[0]) or self.facts["leaves"]
        if has_sizes:
            return {"reads_cache": False} if "summariser" in usual else {}
        return dict(usual)


def by_client(requests: Requests, models: Sequence[Profile]) -> list[ClientSessions]:
    """Group the sessions, the costliest first. A session's vendor is the one that it paid most."""
    vendors = np.array([vendor_of(model) for model in models])
    rows = pd.DataFrame({"session": requests.session, "tariff": requests["tariff"]})
    rows["cost_usd"] = np.nan_to_num(requests["cost_usd"])
    spend = rows.groupby(["session", "tariff"], as_index=False)["cost_usd"].sum()
    main = spend.loc[spend.groupby("session")["cost_usd"].idxmax(), "tariff"].to_numpy()
    named = requests.table["client"].iloc[requests.firsts].astype(str).to_numpy()
    sessions = pd.DataFrame({"client": np.where(np.isin(named, list(clients())), named, OTHER)})
    groups = sessions.assign(vendor=vendors[main]).groupby(["client", "vendor"]).indices
    cached = np.add.reduceat(requests.cached, requests.firsts)
    found: list[tuple[float, ClientSessions]] = []
    for (client, vendor), own in groups.items():
        by_tariff = spend[spend["session"].isin(own)].groupby("tariff")["cost_usd"].sum()
        tariffs = by_tariff.sort_values(ascending=False).index
        group = ClientSessions(
            *(client, vendor, own),
            models=[models[each] for each in tariffs if vendors[each] == vendor],
            has_agents=bool(requests["subagent"][requests.firsts[own]].any()),
            is_uncached=not cached[own].any(),
            shares_client=sum(other == client for other, _ in groups) > 1,
        )
        found.append((by_tariff.sum(), group))
    return [group for _, group in sorted(found, key=lambda each: -each[0])]
