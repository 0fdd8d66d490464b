"""50 faults under default settings: python -m benchmarks.faults embedded|production [SEED]"""

import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from tempfile import mkdtemp

from tests.support.chaos import OUTCOMES, Chaos
from tests.support.cluster import Cluster, small_disk
from tests.support.data import Data
from tests.support.services import running_services


def main(stack, seed="1"):
    folder = Path(mkdtemp(prefix="hdrboard-faults-"))
    print(f"The logs are in {folder}.", flush=True)
    with (
        {"embedded": nullcontext, "production": running_services}[stack]() as services,
        small_disk(folder / "disk") as can_fill,
        Cluster(folder, folder / "disk", Data(folder), services) as cluster,
    ):
        chaos = Chaos(cluster, int(seed), can_fill_disk=can_fill)
        chaos.run(fault_count=50, submissions_each=10)
    outcomes = Counter(OUTCOMES[entry.kind] for entry in chaos.entries)
    print(f"{len(chaos.entries)} submissions ended as they should: {dict(outcomes)}.")
    print(f"{chaos.lost_answers} arrived without their sender hearing of it.\n")
    print("| Fault | Times | Longest recovery |\n|---|--:|--:|")
    for name, seconds in sorted(chaos.recoveries.items()):
        print(f"| {name.replace('_', ' ').capitalize()} | {len(seconds)} | {max(seconds):.0f} s |")
    assert max(map(max, chaos.recoveries.values())) < 60


if __name__ == "__main__":
    main(*sys.argv[1:])
