"""Writes reference.md from the scenario's JSON Schema: `python docs/make_reference.py`."""

from pathlib import Path

from sim.base.documents import inline_yaml
from sim.scenario.json_schema import json_schema

INTRODUCTION = """\
# Scenario reference

Generated from the schema by `python docs/make_reference.py`. `ctxsim schema` prints the schema, and
`ctxsim init` puts a copy beside the scenario, for editors that complete YAML.

| kind of value | written as |
|---|---|
| tokens and counts | `4000`, `4k`, `1.5M`, `1e5`, `150_000` |
| time | seconds, or `90s`, `5m`, `1h`, `2d` |
| share | `0.1` or `10%` |
| distribution | a constant, or a [Distribution](#distribution). Counts are rounded, to at least 1 |

Where a key takes a list, one item may stand alone. Paths are relative to the scenario's file.
An unknown key is an error.
"""
ORDER = """Workload Distribution Thinking Tool ToolDefinitions Agent Step Call Group Retrieved
File CountedPrompt CountedTools
Tenants CacheLoss Strategy AgentStrategy ClearThinking ClearToolUses Trigger ToolUses KeptResults
Fifo Messages Compact KeptMessages Summariser CapResults ToolSearch KeepAlive Cache Optimize
Range Fleet Arrivals Platform Limits Mixed Profile Price LongPrice Speed CacheRules ImageLimit"""


def _forms(field):
    """The groups and keywords that a key takes."""
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        yield f"[{name}](#{name.lower()})"
    yield from (f"`{word}`" for word in field.get("enum", []))
    for inner in [*field.get("anyOf", []), field.get("items"), field.get("additionalProperties")]:
        if isinstance(inner, dict):
            yield from _forms(inner)


def _section(name, group):
    yield f"\n## {name}\n\n{group['description']}\n\n| key | default | meaning |\n|---|---|---|"
    for key, field in group["properties"].items():
        if name == "AgentStrategy" and key != "model":  # the others are listed under Strategy
            continue
        default = "required" if key in group.get("required", []) else ""
        if field.get("default") not in (None, [], {}) and not isinstance(field["default"], dict):
            default = f"`{inline_yaml(field['default']).removesuffix('.0')}`"
        forms = ", ".join(dict.fromkeys(_forms(field)))
        meaning = " ".join([*field.get("description", "").split(), forms]).strip()
        yield f"| `{key}` | {default} | {meaning} |"


def reference():
    schema = json_schema()
    groups = {"Scenario": schema} | {name: schema["$defs"][name] for name in ORDER.split()}
    lines = [line for name, group in groups.items() for line in _section(name, group)]
    return INTRODUCTION + "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference())
