"""`ctxsim sensitivity`."""

from sim.commands.common.cli import scenario_command

command = scenario_command(
    f"{__package__}.api:sensitivity", "Which inputs matter, and how wide is the range?"
)
