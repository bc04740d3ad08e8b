"""Dask and Spark on three hosts: a driver and two workers, each in a network namespace of its own.

    python -m tests.engines.hosts [dask] [spark]

Needs root on Linux, and iproute2. The hosts have no route to anything else. Each worker has its own copy of
the package, compiles its own kernels, and sees none of the others' folders, nor the checkout's code.
"""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest

import cluedin_steward as steward
from cluedin_steward.engines import flow
from cluedin_steward.job import Score
from cluedin_steward.runtime.progress import log
from cluedin_steward.simulator.made_up import customers
from tests.support.engines import ROOT, RULES, assert_same, assert_same_rows, spark_frame

ADDRESSES = {"driver": "10.77.0.1", "one": "10.77.0.2", "two": "10.77.0.3"}
DRIVER = ADDRESSES["driver"]
EARLIER_RELEASE = "60f609e"
PACKAGE = Path(steward.__file__).parent
ENTER = """
hostname "$1"; mount --bind "$2/hosts" /etc/hosts; mount --bind "$2/$1" "$2"
mount -t tmpfs none "$3/connector"; cd "$2"; shift 3; exec "$@"
"""


class Hosts:
    def __init__(self, folder):
        self.folder = folder

    def namespace(self, host):
        return f"{self.folder.name}-{host}"

    def ip(self, host, words):
        subprocess.run(["ip", "-n", self.namespace(host), *words.split()], check=True)

    @contextmanager
    def connected(self):
        names = "".join(f"{address} {host}\n" for host, address in ADDRESSES.items())
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost\n{names}")
        with ExitStack() as stack:
            for host, address in ADDRESSES.items():
                (self.folder / host).mkdir()
                subprocess.run(["ip", "netns", "add", self.namespace(host)], check=True)
                stack.callback(subprocess.run, ["ip", "netns", "delete", self.namespace(host)])
                stack.callback(self.kill, host)
                if host == "driver":
                    self.ip(host, "link add eth0 type bridge")
                else:
                    self.ip("driver", f"link add {host} type veth peer eth0 netns {self.namespace(host)}")
                    self.ip("driver", f"link set {host} master eth0 up")
                for words in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
                    self.ip(host, words)
            yield self

    def install(self, host, release):
        """The checkout's package, a release's, or None."""
        target = self.folder / host / PACKAGE.name
        shutil.rmtree(target, ignore_errors=True)
        if release == "checkout":
            shutil.copytree(PACKAGE, target, ignore=shutil.ignore_patterns("__pycache__"))
        elif release:
            archive = subprocess.check_output(["git", "-C", ROOT, "archive", f"{release}:connector"])
            subprocess.run(["tar", "-x", "-C", target.parent], input=archive, check=True)

    def start(self, host, *command):
        """On the host, this folder is replaced by the host's own part of it."""
        folders = dict.fromkeys(("HOME", "TMPDIR", "NUMBA_CACHE_DIR", "SPARK_LOCAL_DIRS"), str(self.folder))
        variables = {"PATH": os.environ["PATH"], "PYTHONPATH": str(self.folder), **folders}
        variables |= {"SPARK_LOCAL_IP": ADDRESSES[host], "PYSPARK_PYTHON": sys.executable}
        enter = [
            "ip",
            "netns",
            "exec",
            self.namespace(host),
            "unshare",
            "--mount",
            "--uts",
            "sh",
            "-ec",
            ENTER,
        ]
        with (self.folder / f"{host}.log").open("a") as file:
            arguments = [*enter, "sh", host, self.folder, ROOT, *command]
            return subprocess.Popen(arguments, env=variables, stdout=file, stderr=file)

    def kill(self, host):
        while found := subprocess.check_output(["ip", "netns", "pids", self.namespace(host)]).split():
            for process in found:
                with suppress(ProcessLookupError):
                    os.kill(int(process), signal.SIGKILL)


class Dask:
    scheduler = (sys.executable, "-m", "distributed.cli.dask_scheduler", "--host", DRIVER, "--no-dashboard")
    worker = (sys.executable, "-m", "distributed.cli.dask_worker", f"{DRIVER}:8786", "--nthreads", "1")

    def __init__(self):
        from distributed import Client

        self.handle = Client(f"{DRIVER}:8786", timeout=120)

    def workers(self):
        return len(self.handle.nthreads())

    def frame(self, records):
        import dask.dataframe as dd

        return dd.from_pandas(records, npartitions=4, sort=False)

    def to_pandas(self, frame):
        return frame.compute()


