"""Every speed benchmark: python -m benchmarks [--threads 2] [PART...].

The parts that compare with Chemprop need `make chemprop`.
"""

import argparse
import sys

from benchmarks.processes import measure

PARTS = {
    "training": ["training"],
    "screening": ["screening", "speed"],
    "propagation": ["propagation_speed"],
    "trees": ["tree_speed"],
    "features": ["features"],
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--threads", type=int, default=1)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no part is called {unknown.pop()}")
for part in options.parts or PARTS:
    module, *words = PARTS[part]
    command = (sys.executable, "-W", "ignore", "-m", f"benchmarks.{module}", *words)
    print(f"\n## {part}\n\n{measure(*command, threads=options.threads).output}", flush=True)
