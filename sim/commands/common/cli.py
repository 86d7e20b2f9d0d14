"""The flags that commands share, and showing a result. Heavy imports wait until they are needed."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sim.base.errors import InputError

if TYPE_CHECKING:
    from sim.results.result import Result

ScenarioFile = Annotated[Path, Argument(metavar="SCENARIO", help="A scenario's YAML file.")]
_LOGS_HELP = "Log files, or folders of them. Default: each client's usual place."
LogPaths = Annotated[list[Path] | None, Argument(metavar="[LOGS]...", help=_LOGS_HELP)]
Json = Annotated[bool, Option("--json", help="Print one JSON document, and nothing else.")]
Out = Annotated[Path, Option(metavar="DIR", help="Make the result's new folder in here.")]
Save = Annotated[bool, Option(help="Write the report, plots and tables.")]
_SET_HELP = "Change a key of the scenario. May be repeated."
Set = Annotated[list[str] | None, Option("--set", metavar="KEY.PATH=VALUE", help=_SET_HELP)]
Workers = Annotated[
    int | None, Option(metavar="N", help="Cores to use. Default: all, for a long job.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Since = Annotated[
    str | None, Option(metavar="DATE", help="Only requests from this date or time on (UTC).")
]
Until = Annotated[str | None, Option(metavar="DATE", help="Only requests up to and including it.")]
Model = Annotated[
    list[str] | None, Option(metavar="TEXT", help="Only requests whose model id contains this.")
]
Prices = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Profiles for models that are not built in.")
]
_COLUMN_HELP = "What a table calls a column, as in model=engine, or ignore=NAME. May be repeated."
Columns = Annotated[list[str] | None, Option("--column", metavar="OURS=THEIRS", help=_COLUMN_HELP)]
Inclusive = Annotated[
    bool,
    Option("--inclusive-input", help="Input counts of tables and spans include cached tokens."),
]
Exclusive = Annotated[bool, Option("--exclusive-input", help="They leave cached tokens out.")]
RESULTS = Path("results")


def column_names(settings: list[str] | None) -> dict[str, list[str]]:
    """Parse each `--column ours=theirs`."""
    names: dict[str, list[str]] = {}
    for setting in settings or ():
        ours, _, theirs = map(str.strip, setting.partition("="))
        if not (ours and theirs):
            raise InputError(f"--column {setting}: expected ours=theirs, as in model=engine.")
        names.setdefault(ours, []).append(theirs)
    return names


def changed_keys(settings: list[str] | None) -> dict[str, Any]:
    """Parse each `--set key.path=value`."""
    from sim.scenario.overrides import parse_setting

    return dict(parse_setting(text, "--set") for text in settings or ())


def _present(
    result: "Result", parent: Path | None, as_json: bool, saving: Mapping[str, bool], markdown: bool
) -> None:
    """Print the answer, and only then do the slower work of drawing and saving."""
    from sim.report import terminal
    from sim.report.markdown import as_markdown
    from sim.results.findings import plain
    from sim.results.study import partial_note

    if markdown:
        terminal.print_line(as_markdown(result.sections()))
    elif not as_json:
        terminal.print_sections(result.sections())
    try:
        folder = parent and result.save(parent, inside=True, **saving)
    except OSError as error:
        cause = f"the result was not saved ({error.strerror or error}). Use --out or --no-save"
        raise OSError(error.errno, cause, str(parent)) from None
    if as_json:
        parts = {name: getattr(result, name) for name in result.in_json if hasattr(result, name)}
        tables = {name: parts[name].to_dict("records") for name in parts if name in result.tables}
        head = {"command": result.command, "folder": folder and str(folder)}
        terminal.print_json(plain(head | parts | tables | result.facts))
    elif folder and not markdown:
        with warnings.catch_warnings(action="ignore"):
            note = partial_note(result.requests)
        terminal.print_line(f"{note} Report: {folder / 'report.html'}".lstrip())


def simulate(
    function: Callable[..., "Result"],
    source: Any,
    set_: list[str] | None,
    out: Path | None,
    as_json: bool,
    saving: Mapping[str, bool] | None = None,
    markdown: bool = False,
    /,
    **options: Any,
) -> "Result":
    """Call a command's function, show its result, save that under `out`, and return it.

    `saving` has any other arguments for `Result.save`.
    """
    from sim.report.progress import ProgressBar

    overrides = changed_keys(set_)
    with ProgressBar() as progress:
        result = function(source, set=overrides, progress=progress, **options)
        _present(result, out, as_json, saving or {}, markdown)
    return result


def scenario_command(api: str, question: str) -> Any:
    """Build a command that takes a scenario and the usual flags. `api` names its function."""

    def command(
        scenario: ScenarioFile,
        set_: Set = None,
        out: Out = RESULTS,
        save: Save = True,
        json: Json = False,
        workers: Workers = None,
        scheduler: Scheduler = None,
    ) -> None:
        machine = {"workers": workers, "scheduler": scheduler}
        simulate(resolve_name(api), scenario, set_, out if save else None, json, **machine)

    command.__doc__ = question
    return command
