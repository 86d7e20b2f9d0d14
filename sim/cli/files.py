"""The commands that write or list scenarios and models, and simulate no comparison."""

from pathlib import Path
from shlex import quote

from sim.base.documents import Origin, dump_yaml
from sim.base.errors import InputError, suggestion
from sim.base.new_files import out_path, write_new
from sim.report.terminal import print_json, print_sections
from sim.scenario.clients.definition import chosen_clients, simulated_clients
from sim.scenario.presets import for_client, presets


def write_schema_beside(scenario: Path) -> Path:
    from sim.scenario.json_schema import schema_text

    schema = scenario.with_name("ctxsim.schema.json")
    if not schema.exists():
        write_new(schema, schema_text())
    return schema


def write_preset(name: str, out: Path | None, as_json: bool) -> None:
    known, key = presets(), name.lower().removesuffix(".yaml")
    clients = {} if key in known else simulated_clients()
    if key not in known and key not in clients:
        hint = suggestion(name, [*known, *clients], most=30)
        raise InputError(f"there is no preset or client {name!r}. {hint}")
    path = out_path(out, f"{key}.yaml")
    write_new(path, for_client(clients[key]) if clients else known[key].read_text("utf-8"))
    schema = write_schema_beside(path)
    if as_json:
        print_json({"scenario": str(path), "schema": str(schema)})
    else:
        command = "optimize" if clients else {"fleet": "plan"}.get(key, "run")
        print(f"Wrote {path}. Edit it, then: ctxsim {command} {quote(str(path))}")


def list_models(name: str | None, as_json: bool) -> None:
    from sim.models.search import look_up, sellers_of
    from sim.report.model_list import page

    with Origin().located():
        found = look_up(name or "")
    figures = [model.model_dump(exclude_none=True) for model in found.models]
    if as_json:
        print_json({"models": figures})
    elif found.is_exact:
        print(dump_yaml(figures, width=80), end="")
        if len(sellers := sellers_of(found.models[0])) > 1:
            print("# Each provider has its own price:", *sellers, sep="\n#   ")
    else:
        print_sections(page(found.models, is_search=bool(name)))


def list_clients(id: str | None, as_json: bool) -> None:
    from sim.report.client_list import client_page, described, list_page

    with Origin().located():
        clients = chosen_clients(id)
    if as_json:
        print_json({"clients": list(map(described, clients))})
    else:
        print_sections(client_page(clients[0]) if id else list_page(clients))
