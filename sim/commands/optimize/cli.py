"""`ctxsim optimize`."""

from sim.commands.common.cli import scenario_command

command = scenario_command(f"{__package__}.api:optimize", "Which settings should I ship?")
