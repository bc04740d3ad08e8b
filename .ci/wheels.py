"""Checks that the install needs no compiler, on each supported system and Python. Needs uv.

Like pip, the resolver takes the newest release that has either a wheel or source code.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import tomli

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.10", "3.11", "3.12", "3.13", "3.14")
SYSTEMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
OLDEST_MACOS = "13.0"
# numba left Intel Macs before it came to this Python.
UNSUPPORTED = {("x86_64-apple-darwin", "3.14")}
PURE_PYTHON = {"metaphone"}


def fault(system: str, python: str) -> str | None:
    target = ["--python-platform", system, "--python-version", python]
    resolved = subprocess.run(
        ["uv", "pip", "compile", "--quiet", "--format", "pylock.toml", *target, PROJECT],
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS},
        capture_output=True,
        text=True,
    )
    if resolved.returncode:
        return f"{system}, Python {python}: {resolved.stderr}"
    compiled = [
        f"{package['name']} {package['version']}"
        for package in tomli.loads(resolved.stdout)["packages"]
        if not package.get("wheels") and package["name"] not in PURE_PYTHON
    ]
    return f"{system}, Python {python}: no wheel for {', '.join(compiled)}" if compiled else None


def main() -> None:
    targets = [target for target in product(SYSTEMS, PYTHONS) if target not in UNSUPPORTED]
    with ThreadPoolExecutor(len(PYTHONS)) as pool:
        faults = [found for found in pool.map(fault, *zip(*targets, strict=True)) if found]
    if faults:
        sys.exit("\n".join([*faults, "Cap each such package for that system in pyproject.toml."]))
    print(f"No compiler is needed on any of {len(targets)} systems and Pythons.")


if __name__ == "__main__":
    main()
