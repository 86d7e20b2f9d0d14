"""`ctxsim replay`."""

from typing import Annotated, Any

from typer import Option

from sim.commands.common import cli

Validate = Annotated[
    bool,
    Option("--validate", help="Also predict each cache read without seeing it, and score that."),
]
KeepNames = Annotated[
    bool, Option("--keep-names", help="Keep the names of projects and people in the saved result.")
]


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
    from sim.commands.replay.api import replay

    options: dict[str, Any] = {"since": since, "until": until, "model": model, "prices": prices}
    options |= {"inclusive_input": inclusive_input, "exclusive_input": exclusive_input}
    options |= {"columns": cli.column_names(column), "validate": validate, "workers": workers}
    parent, saving = out if save else None, {"keep_names": keep_names}
    cli.simulate(replay, logs or None, set_, parent, json, saving, **options)
