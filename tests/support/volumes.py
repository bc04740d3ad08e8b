"""A volume that is mounted from object storage."""

import errno
from pathlib import Path


def refuse_appends(monkeypatch):
    opened = Path.open

    def without_appends(self, mode="r", *arguments, **options):
        if "a" in mode:
            raise OSError(errno.EOPNOTSUPP, "Operation not supported")
        return opened(self, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", without_appends)


def refuse_locks(monkeypatch, number=errno.ENOSYS):
    def refuse(*arguments):
        raise OSError(number, "No locks available")

    monkeypatch.setattr("fcntl.flock", refuse)
