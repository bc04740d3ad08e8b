"""Rules run on plain lists of values, and the same rules by brute force."""

import re
from datetime import date
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, product
from math import asin, cos, radians, sin, sqrt

import numpy as np
import pyarrow as pa
from anyascii import anyascii
from metaphone import doublemetaphone
from rapidfuzz.distance import JaroWinkler, Levenshtein

from cluedin_steward.fields.values import FieldValues, first_and_further
from cluedin_steward.job import Condition, Job, Rule
from cluedin_steward.kinds.comparing.given_names import nickname_pairs
from cluedin_steward.matcher.links import Scope
from cluedin_steward.matcher.rules.linking import find_links
from cluedin_steward.runtime.workers import Threads


def field_of(name, values):
    """None is missing, and a tuple is several values.

    The name gives the type, and a `vector` is numbers with spaces between.
    """
    records = np.array([record for record, cell in enumerate(values) for _ in all_of(cell)], np.int32)
    encoded = pa.array(
        [value for cell in values for value in all_of(cell)], pa.large_string()
    ).dictionary_encode()
    vectors = None
    if name == "vector":
        vectors = np.array([unit_vector(v) for v in encoded.dictionary.to_pylist()], np.float32).reshape(
            -1, 3
        )
    kind = name if name in ("date", "number", "location") else "raw"
    codes, further = first_and_further(records, encoded.indices.to_numpy(), len(values))
    return FieldValues(name, kind, encoded.dictionary, codes, {}, vectors, further=further)


def all_of(cell):
    return cell if isinstance(cell, tuple) else () if cell is None else (cell,)


def fields_of(columns):
    return {name: field_of(name, values) for name, values in columns.items()}


def unit_vector(value):
    vector = np.array(value.split(), float)
    return vector / (np.linalg.norm(vector) or 1)


def job_of(*rules, action="review"):
    """Each rule is a list of conditions, as dicts."""
    return Job.model_construct(
        rules=tuple(
            Rule.model_construct(
                name=f"rule {n}", action=action, all=tuple(Condition.model_construct(**c) for c in rule)
            )
            for n, rule in enumerate(rules, 1)
        )
    )


def links_of(columns, *rules, action="review", scope=None, threads=1, allow_slow=False):
    job = job_of(*rules, action=action)
    return find_links(job, fields_of(columns), scope or Scope(), Threads(threads), allow_slow)


def record_pairs(links):
    """Every pair of records that the links stand for, sorted, and repeated if they repeat it."""
    members = {}
    for record, node in zip(*(column.tolist() for column in links.members()), strict=True):
        members.setdefault(node, []).append(record)
    pairs = []
    for left, right in zip(links.left.tolist(), links.right.tolist(), strict=True):
        both = combinations(members[left], 2) if left == right else product(members[left], members[right])
        pairs += [tuple(sorted(pair)) for pair in both]
    # Records with several values meet once for each value, and also meet themselves.
    return sorted(pairs if links.records is None else {(a, b) for a, b in pairs if a != b})


def brute_force(columns, rule):
    count = len(next(iter(columns.values())))
    return [
        (a, b)
        for a, b in combinations(range(count), 2)
        if all(holds(c, columns[c["field"]][a], columns[c["field"]][b]) for c in rule)
    ]


def holds(condition, a, b):
    test = globals()[f"_{condition['compare']}"]
    return any(test(condition, *pair) for pair in product(all_of(a), all_of(b)))


@cache
def sounds_of(value):
    """The primary and alternate codes, and the digits."""
    plain = anyascii(value).replace("'", "")
    primary, alternate = doublemetaphone(" ".join(re.findall("[A-Za-z]+", plain)))
    return primary, alternate or primary, re.sub("[^0-9]", "", plain)


def _passes(condition, similarity, slack=0):
    if "above" in condition:
        return similarity > Fraction(condition["above"]).limit_denominator(10**7) + slack
    return similarity >= Fraction(condition.get("at_least", 0)).limit_denominator(10**7) - slack


