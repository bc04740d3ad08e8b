"""Two Unix accounts that share a folder."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import cluedin_steward as steward
from cluedin_steward.publisher.folder import open_folder
from tests.support.runs import SAME_NAME, named

pytestmark = pytest.mark.skipif(
    not hasattr(os, "setresuid") or os.geteuid() != 0, reason="Only root on Linux can act as other accounts."
)
ONE, OTHER, TEAM = 61001, 61002, 61003


@contextmanager
def acting_as(account):
    groups, group, umask = os.getgroups(), os.getgid(), os.umask(0o022)
    os.setgroups([TEAM])
    os.setresgid(account, account, group)
    os.setresuid(account, account, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
        os.setresgid(group, group, group)
        os.setgroups(groups)
        os.umask(umask)


def work_in(folder, verdict="same"):
    steward.decide([("a", "b", verdict)], decisions=folder / "decisions.csv")
    result = steward.match(named(a="Ann", b="Ann"), SAME_NAME, decisions=folder / "decisions.csv")
    result.save(folder / "out", "golden")
    return result


@pytest.fixture
def shared(tmp_path):
    # Twice, to load all the code that a second run needs. The other accounts may be unable to read it.
    work_in(tmp_path)
    work_in(tmp_path, "different")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 0, TEAM)
        Path(folder).chmod(0o775)
        yield Path(folder)


@pytest.mark.parametrize("lock_mode", [0o666, 0o644])
def test_each_takes_over_from_the_other_and_waits_its_turn(shared, lock_mode):
    with acting_as(ONE):
        work_in(shared)
        for lock in shared.rglob(".*lock"):
            lock.chmod(lock_mode)
    with open_folder(shared / "out"), acting_as(OTHER), pytest.raises(steward.SafeguardError):
        work_in(shared)
    with acting_as(OTHER):
        assert work_in(shared, "different").summary["golden"]["moved_ids"] == 1
    with acting_as(ONE):
        assert len(work_in(shared).groups) == 2


def test_a_file_that_is_not_shared_is_named_as_the_cause(shared):
    with acting_as(ONE):
        work_in(shared)
        (shared / "decisions.csv").chmod(0o644)
    with (
        acting_as(OTHER),
        pytest.raises(steward.InputError, match=r"permission to .* write .*decisions\.csv"),
    ):
        work_in(shared, "different")
