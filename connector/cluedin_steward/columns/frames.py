"""The flat frame of text that the stages hand to each other, with what CluedIn's vocabularies say of it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

# The flat frame of text that the stages hand to each other.
#
# Every column is Arrow-backed text, and an absent or empty value is null. A million values then cost
# little more than their bytes, and reach Arrow's kernels and ours without a copy.


ID = "id"
SIDES = ("left_id", "right_id")
TEXT = pa.large_string()
# pandas has wrapped Arrow's 64-bit strings since 2.2, and only the 32-bit kind before.
_TEXT_IN_PANDAS = pa.array(pd.array([""], dtype="string[pyarrow]")).type

Indexes = NDArray[np.int32]
Flags = NDArray[np.bool_]
Scores = NDArray[np.float32]


def text_array(values: pd.Series | pa.Array | pa.ChunkedArray | list) -> pa.Array:
    """Text as one contiguous Arrow array."""
    array = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, from_pandas=True)
    array = array if array.type == TEXT else array.cast(TEXT)
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def text_series(values: pa.Array | pa.ChunkedArray | list) -> pd.Series:
    array = text_array(values).cast(_TEXT_IN_PANDAS)
    return pd.Series(pd.StringDtype("pyarrow").__from_arrow__(array), copy=False)


def text_cells(values: Sequence[str]) -> pd.arrays.ArrowStringArray:
    """The column of a small frame, made in less time than a series."""
    return pd.arrays.ArrowStringArray(pa.array(values, _TEXT_IN_PANDAS))


def text_frame(columns: Mapping[str, pa.Array | pa.ChunkedArray | list]) -> pd.DataFrame:
    return pd.DataFrame({name: text_series(values) for name, values in columns.items()}, copy=False)


def ends_of(pairs: pd.DataFrame) -> pa.Array:
    """Every left id of some pairs or verdicts, and then every right id."""
    return pa.concat_arrays([text_array(pairs[side]) for side in SIDES])


# What CluedIn's vocabularies say about the columns of a loaded frame.


_ATTRIBUTE = "cluedin_vocabulary"


class VocabularyKey(NamedTuple):
    data_type: str | None = None
    """CluedIn's name for the type, such as Email or PersonName. Text is also what a key gets by default."""
    maps_to: str | None = None
    """The last key in this key's chain of mappings. CluedIn stores the values only there."""
    mapped_from: tuple[str, ...] = ()
    """The keys whose values CluedIn stores under this one."""


def vocabulary_attrs(by_column: Mapping[str, VocabularyKey]) -> dict[str, str]:
    """The entry for a frame's `attrs`.

    It is one JSON text because pandas makes a deep copy of `attrs` for every column that is taken from a
    frame. With an object for each column, a wide table would cost the square of its width.
    """
    return {_ATTRIBUTE: json.dumps({column: key._asdict() for column, key in by_column.items()})}


def vocabulary_in(attrs: Mapping[Any, Any]) -> dict[str, VocabularyKey]:
    """The keys by column. It is empty for a frame that did not come from CluedIn."""
    return {
        column: VocabularyKey(key["data_type"], key["maps_to"], tuple(key["mapped_from"]))
        for column, key in json.loads(attrs.get(_ATTRIBUTE, "{}")).items()
    }
