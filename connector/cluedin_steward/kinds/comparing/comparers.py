"""The way in which each topic is compared."""

from cluedin_steward.kinds.comparing.codes import Categories, Codes, Emails, TaxIds
from cluedin_steward.kinds.comparing.comparer import Comparer
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.comparing.measures import Amounts, Dates, Embeddings, Locations, Years
from cluedin_steward.kinds.comparing.people import Parties, PersonNames
from cluedin_steward.kinds.comparing.phrases import Addresses, Phrases

COMPARERS: dict[Topic, type[Comparer]] = {
    Topic.PERSON: PersonNames,
    Topic.ORGANIZATION: Phrases,
    Topic.PARTY: Parties,
    Topic.THING: Phrases,
    Topic.PLACE: Addresses,
    Topic.IDENTIFIER: Codes,
    Topic.TAX_ID: TaxIds,
    Topic.SHARED_IDENTIFIER: Codes,
    Topic.EMAIL: Emails,
    Topic.PHONE: Codes,
    Topic.WEBSITE: Codes,
    Topic.BIRTH_DATE: Dates,
    Topic.ADDRESS: Addresses,
    Topic.POSTCODE: Codes,
    Topic.LOCATION: Locations,
    Topic.CITY: Phrases,
    Topic.REGION: Phrases,
    Topic.GENDER: Categories,
    Topic.MAKER: Phrases,
    Topic.YEAR: Years,
    Topic.DATE: Dates,
    Topic.AMOUNT: Amounts,
    Topic.TEXT: Phrases,
    Topic.PROSE: Phrases,
    Topic.MEANING: Embeddings,
    Topic.CATEGORY: Categories,
}
