"""Ray: the cluster to use."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from cluedin_steward.engines.cluster import Cluster, Row
from cluedin_steward.engines.overrides import environment
from cluedin_steward.engines.ray_host import NO_USAGE_REPORTS, HostFailure, send
from cluedin_steward.errors import StewardError
from cluedin_steward.progress import log

# Not through multiprocessing, which the tasks of some schedulers may not use.
_HOST = "import sys; sys.path[:] = sys.argv[1:]; from cluedin_steward.engines.ray_host import serve; serve()"


class LocalRay(Cluster):
    """A cluster that another process has started."""

    name = "ray"

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers
        self._count = self._answer()

    @property
    def count(self) -> int:
        return int(self._count)

    def run_shares(self, work: bytes, shares: list[Row]) -> list[Row]:
        send((work, shares), self._requests)
        return list(self._answer())

    def _answer(self) -> Any:
        if isinstance(answer := pickle.load(self._answers), HostFailure):
            log.debug("The ray engine failed\n%s", answer.trace)
            raise StewardError(answer.message)
        return answer


@contextmanager
def open_cluster(_: None) -> Iterator[Cluster]:
    has_joined = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    if not has_joined and os.environ.get("RAY_ADDRESS", "local") in ("", "local"):
        with _local_cluster() as local:
            yield local
        return
    with environment(**NO_USAGE_REPORTS):
        from cluedin_steward.engines.ray_session import ray_session

        with ray_session() as cluster:
            yield cluster


@contextmanager
def _local_cluster() -> Iterator[LocalRay]:
    command = [sys.executable, "-c", _HOST, *map(str, sys.path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        assert host.stdin and host.stdout
        try:
            yield LocalRay(host.stdin, host.stdout)
        except BaseException:
            # It may be in the middle of a wave. Windows can only end it at once.
            host.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            host.communicate()
            raise
