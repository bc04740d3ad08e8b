"""What is compared, and how: each field gives one aspect of a pair, and a name may give more."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.arrays import encode_filled
from cluedin_steward.compiled import kernel
from cluedin_steward.fields.recipe import join_columns
from cluedin_steward.fields.roles import role_of
from cluedin_steward.fields.values import MISSING, FieldValues
from cluedin_steward.frames import TEXT, Indexes, Scores
from cluedin_steward.job import Job
from cluedin_steward.kinds.person_name import sexes_of_titles
from cluedin_steward.matcher.scoring.comparers.addresses import Addresses
from cluedin_steward.matcher.scoring.comparers.codes import Categories, Codes, Emails, Sexes
from cluedin_steward.matcher.scoring.comparers.comparer import Comparer, rarity_of
from cluedin_steward.matcher.scoring.comparers.organizations import Organizations
from cluedin_steward.matcher.scoring.comparers.people import Generations, PersonNames
from cluedin_steward.matcher.scoring.comparers.quantities import Dates, Meanings, Numbers
from cluedin_steward.matcher.scoring.comparers.texts import ModelNumbers, Texts, Titles

SUBJECTS = {"person_name": "person", "organization": "organization", "party": "organization"}
SUBJECT_TOPICS = ("person", "organization", "title")
HOME = ("address", "postcode", "city", "region", "country", "coordinate", "phone", "email", "url")
"""What a household or an office has in common."""
RETELLINGS = ("description", "meaning")
"""What mostly repeats the name of a thing."""
PROSE = ("text", "maker", *RETELLINGS)
SIDE = (*PROSE, "number", "date", "coordinate")
"""Fields of which nothing is known beforehand."""

# The share of duplicates whose values are unrelated, and of strangers whose values are the same.
_CODES = {
    "identifier": (0.04, 1e-6),
    "tax_id": (0.01, 1e-6),
    "phone": (0.2, 1e-5),
    "url": (0.1, 1e-4),
    "postcode": (0.1, 1e-3),
}
_PERSONAL = ("phone", "email", "identifier", "tax_id")
_MOST_HOLDERS = 30
_SPELLINGS_OF_A_NAME = 3
_TOPICS_OF_ROLES = {
    "birth_date": "born",
    "list": "maker",
    "brand": "maker",
    "latitude": "coordinate",
    "longitude": "coordinate",
    **{role: role for role in ("tax_id", "city", "region", "gender", "year", "description")},
}


class Column(NamedTuple):
    """A field's values, and the topic that decides how they are compared and what they can prove."""

    field: FieldValues
    topic: str


@dataclass(frozen=True)
class Aspect:
    field: str
    topic: str
    comparer: Comparer
    codes: Indexes
    """For each node, its value."""
    rarity: Scores | None = None
    """For each value: what it adds when both records have it."""
    chance: float = 0
    """How often records with different names are known to have the same value."""
    crossed: tuple[Indexes, ...] = ()
    """For each other field of the kind, such as a second phone: each node's value there, coded as here."""

    def compare(self, left: Indexes, right: Indexes, levels: np.ndarray, rarity: Scores) -> None:
        """Fill in zeroed `levels` and `rarity` for pairs of nodes."""
        one, other = self.codes.take(left), self.codes.take(right)
        present = np.flatnonzero((one | other) >= 0)
        one, other = one.take(present), other.take(present)
        found = self.comparer.compare(one, other)
        levels[present] = found.levels
        if found.rarity is not None:
            rarity[present] = found.rarity
        elif self.rarity is not None:
            same = np.flatnonzero(found.levels == 1)
            rarity[present[same]] = np.minimum(self.rarity[one[same]], self.rarity[other[same]])
        for codes in self.crossed:
            for here, there in ((left, right), (right, left)):
                own = self.codes.take(here)
                same = np.flatnonzero((own >= 0) & (own == codes.take(there)))
                levels[same], rarity[same] = 1, 0 if self.rarity is None else self.rarity[own[same]]


def columns_of(job: Job, fields: dict[str, FieldValues]) -> list[Column]:
    """The fields that have values, the subject first."""
    roles: dict[str, str | None] = {name: role_of(name, job.fields[name]) for name in fields}
    filled = _with_whole_names(
        {name: field for name, field in fields.items() if len(field.values) and field.type != "location"},
        roles,
    )
    filled = _with_titles(filled, roles)
    named = job.score.subject if job.score else None
    subject = named if named in filled else _subject(filled, roles)
    columns = [Column(field, _topic(field, roles[name], name == subject)) for name, field in filled.items()]
    return sorted(columns, key=lambda column: column.field.name != subject)


def aspects_of(
    record_of_node: Indexes, name_of_node: Indexes, is_about_people: bool, column: Column, comparer: Comparer
) -> list[Aspect]:
    field, topic = column
    codes = field.codes.take(record_of_node)
    if isinstance(comparer, PersonNames):
        aspects = [Aspect(field.name, topic, comparer, codes)]
        if comparer.generation.any():
            aspects.append(Aspect(field.name, "generation", Generations(comparer), codes))
        if field.sexes is not None:
            aspects.append(Aspect(field.name, "honorific", Sexes(), field.sexes.take(record_of_node)))
        return aspects
    if isinstance(comparer, Titles):
        return [
            Aspect(field.name, topic, comparer, codes),
            Aspect(field.name, "model", ModelNumbers(comparer), codes),
        ]
    if topic in SUBJECTS.values():
        return [Aspect(field.name, topic, comparer, codes)]
    holders = np.maximum(_holders(codes, name_of_node, len(field.values)), 1)
    if is_about_people and topic in _PERSONAL:
        # A switchboard or a stand-in is nobody's own, so it proves nothing and contradicts nothing.
        is_public = holders > _MOST_HOLDERS
        codes, holders = np.where(is_public[codes], np.int32(MISSING), codes), np.where(is_public, 1, holders)
    usual = np.exp2(np.average(np.log2(holders), weights=holders))
    chance = max(0, usual - _SPELLINGS_OF_A_NAME) / holders.sum()
    return [Aspect(field.name, topic, comparer, codes, rarity_of(holders, weights=holders), chance)]


