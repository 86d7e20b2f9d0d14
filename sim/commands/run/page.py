"""The page of a `run`."""

from collections.abc import Iterator

from sim.commands.common.findings import ComparisonFindings
from sim.commands.common.pages import basics, comparison, verdict
from sim.commands.common.pages.fleet import fleet_table, fleet_warnings
from sim.commands.run.page_files import files_and_tools
from sim.report.document import Chart, Section, listed
from sim.results.study import Study


def page(study: Study[ComparisonFindings]) -> Iterator[Section]:
    findings, summary = study.findings, basics.shown_summary(study)
    for each in findings.verdicts:
        yield Section("", list(verdict.answer(each, summary)))
    yield from comparison.strategies(study)
    if findings.fleet:
        yield Section("As a fleet", [*fleet_table(summary), Chart("limits"), Chart("queue")])
        yield listed("", fleet_warnings(summary), warns=True)
    yield from files_and_tools(study)
    yield basics.warnings(findings)
    yield from comparison.evidence(study)
    yield from basics.closing(findings, "run scenario.yaml")
