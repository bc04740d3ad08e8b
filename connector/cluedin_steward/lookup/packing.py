"""Nested values to and from what JSON can hold, with their arrays set aside."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import utf8_buffers
from cluedin_steward.fields.models.pinning import PinnedModel
from cluedin_steward.fields.values import FurtherValues
from cluedin_steward.frames import TEXT
from cluedin_steward.kinds.comparing.counts import Counts
from cluedin_steward.kinds.comparing.words import WordCounts
from cluedin_steward.kinds.date import DateStyle
from cluedin_steward.kinds.party_signs import PartyModel
from cluedin_steward.lookup.index_file import Arrays
from cluedin_steward.matcher.scoring.statistics import FieldStatistics, Statistics

_CLASSES: dict[str, Any] = {
    own.__name__: own
    for own in (
        Statistics, FieldStatistics, WordCounts, Counts, FurtherValues, DateStyle, PartyModel, PinnedModel,
    )
}  # fmt: skip
"""The only classes that a file can name. Each is plain data."""


def packed(value: Any, arrays: Arrays) -> Any:
    """A number, a text or None as it is, and anything else as its kind and parts. Arrays go to `arrays`."""
    kind = type(value).__name__
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return ["array", name]
    if isinstance(value, pa.Array):
        offsets, data = utf8_buffers(value)
        kind, parts = "text", [offsets - offsets[0], data[offsets[0] : offsets[-1]]]
    elif isinstance(value, dict):
        return ["dict", {key: packed(own, arrays) for key, own in value.items()}]
    elif kind in ("list", "tuple", *_CLASSES):
        parts = [getattr(value, own.name) for own in fields(value)] if is_dataclass(value) else value
    elif isinstance(value, np.generic):
        return value.item()
    elif value is None or isinstance(value, str | int | float):
        return value
    else:
        raise TypeError(f"An index cannot store a {kind} until it is listed in {__name__}.")
    return [kind, [packed(own, arrays) for own in parts]]


def unpacked(stored: Any, arrays: Arrays) -> Any:
    if not isinstance(stored, list):
        return stored
    kind, parts = stored
    if kind == "array":
        return arrays[parts]
    if kind == "dict":
        return {key: unpacked(own, arrays) for key, own in parts.items()}
    parts = [unpacked(own, arrays) for own in parts]
    if kind == "text":
        return pa.Array.from_buffers(TEXT, len(parts[0]) - 1, [None, *map(pa.py_buffer, parts)])
    return parts if kind == "list" else tuple(parts) if kind == "tuple" else _CLASSES[kind](*parts)
