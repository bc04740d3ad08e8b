"""The flat frame of text that the stages hand to each other.

Every column is Arrow-backed text, and an absent or empty value is null. A million values then cost
little more than their bytes, and reach Arrow's kernels and ours without a copy.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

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
