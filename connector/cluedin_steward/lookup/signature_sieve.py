"""The sieve for conditions on spelling and wording, which glances at 64 bits of every known value."""

import numpy as np

from cluedin_steward.bits import popcount
from cluedin_steward.compiled import kernel
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.frames import Flags, Indexes
from cluedin_steward.kinds.comparing.spelling import Hashes
from cluedin_steward.lookup.known import Segment, Traits
from cluedin_steward.lookup.sieves import Sieve
from cluedin_steward.matcher.kernels.flat_text import Offsets, flat_text
from cluedin_steward.matcher.kernels.word_sets import word_sets
from cluedin_steward.matcher.rules.comparisons import comparison_for
from cluedin_steward.matcher.rules.comparisons.base import Comparison
from cluedin_steward.matcher.rules.comparisons.jaro_winkler import JaroWinkler
from cluedin_steward.matcher.rules.comparisons.levenshtein import Levenshtein
from cluedin_steward.matcher.rules.comparisons.simhash import SimHash
from cluedin_steward.matcher.rules.comparisons.tokens import Tokens
from cluedin_steward.matcher.rules.key_index import Sizes
from cluedin_steward.workers import ThisThread, Workers


class SignatureSieve(Sieve):
    """Passes the values whose signature differs from the query's in few enough bits.

    Each character or word flips a bit of a signature, and a pair's two sizes limit how many may differ.
    """

    cost = 2

    def traits(self, field: FieldValues, workers: Workers) -> Traits:
        if self.condition.compare == "simhash":
            signatures = SimHash(self.condition, field, workers).hashes
            sizes = np.ones(len(signatures), np.int32)
        else:
            offsets, parts = (word_sets if self.condition.compare == "tokens" else flat_text)(field.values)
            sizes, signatures = np.diff(offsets).astype(np.int32), _signatures(offsets, parts)
        return {f"{self.name} sizes": sizes, f"{self.name} signatures": signatures}

    def _passes(self, segment: Segment, query: FieldValues, codes: Indexes | slice) -> Flags:
        own = self.traits(query, ThisThread())
        sizes, signatures = (segment.traits[name][codes] for name in own)
        passes, others = np.zeros(len(sizes), np.bool_), np.arange(1, sizes.max(initial=0) + 1)
        comparison = comparison_for(self.condition, query, ThisThread())
        for size, signature in zip(*own.values(), strict=True):
            budgets = np.append(-1, _most_unshared(comparison, int(size), others)).astype(np.int64)
            _mark_near(sizes, signatures, signature, budgets, passes)
        return passes


def _most_unshared(comparison: Comparison, size: int, others: Sizes) -> Sizes:
    """For each other size, the most bits in which the signatures of a pair that passes differ, or -1."""
    gaps = np.abs(size - others)
    if isinstance(comparison, Levenshtein):
        edits = comparison.edits_between(size, others)
        return np.where(edits < 0, -1, 2 * edits - gaps)
    if isinstance(comparison, JaroWinkler):
        return comparison.indexes()[0].most_unshared(size, others).max(axis=0)
    if isinstance(comparison, Tokens):
        unshared = size + others - 2 * comparison.least_shared(size, others)
        return np.where(unshared < gaps, -1, unshared)
    if isinstance(comparison, SimHash):
        return np.full(len(others), comparison.max_bits)
    return gaps  # One contains the other.


@kernel
def _signatures(offsets: Offsets, parts: np.ndarray) -> Hashes:
    """Each value's signature. A repeated item has a bit of its own, so that it does not undo the first."""
    signatures, seen = np.zeros(len(offsets) - 1, np.uint64), np.zeros(64, np.uint64)
    for value in range(len(signatures)):
        seen[:] = 0
        for place in range(offsets[value], offsets[value + 1]):
            kind = np.uint64(parts[place]) & np.uint64(63)
            signatures[value] ^= np.uint64(1) << (kind + seen[kind] * np.uint64(27) & np.uint64(63))
            seen[kind] += np.uint64(1)
    return signatures


@kernel
def _mark_near(sizes: Indexes, signatures: Hashes, own: np.uint64, budgets: Offsets, passes: Flags) -> None:
    for value in range(len(sizes)):
        passes[value] |= popcount(signatures[value] ^ own) <= budgets[np.uint32(sizes[value])]
