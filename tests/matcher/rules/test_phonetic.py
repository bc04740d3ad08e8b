import random
import re
import string

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.matcher.rules.comparisons.phonetic import (
    RULES,
    STARTS,
    compiled_sound_codes,
    sound_codes,
)
from tests.support.rules import sounds_of
from tests.support.texts import ANY_CHARACTER


def assert_codes_are_the_packages(values):
    primaries, alternates = (
        compiled_sound_codes(pa.array(values, pa.string()), kind).to_pylist() for kind in (False, True)
    )
    for value, primary, alternate in zip(values, primaries, alternates, strict=True):
        *codes, digits = sounds_of(value)
        expected = [f"{code}#{digits}" if code and digits else code for code in codes]
        # The package cannot tell a silent alternate from one that equals the primary.
        assert [primary, alternate or primary] == expected, value


def near_misses_of_the_rules(count):
    """Values strung together from what the rules look for, some with a letter changed."""
    rng = random.Random(0)
    patterns = [rule.split()[0] for rule in re.split(r"[;\n]+", RULES.strip())]
    starts = [start for some in STARTS.values() for start in some]

    def letter(match):
        choice = match[0].strip("[]").replace("v", "AEIOUY")
        return rng.choice(string.ascii_uppercase if "!" in choice or "." in choice else choice)

    for _ in range(count):
        pieces = [rng.choice(starts)] if rng.random() < 0.2 else []
        pieces += [re.sub(r"\[.*?\]|[v.]", letter, p) for p in rng.choices(patterns, k=rng.randint(1, 3))]
        letters = list(re.sub(r"[|^$]", "", "".join(pieces)).replace("_", " ") + " ")
        if rng.random() < 0.5:
            letters[rng.randrange(len(letters))] = rng.choice(string.ascii_lowercase + " ")
        yield "".join(letters)


def test_codes_are_the_packages_around_every_rule():
    assert_codes_are_the_packages(list(near_misses_of_the_rules(60_000)))


@given(st.lists(st.text(ANY_CHARACTER) | st.text("aeighcxst' -1")))
def test_codes_are_the_packages_for_any_text(values):
    assert_codes_are_the_packages(values)


def test_values_are_reduced_to_letters_and_digits_first():
    values = ["O'Brien", "O’Brien", "(OBrien)", "Иванов", "Ivanov", "Unit 12", "12 unit", "Unit 13", "123"]
    expected = ["APRN", "APRN", "APRN", "AFNF", "AFNF", "ANT#12", "ANT#12", "ANT#13", ""]
    for code in (sound_codes, compiled_sound_codes):
        assert code(pa.array(values), False).to_pylist() == expected
