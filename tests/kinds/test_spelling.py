from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from cluedin_steward.columns.arrays import utf8_buffers
from cluedin_steward.columns.frames import text_array
from cluedin_steward.kinds.comparing.alignment import Detail, align
from cluedin_steward.kinds.comparing.comparer import Values
from cluedin_steward.kinds.comparing.counts import repeated, tally
from cluedin_steward.kinds.comparing.phrases import Phrases
from cluedin_steward.kinds.comparing.spelling import MANY, typos
from cluedin_steward.kinds.comparing.words import split_words


def all_pairs(values):
    return [side.ravel().astype(np.int32) for side in np.indices((len(values), len(values)))]


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_typos_are_the_edit_distance_with_swaps(one, other):
    (a, b, end), data = utf8_buffers(text_array([one, other]))
    assert typos(data, a, b, b, end) == min(MANY, OSA.distance(one, other))


@given(st.lists(st.text("aB1 -", max_size=12), min_size=1, max_size=6))
def test_words_are_the_runs_of_letters_and_digits(values):
    letters, edges, first, hashes = split_words(text_array(values))
    words = [letters[start:end].tobytes().decode() for start, end in pairwise(edges)]
    for place, value in enumerate(values):
        assert words[first[place] : first[place + 1]] == value.lower().replace("-", " ").split()
    assert len(set(words)) == len(set(hashes)) == len(set(zip(words, hashes, strict=True)))


@given(st.lists(st.integers(1, 40), max_size=60))
def test_counts_are_those_of_a_counter(numbers):
    hashes = np.array(numbers, np.uint64) << np.uint64(34)
    counted = Counter(numbers)
    assert repeated(*tally(hashes)).of(hashes).tolist() == [counted[number] for number in numbers]


@given(st.lists(st.text("bc1 ", min_size=1, max_size=12).filter(str.strip), min_size=1, max_size=6))
def test_trigram_cosines_are_those_of_plain_tf_idf(values):
    runs = [
        [f"  {squeezed}"[at : at + 3] for at in range(len(squeezed))]
        for squeezed in (v.replace(" ", "") for v in values)
    ]
    counts = Counter(run for own in runs for run in own)

    def weight(chosen):
        return sum(max(np.log2((len(values) + 100) / counts[run]), 0.5) ** 2 for run in chosen)

    left, right = all_pairs(values)
    sets = list(map(set, runs))
    expected = [
        weight(sets[a] & sets[b]) / np.sqrt(weight(sets[a]) * weight(sets[b]))
        for a, b in zip(left, right, strict=True)
    ]
    details = align(Phrases(Values(text_array(values))).weighted, left, right)
    assert details[:, Detail.TRIGRAM_COSINE].tolist() == pytest.approx(expected, abs=1e-4)


@given(
    st.lists(
        st.lists(st.text("bcd", min_size=1, max_size=5), min_size=1, max_size=30), min_size=2, max_size=4
    )
)
def test_alignment_is_symmetric_and_finds_every_equal_word(values):
    comparer = Phrases(Values(text_array([" ".join(words) for words in values])))
    left, right = all_pairs(values)
    details = align(comparer.weighted, left, right)
    assert details == pytest.approx(align(comparer.weighted, right, left), abs=1e-4)
    for row, a, b in zip(details, left, right, strict=True):
        unshared = [sum(word not in values[y] for word in values[x]) for x, y in ((a, b), (b, a))]
        assert row[Detail.MOST_UNMATCHED_WORDS] <= max(unshared)
        assert row[Detail.MOST_UNMATCHED_WORDS] == max(unshared) or max(len(values[a]), len(values[b])) <= 24
