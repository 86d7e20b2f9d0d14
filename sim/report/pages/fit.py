"""A fitted scenario as a commented file, and how far to trust it."""

import textwrap
from collections.abc import Iterator
from typing import Any

from sim.analysis.study import Facts
from sim.base.documents import inline_yaml
from sim.base.formats import percent, plural, series, usd
from sim.report.document import Answer, Section, Table, Text, listed

_AIMS = {"mean": 0.05, "p50": 0.15, "p90": 0.15}
_COMMENTS = {
    "system_prompt": "what nearly every first prompt holds: instructions and tool definitions",
    "first_message": "the rest of the first prompt",
    "steps": "requests in a turn",
    "pause": "seconds before each later turn",
    "text": "output beside tool calls, thinking included",
    "tools": "parallel calls count as one; a result is all that the next prompt adds",
    "growth_by_step": "a factor on results, from each step on",
    "prefix_warm": "the chance that other traffic has kept the prefix cached",
    "cache_loss": "the chance of losing the cache for no visible reason",
    "strategies": "the first is the baseline; add others to compare with it",
}


def trust(facts: Facts) -> str:
    sessions, share = plural(facts["sessions"], "session"), facts["mean_uncertainty_share"]
    if share is None:
        return "One session cannot say what others will cost."
    return (
        f"With {sessions}, the true mean cost is known only to about {percent(share)} either way "
        "(95%). A fit does not carry over to another project."
    )


def misses(facts: Facts) -> Iterator[str]:
    for name, aim in _AIMS.items():
        if abs(error := facts["fitted_usd"][name] / facts["logged_usd"][name] - 1) > aim:
            yield (
                f"The {name} is off by {percent(error)}: these sessions are too few, or too "
                "unlike, for one workload."
            )


def caveats(facts: Facts) -> Iterator[str]:
    yield from misses(facts)
    if others := facts["other_models"]:
        yield (
            f"It runs every session on {facts['model']}, where the logs also use "
            f"{series(others, 4)}. --model fits one at a time."
        )
    if facts["inexact_outputs"]:
        yield (
            f"{plural(facts['inexact_outputs'], 'request')} may have a placeholder for output, so "
            "output is understated."
        )


def _lines(key: str, value: Any, depth: int) -> Iterator[str]:
    indent = "  " * depth
    if key in _COMMENTS and depth < 2:
        yield f"{indent}# {_COMMENTS[key]}"
    if isinstance(value, dict) and (key in ("workload", "strategies", "tools") or "share" in value):
        yield f"{indent}{key}:"
        for inner, item in value.items():
            yield from _lines(inner, item, depth + 1)
    else:
        yield f"{indent}{key}: {inline_yaml(value)}"


def scenario_text(data: dict[str, Any], facts: Facts) -> str:
    low, high = facts["length_factors"]
    header = [
        (
            f"Fitted to {plural(facts['sessions'], 'logged session')}. It holds numbers only, and "
            "no text from the logs."
        ),
        trust(facts),
        f"To match their costs, results were scaled by {facts['result_factor']:.2f}, first prompts "
        f"by {facts['prompt_factor']:.2f} and session lengths by {low:.2f} to {high:.2f}.",
        *caveats(facts),
    ]
    comments = [
        line
        for text in header
        for line in textwrap.wrap(text, 98, initial_indent="# ", subsequent_indent="# ")
    ]
    return "\n".join(
        [*comments, *(line for key, value in data.items() for line in _lines(key, value, 0)), ""]
    )


def page(facts: Facts) -> Iterator[Section]:
    logged, fitted = facts["logged_usd"], facts["fitted_usd"]
    rows = [
        [name, usd(logged[name]), usd(fitted[name]), percent(fitted[name] / logged[name] - 1)]
        for name in _AIMS
    ]
    answer = (
        f"The fitted scenario costs {usd(fitted['mean'])} a session, and the logs "
        f"{usd(logged['mean'])}."
    )
    yield Section("", [Answer(answer), Text(trust(facts))])
    yield Section("", [Table(["cost of a session", "logged", "fitted", "difference"], rows)])
    yield listed("Warnings", [*caveats(facts), *facts["warnings"]], warns=True)
