"""A client's settings, written as that client takes them."""

import json
from typing import Any

from sim.scenario.clients.definition import Client
from sim.scenario.clients.settings import Given, as_typed, client_value, with_defaults


def _literal(value: Any) -> str:
    """Write a value as Python, with double quotes wherever that changes nothing."""
    text = repr(value)
    return text if '"' in text or "\\" in text else text.replace("'", '"')


def _python(client: Client, given: Given) -> str:
    from jinja2 import Environment

    def arguments(group: str, *first: str, skip: str = "") -> str:
        own = {
            name.removeprefix(f"{group}."): name for name in given if name.startswith(f"{group}.")
        }
        keywords = [
            f"{key}={_literal(client_value(client, name, given[name]))}"
            for key, name in own.items()
            if name in client.settings and "." not in key and key not in skip.split()
        ]
        return ", ".join([*first, *keywords])

    environment = Environment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["python"] = _literal
    template = environment.from_string(client.paste["template"])
    return template.render(with_defaults(client, given), arguments=arguments, given=given).strip()


def snippet(client: Client, given: Given) -> str:
    """Return the text to paste, in the language that `client.paste` names."""
    if client.paste["language"] == "python":
        return _python(client, given)
    variables = {name: value for name, value in given.items() if name.isupper()}
    variables = {k: str(int(v) if isinstance(v, bool) else v) for k, v in variables.items()}
    keys = {name: value for name, value in given.items() if name not in variables}
    if client.paste["language"] == "toml":
        return "\n".join(f"{name} = {json.dumps(value)}" for name, value in keys.items())
    if client.paste.get("holds_variables") and variables:
        keys, variables = keys | {"env": variables}, {}
    lines = [json.dumps(as_typed(client, keys), indent=2)] if keys else []
    return "\n".join(lines + [f"export {name}={value}" for name, value in variables.items()])
