"""A fitted scenario as a commented file, and how far to trust it."""

import textwrap
from collections.abc import Iterator
from typing import Any

from sim.base.documents import inline_yaml
from sim.base.formats import count, interval_name, percent, plural, series, span, usd
from sim.commands.fit.findings import FitFindings
from sim.report.document import Headline, Section, Table, Text, listed

_LARGEST_ERROR = 0.2  # of a figure, before we warn of it
_COMMENTS = {
    "mix": "kinds of session, each with its share; a key beside `mix` applies to all of them",
    "tokenizer": "the model that these sizes were counted with",
    "system_prompt": "what sessions share: instructions and tool definitions",
    "session_prompt": "the rest of what no edit can remove",
    "steps": "requests in a turn",
    "pause": "seconds before each later turn",
    "tools": "a call's input is all of its response's output, thinking included",
    "growth_by_step": "a factor on results, from each step on",
    "prefix_warm": "the chance that other traffic has kept the prefix cached",
    "cache_loss": "the chance of losing the cache for no visible reason",
    "unlogged_output": "the share of output that the logs missed, which is our estimate",
    "strategies": "the first is the baseline; add others to compare with it",
}
_FIGURES = {
    "mean cost": ("usd", "mean", usd),
    "p50 cost": ("usd", "p50", usd),
    "p90 cost": ("usd", "p90", usd),
    "p50 peak context": ("peak_tokens", "p50", count),
    "p95 peak context": ("peak_tokens", "p95", count),
}


def trust(findings: FitFindings) -> str:
    if findings.sessions < 2:
        return "One session cannot say what others will cost."
    low, high = findings.mean_range_usd
    expected = span(low, high, usd) or usd(findings.logged_usd["mean"])
    return (
        f"From {plural(findings.sessions, 'session')}, expect future ones to cost {expected} on "
        f"average ({interval_name(findings.sessions)}, from sampling noise alone). A fit holds for "
        "no other project."
    )


def _compared(findings: FitFindings) -> Iterator[tuple[str, str, str, float]]:
    """Each figure's name, its logged and fitted value, and how far apart they are."""
    for name, (unit, statistic, write) in _FIGURES.items():
        logged = getattr(findings, f"logged_{unit}")[statistic]
        fitted = getattr(findings, f"fitted_{unit}")[statistic]
        yield name, write(logged), write(fitted), fitted / logged - 1 if logged else 0.0


def misses(findings: FitFindings) -> Iterator[str]:
    for name, _, _, error in _compared(findings):
        if abs(error) > _LARGEST_ERROR:
            yield (
                f"The {name} is off by {percent(error)}: these sessions are too few, or too "
                "unlike, to describe well. `ctxsim replay` runs them as they are."
            )


def caveats(findings: FitFindings) -> Iterator[str]:
    yield from misses(findings)
    if others := findings.other_models:
        yield f"The little that ran on {series(others, 4)} is fitted on the nearest other model."
    if findings.side_calls_usd:
        yield f"Side calls, which cost {usd(findings.side_calls_usd)} in all, are left out."
    if findings.inexact_outputs:
        yield (
            f"{plural(findings.inexact_outputs, 'request')} may have a placeholder for output. The "
            "scenario estimates the rest, which `run` adds to the costs compared here."
        )


def _lines(key: str, value: Any, indent: str, explained: set[str]) -> Iterator[str]:
    if key in _COMMENTS and key not in explained:
        explained.add(key)
        yield f"{indent}# {_COMMENTS[key]}"
    is_tool = isinstance(value, dict) and "share" in value
    if key == "mix":
        yield f"{indent}{key}:"
        for group in value:
            first, *rest = _block(group, f"{indent}    ", explained)
            yield from (f"{indent}  - {first.lstrip()}", *rest)
    elif key in ("workload", "strategies", "tools") or is_tool:
        yield f"{indent}{key}:"
        yield from _block(value, f"{indent}  ", explained)
    else:
        yield f"{indent}{key}: {inline_yaml(value)}"


def _block(keys: dict[str, Any], indent: str, explained: set[str]) -> list[str]:
    return [line for key, value in keys.items() for line in _lines(key, value, indent, explained)]


def scenario_text(data: dict[str, Any], findings: FitFindings) -> str:
    header = [
        f"Fitted to {plural(findings.sessions, 'logged session')}. It holds numbers only, and no "
        "text from the logs.",
        trust(findings),
        *caveats(findings),
    ]
    wrapper = textwrap.TextWrapper(98, initial_indent="# ", subsequent_indent="# ")
    comments = [line for text in header for line in wrapper.wrap(text)]
    return "\n".join([*comments, *_block(data, "", set()), ""])


def page(findings: FitFindings) -> Iterator[Section]:
    logged, fitted = findings.logged_usd, findings.fitted_usd
    rows = [[*texts, percent(error)] for *texts, error in _compared(findings)]
    ours, theirs = usd(fitted["mean"]), usd(logged["mean"])
    answer = f"The fitted scenario costs {ours} a session, and the logs {theirs}."
    yield Section("", [Headline(answer), Text(trust(findings))])
    yield Section("", [Table(["for a session", "logged", "fitted", "difference"], rows)])
    yield listed("Warnings", [*caveats(findings), *findings.warnings], warns=True)
