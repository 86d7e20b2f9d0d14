"""Deciding which model and strategy before the change is compared with which after it."""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

from sim.base.errors import InputError
from sim.base.formats import series
from sim.engine.comparison import Comparison
from sim.engine.experiment import Variant
from sim.scenario.schema import AS_LOGGED
from sim.scenario.strategy import NO_EDITS


class Pair(NamedTuple):
    """Positions among each side's variants. One is None where the other has no partner."""

    before: int | None
    after: int | None


def _matched(what: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Match by name, then by settings, and then the only one left on each side."""
    found = [(name, name) for name in new if name in old]
    gone, added = [name for name in old if name not in new], [n for n in new if n not in old]
    for name in list(added):
        if same := [other for other in gone if old[other] == new[name]]:
            found.append((same[0], name))
            gone.remove(same[0])
            added.remove(name)
    if 1 in (len(gone), len(added)) and (len(gone) == len(added) or not found):
        found += product(gone, added)
    if not found:
        raise InputError(
            f"the two sides cannot be compared: we cannot tell which {what} replaces which. The "
            f"first has {series(gone)}, and the second has {series(added)}. Give them the same "
            "names, or compare one at a time."
        )
    return found


def written_strategy(side: Comparison, variant: Variant) -> dict[str, Any]:
    """The strategy's own keys, without the defaults that its scenario fills in."""
    return side.experiment.strategies.get(variant.name, NO_EDITS).written()


def _rows(side: Comparison) -> dict[tuple[str, str], int]:
    """The logs as they are stand for a side only if it changes nothing about them."""
    rows = {(each.model, each.name): row for row, each in enumerate(side.variants)}
    is_baseline = side.experiment.population.has_baseline and len(rows) > 1
    return {key: row for key, row in rows.items() if not is_baseline or key[1] != AS_LOGGED or row}


def pairs_of(before: Comparison, after: Comparison) -> list[Pair]:
    old, new = _rows(before), _rows(after)
    models = [{model: model for model, _ in rows} for rows in (old, new)]
    strategies = [
        {name: written_strategy(side, side.variants[row]) for (_, name), row in rows.items()}
        for side, rows in ((before, old), (after, new))
    ]
    matches = product(_matched("model", *models), _matched("strategy", *strategies))
    found = sorted((new[model[1], name[1]], old[model[0], name[0]]) for model, name in matches)
    taken_after, taken_before = zip(*found, strict=True)
    return [
        *(Pair(first, second) for second, first in found),
        *(Pair(row, None) for row in old.values() if row not in taken_before),
        *(Pair(None, row) for row in new.values() if row not in taken_after),
    ]
