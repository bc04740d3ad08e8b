"""Parquet files and Arrow tables -> columns of text."""

import re
from pathlib import Path

import pyarrow as pa

from cluedin_steward.errors import InputError
from cluedin_steward.loader.cell_text import NamedColumns, column_text
from cluedin_steward.loader.file_limits import check_column_count, check_unpacked_size

_UNNAMED_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(data: bytes, path: Path) -> NamedColumns:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(arrow_copy(data)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_column_count(path, file.metadata.num_columns)
        check_unpacked_size(path, len(data), sum(group.total_byte_size for group in groups))
        return table_columns(file.read())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is truncated, damaged or not Parquet ({error}). Export it again.") from None


def table_columns(table: pa.Table) -> NamedColumns:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    named = zip(table.column_names, table.columns, strict=True)
    return [
        (name.strip(), column_text(column))
        for name, column in named
        if not _UNNAMED_PANDAS_INDEX.fullmatch(name)
    ]


# Hands a file's bytes to Arrow's threaded readers.


def arrow_copy(data: bytes, start: int = 0) -> pa.Buffer:
    """A copy in Arrow's own memory.

    A reader's thread may be the last to let go of its input. Releasing Python's bytes needs the GIL, and
    asking for that while Python exits aborts the process.
    """
    copy = pa.allocate_buffer(len(data) - start)
    with pa.FixedSizeBufferWriter(copy) as writer:
        writer.write(memoryview(data)[start:])
    return copy
