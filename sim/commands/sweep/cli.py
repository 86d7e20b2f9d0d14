"""`ctxsim sweep`."""

from typing import Annotated

from typer import Option

from sim.base.errors import InputError
from sim.commands.common import cli

Vary = Annotated[
    list[str], Option(metavar="KEY.PATH=A,B,C", help="A key and its values. Repeat to cross keys.")
]


def command(
    scenario: cli.ScenarioFile,
    vary: Vary,
    set_: cli.Set = None,
    out: cli.Out = cli.RESULTS,
    save: cli.Save = True,
    json: cli.Json = False,
    workers: cli.Workers = None,
    scheduler: cli.Scheduler = None,
) -> None:
    """How does the answer move with this input?"""
    from sim.commands.sweep.api import sweep
    from sim.scenario.overrides import parse_setting

    grid = dict(parse_setting(text, "--vary") for text in vary)
    if len(grid) < len(vary):
        raise InputError("--vary: a key is given twice. List all its values once.")
    options = {"vary": grid, "workers": workers, "scheduler": scheduler}
    cli.simulate(sweep, scenario, set_, out if save else None, json, **options)
