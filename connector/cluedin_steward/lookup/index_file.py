"""An index as one file: a zip of NumPy arrays, each with a checksum, and a header in JSON."""

import os
import struct
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from cluedin_steward.atomic import replacing
from cluedin_steward.errors import InputError
from cluedin_steward.installation import source_digest
from cluedin_steward.overwriting import refuse_to_overwrite

Arrays = dict[str, np.ndarray]

_KIND = "cluedin-steward index"
_FORMAT = 3
"""Raise this with any change, outside kinds/, to what an index stores or to how its values are made."""
_HEADER = "header"
_OWNER_ONLY = 0o600
_REMEDY = "Make it again with `steward index`."


def check_destination(path: Path, inputs: Iterable[object]) -> None:
    refuse_to_overwrite([path], inputs)
    if path.is_dir():
        raise InputError(f"{path} is a folder, and an index is one file. Name one, such as customers.index.")
    folder = next(folder for folder in path.absolute().parents if folder.exists())
    if (path.is_file() or not path.exists()) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(
            f"The index cannot be saved, as {folder} is no folder that you may write to. Name another."
        )


def write_index_file(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    stamped = {"kind": _KIND, "format": _FORMAT, "kinds": _digest_of_kinds(), **header}
    written = np.frombuffer(orjson.dumps(stamped, option=orjson.OPT_SERIALIZE_NUMPY), np.uint8)
    if path.is_file():
        with suppress(OSError):  # The new file takes the old one's permissions, where the disk has any.
            path.chmod(_OWNER_ONLY)
    with replacing(path) as draft, open(draft, "wb", opener=_open_for_the_owner) as file:
        np.savez(file, **{_HEADER: written}, **arrays)  # type: ignore[arg-type]
        file.flush()
        if draft.is_file():
            os.fsync(file.fileno())


def read_index_file(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(
            f"The index {path} cannot be opened: {error.strerror}. Name a file that `steward index` made."
        ) from None
    with file:
        if _HEADER.encode() not in file.read(40)[30:]:  # The name of a zip's first member is here.
            raise InputError(f"{path} is not an index. Name a file that `steward index` made.")
        try:
            with zipfile.ZipFile(file) as archive:
                header = orjson.loads(_read_array(archive, f"{_HEADER}.npy").tobytes())
                _check_stamp(path, header)
                return header, {name[:-4]: _read_array(archive, name) for name in archive.namelist()}
        except InputError:
            raise
        except (
            zipfile.BadZipFile,
            ValueError,
            TypeError,
            KeyError,
            EOFError,
            OSError,
            RuntimeError,
            struct.error,
        ):
            raise damaged(path) from None


def damaged(path: Path) -> InputError:
    return InputError(f"The index {path} is cut short or damaged. {_REMEDY}")


def _check_stamp(path: Path, header: Any) -> None:
    if not isinstance(header, dict) or header.get("kind") != _KIND:
        raise InputError(f"{path} is not an index. Name a file that `steward index` made.")
    if header["format"] > _FORMAT:
        raise InputError(f"The index {path} was made by a later version of cluedin-steward. {_REMEDY}")


def is_of_this_version(header: dict[str, Any]) -> bool:
    """Whether its values were cleaned and filed as they would be now."""
    return (header["format"], header["kinds"]) == (_FORMAT, _digest_of_kinds())


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Read one array, and check its checksum. Nothing is unpickled or decompressed."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(name)
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):
            raise ValueError(name)
    return array


def _open_for_the_owner(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNER_ONLY)


def _digest_of_kinds() -> str:
    """kinds/ holds the cleaning, keys, hashes and levels that an index depends on."""
    return source_digest("cluedin_steward.kinds")
