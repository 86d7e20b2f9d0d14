"""The sessions of a workload that is a mix of several kinds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sim.kernel.records import SPAN, Array, stack
from sim.scenario.workload import Group
from sim.workload.described import Described
from sim.workload.script import Script, Shape, drawn_among, joined

_OWN_STREAM = 1 << 62  # apart from the draw that a fleet makes among its scenarios


class Mixed:
    """A `Population`. Each group's sessions have the setup of its place in the mix."""

    def __init__(self, groups: Sequence[Group], seed: int) -> None:
        self.groups, self._seed = groups, seed
        self.members = [Described(group.workload, seed) for group in groups]
        self._shares = [group.share for group in groups]
        self.tools = list(dict.fromkeys(name for each in self.members for name in each.tools))
        lengths = [each.mean_steps for each in self.members]
        self.mean_steps = float(np.average(lengths, weights=self._shares))

    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]:
        kinds = drawn_among(ids, self._shares, self._seed ^ _OWN_STREAM)
        place_of_id = np.argsort(np.argsort(kinds, kind="stable"))
        found = {}
        for shape in shapes:
            parts = []
            for setup, (member, ratio) in enumerate(zip(self.members, shape.ratios, strict=True)):
                own = Shape((ratio,))
                parts.append(member.scripts(ids[kinds == setup], {own})[own])
                parts[-1].spans["setup"] = setup
            whole = joined(parts)
            found[shape] = replace(whole, spans=stack(SPAN, [whole.spans[place_of_id]]))
        return found
