"""The quick ways to sort give what a stable sort does."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.matcher.order import stable_order
from cluedin_steward.matcher.rules.nodes import NodePairs, strongest_first

NODES = st.integers(0, 5) | st.integers(0, 2**31 - 1)


@given(st.lists(st.integers(0, 9) | st.integers(0, 2**64 - 1)))
def test_hashes_are_ordered_with_ties_in_place(hashes):
    assert stable_order(np.array(hashes, np.uint64)).tolist() == sorted(
        range(len(hashes)), key=hashes.__getitem__
    )


@given(st.lists(st.tuples(NODES, NODES, st.sampled_from([0, 0.25, 0.75, 1]))))
def test_pairs_are_ordered_by_score_and_then_by_their_nodes(pairs):
    columns = (np.array([pair[at] for pair in pairs], kind) for at, kind in enumerate(("i4", "i4", "f4")))
    found = strongest_first(NodePairs(*columns))
    assert list(zip(*found, strict=True)) == sorted(pairs, key=lambda pair: (-pair[2], pair[0], pair[1]))
