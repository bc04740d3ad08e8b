"""Reads and writes summary.json, also after a failure and on a full disk."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from cluedin_steward.atomic import replacing
from cluedin_steward.errors import HeldForApprovalError, SafeguardError, StewardError, exit_code_of


def read_summary(path: Path) -> dict[str, Any]:
    """Empty if there is no such file, or if it is not one of ours."""
    try:
        summary = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return summary if isinstance(summary, dict) and "outcome" in summary else {}


def write_summary(summary: dict[str, Any], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def write_failure(error: BaseException, started: str, last: dict[str, Any], path: Path) -> None:
    """Write the `last` summary again, with how the run that began at `started` has ended."""
    if not last and path.exists():
        return  # not ours
    outcome = "stopped" if isinstance(error, KeyboardInterrupt | SafeguardError) else "failed"
    ending = {
        "started": started,
        "outcome": "held_for_approval" if isinstance(error, HeldForApprovalError) else outcome,
        "exit_code": exit_code_of(error),
        # Only our own messages are known to hold no secrets.
        "error": str(error) if isinstance(error, StewardError) else type(error).__name__,
        "files_from": last.get("files_from", last.get("started")),
    }
    try:
        write_summary(last | ending, path)
    except OSError:
        _squeeze_in(last, ending, path)


def _squeeze_in(last: dict[str, Any], ending: dict[str, Any], path: Path) -> None:
    """Writes a failed run's summary over the old one, in place.

    On a full disk, the old summary's own space is all there is. It must not go on saying `done`.
    """
    essentials = {key: last[key] for key in ("files", "sample", "against") if key in last}
    for summary in (last | ending, essentials | ending):
        with suppress(OSError), path.open("r+b") as file:
            file.write(json.dumps(summary, separators=(",", ":")).encode())
            file.truncate()
            return
    path.unlink(missing_ok=True)
