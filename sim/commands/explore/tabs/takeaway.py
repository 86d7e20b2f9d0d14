"""What the user leaves with: the scenario's YAML, and the settings to paste."""

from collections.abc import Iterator
from typing import Any

from sim.base.documents import dump_yaml, inline_yaml
from sim.base.formats import series
from sim.commands.common.pages.paste import for_the_api
from sim.commands.common.study import ComparisonStudy
from sim.commands.explore.answer import Answer
from sim.commands.explore.scenario_keys import Keys, draft
from sim.commands.explore.tabs.content import Content, File
from sim.engine.experiment import Variant
from sim.engine.population import Population
from sim.report.document import Code, Part, Section, Text
from sim.scenario.clients.snippets import snippet
from sim.scenario.context_management import beta_headers

_SENT_AS_JSON = ("clear_thinking", "clear_tool_uses", "compact")


def scenario_file(scenario: Keys, name: str, with_fleet: bool = False) -> File:
    return File(f"{name}.yaml", dump_yaml(draft(scenario, with_fleet).data, width=80))


def _to_paste(variant: Variant, own: Keys, population: Population) -> Iterator[Part]:
    """`own` has the keys that the scenario gives for this strategy."""
    strategy, done = variant.strategy, ["client"]
    if advice := population.advice(strategy):
        yield from map(Text, advice)
        return
    if found := strategy.in_client:
        done.append("settings")
        if found.given:
            yield Text(f"For {found.client.title}, in {found.client.paste['into']}:")
            yield Code(snippet(found.client, found.given))
        else:
            yield Text(f"Leave {found.client.title}'s settings as they are.")
    elif population.offers("api_edits"):
        api = strategy.context_management(variant.models[0])
        if api and api != {"edits": []}:
            done += _SENT_AS_JSON
            yield from for_the_api(api, beta_headers(api))
    if rest := [f"{key}: {inline_yaml(value)}" for key, value in own.items() if key not in done]:
        yield Text("Your own code must do this:")
        yield Code("\n".join(rest))


def _settings(study: ComparisonStudy[Any], scenario: Keys) -> Iterator[Section]:
    comparison = study.comparison
    shared = {key: scenario[key] for key in ("cache", "billing") if key in scenario}
    best = [verdict.row for verdict in study.findings.verdicts]
    for row in dict.fromkeys([*best, *range(len(comparison.variants))]):
        variant = comparison.variants[row]
        own = scenario["strategies"].get(variant.name)
        if own or (own is not None and row in best):
            place = f" on {variant.model}" if len(best) > 1 else ""
            mark = " (recommended)" if row in best else ""
            title = f"Settings for {variant.name}{place}{mark}"
            parts = _to_paste(variant, shared | own, comparison.experiment.population)
            yield Section(title, list(parts))


def takeaway(answer: Answer, not_in_yaml: list[str]) -> Content:
    if not isinstance(answer.study, ComparisonStudy):
        return Content([Section("", [Text("These logs have a bill, but no what-ifs to export.")])])
    file = scenario_file(answer.scenario, "explored")
    said = Text(f"This gives the same numbers, with: ctxsim run {file.name}")
    if not_in_yaml:
        said = Text(
            f"A scenario cannot hold {series(not_in_yaml)}. For the same numbers, save the report: "
            "its folder has a scenario that reads just these requests."
        )
    yaml = Section("The scenario", [said, Code(file.text)])
    return Content([*_settings(answer.study, answer.scenario), yaml], files=[file])
