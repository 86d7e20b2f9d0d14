"""Putting two scenarios on one footing: the same sessions, tokenizer and prices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any, get_args

from sim.base.errors import InputError
from sim.base.formats import series
from sim.commands.common.sources import Sources
from sim.commands.common.study import resolved
from sim.commands.compare.sides import Side
from sim.engine.experiment import Experiment
from sim.models.catalog import resolve
from sim.models.profile import BillingOption, Profile
from sim.scenario.schema import Scenario

Keys = dict[str, Any]

_PRICES = ("price", "long_price")
_PROVENANCE = ("base", "aliases", "source", "checked", "assumed")
_FLEET_SAMPLING = ("duration", "warmup", "replications")
_NO_EFFECT = ("allow_lossy", "max_extra_steps", "exposure", "optimize", "uncertain")


def _prices(profile: Profile) -> Keys:
    return profile.model_dump(include=set(_PRICES), exclude_none=True)


def _ways_to_pay(profile: Profile) -> list[Keys]:
    """Its prices under each set of billing options. A result saves them as they were billed."""
    options = [*get_args(BillingOption), "regional"]
    sets = (each for size in range(len(options)) for each in combinations(options, size))
    return [_prices(profile.billed(each)) for each in sets]


def _members(keys: Keys) -> list[Keys]:
    """A scenario, and those that its fleet mixes in."""
    return [keys, *(each["scenario"] for each in (keys.get("fleet") or {}).get("mix", []))]


def _model_places(keys: Keys) -> Iterator[tuple[Any, Any]]:
    """Yield each list or mapping that holds a model, with the model's place in it."""
    for member in _members(keys):
        models, workload = member.get("model", []), member["workload"]
        yield from ((models, position) for position in range(len(models)))
        holders = [
            *workload.get("mix", []),
            *(tool.get("agent") for tool in workload.get("tools", {}).values()),
            *(each.get("agents") for each in member.get("strategies", {}).values()),
        ]
        yield from ((each, "model") for each in holders if each and each.get("model"))


def _profiles(keys: Keys) -> dict[str, Profile]:
    found = (resolve(holder[at], Path())[0] for holder, at in _model_places(keys))
    return {profile.name: profile for profile in found}


def _repriced(old: Profile, new: Profile) -> Any:
    """Write the model `old` with the prices of `new`."""
    others = {*_PRICES, *_PROVENANCE}
    if old.model_dump(exclude=others) == new.model_dump(exclude=others):
        return new.written
    keys = old.written if isinstance(old.written, dict) else {"base": old.written}
    return keys | dict.fromkeys(_PRICES) | _prices(new)


