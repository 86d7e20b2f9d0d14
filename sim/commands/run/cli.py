"""`ctxsim run`."""

from sim.commands.common.cli import scenario_command

command = scenario_command(
    f"{__package__}.api:run", "How does context grow, and what does each strategy cost?"
)
