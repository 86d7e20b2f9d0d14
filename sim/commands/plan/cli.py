"""`ctxsim plan`."""

from sim.commands.common.cli import scenario_command

command = scenario_command(f"{__package__}.api:plan", "Which tier, what wait, what monthly bill?")
