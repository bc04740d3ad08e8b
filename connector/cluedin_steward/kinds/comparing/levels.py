"""The levels of agreement that a comparison of two values lands on."""

from enum import IntEnum


class Level(IntEnum):
    """Closest first. A job names a level in lower case."""

    agreement: float
    """From 1 for the same value to -1 for unrelated ones. The model reads this in place of the level."""
    finding: str

    def __new__(cls, agreement: float, finding: str) -> "Level":
        level = int.__new__(cls, len(cls.__members__))
        level._value_, level.agreement, level.finding = int(level), agreement, finding
        return level

    MISSING = 0.0, "missing"
    SAME = 1.0, "the same"
    REARRANGED = 0.9, "the same but for order, spaces or script"
    FULLER = 0.85, "the same but for a middle or second family name"
    SAME_HOUSE = 0.8, "the same house, written differently"
    NICKNAME = 0.75, "the same but for a nickname or another spelling"
    TYPO = 0.7, "the same but for a typo or an abbreviation"
    SWAPPED = 0.6, "the same but for swapped digits"
    TYPOS = 0.55, "the same but for two small differences"
    POSSIBLE_TYPO = 0.5, "the given names are one letter apart"
    LONGER = 0.45, "one has more words"
    INITIAL = 0.4, "the same but for an initial or a short form"
    CLOSE = 0.35, "close"
    SIMILAR_GIVEN_NAME = 0.3, "the given names are only similar"
    MOST_WORDS = 0.25, "most words are shared"
    ONE_NAME = 0.2, "only one name is given, and it agrees"
    OTHER_MIDDLE_NAME = 0.15, "the middle names differ"
    OTHER_UNIT = 0.1, "the same house, but another unit"
    OTHER_SCRIPT = 0.05, "in different scripts"
    NEAR = -0.1, "not far apart"
    SIMILAR = -0.2, "partly alike"
    SOME_WORDS = -0.3, "some words are shared"
    OTHER_FAMILY_NAME = -0.35, "the family names differ"
    SAME_STREET = -0.4, "only the street is the same"
    OTHER_NUMBER = -0.45, "the numbers in them differ"
    OTHER_GIVEN_NAME = -0.5, "the given names differ"
    FEW_WORDS = -0.7, "few words are shared"
    DIFFERENT = -0.9, "different"
    FAR = -1.0, "far apart"

    @property
    def key(self) -> str:
        return self.name.lower()


LEVEL_KEYS = tuple(level.key for level in Level if level is not Level.MISSING)
