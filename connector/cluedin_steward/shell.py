"""Commands that we show, written as the user's shell reads them."""

import shlex
import subprocess
import sys


def command_line(*words: str) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def assignment(variable: str, value: object) -> str:
    """Sets an environment variable. On Windows this is for PowerShell."""
    if sys.platform == "win32":
        return "$env:{} = '{}'".format(variable, str(value).replace("'", "''"))
    return f"export {variable}={shlex.quote(str(value))}"
