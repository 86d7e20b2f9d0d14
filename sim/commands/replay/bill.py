"""Where a logged bill went: by cache miss, by tool and by session."""

from functools import cached_property

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.logs.billing.pricing import costs_by_kind, unit_prices
from sim.logs.reconstruct.growth import before, running
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.workload.script import Shape, owners

_NOTICEABLE = 0.01  # losing less than this share of a prompt is not counted as a miss
_DEAREST = 10


class Bill:
    def __init__(self, logged: LoggedSessions) -> None:
        self.logged, self.requests, self.table = logged, logged.requests, logged.requests.table
        self.script = logged.script(Shape())
        self.prices = unit_prices(self.table, logged.tariffs)
        self.costs = costs_by_kind(self.table, logged.tariffs)

    @cached_property
    def _unread_price(self) -> Array:
        """What each request paid for a token that it did not read."""
        unread = self.requests.prompt - self.requests["cache_read_tokens"]
        paid = self.costs["input"] + self.costs["cache_write_5m"] + self.costs["cache_write_1h"]
        return np.divide(paid, unread, out=self.prices["cache_write_5m"].copy(), where=unread > 0)

    def misses(self) -> pd.DataFrame:
        """Tabulate cache misses by cause. A miss costs the difference from a cache read."""
        requests, played = self.requests, self.logged.builder.played_as_logged(self.script)
        cause = pd.Series(played["cache_miss"][self.logged.in_conversation]).astype(object)
        extent = requests.prompt - self.script.logged["plain"]
        readable = np.where(requests.is_first, requests["shared_tokens"], before(extent))
        lost = np.minimum(extent, readable) - requests["cache_read_tokens"]
        # The log's own reason comes first, and then a pattern that the session shows.
        change = self.table["prefix_change"].astype(str)
        stated = self.table["stated_cause"].astype(str)
        cause = cause.mask(change != "", "prefix_changes_each_" + change).mask(stated != "", stated)
        missed = cause.notna().to_numpy() & (lost > _NOTICEABLE * requests.prompt)
        cost = lost * (self._unread_price - self.prices["cache_read"])
        table = pd.DataFrame({"cause": np.asarray(cause[missed], str), "requests": 1})
        table["lost_tokens"], table["cost_usd"] = lost[missed], cost[missed]
        sums = table.groupby("cause", as_index=False).sum()
        return sums.sort_values("cost_usd", ascending=False, ignore_index=True)

    def tools(self) -> pd.DataFrame:
        """Tabulate each tool's cost. A result is paid for in every request until a compaction."""
        requests, calls = self.requests, self.script.calls
        resent = np.minimum(requests.prompt, before(requests.prompt)).clip(1)
        read_share = np.minimum(requests["cache_read_tokens"] / resent, 1)
        price = read_share * self.prices["cache_read"] + (1 - read_share) * self._unread_price
        fresh = requests.is_first | requests.compacted
        stretch, so_far = np.cumsum(fresh) - 1, running(price, fresh)
        from_next_on = np.bincount(stretch, price)[stretch] - so_far
        first_sending = np.roll((self._unread_price - price) * ~fresh, -1)
        step = owners(self.script.steps["first_call"], self.script.steps["end_call"])
        names = pd.Categorical.from_codes(calls["tool"], pd.Index(self.logged.tools))
        table = pd.DataFrame({"tool": names, "calls": 1, "result_tokens": calls["result"]})
        table["cost_usd"] = calls["result"] * (from_next_on + first_sending)[step]
        sums = table.groupby("tool", as_index=False, observed=True).sum().astype({"tool": str})
        return sums.sort_values("cost_usd", ascending=False, ignore_index=True)

    def dearest(self) -> pd.DataFrame:
        requests, firsts = self.requests, self.requests.firsts
        table = pd.DataFrame(
            {
                "session": np.arange(len(firsts)),
                "log_session": self.logged.names,
                "model": self.table["model"].iloc[firsts].astype(str).to_numpy(),
                "requests": np.bincount(self.logged.billed.session),
                "peak_context_tokens": requests.peaks,
                "compactions": np.bincount(requests.session, requests.compacted).astype(int),
                "cost_usd": self.logged.billed.session_costs_usd,
            }
        )
        return table.nlargest(_DEAREST, "cost_usd").reset_index(drop=True)

    def dearest_steps(self) -> pd.DataFrame:
        requests = self.requests
        rows = np.flatnonzero(np.isin(requests.session, self.dearest()["session"]))
        session = requests.session[rows]
        columns = {"context_tokens": requests.prompt[rows], "cost_usd": requests["cost_usd"][rows]}
        return pd.DataFrame(
            {"session": session, "step": rows - requests.firsts[session], **columns}
        )

    def understated_output_usd(self) -> Array:
        """Estimate for each session the cost of the output behind its placeholders."""
        costs = self.script.logged["unlogged_output"] * self.prices["output"]
        return np.add.reduceat(costs, self.requests.firsts)
