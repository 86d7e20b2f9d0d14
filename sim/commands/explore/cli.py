"""`ctxsim explore`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sim.commands.common import cli

_SOURCE_HELP = "A scenario's YAML file, or log files and folders. Default: a choice of presets."
Source = Annotated[list[Path] | None, Argument(metavar="[SCENARIO or LOGS]", help=_SOURCE_HELP)]
Port = Annotated[
    int, Option(metavar="N", show_default=False, help="The port to listen on. Default: any.")
]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]


def command(
    source: Source = None,
    port: Port = 0,
    browser: Browser = True,
    set_: cli.Set = None,
    out: cli.Out = cli.RESULTS,
    since: cli.Since = None,
    until: cli.Until = None,
    model: cli.Model = None,
    prices: cli.Prices = None,
    column: cli.Columns = None,
    inclusive_input: cli.Inclusive = False,
    exclusive_input: cli.Exclusive = False,
    workers: cli.Workers = None,
) -> None:
    """What happens if I turn this knob? A live page.

    It listens on this machine alone, prints its address, and runs until Ctrl-C.
    """
    from sim.commands.explore.api import explore
    from sim.report.progress import ProgressBar

    options: dict[str, Any] = {"since": since, "until": until, "model": model, "prices": prices}
    options |= {"inclusive_input": inclusive_input, "exclusive_input": exclusive_input}
    options |= {"columns": cli.column_names(column), "workers": workers, "out": out}
    changes = cli.changed_keys(set_)
    with ProgressBar() as progress:
        explore(
            source or None, set=changes, port=port, browser=browser, progress=progress, **options
        )
