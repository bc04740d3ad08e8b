import os
import subprocess
import sys
import threading

import pytest

from cluedin_steward.loader.files import read_table
from cluedin_steward.publisher.table_files import write_table
from tests.support.runs import named

PEOPLE = named(a="Ann", b="Bo")
WITH_NO_ROOM = """
import resource, signal, sys, pandas
from cluedin_steward import InputError
from cluedin_steward.publisher.table_files import write_table
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
for rows in (2, 2000):
    try:
        write_table(pandas.DataFrame({"id": list(map(str, range(rows)))}), sys.argv[1])
    except InputError as error:
        print(error)
"""


def test_a_replaced_file_keeps_its_permissions_and_the_link_to_it(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(mode=0o640)
    link.symlink_to(real)
    write_table(PEOPLE, link)
    assert (link.is_symlink(), real.stat().st_mode & 0o777, len(read_table(real))) == (True, 0o640, 2)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX pipes")
def test_a_workbook_is_written_without_going_back(tmp_path):
    """A pipe, like a Databricks volume, takes bytes only in order."""
    pipe, copy = tmp_path / "pipe.xlsx", tmp_path / "copy.xlsx"
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: copy.write_bytes(pipe.read_bytes()), daemon=True)
    reader.start()
    write_table(PEOPLE, pipe)
    reader.join(10)
    assert list(read_table(copy)["fullName"]) == ["Ann", "Bo"]


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX limits")
def test_a_workbook_that_does_not_fit_leaves_the_old_one_and_prints_no_traceback(tmp_path):
    path = tmp_path / "people.xlsx"
    path.write_text("old")
    ran = subprocess.run([sys.executable, "-B", "-c", WITH_NO_ROOM, path], capture_output=True, text=True)
    assert (ran.stdout.count("cannot be written"), ran.stderr) == (2, "")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
