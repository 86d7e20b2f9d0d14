"""python -m benchmarks [SECTION ...] prints the tables of docs/performance.md."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import features, live, rates
from benchmarks.measure import print_table

if __name__ == "__main__":
    wide = {"features": features, "live": live}
    every = [*rates.SECTIONS, *wide]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"default: {', '.join(every)}"
    )
    chosen = parser.parse_args().sections or every
    if unknown := set(chosen) - set(every):
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(every)}")
    for name in chosen:
        with TemporaryDirectory() as scratch:
            if name in wide:
                print_table(name, wide[name].HEADERS, wide[name].rows(Path(scratch)))
            else:
                print_table(name, ["what", "measured"], rates.SECTIONS[name](Path(scratch)))
