"""The one rule by which every command recommends a strategy."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from sim.base.formats import percent
from sim.scenario.schema import Scenario
from sim.scenario.strategy import Strategy

NEAR = 1.02  # costs this close count as equal
LEAST_GAIN = 1.005  # an edit is worth having only if the cost is this much higher without it
FEW_EXTRA_STEPS = 0.1  # up to here, published agents solved as many tasks as with no strategy
IS_LOSSY = "is lossy: we cannot price all that it forgets"

_SETTINGS = ("cache", "billing", "wrap_up_below", "delegate", "steady_prefix", "standard_speed")

Key = TypeVar("Key", bound=Hashable)
# switch: a strategy beats the baseline. keep: the baseline beats every rival, or has none.
Outcome = Literal["switch", "keep", "tie", "nothing_completes"]


@dataclass(frozen=True)
class Score:
    """What the rule needs to know about one strategy."""

    cost_usd: float
    completed_share: float
    retained_share: float
    extra_steps_share: float
    changes: int  # see `count_changes`
    lossy: bool
    overloaded: bool = False  # in a fleet, it is unstable or its waits are too long
    shortfall: float = 0.0  # how far it is from meeting the constraints of `optimize`


class Standing(NamedTuple):
    """What matters before cost, most important first. Lower is better."""

    unfinished_share: float
    shortfall: float
    lossy: bool
    too_many_steps: bool
    overloaded: bool


@dataclass(frozen=True)
class Recommendation(Generic[Key]):
    outcome: Outcome
    best: Key  # the baseline, unless the outcome is `switch`
    baseline: Key
    set_aside: dict[Key, str]  # why each of these cannot be recommended

    @property
    def starred(self) -> Key | None:
        return self.best if self.outcome in ("switch", "keep") else None


def count_changes(strategy: Strategy, baseline: Strategy) -> int:
    """Count what a user must change to adopt a strategy: its edits, and each other setting."""
    own = sum(getattr(strategy, name) != getattr(baseline, name) for name in _SETTINGS)
    in_parts = sum(len(part.model_fields_set) for part in strategy.parts)
    return strategy.edit_count + own + in_parts


@dataclass(frozen=True)
class Recommender:
    allow_lossy: bool
    max_extra_steps: float

    @classmethod
    def of(cls, scenario: Scenario) -> "Recommender":
        return cls(scenario.allow_lossy, scenario.max_extra_steps)

    @property
    def cautious(self) -> "Recommender":
        return replace(self, max_extra_steps=FEW_EXTRA_STEPS)

    def standing(self, score: Score) -> Standing:
        return Standing(
            1 - score.completed_share,
            score.shortfall,
            score.lossy and not self.allow_lossy,
            self.max_extra_steps < 1 and score.extra_steps_share > self.max_extra_steps,
            score.overloaded,
        )

    def reason(self, score: Score, leader: Score) -> str:
        """Return why a strategy cannot be recommended over `leader`, or "" if it can."""
        own, top = self.standing(score), self.standing(leader)
        if not score.completed_share:
            return "completes no session"
        if own <= top:
            return ""
        if own.unfinished_share > top.unfinished_share:
            return "completes fewer sessions"
        reasons = {
            "shortfall": "misses a constraint of optimize",
            "lossy": IS_LOSSY,
            "too_many_steps": f"needs {percent(score.extra_steps_share)} extra steps, and "
            f"max_extra_steps is {percent(self.max_extra_steps)}",
            "overloaded": "overloads the rate limits",
        }
        worse = (name for name in reasons if getattr(own, name) > getattr(top, name))
        return "; and it ".join(reasons[name] for name in worse)

    def by_cost(self, score: Score) -> tuple[Any, ...]:
        return self.standing(score), round(score.cost_usd, 12), score.changes

    def by_merit(self, cheapest: Score) -> Callable[[Score], tuple[Any, ...]]:
        """Return a sort key: within 2% of the cheapest, then most history, then fewest changes."""

        def key(score: Score) -> tuple[Any, ...]:
            excess_usd = max(score.cost_usd - NEAR * cheapest.cost_usd, 0)
            merit = -round(score.retained_share, 2), score.changes, round(score.cost_usd, 12)
            return self.standing(score), excess_usd, *merit

        return key

    def recommend(
        self,
        scores: Mapping[Key, Score],
        baseline: Key,
        surely_saves: Callable[[Key, Key], bool] = lambda one, other: True,
    ) -> Recommendation[Key]:
        """Choose one. `surely_saves(a, b)` is false if their gap could be sampling error."""
        leader = min(scores.values(), key=self.by_cost)
        reasons = {key: self.reason(score, leader) for key, score in scores.items()}
        set_aside = {key: reason for key, reason in reasons.items() if reason}
        if not leader.completed_share:
            return Recommendation("nothing_completes", baseline, baseline, set_aside)

        def beats(one: Key, other: Key) -> bool:
            return NEAR * scores[one].cost_usd < scores[other].cost_usd and surely_saves(one, other)

        rivals = [key for key in scores if key != baseline and key not in set_aside]
        winners = [key for key in rivals if baseline in set_aside or beats(key, baseline)]
        if not winners:
            is_clear = all(beats(baseline, key) for key in rivals)
            return Recommendation("keep" if is_clear else "tie", baseline, baseline, set_aside)
        merit = self.by_merit(min((scores[key] for key in winners), key=self.by_cost))
        best = min(winners, key=lambda key: merit(scores[key]))
        return Recommendation("switch", best, baseline, set_aside)

    def allowance_for(self, score: Score, best: Score) -> dict[str, Any] | None:
        """Return the scenario keys that would allow a cheaper strategy, or None if none would."""
        own, top = self.standing(score), self.standing(best)
        allowed = own._replace(lossy=top.lossy, too_many_steps=top.too_many_steps)
        if own <= top or allowed > top or NEAR * score.cost_usd >= best.cost_usd:
            return None
        keys: dict[str, Any] = {"allow_lossy": True} if own.lossy > top.lossy else {}
        if own.too_many_steps > top.too_many_steps:
            keys["max_extra_steps"] = f"{min(5 * int(20 * score.extra_steps_share + 1), 100)}%"
        return keys
