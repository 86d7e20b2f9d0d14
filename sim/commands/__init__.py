"""A folder for each command.

Each has `api.py` for Python and `cli.py` for the command line. One that returns a `Result` also has
`study.py` to compute it, `findings.py` for what it found, and `page.py` and `charts.py` to show it.
"""

from pkgutil import iter_modules

NAMES = [each.name for each in iter_modules(__path__) if each.name != "common"]
