"""One result of the scenario, split into what stays in view and what the tabs show."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sim.commands.common.study import ComparisonStudy
from sim.commands.explore.scenario_keys import Keys
from sim.report.document import Chart, Headline, Part, Section, Table
from sim.results.result import Result
from sim.results.study import Study


def _opening(sections: Iterator[Section]) -> Iterator[Section]:
    """Yield the sections up to the first that has a table."""
    for section in (each for each in sections if each.parts):
        yield section
        if any(isinstance(part, Table) for part in section.parts):
            return


class Answer:
    def __init__(self, scenario: Keys, study: Study[Any], result_type: type[Result]) -> None:
        self.scenario, self.result = scenario, result_type(study)
        self.study = study.preview() if isinstance(study, ComparisonStudy) else study
        self.preview = result_type(self.study)
        first, *others = _opening(self.preview.sections())
        self.headlines = [part for part in first.parts if isinstance(part, Headline)]
        self._in_view: list[Part] = [part for each in (first, *others) for part in each.parts]
        rest = [part for part in first.parts if part not in self.headlines]
        self.sections = [replace(first, title="", parts=rest), *others]
        self.warnings = self.study.findings.warnings

    def details(self) -> Iterator[Section]:
        """The rest of the report. It takes longer, since it tests what would change the answer."""
        for section in self.result.sections():
            parts = [p for p in section.parts if isinstance(p, Chart) or p not in self._in_view]
            yield replace(section, parts=parts)
