import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.matcher.rules.comparisons.simhash import BlocksOfBits, simhash, simhash_distance
from cluedin_steward.matcher.rules.indexes import Sides
from tests.support.rules import plain_simhash
from tests.support.texts import ANY_CHARACTER, made_up_texts

MASK = 2**64 - 1


@pytest.fixture(scope="module")
def documents():
    return [text.split() for text in made_up_texts(300, 300, 300, copies=0)]


def distance(first, second, ordered):
    return simhash_distance(simhash(" ".join(first), ordered), simhash(" ".join(second), ordered))


@given(st.text(ANY_CHARACTER | st.sampled_from("ab  \t\n\x1f\x85\xa0\u2009\u3000"), max_size=80))
def test_the_hash_follows_its_definition(text):
    assert (simhash(text), simhash(text, ordered=True)) == (plain_simhash(text, 1), plain_simhash(text, 3))


def test_hashes_never_change():
    text = "the quick brown fox jumps over the lazy dog"
    assert (simhash(text), simhash(text, ordered=True), simhash("东京 Ærø 😀")) == (
        0xEEDB374162620201,
        0xFE27D91467838BD4,
        0xB4EB7CA4A4663B8F,
    )


def test_distance_takes_hashes_stored_as_signed_numbers():
    assert simhash_distance(0b1011, 0b0010) == 2
    assert simhash_distance(np.int64(-1), MASK) == 0


@pytest.mark.parametrize("ordered", [False, True])
def test_one_changed_word_in_300_nearly_always_stays_within_6_bits(documents, ordered):
    near = [
        distance(words, [*words[:n], f"new{n}", *words[n + 1 :]], ordered) <= 6
        for n, words in enumerate(documents)
    ]
    assert np.mean(near) >= 0.9


def test_a_shuffled_copy_matches_unordered_and_not_ordered(documents):
    for words in documents:
        shuffled = random.Random(0).sample(words, len(words))
        assert distance(words, shuffled, ordered=False) == 0
        assert distance(words, shuffled, ordered=True) > 12


@pytest.mark.parametrize("ordered", [False, True])
def test_unrelated_texts_are_far_apart_however_short_or_full_of_common_words(documents, ordered):
    for texts in ([f"a{n} b{n}" for n in range(300)], map(" ".join, documents)):
        hashes = [simhash(text, ordered) for text in texts]
        assert min(simhash_distance(a, b) for a, b in combinations(hashes, 2)) > 6


@pytest.mark.parametrize(
    ("max_bits", "blocks"), [(0, 1), (3, 2), (6, 0), (6, 3), (6, 4), (6, 7), (9, 4), (20, 11)]
)
def test_any_number_of_blocks_proposes_exactly_the_near_hashes(max_bits, blocks, monkeypatch):
    rng = random.Random(max_bits)
    hashes = [rng.getrandbits(64)]
    for _ in range(300):
        hashes.append(
            rng.choice(hashes) ^ sum(1 << bit for bit in rng.sample(range(64), max_bits + rng.randint(0, 1)))
        )
    monkeypatch.setattr(BlocksOfBits, "shelf", lambda *_: blocks)
    every = np.ones(len(hashes), bool)
    sides = Sides(np.zeros(len(hashes), np.int32), every, every, is_self_join=True)
    search = BlocksOfBits("", np.array(hashes, np.uint64), max_bits).search(
        np.arange(len(hashes), dtype=np.int32), sides
    )
    found = [
        pair
        for part in search.parts(2)
        for batch in search.candidates(part)
        for pair in zip(*batch[:2], strict=True)
    ]
    pairs = combinations(range(len(hashes)), 2)
    assert sorted(found) == [(a, b) for a, b in pairs if (hashes[a] ^ hashes[b]).bit_count() <= max_bits]
