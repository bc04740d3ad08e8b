"""How much a file may hold. Each limit is far above real data, and is checked before the memory is spent."""

from pathlib import Path

from cluedin_steward.errors import InputError

# A larger cell is more likely many rows that a stray quote has swallowed.
MAX_CELL_BYTES = 10_000_000
# A longer heading is a value, in a file that has no header.
MAX_HEADER_CHARACTERS = 10_000
# As many as a sheet of Excel has.
MAX_COLUMNS = 16_384
# Flattening is recursive, and must stay well within Python's stack.
MAX_NESTING = 32
# Empty cells take memory too, in a sheet and in flattened JSON. So a small file can ask for a great deal.
MAX_SHEET_CELLS = 50_000_000
MAX_FLATTENED_CELLS = 200_000_000
# A packed file may always grow to this size, and beyond it to this many times its own.
ALWAYS_UNPACKED_BYTES = 200_000_000
MAX_PACKING_RATIO = 100


def check_unpacked_size(path: Path, packed: int, unpacked: int) -> None:
    """Refuses a packed file that would fill the memory.

    Records shrink to between a third and a twentieth. A large file that shrank far more holds none.
    """
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed):
        raise InputError(
            f"{path} unpacks to over {ALWAYS_UNPACKED_BYTES // 10**6} MB and {MAX_PACKING_RATIO} times "
            "its size, which is the limit. If it does hold records, save them as a plain CSV file."
        )


def check_nesting(path: Path | str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_deep(path)


def too_deep(path: Path | str) -> InputError:
    return InputError(
        f"{path} is nested over {MAX_NESTING} levels deep, which is the limit. Flatten its records."
    )


def check_column_count(path: Path | str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{path} has over {MAX_COLUMNS:,} columns, which is the limit. "
            "Save it with a record on each row, and only the columns to compare."
        )
