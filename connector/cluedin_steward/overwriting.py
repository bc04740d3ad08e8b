"""The rule that no command writes over one of its own inputs."""

import os
from collections.abc import Iterable
from pathlib import Path

from cluedin_steward.errors import InputError


def named_files(*sources: object) -> tuple[Path, ...]:
    """Those of a command's sources that are paths. A frame, a dict or None names no file."""
    return tuple(
        Path(source).expanduser().absolute() for source in sources if isinstance(source, str | os.PathLike)
    )


def refuse_to_overwrite(outputs: Iterable[Path | None], inputs: Iterable[object]) -> None:
    """Call this before anything is written. The file in CLUEDIN_CONTEXT is always an input."""
    protected = named_files(*inputs, os.environ.get("CLUEDIN_CONTEXT", "").strip().strip('"') or None)
    for output in named_files(*outputs):
        for file in protected:
            if _is_the_same_file(output, file):
                raise InputError(
                    f"The output would replace the input file {file}. Choose another place for one of them."
                )


def _is_the_same_file(one: Path, other: Path) -> bool:
    """Through links and in any case of letters. A decisions file that is not there yet counts too."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return "\0" not in str(other) and os.path.realpath(one) == os.path.realpath(other)
