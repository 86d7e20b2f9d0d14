"""Finding which of a variant's configs a session ran under."""

import numpy as np
import pandas as pd

from sim.engine.comparison import Comparison
from sim.engine.replication import member_of
from sim.kernel.records import Array, stack
from sim.kernel.state import STATE


def setups_of(comparison: Comparison, row: int, sessions: Array) -> Array:
    """Return the place in `Variant.configs` for each of these sessions or sub-agents."""
    experiment, variant = comparison.experiment, comparison.variants[row]
    ids = comparison.ids[np.isin(comparison.ids, sessions)]
    members = member_of(experiment, ids)
    setups = np.take(variant.first_setups, members)
    for index, member in enumerate((experiment, *experiment.others)):
        if member.workload.mix and (own := members == index).any():
            shape = variant.shapes[index]
            setups[own] += member.population.scripts(ids[own], {shape})[shape].spans["setup"]
    children = stack(STATE, comparison.children[row])
    known = pd.Index(np.concatenate([ids, children["id"]]))
    return np.concatenate([setups, children["setup"]])[known.get_indexer(sessions)]