class Footing:
    """The two sides, ready to run. `notes` says what was done to make them comparable."""

    def __init__(
        self, before: Side, after: Side, changes: Mapping[str, Any], sources: Sources
    ) -> None:
        drafts = before.draft, after.draft.changed(changes)
        given = [Experiment(draft.checked(), sources) for draft in drafts]
        self._old, self._new = old, new = [resolved(each) for each in given]
        self._sources, self.notes = sources, list[str]()
        self._subject = " and ".join(
            side.draft.origin.name or word for side, word in ((before, "before"), (after, "after"))
        )
        self._same_fleet(*(each.scenario for each in given))
        self._same_logs()
        self._same_sessions(*given)
        self._same_tokenizer(*(each.scenario for each in given))
        if before.saved_models is not None or after.saved_models is not None:
            # What --set does to a price is the change itself, so take the prices without it.
            self._same_prices(resolved(Experiment(after.draft.checked(), sources)))
            self._note_updates([*(before.saved_models or ()), *(after.saved_models or ())])
        if idle := [key for key in _NO_EFFECT if old.get(key) != new.get(key)]:
            self.notes.append(f"The change to {series(idle)} has no effect on cost.")
        self.before, self.after = (
            Experiment(replace(draft, data=keys, first_model=None).checked(), sources)
            for draft, keys in zip(drafts, (old, new), strict=True)
        )

    def shared_keys(self) -> list[Keys]:
        """Each side's keys that can change a cost, apart from its models and strategies."""
        left_out = ("name", "model", "strategies", *_NO_EFFECT)
        sides = self._old, self._new
        return [{key: side[key] for key in side if key not in left_out} for side in sides]

    def _refuse(self, reason: str) -> InputError:
        return InputError(f"{self._subject} cannot be compared: {reason}")

    def _same_fleet(self, before: Scenario, after: Scenario) -> None:
        if bool(before.fleet) != bool(after.fleet):
            raise self._refuse(
                f"only the {'first' if before.fleet else 'second'} has a `fleet`, so only its "
                "sessions share a cache and limits. Give both a fleet, or neither."
            )
        if not before.fleet:
            return
        for key in _FLEET_SAMPLING:
            if getattr(before.fleet, key) != (value := getattr(after.fleet, key)):
                self._old["fleet"][key] = self._new["fleet"][key] = value
                self.notes.append(f"Both sides use the fleet.{key} of the second.")

    def _same_logs(self) -> None:
        """Logs may lie in two places, such as two checkouts, but must hold the same requests."""
        sides = [[each["workload"] for each in _members(keys)] for keys in (self._old, self._new)]
        for workloads in zip(*sides, strict=False):
            old, new = (tuple(each.get("logs", ())) for each in workloads)
            if bool(old) != bool(new):
                raise self._refuse(
                    f"only the {'first' if old else 'second'} takes its sessions from logs, so "
                    "they share no session. `ctxsim fit` turns logs into a workload."
                )
            if old != new:
                tables = [self._sources.logs[paths].requests() for paths in (old, new)]
                counts = [table.filter(like="tokens").to_numpy().tolist() for table in tables]
                if counts[0] != counts[1]:
                    raise self._refuse(
                        "their logs hold different requests, so they share no session. Give both "
                        "the same logs, or use `ctxsim replay` for the bill of each."
                    )
                workloads[0]["logs"] = list(new)

    def _same_sessions(self, before: Experiment, after: Experiment) -> None:
        wanted = {"seed": after.scenario.seed}
        if not after.fleet:
            given = after.scenario.sessions
            wanted["sessions"] = after.sessions if given else max(before.sessions, after.sessions)
        for key, value in wanted.items():
            if self._old[key] != self._new[key]:
                self._old[key] = self._new[key] = value
                self.notes.append(f"Both sides use `{key}: {value}`, to have the same sessions.")

    def _same_tokenizer(self, before: Scenario, after: Scenario) -> None:
        """Sizes are counted on the first model by default, but a new model gets the same text."""
        for keys, scenario in ((self._old, before), (self._new, after)):
            workload = scenario.workload
            has_own = workload.logs or any(g.model or g.workload.tokenizer for g in workload.mix)
            if has_own or workload.tokenizer or not scenario.tokenizer:
                continue
            counted_on = before.tokenizer or scenario.tokenizer
            keys["workload"]["tokenizer"] = counted_on.written
            if counted_on.tokenizer_ratio != scenario.tokenizer.tokenizer_ratio:
                self.notes.append(
                    f"The sizes of both sides are taken as counted on {counted_on.name}. If you "
                    "counted them again, set workload.tokenizer."
                )

    def _same_prices(self, latest: Keys) -> None:
        current = _profiles(latest)
        for holder, at in _model_places(self._old):
            (old,) = resolve(holder[at], Path())
            if (new := current.get(old.name)) and _prices(old) != _prices(new):
                holder[at] = _repriced(old, new)
                self.notes.append(
                    f"The two sides give {old.name} different prices. Saved results are compared "
                    "at one set of prices, so both use those of the second. To count the new "
                    "prices as a change, compare the scenario files."
                )

    def _note_updates(self, saved: list[Keys]) -> None:
        """A result names a built-in model by its id, so running it again takes today's prices."""
        current = _profiles(self._new) | _profiles(self._old)
        for model in saved:
            now, then = current.get(model["name"]), {k: model[k] for k in _PRICES if k in model}
            if now and isinstance(now.written, str) and then not in _ways_to_pay(now):
                self.notes.append(
                    f"The prices of {now.name} have changed since the result was saved. Both "
                    "sides use today's."
                )
