"""`ctxsim fit`."""

from pathlib import Path
from shlex import quote
from typing import Annotated

from typer import Option

from sim.commands.common import cli

Out = Annotated[Path, Option(metavar="FILE", help="The scenario to write.")]


def command(
    logs: cli.LogPaths = None,
    out: Out = Path("fitted.yaml"),
    since: cli.Since = None,
    until: cli.Until = None,
    model: cli.Model = None,
    prices: cli.Prices = None,
    column: cli.Columns = None,
    inclusive_input: cli.Inclusive = False,
    exclusive_input: cli.Exclusive = False,
    json: cli.Json = False,
    workers: cli.Workers = None,
) -> None:
    """Describe my real workload as a scenario."""
    from sim.base.new_files import check_free, write_new
    from sim.base.workers import Workers
    from sim.commands.fit.page import page, scenario_text
    from sim.commands.fit.scenario import fitted_scenario
    from sim.logs.billing.options import LogOptions
    from sim.logs.billing.reading import read
    from sim.report import terminal
    from sim.report.progress import ProgressBar
    from sim.results.findings import plain

    check_free(out)
    columns = cli.column_names(column)
    options = LogOptions(since, until, model, prices, columns, inclusive_input, exclusive_input)
    with ProgressBar() as progress, Workers(workers, progress=progress) as pool:
        data, findings = fitted_scenario(read(logs or None, options, pool))
    write_new(out, scenario_text(data, findings))
    if json:
        terminal.print_json({"command": "fit", "scenario": str(out), **plain(findings)})
    else:
        terminal.print_sections(page(findings))
        terminal.print_line(f"Wrote {out}. Next: ctxsim optimize {quote(str(out))}")
