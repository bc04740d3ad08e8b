from itertools import product

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import JaroWinkler, Levenshtein

from cluedin_steward.matcher.flat_text import flat_text
from cluedin_steward.matcher.rules.spelling import edit_distance, jaro_winkler, scratch_size
from tests.support.texts import ANY_CHARACTER, similar_texts

TEXTS = similar_texts(6) | similar_texts(6, longest=80) | similar_texts(6, longest=400)


def slices_of(text):
    return [text.chars[start:end] for start, end in zip(text.offsets, text.offsets[1:], strict=False)]


def every_pair(texts):
    text = flat_text(pa.array(texts))
    scratch = np.zeros(scratch_size(text), np.int64)
    for (a, a_chars), (b, b_chars) in product(zip(texts, slices_of(text), strict=True), repeat=2):
        yield a, b, a_chars, b_chars, scratch


@given(st.lists(st.none() | st.text(ANY_CHARACTER)), st.integers(0, 3))
def test_flat_text_holds_the_code_points_of_a_slice(texts, skipped):
    text = flat_text(pa.array(texts, pa.large_string())[skipped:])
    assert ["".join(map(chr, chars)) for chars in slices_of(text)] == [t or "" for t in texts[skipped:]]


@given(TEXTS)
def test_edit_distance_is_exact_up_to_its_limit(texts):
    for a, b, a_chars, b_chars, scratch in every_pair([*texts, ""]):
        edits = Levenshtein.distance(a, b)
        for limit in (0, edits // 2, max(edits - 1, 0), edits, edits + 1, 1000):
            assert edit_distance(a_chars, b_chars, limit, scratch) == min(edits, limit + 1)


@given(TEXTS)
def test_jaro_winkler_is_rapidfuzzs(texts):
    for a, b, a_chars, b_chars, scratch in every_pair([*texts, ""]):
        assert jaro_winkler(a_chars, b_chars, scratch) == pytest.approx(
            JaroWinkler.similarity(a, b), abs=1e-14
        )
