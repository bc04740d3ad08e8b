"""Writes an XLSX file from start to end, which is all that Databricks volumes allow."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError


@contextmanager
def new_workbook(path: Path) -> Iterator[Workbook]:
    """A workbook that is packed in memory and then written to the file. Failures are OSErrors.

    Writing a zip file directly would go back to earlier bytes.
    """
    packed = BytesIO()
    with _scratch_folder(path) as scratch:
        workbook = Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        yield workbook
        try:
            workbook.close()
        except FileCreateError as error:
            # XlsxWriter leaves its zip file open, and it would complain when collected after `packed`.
            clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _scratch_folder(path: Path) -> "TemporaryDirectory[str]":
    try:
        return TemporaryDirectory(prefix="steward-", ignore_cleanup_errors=True)
    except OSError:  # a container may have no writable folder but the one for output
        return TemporaryDirectory(prefix=".steward-", dir=path.parent, ignore_cleanup_errors=True)
