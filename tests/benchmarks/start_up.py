"""A small run with and without the shortcut by which compiled.py loads cached kernels.

python -m tests.benchmarks.start_up
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from cluedin_steward.simulator.made_up import customers
from tests.benchmarks.measure import measure

RUN = """
from cluedin_steward import compiled
from cluedin_steward.cli import main
compiled._KNOWN_CACHE = {}
main()
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "customers.csv")
        customers(600)[0].to_csv(file, index=False)

        def seconds(has_shortcut):
            arguments = ("match", file, "--out", Path(folder, "out"))
            return measure(sys.executable, "-c", RUN.format(has_shortcut), *arguments).cpu_seconds

        seconds(True)  # fills the cache
        quick, plain = map(median, zip(*[(seconds(True), seconds(False)) for _ in range(5)], strict=True))
    print(f"{quick:.2f} s of CPU with the shortcut and {plain:.2f} s without: {plain / quick:.2f} times")


if __name__ == "__main__":
    main()
