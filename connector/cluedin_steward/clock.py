"""The time, as the files that we write give it."""

from datetime import datetime, timezone


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def readable(when: str) -> str:
    """A time of `now`, to the minute."""
    return f"{when[:16].replace('T', ' ')} UTC" if when else ""
