"""Play jobs through one framework, in its own environment. JSON goes in and comes out."""

import json
import sys
from importlib import import_module

driver = import_module(f"drive_{sys.argv[1].replace('-', '_')}")
cases, out, sys.stdout = json.load(sys.stdin), sys.stdout, sys.stderr  # some frameworks print
json.dump([driver.drive(case["snippet"], case["job"]) for case in cases], out)
