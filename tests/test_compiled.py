import os
import subprocess
import sys

import pytest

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
    "print(run(10), len(run.stats.cache_hits))\n",
}


def test_cached_code_is_used_until_a_kernel_or_constant_that_it_holds_changes(tmp_path):
    def run_after(module, old, new):
        for name, text in MODULES.items():
            path = tmp_path / f"{name}.py"
            if not path.exists():
                path.write_text(text.format("from cluedin_steward.runtime.compiled import kernel\n"))
            elif name == module:
                path.write_text(path.read_text().replace(old, new))
        return subprocess.check_output([sys.executable, "-B", tmp_path / "outer.py"], text=True).strip()

    assert run_after(None, "", "") == "12 0"
    assert run_after("inner", "+", "+") == "12 1"
    assert run_after("inner", "+", "-") == "8 0"
    assert run_after("settings", "1", "3") == "4 0"
