"""The files that a user names: reading them, and never writing over them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.runtime.progress import log

_OPENING_FENCE = re.compile(r"```\w*(?=[\r\n])")


def read_bytes(path: Path, at_most: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(at_most)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. {_what_else_is_there(path)}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a file that you may read.") from None


def _what_else_is_there(path: Path) -> str:
    alike = [file.name for file in path.parent.glob("[!.]*.*") if file.suffix.lower() == path.suffix.lower()]
    return nearest_hint(path.name, sorted(alike)) if alike else "Check the path."


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Text saved as UTF-8, UTF-16 or Windows-1252, or else in the encoding given."""
    if encoding or not data:
        return _decode_as(encoding or "utf-8", data, path)
    text, found = text_and_encoding(data)
    if found != "utf-8":
        log.info("Reading %s as %s", path, found)
    return text


def text_and_encoding(data: bytes) -> tuple[str, str]:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", str(decoded.original_encoding)


def without_code_fence(text: str) -> str:
    """Text copied from a README or a chat, without the ``` around it. Lines keep their numbers."""
    fence = _OPENING_FENCE.match(text)
    return text[fence.end() :].rstrip().removesuffix("```") if fence else text


def _decode_as(encoding: str, data: bytes, path: Path) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(
            f"Unknown encoding '{encoding}'. Use a name such as utf-8 or windows-1251."
        ) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Name another encoding."
        ) from None


# The rule that no command writes over one of its own inputs.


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
