"""Numbers, times and commands, as our files and messages write them."""

import shlex
import subprocess
import sys
from datetime import datetime, timezone


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """A share in percent. It is rounded to 0% or 100% only if it is exactly that."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def readable(when: str) -> str:
    """A time of `now`, to the minute."""
    return f"{when[:16].replace('T', ' ')} UTC" if when else ""


# Commands that we show, written as the user's shell reads them.


def command_line(*words: str) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def assignment(variable: str, value: object) -> str:
    """Sets an environment variable. On Windows this is for PowerShell."""
    if sys.platform == "win32":
        return "$env:{} = '{}'".format(variable, str(value).replace("'", "''"))
    return f"export {variable}={shlex.quote(str(value))}"
