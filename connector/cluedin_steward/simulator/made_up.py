"""Made-up customers, with the kinds of duplicates and look-alikes that real tables have."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from datetime import date, timedelta
from random import Random
from uuid import UUID

import pandas as pd
from anyascii import anyascii

from cluedin_steward.frames import ID, text_frame
from cluedin_steward.simulator.made_up_words import (
    COUNTRIES,
    MAIL_DOMAINS,
    NICKNAMES,
    SHORT_STREET_TYPES,
    Country,
)

_COLUMNS = (
    "firstName", "lastName", "email", "phone", "birthDate", "street", "city", "postcode", "country",
    "segment",
)  # fmt: skip
_ENTERED_AGAIN = 0.11
_HOUSEHOLDS = 0.12
_NAMESAKES = 0.01


@dataclass(frozen=True)
class _Customer:
    first_name: str
    last_name: str
    email: str
    phone: str
    born: str
    street: str
    city: str
    postcode: str
    country: str
    segment: str


def customers(n: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`n` records, and the truth about them as `id, cluster`."""
    random = Random(seed)
    entries: list[tuple[_Customer, int]] = []
    while len(entries) < n:
        for person in _people_met_together(random):
            cluster = len(entries)
            entries.append((_with_gaps(random, person), cluster))
            chance = _ENTERED_AGAIN
            while random.random() < chance:
                entries.append((_with_gaps(random, _entered_again(random, person)), cluster))
                chance = 0.3
    del entries[n:]
    random.shuffle(entries)
    ids = [str(UUID(int=random.getrandbits(128), version=4)) for _ in entries]
    rows = [astuple(customer) for customer, _ in entries]
    columns = {f"customer.{name}": [row[i] or None for row in rows] for i, name in enumerate(_COLUMNS)}
    clusters = [str(cluster) for _, cluster in entries]
    return text_frame({ID: ids, **columns}), text_frame({ID: ids, "cluster": clusters})


def _people_met_together(random: Random) -> list[_Customer]:
    """One person, and at times different people who are easily taken for them."""
    country = random.choices(list(COUNTRIES.values()), [country.share for country in COUNTRIES.values()])[0]
    person = _person(random, country)
    people, luck = [person], random.random()
    if luck < _HOUSEHOLDS:
        others = [name for name in country.given_names if name != person.first_name]
        for first_name in random.sample(others, random.choice((1, 1, 2))):
            email = person.email if random.random() < 0.2 else _email(random, first_name, person.last_name)
            people.append(replace(person, first_name=first_name, email=email, born=_birth_date(random)))
    elif luck < _HOUSEHOLDS + _NAMESAKES:
        names = {"first_name": person.first_name, "last_name": person.last_name}
        people.append(replace(_person(random, country), **names, email=_email(random, *names.values())))
    return people


def _person(random: Random, country: Country) -> _Customer:
    first_name, last_name = random.choice(country.given_names), random.choice(country.family_names)
    city, postcode = random.choice(list(country.postcodes.items()))
    street = random.choice(country.street_names) + random.choice(country.street_types)
    return _Customer(
        first_name,
        last_name,
        _email(random, first_name, last_name),
        _filled_in(random, country.phone),
        _birth_date(random),
        country.address.format(number=random.randint(1, 180), street=street),
        city,
        _filled_in(random, postcode),
        country.code,
        random.choices(("Consumer", "Small business", "Enterprise", "Public sector"), (12, 5, 2, 1))[0],
    )


def _filled_in(random: Random, pattern: str) -> str:
    choices = {"#": "0123456789", "?": "ABDEFGHJLNPQRSTUWXYZ"}
    return "".join(random.choice(choices.get(mark, mark)) for mark in pattern)


def _email(random: Random, first_name: str, last_name: str) -> str:
    first, last = ("".join(filter(str.isalpha, anyascii(name))).lower() for name in (first_name, last_name))
    local = random.choice((f"{first}.{last}", f"{first[0]}{last}", f"{first}{last}", f"{last}.{first[0]}"))
    number = random.choice(("", random.randint(1, 99), random.randint(100, 999)))
    return f"{local}{number}@{random.choice(MAIL_DOMAINS)}"


def _birth_date(random: Random) -> str:
    return str(date(1945, 1, 1) + timedelta(random.randrange(60 * 365)))


def _with_gaps(random: Random, person: _Customer) -> _Customer:
    gaps = {
        "email": ("", "", "n/a", "test@test.com"),
        "phone": ("", "", "N/A"),
        "born": ("", "", "1900-01-01"),
    }
    return replace(
        person, **{name: random.choice(gap) for name, gap in gaps.items() if random.random() < 0.08}
    )


def _entered_again(random: Random, person: _Customer) -> _Customer:
    changes = random.sample(_CHANGES, random.choice((1, 2, 2, 3)))
    # Now and then so little is left that only a steward can tell.
    for change in [_nickname, _moved, _new_email, _in_haste] if random.random() < 0.06 else changes:
        person = change(random, person)
    return person


def _typo(random: Random, text: str) -> str:
    at = random.randrange(1, max(2, len(text) - 1))
    head, letter, tail = text[:at], text[at : at + 1], text[at + 1 :]
    return random.choice((head + tail, head + letter * 2 + tail, head + tail[:1] + letter + tail[1:]))


def _nickname(random: Random, person: _Customer) -> _Customer:
    return replace(person, first_name=NICKNAMES.get(person.first_name, person.first_name[0] + "."))


def _mistyped(random: Random, person: _Customer) -> _Customer:
    name = random.choice(("first_name", "last_name", "last_name", "street"))
    return replace(person, **{name: _typo(random, getattr(person, name))})


def _from_an_old_system(random: Random, person: _Customer) -> _Customer:
    names = ("first_name", "last_name", "street", "city")
    return replace(person, **{name: anyascii(getattr(person, name)).upper() for name in names})


def _spelt_otherwise(random: Random, person: _Customer) -> _Customer:
    street = " ".join(SHORT_STREET_TYPES.get(word, word) for word in person.street.split())
    return replace(
        person, street=street, phone=person.phone.replace(" ", ""), email=person.email.capitalize()
    )


def _moved(random: Random, person: _Customer) -> _Customer:
    other = _person(random, COUNTRIES[person.country])
    return replace(person, street=other.street, city=other.city, postcode=other.postcode)


def _new_email(random: Random, person: _Customer) -> _Customer:
    return replace(person, email=_email(random, person.first_name, person.last_name))


def _in_haste(random: Random, person: _Customer) -> _Customer:
    return replace(person, phone="", postcode="", segment="")


_CHANGES: tuple[Callable[[Random, _Customer], _Customer], ...] = (
    _nickname, _mistyped, _mistyped, _from_an_old_system, _spelt_otherwise, _moved, _new_email, _in_haste,
)  # fmt: skip
