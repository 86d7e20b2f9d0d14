"""`ctxsim compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from sim.base.errors import InputError
from sim.commands.common import cli

CHECK_FAILED = 3

Before = Annotated[
    Path, Argument(metavar="BEFORE", help="A scenario's YAML file, or a saved result's folder.")
]
After = Annotated[
    Path | None,
    Argument(metavar="[AFTER]", help="The same, after the change. Default: BEFORE with --set."),
]
_FAIL_HELP = "Exit with status 3 if cost rises by more, as in 10%, or fewer sessions complete."
FailAbove = Annotated[str | None, Option(metavar="SHARE", help=_FAIL_HELP)]
Markdown = Annotated[
    bool, Option("--markdown", help="Print a comment for a pull request, and nothing else.")
]


def command(
    before: Before,
    after: After = None,
    set_: cli.Set = None,
    fail_above: FailAbove = None,
    markdown: Markdown = False,
    out: cli.Out = cli.RESULTS,
    save: cli.Save = True,
    json: cli.Json = False,
    workers: cli.Workers = None,
    scheduler: cli.Scheduler = None,
) -> None:
    """What does this change do to the bill?"""
    from sim.commands.compare.api import compare

    if markdown and json:
        raise InputError("give either --markdown or --json, not both.")
    options = {"after": after, "fail_above": fail_above, "workers": workers, "scheduler": scheduler}
    result = cli.simulate(
        compare, before, set_, out if save else None, json, {}, markdown, **options
    )
    if not result.facts["passed"]:
        raise Exit(CHECK_FAILED)
