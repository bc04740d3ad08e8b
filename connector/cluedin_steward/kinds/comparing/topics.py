"""What a field can say about whether two records are the same."""

from enum import Enum, auto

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
