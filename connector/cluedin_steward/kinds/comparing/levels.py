"""What a comparison is about, and the levels of agreement that it can land on."""

from enum import Enum, IntEnum, auto

from cluedin_steward.kinds.role import Role


class Topic(Enum):
    """The first five are for the subject: the one field that names what a record is about."""

    PERSON = auto()
    ORGANIZATION = auto()
    PARTY = auto()
    THING = auto()
    PLACE = auto()

    IDENTIFIER = auto()
    TAX_ID = auto()
    SHARED_IDENTIFIER = auto()
    EMAIL = auto()
    PHONE = auto()
    WEBSITE = auto()
    BIRTH_DATE = auto()
    ADDRESS = auto()
    POSTCODE = auto()
    LOCATION = auto()
    CITY = auto()
    REGION = auto()
    GENDER = auto()
    MAKER = auto()
    YEAR = auto()
    DATE = auto()
    AMOUNT = auto()
    TEXT = auto()
    PROSE = auto()
    MEANING = auto()
    CATEGORY = auto()


SUBJECTS = (Topic.PERSON, Topic.ORGANIZATION, Topic.PARTY, Topic.THING, Topic.PLACE)
IDENTIFIERS = (Topic.IDENTIFIER, Topic.TAX_ID)
CONTACTS = (Topic.EMAIL, Topic.PHONE, Topic.WEBSITE)
TELLING = (*IDENTIFIERS, *CONTACTS, Topic.BIRTH_DATE, Topic.ADDRESS, Topic.POSTCODE, Topic.LOCATION)
"""The topics that can tell namesakes apart."""
HOUSEHOLD = (
    Topic.ADDRESS, Topic.POSTCODE, Topic.LOCATION, Topic.CITY, Topic.REGION,
    Topic.PHONE, Topic.WEBSITE, Topic.SHARED_IDENTIFIER,
)  # fmt: skip
"""What those who live or work together have in common."""

TOPIC_OF_ROLE = {
    Role.BIRTH_DATE: Topic.BIRTH_DATE,
    Role.TAX_ID: Topic.TAX_ID,
    Role.SHARED: Topic.SHARED_IDENTIFIER,
    Role.CITY: Topic.CITY,
    Role.REGION: Topic.REGION,
    Role.GENDER: Topic.GENDER,
    Role.BRAND: Topic.MAKER,
    Role.YEAR: Topic.YEAR,
    Role.DESCRIPTION: Topic.PROSE,
    Role.LIST: Topic.PROSE,
    Role.CATEGORY: Topic.CATEGORY,
    Role.HONORIFIC: Topic.CATEGORY,
    Role.NATIONALITY: Topic.CATEGORY,
}
"""A field with another role, or with none, has the topic of its kind."""


# The levels of agreement that a comparison of two values lands on.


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
