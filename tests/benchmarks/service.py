"""`steward serve` under a steady load from another process, while its index is renewed.

    python -m tests.benchmarks.service NAMES_FOLDER [--size N] [--rates 200 800] [--seconds N]

NAMES_FOLDER holds real_names.txt.gz. Requests are sent on time, however many are still unanswered,
and each one's time runs from when it was due. The file is replaced a third of the way through.
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from tests.benchmarks.measure import measure_steward
from tests.benchmarks.people import FIELDS, made_up_people, read_names, with_errors

_KEY = "the-key-of-the-benchmark"
_SECONDS_TO_GIVE_UP = 10


class Caller:
    """Reuses its connections, and opens another whenever all are busy."""

    def __init__(self, address):
        self._address, self._idle = urlsplit(address), []

    async def ask(self, record, due):
        try:
            status = await asyncio.wait_for(self._status(json.dumps({"record": record})), _SECONDS_TO_GIVE_UP)
        except (OSError, EOFError, asyncio.TimeoutError) as error:
            status = type(error).__name__
        return status, time.perf_counter() - due

    async def _status(self, body):
        place = self._address.hostname, self._address.port
        reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection(*place)
        headers = f"Host: localhost\r\nAuthorization: Bearer {_KEY}\r\nContent-Length: {len(body)}"
        writer.write(f"POST /look-up HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        self._idle.append((reader, writer))
        return int(head.split()[1])


async def load(address, queries, rate, seconds, renew):
    caller, start, asked = Caller(address), time.perf_counter(), []
    for number in range(rate * seconds):
        await asyncio.sleep((due := start + number / rate) - time.perf_counter())
        asked.append(asyncio.create_task(caller.ask(queries[number % len(queries)], due)))
        if number == rate * seconds // 3:
            renew()
    return await asyncio.gather(*asked)


def measure_service(index, queries, rates, seconds):
    command = [sys.executable, "-m", "cluedin_steward", "serve", index, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=os.environ | {"STEWARD_API_KEY": _KEY}
    ) as service:
        try:
            address = service.stdout.readline().decode().strip()
            for rate in rates:
                renewed, before = Path(shutil.copy(index, f"{index}.new")), os.getloadavg()[0]
                replies = asyncio.run(
                    load(address, queries, rate, seconds, lambda new=renewed: new.replace(index))
                )
                statuses = dict(Counter(status for status, _ in replies))
                print(f"{rate} a second, at a load average of {before:.1f}: {statuses}")
                for status in statuses:
                    times = np.percentile([took for each, took in replies if each == status], [50, 95, 100])
                    print(
                        "  {}: median {:.0f} ms, 95% within {:.0f} ms, at most {:.0f} ms".format(
                            status, *times * 1000
                        )
                    )
        finally:
            service.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--rates", type=int, nargs="+", default=[20, 200, 800])
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    records, _ = made_up_people(read_names(options.folder), options.size)
    complete = records[list(FIELDS)][records.ne("").all(axis=1)]
    damaged = with_errors(random.Random(1), complete.sample(5000, random_state=1).to_numpy().tolist())
    with tempfile.TemporaryDirectory() as name:
        file, out, index = (Path(name, part) for part in ("people.parquet", "out", "index"))
        records.to_parquet(file)
        print(f"match --index: {measure_steward('match', file, '--out', out, '--index', index)}")
        print(f"The index has {index.stat().st_size / 1e6:.0f} MB.")
        queries = [dict(zip(FIELDS, row, strict=True)) for row in damaged]
        measure_service(index, queries, options.rates, options.seconds)


if __name__ == "__main__":
    main()
