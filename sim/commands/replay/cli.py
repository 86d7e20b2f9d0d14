"""`ctxsim replay`."""

from typing import Annotated

from typer import Option

from sim.commands.common import cli

Validate = Annotated[
    bool,
    Option("--validate", help="Also predict each cache read without seeing it, and score that."),
]


def command(
    logs: cli.LogPaths,
    validate: Validate = False,
    since: cli.Since = None,
    until: cli.Until = None,
    model: cli.Model = None,
    prices: cli.Prices = None,
    exclusive_input: cli.Exclusive = False,
    set_: cli.Set = None,
    out: cli.Out = cli.RESULTS,
    save: cli.Save = True,
    json: cli.Json = False,
    workers: cli.Workers = None,
) -> None:
    """What did my sessions cost, and what would be cheaper?

    Reads Claude Code, Codex CLI, pi, mini-swe-agent, OpenTelemetry spans, raw API responses and
    CSV. Try your own strategy with --set 'strategies.mine={cache: 1h}', or --set model=ID.
    """
    from sim.commands.replay.api import replay

    selection = {"since": since, "until": until, "model": model}
    options = {"prices": prices, "exclusive_input": exclusive_input, "workers": workers}
    parent = out if save else None
    cli.simulate(replay, logs, set_, parent, json, validate=validate, **selection, **options)
