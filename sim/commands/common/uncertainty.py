"""Doubt about inputs: drawing all uncertain inputs together, and estimating each draw's bill.

Give it a comparison of all of an experiment's variants that has been run, as a fleet or not:

    draws = Uncertainty(comparison).draw(workers)
    low, high = likely_range(draws.monthly_usd[:, row])  # `row` is the variant's, in the summary
    assumed = [each.path for each in draws.inputs if each.assumed]

Show `draws.warnings`, and call `basic_findings` with `uses_uncertain`. With no input in doubt,
`draws.inputs` is empty and there is one draw. `response.py` says how a draw is estimated.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from statistics import NormalDist

import numpy as np

from sim.base.arrays import Array
from sim.base.errors import InputError
from sim.base.workers import Workers
from sim.commands.common.response import Outcome, Response
from sim.engine.comparison import Comparison, is_compiled, seconds_for
from sim.scenario.uncertain import Input, uncertain_inputs

DRAWS = 256
ENDS = ("low", "high")
_FEW_DRAWS = 64  # for strategies in Python, which are slow
_POINTS = (0.05, 0.95)
_SETUP_S = 0.003  # to build the variants of one draw


def likely_range(values: Array) -> tuple[float, float]:
    """Return the 5% and 95% points over the draws."""
    low, high = np.quantile(values, _POINTS)
    return float(low), float(high)


@dataclass(frozen=True)
class Draws:
    """Each array has a row for each draw."""

    inputs: list[Input]
    factors: Array  # by input, the factor on the scenario's value
    cost_usd: Array  # by variant, the mean cost of a session
    completed_share: Array  # by variant
    recommended: Array  # by variant; on a tie, the baseline
    set_aside: Array  # by variant
    sessions_per_month: Array  # NaN without a fleet
    # For each variant of a fleet: by draw, pool and limit (as in RATE_LIMITS), the mean use in a
    # minute. It is `Service.demand` at the drawn inputs.
    demand: list[Array]
    warnings: list[str]

    @property
    def monthly_usd(self) -> Array:
        """The bill by draw and variant."""
        return self.cost_usd * self.sessions_per_month[:, None]


def even_ranks(draws: int, inputs: int, seed: int) -> Array:
    """Return ranks from 0 to 1, by draw and input, that leave fewer gaps than random ones would.

    Each input gets one rank in each of `draws` equal slices. It takes the slices in the order of a
    scrambled Halton sequence, so that pairs of inputs are spread evenly too.
    """
    random, slices = np.random.default_rng(seed), []
    primes = (n for n in count(2) if all(n % divisor for divisor in range(2, n)))
    for base in islice(primes, inputs):
        rest, point = np.arange(draws), np.zeros(draws)
        for place in range(1, draws.bit_length() + 1):
            rest, digit = np.divmod(rest, base)
            point += random.permutation(base)[digit] / float(base) ** place
        slices.append(point.argsort().argsort())
    return (np.column_stack(slices) + random.random((draws, inputs))) / draws


def _is_outside(each: Input) -> bool:
    return not each.low <= 1 <= each.high


def _factors(each: Input, ranks: Array) -> Array:
    """Lognormal on each side of the scenario's value, through the 5% and 95% points."""
    middle = np.sqrt(each.low * each.high) if _is_outside(each) else 1.0
    normal = NormalDist().inv_cdf
    spread = np.array([normal(rank) for rank in ranks]) / normal(_POINTS[1])
    end = np.where(spread < 0, each.low, each.high)
    return np.minimum(middle * (end / middle) ** np.abs(spread), each.most)


def _outcome(response: Response, factors: Mapping[str, float]) -> Outcome | str:
    try:
        return response.at(factors)
    except InputError as error:
        place = response.experiment.scenario.origin.name  # a saved result names no path
        return str(error).removeprefix(place).lstrip(":0123456789 ")


class Uncertainty:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.scenario = comparison, comparison.experiment.scenario
        scenario, reworks = self.scenario, bool(comparison.sums["extra_steps"].any())
        self.inputs = uncertain_inputs(scenario, scenario.workload, scenario.uncertain, reworks)
        self.response = Response(comparison)
        self.is_slow = any(any(variant.rules.functions) for variant in comparison.variants)

    def outcomes(
        self, cases: Sequence[Mapping[str, float]], workers: Workers, label: str
    ) -> list[Outcome | str]:
        """Estimate each case, which has factors by path. For one that cannot run, return why."""
        experiment, variants = self.comparison.experiment, self.comparison.variants
        requests = len(self.response.ids) * experiment.mean_steps * len(variants)
        runs_ahead = is_compiled(variants, experiment, None)
        seconds = len(cases) * (_SETUP_S + seconds_for(requests, runs_ahead))
        workers = workers.local() if runs_ahead else workers.single()
        return list(workers.map(_outcome, self.response, cases, label, seconds))

    def at_each_end(self, workers: Workers) -> dict[tuple[str, str], Outcome | str]:
        """Move one input at a time to each end of its range.

        Each key is an input's path and one of `ENDS`, in the order of `inputs`.
        """
        cases = {(i.path, end): {i.path: getattr(i, end)} for i in self.inputs for end in ENDS}
        outcomes = self.outcomes([*cases.values()], workers, "Moving each input")
        return dict(zip(cases, outcomes, strict=True))

    def _drawn_factors(self) -> Array:
        if not self.inputs:
            return np.ones((1, 0))
        draws = _FEW_DRAWS if self.is_slow else DRAWS
        ranks = even_ranks(draws, len(self.inputs), self.scenario.seed).clip(1e-3, 1 - 1e-3)
        return np.column_stack(list(map(_factors, self.inputs, ranks.T)))

    def draw(self, workers: Workers) -> Draws:
        """Draw the inputs independently of each other, and evenly over their ranges."""
        factors, paths = self._drawn_factors(), [each.path for each in self.inputs]
        cases = [dict(zip(paths, row, strict=True)) for row in factors.tolist()]
        outcomes = self.outcomes(cases, workers, "Drawing the inputs")
        kept = [each for each in outcomes if not isinstance(each, str)]
        refused = [each for each in outcomes if isinstance(each, str)]
        if not kept:
            raise InputError(f"no draw of the uncertain inputs can run. {refused[0]}")
        warnings = [
            f"The scenario's {each.path} lies outside its range in `uncertain`. Draws follow the "
            "range."
            for each in filter(_is_outside, self.inputs)
        ]
        if refused:
            warnings.append(
                f"{len(refused)} of {len(cases)} draws cannot run, and the range leaves them out. "
                f"In one: {refused[0]}"
            )
        cost, completed, recommended, set_aside, monthly, demand = zip(*kept, strict=True)
        return Draws(
            self.inputs,
            factors[[not isinstance(each, str) for each in outcomes]],
            np.array(cost),
            np.array(completed),
            np.array(recommended),
            np.array(set_aside),
            np.array(monthly),
            [np.array(each) for each in zip(*demand, strict=True)],
            warnings,
        )
