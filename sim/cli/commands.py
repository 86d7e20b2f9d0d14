"""The commands and their flags. Heavy imports wait inside them, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from sim.base.errors import InputError
from sim.base.version import VERSION

app = typer.Typer(
    name="ctxsim",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

ScenarioFile = Annotated[Path, Argument(metavar="SCENARIO", help="A scenario's YAML file.")]
LogPaths = Annotated[list[Path], Argument(metavar="LOGS...", help="Log files, or folders of them.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document, and nothing else.")]
Out = Annotated[Path, Option(metavar="DIR", help="Make the result's new folder in here.")]
Save = Annotated[bool, Option(help="Write the report, plots and tables.")]
Set = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY.PATH=VALUE", help="Change a key of the scenario. May be repeated."
    ),
]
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
Exclusive = Annotated[
    bool, Option("--exclusive-input", help="OpenTelemetry input counts leave out cached tokens.")
]
RESULTS = Path("results")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ctxsim {VERSION}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Simulate how an LLM agent's context grows, and what each way of managing it costs.

    To start: `ctxsim init`, then `ctxsim run agent.yaml`. If you have logs: `ctxsim replay FOLDER`.
    """


def _simulate(
    command: str,
    source: Any,
    set_: list[str] | None,
    out: Path,
    save: bool,
    json: bool,
    **options: Any,
) -> None:
    from sim import api
    from sim.cli.output import present
    from sim.cli.progress import ProgressBar
    from sim.scenario.overrides import parse_setting

    overrides = dict(parse_setting(text, "--set") for text in set_ or ())
    with ProgressBar() as progress:
        result = getattr(api, command)(source, set=overrides, progress=progress, **options)
        present(result, out if save else None, json)


def _scenario_command(name: str, question: str) -> None:
    @app.command(name, help=question)
    def command(
        scenario: ScenarioFile,
        set_: Set = None,
        out: Out = RESULTS,
        save: Save = True,
        json: Json = False,
        workers: Workers = None,
        scheduler: Scheduler = None,
    ) -> None:
        _simulate(name, scenario, set_, out, save, json, workers=workers, scheduler=scheduler)


_scenario_command("run", "How does context grow, and what does each strategy cost?")
_scenario_command("optimize", "Which settings should I ship?")
_scenario_command("plan", "Which tier, what wait, what monthly bill?")


@app.command()
def sweep(
    scenario: ScenarioFile,
    vary: Annotated[
        list[str],
        Option(metavar="KEY.PATH=A,B,C", help="A key and its values. Repeat to cross keys."),
    ],
    set_: Set = None,
    out: Out = RESULTS,
    save: Save = True,
    json: Json = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """How does the answer move with this input?"""
    from sim.scenario.overrides import parse_setting

    grid = dict(parse_setting(text, "--vary") for text in vary)
    if len(grid) < len(vary):
        raise InputError("--vary: a key is given twice. List all its values once.")
    _simulate(
        "sweep", scenario, set_, out, save, json, vary=grid, workers=workers, scheduler=scheduler
    )


@app.command(short_help="What did my real sessions cost, and what would be cheaper?")
def replay(
    logs: LogPaths,
    validate: Annotated[
        bool, Option("--validate", help="Also predict each cache read blind, and score it.")
    ] = False,
    since: Since = None,
    until: Until = None,
    model: Model = None,
    prices: Prices = None,
    exclusive_input: Exclusive = False,
    set_: Set = None,
    out: Out = RESULTS,
    save: Save = True,
    json: Json = False,
    workers: Workers = None,
) -> None:
    """What did my real sessions cost, why, and what would have been cheaper?

    Reads Claude Code, Codex CLI, pi, mini-swe-agent, OpenTelemetry spans, raw API responses and
    CSV. Try your own what-if with --set 'strategies.mine={cache: 1h}' or --set model=ID.
    """
    reading = {
        "since": since,
        "until": until,
        "model": model,
        "prices": prices,
        "exclusive_input": exclusive_input,
    }
    _simulate("replay", logs, set_, out, save, json, validate=validate, workers=workers, **reading)


@app.command()
def fit(
    logs: LogPaths,
    out: Annotated[Path, Option(metavar="FILE", help="The scenario to write.")] = Path(
        "fitted.yaml"
    ),
    since: Since = None,
    until: Until = None,
    model: Model = None,
    prices: Prices = None,
    exclusive_input: Exclusive = False,
    json: Json = False,
    workers: Workers = None,
) -> None:
    """Describe my real workload as a scenario."""
    from sim.cli.files import write_fit

    write_fit(
        logs,
        out,
        json,
        since=since,
        until=until,
        model=model,
        prices=prices,
        exclusive_input=exclusive_input,
        workers=workers,
    )


@app.command(short_help="Give me a scenario to edit.")
def init(
    preset: Annotated[
        str,
        Argument(
            help="agent, chat, research, overflow, computer-use, many-tools, subagents or fleet."
        ),
    ] = "agent",
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: PRESET.yaml.")] = None,
    json: Json = False,
) -> None:
    """Write a commented scenario to edit, and beside it the schema that editors complete from."""
    from sim.cli.files import write_preset

    write_preset(preset, out, json)


@app.command()
def models(
    name: Annotated[
        str | None, Argument(help="A model id or a profile's file, to see in full.")
    ] = None,
    json: Json = False,
) -> None:
    """Which models are there?"""
    from sim.cli.files import list_models

    list_models(name, json)


@app.command()
def schema(json: Annotated[bool, Option("--json", hidden=True)] = True) -> None:
    """Print the JSON Schema of a scenario."""
    from sim.scenario.json_schema import schema_text

    print(schema_text(), end="")
