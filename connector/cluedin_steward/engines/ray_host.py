"""The process that starts a local Ray cluster on loopback, and runs its caller's waves on it.

Ray decides as it is imported whether to listen beyond loopback, and the caller may have imported it already.
"""

import os
import pickle
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple

from cluedin_steward.engines.cluster import Cluster
from cluedin_steward.engines.failures import explained_failures
from cluedin_steward.engines.overrides import environment, neutral_main
from cluedin_steward.errors import StewardError
from cluedin_steward.workers import Outcome, Threads

NO_USAGE_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1"}
_SINGLE_MACHINE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


class HostFailure(NamedTuple):
    """An error as text, because Ray's own errors cannot be pickled."""

    message: str
    trace: str


def serve() -> None:
    """Answer with the number of workers, and then with the outcome of each wave, until the input ends."""
    signal.signal(signal.SIGINT, _interrupt_once)
    with suppress(KeyboardInterrupt, EOFError, pickle.UnpicklingError, BrokenPipeError), ExitStack() as stack:
        # Whatever Ray prints must not get among the answers.
        answers = stack.enter_context(os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        cluster = _outcome_of(stack.enter_context, _started_cluster())
        if isinstance(cluster, HostFailure):
            send(cluster, answers)
            return
        stack.callback(signal.signal, signal.SIGINT, signal.SIG_IGN)
        send(cluster.count, answers)
        while True:
            send(_outcome_of(cluster.run_shares, *pickle.load(sys.stdin.buffer)), answers)


def send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _interrupt_once(number: int, frame: object) -> None:
    """Ctrl-C comes from the terminal and again from the caller, and the second would stop the shutdown."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _outcome_of(function: Callable[..., Outcome], *arguments: object) -> Outcome | HostFailure:
    try:
        with explained_failures("ray"):
            return function(*arguments)
    except StewardError as error:
        return HostFailure(str(error), traceback.format_exc())


@contextmanager
def _started_cluster() -> Iterator[Cluster]:
    with neutral_main(), confined_to_loopback() as usual_proxies:
        from cluedin_steward.engines.ray_session import ray_session

        with ray_session(
            address="local",
            num_cpus=Threads().count,
            resources={"TPU": 0},
            include_dashboard=False,
            runtime_env={"env_vars": usual_proxies},
        ) as cluster:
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
        with environment(**proxies, **NO_USAGE_REPORTS, **_SINGLE_MACHINE):
            yield usual
