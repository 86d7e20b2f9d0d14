"""The sections that compare strategies, which `run` and `replay` both show."""

from collections.abc import Iterator
from itertools import chain, repeat

from sim.base.formats import count, percent, usd
from sim.commands.common.findings import ComparisonFindings, exposure_column
from sim.commands.common.pages import basics, verdict
from sim.report.document import Chart, Column, Part, Section, Text, listed, table
from sim.results.study import Study


def set_aside(study: Study[ComparisonFindings]) -> Section:
    verdicts, summary = study.findings.verdicts, study.table("summary")
    places = [f" on {each.model}" if len(verdicts) > 1 else "" for each in verdicts]
    reasons = map(verdict.set_aside, verdicts, repeat(summary), places)
    return listed("Set aside", chain.from_iterable(reasons))


def strategies(study: Study[ComparisonFindings]) -> Iterator[Section]:
    """The table of strategies, and what could change its verdict."""
    findings = study.findings
    several = len(findings.verdicts) > 1
    summary = basics.shown_summary(study)
    # From logs, the answer has one range, and says itself what that covers.
    note = [] if "unlogged_mean_usd" in summary else [basics.noise_note(summary)]
    yield Section("", [*note, *basics.strategy_tables(summary, findings)])
    yield set_aside(study)
    endings = (text for each in findings.verdicts for text in verdict.endings(each, several))
    yield listed("Sessions that end early", endings)
    doubts = (text for each in findings.verdicts for text in verdict.overturns(each, several))
    yield listed("What would change the answer", doubts)


def _details(study: Study[ComparisonFindings]) -> Iterator[Section]:
    summary = basics.shown_summary(study)
    name = basics.name_column(summary)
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
    sizes = study.findings.exposure
    exposure: dict[str, Column] = {
        **{f"requests above {count(size)}": (exposure_column(size), percent) for size in sizes},
        "oldest message, steps ago": ("oldest_age_mean_steps", count),
        "compactions a session": ("compactions_mean", count),
        "requests a session": ("requests_mean", count),
    }
    note = "Models answer less reliably from long prompts. This shows that risk, and not accuracy."
    parts: list[Part] = [table(summary, name | exposure), Text(note, muted=True)]
    yield Section("Exposure to long context", parts, brief="exposure" in study.scenario)


def evidence(study: Study[ComparisonFindings]) -> Iterator[Section]:
    yield Section("How the context grows", [Chart("context"), Chart("prompt")], brief=False)
    yield Section(
        "Where the money goes", [Chart("cost"), Chart("tokens"), Chart("tradeoff")], brief=False
    )
    yield from _details(study)
