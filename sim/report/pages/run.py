"""The page of a `run`."""

from collections.abc import Iterator
from itertools import chain, repeat

import pandas as pd

from sim.analysis.study import Study
from sim.analysis.summary import exposure_column
from sim.base.formats import count, duration, percent, usd
from sim.report.document import Chart, Column, Part, Section, Text, listed, table
from sim.report.pages import common, verdict


def set_aside(study: Study) -> Section:
    verdicts, summary = study.facts["verdicts"], study.table("summary")
    places = [f" on {each['model']}" if len(verdicts) > 1 else "" for each in verdicts]
    reasons = map(verdict.set_aside, verdicts, repeat(summary), places)
    return listed("Set aside", chain.from_iterable(reasons))


def comparison(study: Study) -> Iterator[Section]:
    """The table of strategies, and what could change its verdict."""
    facts = study.facts
    several = len(facts["verdicts"]) > 1
    yield Section("", list(common.strategy_tables(common.shown_summary(study), facts)))
    yield set_aside(study)
    yield listed(
        "Sessions that end early",
        (text for v in facts["verdicts"] for text in verdict.endings(v, several)),
    )
    yield listed(
        "What would change the answer",
        (text for v in facts["verdicts"] for text in verdict.overturns(v, several)),
    )


def fleet_table(summary: pd.DataFrame) -> list[Part]:
    columns: dict[str, Column] = {
        **common.name_column(summary),
        "stable": lambda row: "yes" if row["stable"] else "no",
        "mean wait": ("queue_mean_s", duration),
        "p95 wait": ("queue_p95_s", duration),
        "RPM used": ("rpm_use_share", percent),
        "ITPM used": ("itpm_use_share", percent),
        "OTPM used": ("otpm_use_share", percent),
        "monthly bill": ("monthly_cost_usd", usd),
    }
    return [table(summary, columns)]


def fleet_warnings(summary: pd.DataFrame) -> Iterator[str]:
    with_model = common.has_several_models(summary)
    for row in summary.to_dict("records"):
        name = common.row_name(row, with_model)
        if not row["stable"]:
            yield (
                f"{name} overloads its limits: it has no steady wait, and its costs are those of a "
                "growing backlog."
            )
        if row["rate_limited_share"]:
            yield (
                f"{name}: {percent(row['rate_limited_share'])} of sessions fail because one of "
                "their calls, or of their sub-agents', gets a 429 on its last try."
            )
        if row["oversized_calls"]:
            yield (
                f"{name}: {row['oversized_calls']:,} calls are larger than the input bucket. They "
                "are assumed to wait for a full one and leave it in debt; the API may refuse them."
            )


def _details(study: Study) -> Iterator[Section]:
    summary = common.shown_summary(study)
    name = common.name_column(summary)
    if summary["thinking_output_mean_usd"].any():
        thinking: dict[str, Column] = {
            "once, as output": ("thinking_output_mean_usd", usd),
            "again, as input": ("thinking_input_mean_usd", usd),
            "share of the cost": lambda row: percent(
                (row["thinking_output_mean_usd"] + row["thinking_input_mean_usd"])
                / (row["cost_mean_usd"] or 1)
            ),
        }
        yield Section(
            "What thinking costs a session", [table(summary, name | thinking)], brief=False
        )
    exposure: dict[str, Column] = {
        **{
            f"requests above {count(size)}": (exposure_column(size), percent)
            for size in study.facts["exposure"]
        },
        "oldest message, steps ago": ("oldest_age_mean_steps", count),
        "compactions a session": ("compactions_mean", count),
        "requests a session": ("requests_mean", count),
    }
    note = Text(
        (
            "Models answer less reliably from long prompts. This is exposure, not a prediction of "
            "accuracy."
        ),
        True,
    )
    yield Section(
        "Exposure to long context",
        [table(summary, name | exposure), note],
        brief="exposure" in study.scenario,
    )


def evidence(study: Study) -> Iterator[Section]:
    yield Section("How the context grows", [Chart("context"), Chart("prompt")], brief=False)
    yield Section(
        "Where the money goes", [Chart("cost"), Chart("tokens"), Chart("tradeoff")], brief=False
    )
    yield from _details(study)


def page(study: Study) -> Iterator[Section]:
    facts, summary = study.facts, common.shown_summary(study)
    for each in facts["verdicts"]:
        yield Section("", list(verdict.answer(each, summary)))
    yield from comparison(study)
    if "fleet" in facts:
        yield Section("As a fleet", [*fleet_table(summary), Chart("limits"), Chart("queue")])
        yield listed("", fleet_warnings(summary), warns=True)
    yield common.warnings(facts)
    yield from evidence(study)
    yield from common.closing(study)
