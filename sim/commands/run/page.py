"""The page of a `run`."""

from collections.abc import Iterator

from sim.commands.common.findings import ComparisonFindings
from sim.commands.common.pages import basics, comparison, verdict
from sim.commands.common.pages.fleet import fleet_charts, fleet_table, fleet_warnings
from sim.commands.run.page_files import files_and_tools
from sim.commands.run.page_models import across_models
from sim.report.document import Section, listed
from sim.results.study import Study


def page(study: Study[ComparisonFindings]) -> Iterator[Section]:
    findings, summary = study.findings, basics.shown_summary(study)
    has_several = "migration" in study.table_makers()
    if has_several:
        yield from across_models(study.table("migration"))
    for each in findings.verdicts:
        if each.rivals or not has_several:
            title = f"On {each.model}" if has_several else ""
            yield Section(title, list(verdict.answer(each, summary)))
    yield from comparison.strategies(study)
    if findings.fleet:
        yield Section("As a fleet", [*fleet_table(summary), *fleet_charts(study)])
        yield listed("", fleet_warnings(summary), warns=True)
    yield from files_and_tools(study)
    yield basics.warnings(findings)
    yield from comparison.evidence(study)
    yield from basics.closing(findings, "run scenario.yaml")
