"""`ctxsim init --from request.json`."""

from pathlib import Path
from shlex import quote

from sim.base.errors import InputError
from sim.base.formats import series
from sim.cli.files import write_schema_beside
from sim.commands.common.starter.scenario import start_from
from sim.report.terminal import print_json, print_line


def write_from_request(request: Path, preset: str | None, out: Path | None, as_json: bool) -> None:
    if preset is not None:
        raise InputError("give either a preset or --from, not both.")
    files, notes = start_from(request, out)
    schema = write_schema_beside(files[0])
    scenario, *beside = map(str, files)
    if as_json:
        print_json({"scenario": scenario, "schema": str(schema), "files": beside, "notes": notes})
        return
    for note in notes:
        print_line(note)
    print_line(f"Wrote {series([scenario, *beside])}.")
    print_line(f"Replace the guesses in the scenario, then: ctxsim run {quote(scenario)}")