def _exact(condition, a, b):
    return a == b


def _phonetic(condition, a, b):
    (*ours, our_digits), (*theirs, their_digits) = sounds_of(a), sounds_of(b)
    count = 2 if condition.get("alternate") else 1
    return our_digits == their_digits and bool(set(ours[:count]) & set(theirs[:count]) - {""})


def _levenshtein(condition, a, b):
    edits = Levenshtein.distance(a, b)
    return (
        _passes(condition, 1 - Fraction(edits, max(len(a), len(b))))
        and edits <= condition.get("max_edits", edits)
        and abs(len(a) - len(b)) <= condition.get("max_length_difference", edits)
    )


def _jaro_winkler(condition, a, b):
    return _passes(condition, JaroWinkler.similarity(a, b), slack=1e-13)


def _tokens(condition, a, b):
    ours, theirs = set(a.split()), set(b.split())
    return bool(ours and theirs) and _passes(condition, Fraction(len(ours & theirs), len(ours | theirs)))


_MASK = 2**64 - 1


@cache
def plain_simhash(text, run):
    """The hash in plain Python. Users store these hashes, so no release may change it."""
    words = []
    for word in text.split():
        words.append(0xCBF29CE484222325)
        for char in word:
            words[-1] = (words[-1] ^ ord(char)) * 0x100000001B3 & _MASK
    features = set()
    for end in range(1, len(words) + 1):
        state = 0
        for word in words[max(0, end - run) : end]:
            state = (state ^ word) + 0x9E3779B97F4A7C15 & _MASK
            state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & _MASK
            state = (state ^ state >> 27) * 0x94D049BB133111EB & _MASK
            state ^= state >> 31
        features.add(state)
    return sum(1 << bit for bit in range(64) if 2 * sum(f >> bit & 1 for f in features) > len(features))


def _simhash(condition, a, b):
    one, other = (plain_simhash(text, 3 if condition.get("ordered") else 1) for text in (a, b))
    return bool(a.split() and b.split()) and (one ^ other).bit_count() <= condition.get("max_bits", 6)


def _is_part(condition, a, b, holds):
    shorter, longer = sorted((a, b), key=len)
    return len(shorter) >= condition.get("min_length", 1) and holds(longer, shorter)


_contains = partial(_is_part, holds=str.__contains__)
_starts_with = partial(_is_part, holds=str.startswith)
_ends_with = partial(_is_part, holds=str.endswith)


def _first_token(condition, a, b):
    return bool(a.split()) and a.split()[:1] == b.split()[:1]


@cache
def _nicknames():
    return set(map(frozenset, nickname_pairs()))


def _nickname(condition, a, b):
    if not (a.split() and b.split()):
        return False
    (ours, *our_rest), (theirs, *their_rest) = (text.strip().split(maxsplit=1) for text in (a, b))
    names = frozenset((ours.lower(), theirs.lower()))
    return our_rest == their_rest and (len(names) == 1 or names in _nicknames())


def _metres(a, b):
    (north, east), (other_north, other_east) = (map(radians, map(float, text.split())) for text in (a, b))
    across = cos(north) * cos(other_north) * sin((east - other_east) / 2) ** 2
    return 2 * 6_371_008.8 * asin(min(1, sqrt(sin((north - other_north) / 2) ** 2 + across)))


def _within(condition, a, b):
    if condition["field"] == "location":
        return "nowhere" not in (a, b) and _metres(a, b) <= condition["distance"] + 1e-6
    read = (lambda v: date.fromisoformat(v).toordinal()) if condition["field"] == "date" else Fraction
    try:
        return abs(read(a) - read(b)) <= Fraction(repr(condition["distance"]))
    except ValueError:
        return False


def _cosine(condition, a, b):
    ours, theirs = unit_vector(a), unit_vector(b)
    return ours.any() and theirs.any() and _passes(condition, float(ours @ theirs), slack=1e-9)
