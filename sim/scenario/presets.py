"""The scenarios that come with ctxsim."""

from pathlib import Path

from sim.base.documents import inline_yaml
from sim.scenario.clients.definition import Client

_AGENTS_MODEL = "claude-sonnet-5-6"


def presets() -> dict[str, Path]:
    """A wheel holds a copy of the repository's `scenarios` folder."""
    package = Path(__file__).parents[1]
    folder = package / "presets" if (package / "presets").is_dir() else package.parent / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def for_client(client: Client) -> str:
    """Write a scenario for an agent that runs in this client, with the workload of `agent`."""
    agent = presets()["agent"].read_text("utf-8")
    agent = agent.replace(_AGENTS_MODEL, client.usual_model or _AGENTS_MODEL)
    schema_line, *others = agent.splitlines()
    model = next(line for line in others if line.startswith("model:"))
    workload = agent[agent.index("\nworkload:") : agent.index("\nstrategies:")]
    settings = [
        f"      # {name}: {inline_yaml(spec.get('default'))}"
        for name, spec in client.settings.items()
    ]
    lines = [
        schema_line,
        f"# An agent in {client.title}. The workload is an illustration: put in your own sizes.",
        model,
        f"client: {client.id}",
        workload,
        "strategies:",
        "  now:                            # what you run today; `optimize` starts from it",
        f"    settings:                     # `ctxsim clients {client.id}` explains these",
        *settings,
    ]
    return "\n".join(lines) + "\n"
