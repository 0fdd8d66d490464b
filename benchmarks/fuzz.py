"""Fuzzes each of our parsers at length: python -m benchmarks.fuzz [ROUNDS] [SEED]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.fuzzing import fuzz, targets


def main(rounds="20000", seed="1"):
    with TemporaryDirectory() as folder:
        for name, (parse, seeds) in targets(Path(folder)).items():
            refused = fuzz(parse, seeds, int(rounds), int(seed))
            print(f"{name}: {refused:,} of {int(rounds):,} refused, and no other error", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
