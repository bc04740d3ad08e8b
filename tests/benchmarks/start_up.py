"""A small scored run: the first after an install, and later ones with and without
the shortcut by which compiled.py loads cached kernels.

python -m tests.benchmarks.start_up
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from cluedin_steward.simulator.made_up import customers
from tests.benchmarks.measure import measure

RUN = """
from cluedin_steward.runtime import compiled
from cluedin_steward.cli import main
compiled._KNOWN_CACHE = {}
main()
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "customers.csv")
        customers(600)[0].to_csv(file, index=False)

        def run(has_shortcut):
            command = (
                sys.executable,
                "-c",
                RUN.format(has_shortcut),
                "match",
                file,
                "--out",
                Path(folder, "out"),
            )
            return measure(*command, env={"NUMBA_CACHE_DIR": str(Path(folder, "kernels"))})

        print(f"The first run: {run(True)}")
        quick, plain = zip(*[(run(True).seconds, run(False).seconds) for _ in range(5)], strict=True)
    print(f"Later runs: {median(quick):.2f} s with the shortcut, and {median(plain):.2f} s without")


if __name__ == "__main__":
    main()
