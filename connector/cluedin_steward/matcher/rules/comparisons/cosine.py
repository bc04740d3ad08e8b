"""`cosine`: the vectors of an embedding field point nearly the same way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cluedin_steward.columns.frames import Flags, Indexes
from cluedin_steward.errors import JobError
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job import Condition
from cluedin_steward.matcher.rules.comparisons.base import Comparison, Similarities, percent
from cluedin_steward.matcher.rules.indexes import ProposedPairs, Sides, nodes_in
from cluedin_steward.runtime.compiled import kernel
from cluedin_steward.runtime.workers import Workers

Vectors = NDArray[np.float32]

# A tile of products then takes 4 MB, however large the table is.
_ROWS, _COLUMNS = 512, 2048
# Roughly what a matrix product costs for each dimension of a pair.
_PRODUCT_NANOSECONDS = 0.04


class Cosine(Comparison):
    tolerance = 1e-6
    """Vectors hold about seven digits."""

    def __init__(self, condition: Condition, field: FieldValues, vectors: Vectors) -> None:
        super().__init__(condition, field)
        self.vectors = np.ascontiguousarray(vectors, np.float32)
        self.usable = np.count_nonzero(self.vectors, axis=1) > 0
        self.nanoseconds = 30.0 + vectors.shape[1]

    def similarity(self, left: Indexes, right: Indexes) -> Similarities:
        return self.passing(_products(self.vectors, left, right))

    def amounts(self, left: Indexes, right: Indexes) -> NDArray[np.int64]:
        return percent(_products(self.vectors, left, right), self.tolerance)

    def finding(self, amount: int) -> str:
        return f"is {amount}% alike in meaning"

    def indexes(self) -> list["MatrixProducts"]:
        # A matrix product rounds as the processor pleases, so it only proposes, with room for the worst case.
        rounding = self.vectors.shape[1] * float(np.finfo(np.float32).eps)
        return [MatrixProducts(f"the vectors of {self.field.name}", self.vectors, self.floor - rounding)]


@dataclass
class MatrixProducts:
    """No index of so many dimensions is both complete and quick, so all pairs are multiplied, in tiles."""

    name: str
    vectors: Vectors
    floor: float

    def search(self, codes: Indexes, sides: Sides) -> "_Tiles":
        order = np.argsort(sides.blocks, kind="stable").astype(np.int32)
        return _Tiles(self, codes, sides, order[sides.probing[order]], order[sides.filed[order]])


@dataclass(frozen=True)
class _Tiles:
    index: MatrixProducts
    codes: Indexes
    sides: Sides
    probing: Indexes
    """In order of block, as is `filed`."""
    filed: Indexes

    def among(self, probing: Flags, filed: Flags) -> "_Tiles":
        return replace(self, probing=self.probing[probing[self.probing]], filed=self.filed[filed[self.filed]])

    def parts(self, count: int) -> list[range]:
        return [range(share * _ROWS, len(self.probing), count * _ROWS) for share in range(count)]

    def candidates(self, part: range) -> Iterator[ProposedPairs]:
        vectors, blocks = self.index.vectors, self.sides.blocks
        filed_blocks = blocks[self.filed]
        for start in part:
            rows = self.probing[start : start + _ROWS]
            first, end = np.searchsorted(filed_blocks, [blocks[rows[0]], blocks[rows[-1]] + 1])
            others = self.filed[first:end]
            others = others[others > rows.min()] if self.sides.is_self_join else others
            row_vectors = vectors[self.codes[rows]]
            for offset in range(0, len(others), _COLUMNS):
                columns = others[offset : offset + _COLUMNS]
                products = row_vectors @ vectors[self.codes[columns]].T
                row, column = np.divmod(nodes_in(products >= self.index.floor), len(columns))
                left, right = rows[row], columns[column]
                keep = left < right if self.sides.is_self_join else left != right
                nanoseconds = products.size * (1 + _PRODUCT_NANOSECONDS * vectors.shape[1])
                yield ProposedPairs(left[keep], right[keep], pair_nanoseconds=nanoseconds)


def prepare(condition: Condition, field: FieldValues, workers: Workers) -> Cosine:
    if field.vectors is None:
        raise JobError(f"`cosine` needs vectors. Give the field '{field.name}' `model: {{task: embedding}}`.")
    return Cosine(condition, field, field.vectors)


@kernel
def _products(vectors: Vectors, left: Indexes, right: Indexes) -> Similarities:
    """Summed in one fixed order, so that a pair's similarity is the same however it was found."""
    products = np.empty(len(left))
    for pair in range(len(left)):
        total = 0.0
        for dimension in range(vectors.shape[1]):
            total += np.float64(vectors[left[pair], dimension]) * vectors[right[pair], dimension]
        products[pair] = total
    return products