class Spark:
    def __init__(self):
        from pyspark.sql import SparkSession

        settings = {"spark.driver.host": DRIVER, "spark.ui.enabled": "false", "spark.log.level": "OFF"}
        settings |= {"spark.ui.showConsoleProgress": "false"}
        self.handle = SparkSession.builder.master(f"spark://{DRIVER}:7077").config(map=settings).getOrCreate()

    def workers(self):
        return len(self.handle.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) - 1

    def frame(self, records):
        return spark_frame(self.handle, records, 4)

    def to_pandas(self, frame):
        return pd.DataFrame(frame.collect(), columns=frame.columns)


def commands_of(engine, folder):
    """Those of the scheduler and of a worker."""
    if engine == "dask":
        return Dask.scheduler, Dask.worker
    import pyspark

    launch, deploy = Path(pyspark.__path__[0], "bin", "spark-class"), "org.apache.spark.deploy"
    sizes = "--cores", "1", "--memory", "1g", "--work-dir", folder
    return (
        (launch, f"{deploy}.master.Master", "--host", DRIVER),
        (launch, f"{deploy}.worker.Worker", f"spark://{DRIVER}:7077", *sizes),
    )


@contextmanager
def during(step, action):
    """Act just after the step has begun."""
    timer = threading.Timer(0.1, action)

    def watch(record):
        if record.args == (step,) and timer.ident is None:
            timer.start()

    log.setLevel(logging.DEBUG)
    log.addFilter(watch)
    try:
        yield
    finally:
        log.removeFilter(watch)
    timer.join()


def drive(name, hosts):
    scheduler, worker = commands_of(name, hosts.folder)

    def wait_for_workers(count):
        deadline = time.monotonic() + 300
        while engine.workers() != count:
            assert time.monotonic() < deadline, f"There are not {count} workers."
            time.sleep(0.5)

    def restart(release, names=("two",)):
        for host in names:
            hosts.kill(host)
        wait_for_workers(2 - len(names))
        for host in names:
            hosts.install(host, release)
            hosts.start(host, *worker)
        wait_for_workers(2)

    def passed(what):
        print(f"{name}: {what}", flush=True)

    hosts.start("driver", *scheduler)
    for _ in range(600):
        with suppress(OSError), socket.create_connection((DRIVER, 8786 if name == "dask" else 7077)):
            break
        time.sleep(0.2)
    engine = {"dask": Dask, "spark": Spark}[name]()
    flow.ROWS_IN_A_PART = 4000
    records, job = customers(20_000)[0], steward.load_job(RULES).model_copy(update={"score": Score()})
    local = steward.match(records, job)
    restart("checkout", ["one", "two"])

    found = steward.match(engine.frame(records), job)
    assert_same(found, local)
    assert_same_rows(engine.to_pandas(found.golden()), local.golden())
    assert_same(steward.match(records, job, engine=engine.handle), local)
    assert all(any((hosts.folder / host).rglob("*.nbc")) for host in ("one", "two"))
    passed(f"{local.summary['groups']} groups, as on one machine, from its own frame and from pandas")

    for step, table in (("_weigh", engine.frame(records)), ("_run_share", records)):
        with during(step, lambda: hosts.kill("two")):
            assert_same(steward.match(table, job, engine=engine.handle), local)
        assert engine.workers() == 1
        passed(f"the same with a worker killed during {step}")
        restart("checkout")

    for release, words in ((EARLIER_RELEASE, "another version of"), (None, "no")):
        restart("checkout", ["one"])
        # A pandas frame makes so few tasks that one sound worker may get them all.
        for host, table in (("two", engine.frame(records)), ("one", records)):
            restart(release, [host])
            with pytest.raises(steward.InputError, match=f"A worker on (two|{host}) has {words} ") as raised:
                steward.match(table, job, engine=engine.handle)
        passed(raised.value)


def check(name):
    with tempfile.TemporaryDirectory(prefix="steward") as folder, Hosts(Path(folder)).connected() as hosts:
        driver = [sys.executable, "-m", __spec__.name, "--drive", name, folder]
        inside = ["ip", "netns", "exec", hosts.namespace("driver"), "unshare", "--mount", "sh", "-ec"]
        enter = 'mount --bind "$0/hosts" /etc/hosts; exec "$@"'
        variables = os.environ | {"SPARK_LOCAL_IP": DRIVER, "PYSPARK_PYTHON": sys.executable}
        if subprocess.run([*inside, enter, folder, *driver], env=variables).returncode:
            sys.exit("\n".join(file.read_text()[-3000:] for file in Path(folder).glob("*.log")))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--drive"]:
        drive(sys.argv[2], Hosts(Path(sys.argv[3])))
    else:
        for name in sys.argv[1:] or ("dask", "spark"):
            check(name)
