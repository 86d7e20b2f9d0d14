"""`ctxsim replay`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sim.base.formats import cents, plural
from sim.base.paths import LogsLike
from sim.commands.common import cli

if TYPE_CHECKING:
    from sim.logs.billing.logs import Logs
    from sim.results.result import Result

Validate = Annotated[
    bool,
    Option("--validate", help="Also predict each cache read without seeing it, and score that."),
]
KeepNames = Annotated[
    bool, Option("--keep-names", help="Keep the names of projects and people in the saved result.")
]


def _print_bill(logs: "Logs") -> None:
    """Say at once what the logs add up to. The rest of the answer waits for the simulator."""
    from sim.report.terminal import print_line

    costs, files = logs.table["cost_usd"], plural(logs.counts["files"], "file")
    if costs.notna().any():
        at_least = "at least " if costs.hasnans else ""
        print_line(f"Read {files}. The logged bill is {at_least}{cents(costs.sum())}.\n")


def command(
    logs: cli.LogPaths = None,
    validate: Validate = False,
    since: cli.Since = None,
    until: cli.Until = None,
    model: cli.Model = None,
    prices: cli.Prices = None,
    column: cli.Columns = None,
    inclusive_input: cli.Inclusive = False,
    exclusive_input: cli.Exclusive = False,
    set_: cli.Set = None,
    out: cli.Out = cli.RESULTS,
    save: cli.Save = True,
    keep_names: KeepNames = False,
    json: cli.Json = False,
    workers: cli.Workers = None,
) -> None:
    """What did my sessions cost, and what would be cheaper?

    Reads the logs of most coding agents, gateways and tracing tools, and any table of requests. Try
    your own strategy with --set 'strategies.mine={cache: 1h}', or --set model=ID.
    """
    from sim.base.workers import Progress, Workers
    from sim.logs.billing.options import LogOptions
    from sim.logs.billing.reading import read

    columns = cli.column_names(column)
    options = LogOptions(since, until, model, prices, columns, inclusive_input, exclusive_input)

    def replay(paths: LogsLike, set: dict[str, Any], progress: Progress) -> "Result":
        with Workers(workers, progress=progress) as pool:
            found = read(paths, options, pool)
            if not json:
                _print_bill(found)
        from sim.commands.replay.api import replay_logs

        return replay_logs(found, None, set, validate, pool)

    cli.simulate(
        replay, logs or None, set_, out if save else None, json, {"keep_names": keep_names}
    )