def with_crossings(aspects: list[Aspect], columns: list[Column]) -> list[Aspect]:
    """One record's mobile may be in another's landline column, and a work email in the private one."""
    values = {column.field.name: column.field.values for column in columns}

    def recoded(other: Aspect, aspect: Aspect) -> Indexes:
        places = pc.index_in(values[other.field], values[aspect.field]).fill_null(MISSING).to_numpy()
        return np.append(places, np.int32(MISSING))[other.codes]

    def crossed(aspect: Aspect) -> Aspect:
        others = [other for other in aspects if other.topic == aspect.topic and other is not aspect]
        return replace(aspect, crossed=tuple(recoded(other, aspect) for other in others))

    return [crossed(aspect) if aspect.topic in ("phone", "email") else aspect for aspect in aspects]


def _subject(fields: dict[str, FieldValues], roles: dict[str, str | None]) -> str | None:
    """The field called name or title, else the first varied field of names, else the most varied text."""
    texts = {
        name: f for name, f in fields.items() if f.type in ("text", "raw", *SUBJECTS) and f.vectors is None
    }
    names = [name for name, field in texts.items() if field.type in SUBJECTS or roles[name] == "title"]
    if own := next((name for name in names if name in ("name", "title")), None):
        return own
    choices = names or [name for name in texts if roles[name] in (None, "description")]
    # Whole citations look like lists, and a list will do where there is no other text.
    choices = choices or [name for name in texts if roles[name] == "list"]
    if not choices:
        return None
    most = max(len(texts[name].values) for name in choices)
    subject = next(name for name in choices if len(texts[name].values) >= 0.6 * most)
    is_varied = most >= 0.3 * max(len(field.values) for field in fields.values())
    return subject if names or is_varied else None


def _with_whole_names(fields: dict[str, FieldValues], roles: dict[str, str | None]) -> dict[str, FieldValues]:
    """Given and family names in two fields are compared as one name, under the family name's field."""
    given, family = (
        next((n for n in fields if roles[n] == role), None) for role in ("given_name", "family_name")
    )
    if given is None or family is None:
        return fields
    everyone = np.arange(len(fields[given].codes), dtype=np.int32)
    first, last = (fields[name].of_records(everyone).cast(TEXT) for name in (given, family))
    whole, codes = encode_filled(join_columns([first, last]), everyone)
    joined = FieldValues(family, "person_name", whole, codes, sexes=fields[given].sexes)
    return {name: joined if name == family else field for name, field in fields.items() if name != given}


def _with_titles(fields: dict[str, FieldValues], roles: dict[str, str | None]) -> dict[str, FieldValues]:
    """A field of Mr and Mrs tells what titles in the names would."""
    titles = next((field for name, field in fields.items() if roles[name] == "honorific"), None)
    if titles is None or (sexes := sexes_of_titles(titles.values)) is None:
        return fields
    sexes = np.append(sexes, np.int32(MISSING))[titles.codes]
    return {n: replace(f, sexes=sexes) if f.type == "person_name" else f for n, f in fields.items()}


def _topic(field: FieldValues, role: str | None, is_subject: bool) -> str:
    if field.vectors is not None:
        return "meaning"
    if is_subject and field.type in ("text", "raw", *SUBJECTS):
        return SUBJECTS.get(field.type, "title")
    if role in _TOPICS_OF_ROLES:
        return _TOPICS_OF_ROLES[role]
    return "text" if field.type in ("raw", *SUBJECTS) else field.type


def comparer_of(column: Column) -> Comparer:
    field, topic = column
    if field.vectors is not None:
        return Meanings(field.vectors)
    if topic in _CODES:
        differ, collide = _CODES[topic]
        return Codes(field.values, differ=differ, collide=collide)
    if topic in ("country", "gender", "region"):
        return Categories()
    if topic in ("number", "coordinate", "year"):
        return Numbers(field.values, is_amount=topic == "number")
    by_topic: dict[str, Callable[[pa.Array], Comparer]] = {
        "person": PersonNames,
        "organization": Organizations,
        "title": Titles,
        "address": Addresses,
        "email": Emails,
        "born": Dates,
        "date": Dates,
    }
    return by_topic.get(topic, Texts)(field.values)


@kernel
def _holders(codes: Indexes, names: Indexes, value_count: int) -> Indexes:
    """How many different names hold each value, so that one customer's many records do not make it common."""
    holders, last_name = np.zeros(value_count, np.int32), np.full(value_count, MISSING - 1, np.int32)
    for node, code in enumerate(codes):
        if code != MISSING and last_name[code] != names[node]:
            holders[code] += 1
            last_name[code] = names[node]
    return holders
