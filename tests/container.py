"""Follows the Dockerfile and deploy/kubernetes.yaml step by step, without a container engine.

    sudo python -m tests.container

It needs Linux, nginx, and a python3 in /usr/bin with venv, and takes some minutes. The image's paths are put
under a temporary folder. The commands run as the image's user, who can write neither to the install nor to
the home folder. Every server listens on loopback.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import requests
import yaml

from cluedin_steward.simulator import Simulator
from cluedin_steward.simulator.made_up import customers
from tests.support.proxy import free_port, nginx, wait_for_port
from tests.support.runs import read_csv

ROOT = Path(__file__).parents[1]
KEYS = {"proxy-secret": "the-secret-of-the-proxy", "api-key": "the-key-of-the-service"}
ACCOUNTS = {"finance": "one", "sales": "two"}
_PATHS = re.compile(r"(?<![\w./-])/(?:opt/steward|data|job|secret|tmp)\b")


class Image:
    """The Dockerfile's steps, done under `root`."""

    def __init__(self, root):
        self.root, self.ports = root, {port: str(free_port()) for port in ("8400", "8410")}
        self.env = {"PATH": "/usr/sbin:/usr/bin:/bin", "HOME": str(root / "home")}
        for folder in ("home", "job", "secret"):
            (root / folder).mkdir()
        for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
            if line and not line.startswith(("#", "FROM ")):
                step, _, rest = line.partition(" ")
                getattr(self, f"_{step.lower()}")(self.placed(rest))

    def placed(self, text):
        text = re.sub(r"\b84[01]0\b", lambda port: self.ports[port[0]], text.replace("0.0.0.0", "127.0.0.1"))
        return _PATHS.sub(lambda path: f"{self.root}{path[0]}", text)

    def start(self, container):
        """Like a container, it has an empty /tmp of its own."""
        scratch = Path(tempfile.mkdtemp(dir=self.root))
        os.chown(scratch, *self.user)
        env = {name: text.replace(f"{self.root}/tmp", str(scratch)) for name, text in self.env.items()}
        for entry in container.get("env", ()):
            secret = entry.get("valueFrom", {}).get("secretKeyRef")
            env[entry["name"]] = KEYS[secret["key"]] if secret else self.placed(entry["value"])
        words = container.get("command", self.entrypoint) + container.get("args", [])
        with (self.root / "log").open("a") as log:
            account = {"user": self.user[0], "group": self.user[1], "extra_groups": []}
            options = {
                "env": env | {"TMPDIR": str(scratch)},
                "cwd": self.workdir,
                "stdout": log,
                "stderr": log,
            }
            return subprocess.Popen(list(map(self.placed, words)), **options, **account)

    def _env(self, settings):
        self.env |= dict(each.replace("$PATH", self.env["PATH"]).split("=") for each in shlex.split(settings))

    def _copy(self, places):
        target = Path(places.split()[1])
        target.mkdir(parents=True)
        for name in re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text()):
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(ROOT / name, target)
        (target / "deploy/steward").write_text(self.placed((target / "deploy/steward").read_text()))

    def _run(self, command):
        # pip takes its settings from the caller's environment and home folder.
        env = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"} | self.env
        subprocess.run(command, shell=True, check=True, env=env | {"HOME": str(Path.home())})

    def _user(self, ids):
        self.user = tuple(map(int, ids.split(":")))

    def _workdir(self, folder):
        self.workdir = folder

    def _entrypoint(self, words):
        self.entrypoint = json.loads(words)


def example():
    """The example's containers by name, and the settings of its proxy."""
    parts = {part["kind"]: part for part in yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())}
    pods = [parts["Deployment"]["spec"], parts["CronJob"]["spec"]["jobTemplate"]["spec"]]
    lists = (pod["template"]["spec"].get(key, ()) for pod in pods for key in ("initContainers", "containers"))
    (settings,) = parts["ConfigMap"]["data"].values()
    return {each["name"]: each for containers in lists for each in containers}, settings


def follow_the_example(image, stack):
    (containers, settings), root, records = example(), image.root, customers(2000)[0]
    cluedin = stack.enter_context(Simulator(records, "/Customer"))
    (root / "secret/context.json").write_text(json.dumps(cluedin.context))
    shutil.copy(ROOT / "config/customers.yaml", root / "job")
    assert image.start(containers["first-run"]).wait() == 0
    assert not cluedin.values("dedup.customers")

    for name, port in zip(("review", "look-up"), image.ports.values(), strict=True):
        server = stack.enter_context(image.start(containers[name]))
        stack.callback(server.terminate)
        wait_for_port(int(port), server)
    location = re.search(r"(?s)location .*?\n    \}", image.placed(settings))[0]
    proxy = stack.enter_context(
        nginx(location.replace("${STEWARD_PROXY_SECRET}", KEYS["proxy-secret"]), ACCOUNTS)
    )

    def review(account, path, **message):
        reply = requests.post(f"{proxy}/review/{path}", json=message, auth=account, timeout=60)
        reply.raise_for_status()
        return reply.json()

    def entity_of(id):
        record = (
            pd.read_parquet(root / "data/out/linked-records.parquet")
            .set_index("id")
            .loc[id]
            .dropna()
            .to_dict()
        )
        address, key = f"http://127.0.0.1:{image.ports['8410']}/look-up", f"Bearer {KEYS['api-key']}"
        reply = requests.post(address, json={"record": record}, headers={"Authorization": key}, timeout=60)
        return next(found["ids"] for found in reply.json()["candidates"] if id in found["ids"])

    joined = []
    for account in ACCOUNTS.items():
        screen = review(account, "look")
        review(account, "answer", case=screen["case"], answer="same")
        joined.append(screen["case"]["records"])
    assert not any(other in entity_of(one) for one, other in joined)
    assert read_csv(root / "data/decisions.csv")["who"].tolist() == list(ACCOUNTS)

    assert image.start(containers["night"]).wait() == 0
    time.sleep(3)
    labels = cluedin.values("dedup.customers")
    assert all(labels[one] == labels[other] and other in entity_of(one) for one, other in joined)
    assert "A newer run" in review(account, "look", session_id=screen["session_id"])["notice"]
    assert len(read_csv(root / "data/out/history.csv")) == 2

    scored = {"args": ["match", "/data/out/linked-records.parquet", "--out", "/data/scored"]}
    assert image.start(scored).wait() == 0
    compiled = {file.name for file in (root / "opt/steward/kernels").rglob("*.nbc")}
    again = {file.name for file in root.glob("tmp*/**/*.nbc")} - compiled
    assert not again, f"These were compiled outside the image: {sorted(again)}"
    assert not any(secret in (root / "log").read_text() for secret in KEYS.values())
    print(f"The example works, and compiled nothing beyond the image's {len(compiled)} kernels.")


def main():
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        Path(name).chmod(0o755)
        image = Image(Path(name))
        stack.callback(lambda: print((image.root / "log").read_text()))
        follow_the_example(image, stack)


if __name__ == "__main__":
    main()
