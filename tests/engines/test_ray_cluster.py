import ipaddress
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from urllib.parse import urlsplit

import pytest

from cluedin_steward.engines import open_engine, ray_cluster
from tests.support.engines import SharesWorkOut, importable_on_workers, variable

psutil = pytest.importorskip("psutil")
ray = pytest.importorskip("ray")


def running(processes):
    return [process for process in processes if process.status() != "zombie"]


def ray_processes():
    (host,) = (
        child for child in running(psutil.Process().children()) if "ray_cluster" in str(child.cmdline())
    )
    return running([host, *host.children(recursive=True)])


@pytest.fixture(scope="module")
def engine():
    """One local cluster for all the tests, as each takes seconds to start."""
    with pytest.MonkeyPatch.context() as patch, importable_on_workers():
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("no_proxy", "*")
        on_terminate = signal.getsignal(signal.SIGTERM)
        with open_engine("ray") as cluster:
            assert signal.getsignal(signal.SIGTERM) == on_terminate
            patch.setattr(ray_cluster, "local_cluster", lambda: nullcontext(cluster))
            yield "ray"
            started = ray_processes()
    assert not ray.is_initialized()
    assert running(psutil.wait_procs(started, timeout=10)[1]) == []


class TestRay(SharesWorkOut):
    test_a_worker_with_other_code_is_refused = None  # The driver of a local cluster is another process.


def test_a_local_cluster_listens_on_loopback_alone(engine):
    addresses = set()
    for process in ray_processes():
        with suppress(psutil.Error):
            addresses |= {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"}
    assert addresses
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)


def test_only_the_workers_of_a_local_cluster_can_use_plain_http(engine):
    (server,) = (each.environ() for each in ray_processes() if "dashboard.py" in str(each.cmdline()))
    assert server["RAY_USAGE_STATS_ENABLED"] == "0"
    assert (urlsplit(server["http_proxy"]).hostname, server["no_proxy"]) == (
        "127.0.0.1",
        "127.0.0.1,localhost",
    )
    with open_engine(engine) as workers:
        assert list(workers.map(variable, None, ["no_proxy"])) == ["*"]


def test_a_cluster_that_the_program_has_joined_is_used_and_left_running():
    script = """
import operator, pytest
from cluedin_steward import InputError
from cluedin_steward.engines import flow, open_engine
from cluedin_steward.engines.ray_cluster import confined_to_loopback

with confined_to_loopback():
    import ray

    ray.init("local", num_cpus=3, resources={"TPU": 0}, include_dashboard=False)
    with open_engine("ray") as workers:
        print(workers.count, list(workers.map(operator.add, 1, range(2))))
    flow.source_digest = lambda: "another"
    with pytest.raises(InputError, match="has another version"), open_engine("ray") as workers:
        list(workers.map(operator.add, 1, range(2)))
    print(ray.is_initialized())
    ray.shutdown()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert done.stdout.splitlines()[-2:] == ["3 [1, 2]", "True"], done.stderr
