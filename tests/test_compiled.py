import json
import os
import subprocess
import sys

import pytest

from cluedin_steward.runtime import precompiling
from tests.support.engines import ROOT

KERNEL = """
from cluedin_steward.runtime.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


@pytest.mark.parametrize(("mode", "is_cached"), [(0o700, True), (0o777, False)])
def test_with_no_writable_install_or_home_only_a_private_temporary_folder_is_used(tmp_path, mode, is_cached):
    # Files where folders should be: unlike permissions, that stops root too.
    for blocked in ("__pycache__", "home"):
        (tmp_path / blocked).touch()
    (tmp_path / "job.py").write_text(KERNEL)
    cache = tmp_path / "tmp" / f"cluedin-steward-{os.getuid()}"
    cache.mkdir(parents=True)
    cache.chmod(mode)
    env = {
        name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    }
    env |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(cache.parent)}
    assert subprocess.check_output([sys.executable, tmp_path / "job.py"], env=env, text=True) == "42\n"
    assert any(cache.iterdir()) == is_cached


MODULES = {
    "settings": "STEP = 1\n",
    "inner": "{}from settings import STEP\n\n@kernel\ndef step(x):\n    return x + STEP\n",
    "middle": "{}import inner\n\n@kernel\ndef twice(x):\n    return inner.step(inner.step(x))\n",
    "outer": "{}from middle import twice\n\n@kernel\ndef run(x):\n    return twice(x)\n\n"
    "print(run(10), len(dispatchers['__main__.run'].stats.cache_hits))\n",
}


def test_cached_code_is_used_until_a_kernel_or_constant_that_it_holds_changes(tmp_path):
    def run_after(module, old, new):
        for name, text in MODULES.items():
            path = tmp_path / f"{name}.py"
            if not path.exists():
                path.write_text(text.format("from cluedin_steward.runtime.compiled import *\n"))
            elif name == module:
                path.write_text(path.read_text().replace(old, new))
        return subprocess.check_output([sys.executable, "-B", tmp_path / "outer.py"], text=True).strip()

    assert run_after(None, "", "") == "12 0"
    assert run_after("inner", "+", "+") == "12 1"
    assert run_after("inner", "+", "-") == "8 0"
    assert run_after("settings", "1", "3") == "4 0"


def test_the_log_says_once_why_a_run_waits_and_only_if_it_does(tmp_path):
    script = tmp_path / "job.py"
    script.write_text(f"import logging\nlogging.basicConfig(level='INFO')\n{KERNEL}double(0.5)\n")
    logs = [subprocess.run([sys.executable, script], capture_output=True, text=True).stderr for _ in range(2)]
    assert [log.count("Compiling the matcher") for log in logs] == [1, 0]


def test_the_list_of_a_scored_runs_kernels_is_up_to_date():
    def comparable(kernels):  # Which arrays are read-only depends on the release of pandas.
        return {
            name: {json.dumps(signature).replace(" read-only", "") for signature in signatures}
            for name, signatures in kernels.items()
        }

    used = subprocess.check_output([sys.executable, "-m", "tests.support.kernel_list"], cwd=ROOT)
    remedy = "Run: python -m tests.support.kernel_list > connector/cluedin_steward/runtime/precompiling.json"
    assert comparable(precompiling.listed()) == comparable(json.loads(used)), remedy


FIRST_RUN = """
import subprocess, sys
import cluedin_steward as steward
from cluedin_steward.runtime import compiled, precompiling

precompiling.usable_cores = lambda: 2
helpers, start = [], subprocess.Popen
subprocess.Popen = lambda *words, **options: helpers.append(start(*words, **options)) or helpers[-1]
name = "cluedin_steward.matcher.grouping.forest.roots"
kernels = {name: precompiling.listed()[name], "cluedin_steward.gone.kernel": [["int64"]]}
precompiling.listed = lambda: kernels
shorten = f"as precompiling; precompiling.listed = lambda: {kernels};"
precompiling._HELPER = precompiling._HELPER.replace("as precompiling;", shorten)

try:
    steward.match("no-such-file.csv")
except steward.InputError:
    print([helper.wait() for helper in helpers])

import numpy
from cluedin_steward.matcher.grouping.forest import roots
print(roots(numpy.int32([0, 0, 1])).tolist(), len(compiled.dispatchers[name].stats.cache_hits))
"""


def test_a_helper_compiles_for_the_first_scored_run_alone(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_RUN], env=env, text=True) for _ in range(2)]
    assert [run.splitlines() for run in runs] == [["[0]", "[0, 0, 0] 1"], ["[]", "[0, 0, 0] 1"]]
