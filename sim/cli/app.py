"""The command line. Heavy imports wait inside each command, so that `--help` is instant."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sim import commands
from sim.base.version import VERSION
from sim.commands.common.cli import Json

app = typer.Typer(
    name="ctxsim",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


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
    To turn the knobs on a live page: `ctxsim explore`.
    """


for name in commands.NAMES:
    app.command(name)(import_module(f"sim.commands.{name}.cli").command)


@app.command(short_help="Give me a scenario to edit.")
def init(
    preset: Annotated[
        str | None,
        Argument(
            help="agent, chat, research, overflow, clients, computer-use, many-tools, subagents "
            "or fleet; or your framework, such as langchain. Default: agent."
        ),
    ] = None,
    request: Annotated[
        Path | None,
        Option("--from", metavar="FILE", help="Start from a captured Anthropic or OpenAI request."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Default: PRESET.yaml, or the request's name.")
    ] = None,
    json: Json = False,
) -> None:
    """Write a commented scenario to edit, and beside it the schema that editors complete from."""
    if request is not None:
        from sim.cli.from_request import write_from_request

        return write_from_request(request, preset, out, json)
    from sim.cli.files import write_preset

    return write_preset("agent" if preset is None else preset, out, json)


@app.command(short_help="Which models are there, and at what prices?")
def models(
    name: Annotated[
        str | None,
        Argument(help="A word to search for; or an id or a profile's file, to see in full."),
    ] = None,
    json: Json = False,
) -> None:
    """List Claude's models with their windows and prices, or search every vendor's."""
    from sim.cli.files import list_models

    list_models(name, json)


@app.command(short_help="What does my framework do, and what can I set?")
def clients(
    id: Annotated[str | None, Argument(help="A client's id, to see its settings.")] = None,
    json: Json = False,
) -> None:
    """Show what each framework or coding agent does by default, and what you can change."""
    from sim.cli.files import list_clients

    list_clients(id, json)


@app.command()
def schema(json: Annotated[bool, Option("--json", hidden=True)] = True) -> None:
    """Print the JSON Schema of a scenario."""
    from sim.scenario.json_schema import schema_text

    print(schema_text(), end="")
