"""Tasks on Ray. A local cluster is started by a process of its own, which runs the tasks for its caller.

Ray decides as it is imported whether to listen beyond loopback, and the caller may have imported it already.
"""

import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NamedTuple

from cluedin_steward.engines import environment, neutral_main
from cluedin_steward.engines.flow import Cluster, dumps, explained_failures, for_workers, perform
from cluedin_steward.errors import StewardError
from cluedin_steward.runtime.progress import log
from cluedin_steward.runtime.workers import Outcome, Threads

# Not through multiprocessing, which the tasks of some schedulers may not use.
_HOST = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_NO_USAGE_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0"}
_SINGLE_MACHINE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


class LocalRay(Cluster):
    """A cluster that another process has started."""

    name = "ray"

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers
        self._count = self._answer()

    @property
    def count(self) -> int:
        return int(self._count)

    def _ask(self, work: bytes, inputs: Sequence[Any]) -> Iterable[bytes]:
        _send((work, inputs), self._requests)
        return list(self._answer())

    def _answer(self) -> Any:
        if isinstance(answer := pickle.load(self._answers), _HostFailure):
            log.debug("The ray engine failed\n%s", answer.trace)
            raise answer.error
        return answer


@contextmanager
def open_cluster(_: None) -> Iterator[Cluster]:
    has_joined = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    if not has_joined and os.environ.get("RAY_ADDRESS", "local") in ("", "local"):
        with local_cluster() as local:
            yield local
        return
    with environment(**_NO_USAGE_REPORTS), _session() as cluster:
        yield cluster


@contextmanager
def local_cluster() -> Iterator[LocalRay]:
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


class RayCluster(Cluster):
    """It has no frames, so a step's input is a list from the driver."""

    name = "ray"

    def __init__(self, ray: Any) -> None:
        self._ray, self._run = ray, ray.remote(for_workers(_reports))

    @property
    def count(self) -> int:
        return max(int(self._ray.cluster_resources().get("CPU", 0)), 1)

    def _ask(self, work: bytes, inputs: Sequence[Any]) -> Iterable[bytes]:
        shared = self._ray.put(work)
        tasks = [self._run.remote(shared, key, dumps(value)) for key, value in enumerate(inputs[0])]
        return [content for reports in self._ray.get(tasks) for content in reports]


def _reports(work: bytes, key: int, value: bytes) -> list[bytes]:
    return [content for *_, content in perform(work, key, [[pickle.loads(value)]])]


@contextmanager
def _session(**options: Any) -> Iterator[RayCluster]:
    """The cluster that this process has joined, or else one that `ray.init` gives until the block ends."""
    import ray

    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        yield RayCluster(ray)


class _HostFailure(NamedTuple):
    """Ray's own errors cannot be pickled, so the cause travels as text."""

    error: StewardError
    trace: str


def serve() -> None:
    """Answer with the number of workers, and then with the outcome of each wave, until the input ends."""
    signal.signal(signal.SIGINT, _interrupt_once)
    with suppress(KeyboardInterrupt, EOFError, pickle.UnpicklingError, BrokenPipeError), ExitStack() as stack:
        # Whatever Ray prints must not get among the answers.
        answers = stack.enter_context(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        cluster = _outcome_of(stack.enter_context, _started_cluster())
        if isinstance(cluster, _HostFailure):
            _send(cluster, answers)
            return
        stack.callback(signal.signal, signal.SIGINT, signal.SIG_IGN)
        _send(cluster.count, answers)
        while True:
            _send(_outcome_of(cluster._ask, *pickle.load(sys.stdin.buffer)), answers)


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _interrupt_once(number: int, frame: object) -> None:
    """Ctrl-C comes from the terminal and again from the caller, and the second would stop the shutdown."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _outcome_of(function: Callable[..., Outcome], *arguments: object) -> Outcome | _HostFailure:
    try:
        with explained_failures("ray"):
            return function(*arguments)
    except StewardError as error:
        return _HostFailure(error, traceback.format_exc())


@contextmanager
def _started_cluster() -> Iterator[Cluster]:
    options = {"address": "local", "num_cpus": Threads().count, "resources": {"TPU": 0}}
    with (
        neutral_main(),
        confined_to_loopback() as usual_proxies,
        _session(**options, include_dashboard=False, runtime_env={"env_vars": usual_proxies}) as cluster,
    ):
        yield cluster


@contextmanager
def confined_to_loopback() -> Iterator[dict[str, str]]:
    """The environment in which to import and start Ray. Gives the user's proxy settings, for the workers.

    Even with usage reporting off, Ray asks the clouds' metadata addresses where it is, and has no switch for
    that. So its proxy for plain HTTP is a loopback port that refuses every connection.
    """
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxies = {
            "http_proxy": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "no_proxy": "127.0.0.1,localhost",
        }
        proxies |= {name.upper(): value for name, value in proxies.items()}
        usual = {name: os.environ.get(name, os.environ.get(name.swapcase(), "")) for name in proxies}
        with environment(**proxies, **_NO_USAGE_REPORTS, **_SINGLE_MACHINE):
            yield usual
