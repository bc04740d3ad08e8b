"""Made-up customers, with the kinds of duplicates and look-alikes that real tables have."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, replace
from datetime import date, timedelta
from random import Random
from uuid import UUID

import pandas as pd
from anyascii import anyascii

from cluedin_steward.columns.frames import ID, text_frame


@dataclass(frozen=True)
class Country:
    """In `phone` and `postcodes`, # stands for a digit and ? for a letter."""

    code: str
    share: int
    given_names: list[str]
    family_names: list[str]
    address: str
    street_names: list[str]
    street_types: tuple[str, ...]
    postcodes: Mapping[str, str]
    phone: str


def _words(text: str) -> list[str]:
    return [word.replace("_", " ") for word in text.split()]


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in _words(text))


_NICKNAMES = _pairs("""
    Abigail=Abby Alexander=Alex Andrew=Andy Anthony=Tony Barbara=Barb Benjamin=Ben Charles=Charlie
    Christopher=Chris Daniel=Dan David=Dave Deborah=Debbie Edward=Ted Eleanor=Ellie Elizabeth=Liz
    Gregory=Greg James=Jim Jennifer=Jenny Jessica=Jess Joseph=Joe Katherine=Kate Kenneth=Ken
    Margaret=Peggy Matthew=Matt Michael=Mike Nicholas=Nick Patricia=Pat Peter=Pete Rebecca=Becky
    Richard=Rick Robert=Bob Samuel=Sam Stephen=Steve Susan=Sue Thomas=Tom Timothy=Tim Victoria=Vicky
    William=Bill
""")
_SHORT_STREET_TYPES = _pairs("Street=St Road=Rd Avenue=Ave Lane=Ln Drive=Dr Court=Ct")
_MAIL_DOMAINS = [f"{word}.example" for word in _words("mail post inbox webmail letterbox homenet swiftmail")]

_ENGLISH_GIVEN_NAMES = list(_NICKNAMES) + _words("""
    Aisha Alice Amara Carlos Chloe Claire Diego Elena Emma Ethan Fatima Fiona George Grace Hannah Hassan
    Helen Henry Imran Isaac Karen Keith Laura Liam Lucy Mark Maya Mei Naomi Noah Oliver Omar Owen Paul
    Priya Rachel Ravi Ruth Sarah Simon Sofia Wei Yusuf Zoë
""")
_ENGLISH_FAMILY_NAMES = _words("""
    Adams Ahmed Allen Bailey Baker Barnes Bennett Brooks Brown Burke Campbell Carter Chapman Chen Clarke
    Coleman Collins Cooper Davies Dixon Doyle Edwards Ellis Evans Fisher Fitzgerald Fletcher Foster Fraser
    García Gibson Graham Gray Griffiths Gupta Hall Hamilton Harper Harris Hayes Henderson Holmes Hughes
    Hunter Jackson Jenkins Johnson Kaur Kelly Kennedy Khan Kim Kowalski Lambert Lewis Lloyd López MacDonald
    Marshall Martínez Mason McCarthy Mitchell Moore Morgan Murphy Murray Nakamura Nguyen O'Brien O'Connor
    Okafor Palmer Parker Patel Pearson Phillips Powell Price Reid Reynolds Richardson Rivera Robinson Rossi
    Russell Shah Shaw Simpson Singh Smith Spencer Stewart Sullivan Taylor Thompson Turner Walker Wallace
    Walsh Ward Watson Webb Whitfield Wilson Wong Wood Wright Young
""")
_ENGLISH_STREETS = _words("""
    Abbey Alder Ash Beacon Birch Bridge Canal Castle Cedar Chapel Chestnut Church Elm Fairview Garden
    Harbour Hazel Highfield Juniper Lake Linden Maple Market Meadow Mill Oak Orchard Park Quarry River
    Station Sycamore Willow Windmill
""")
_ENGLISH_STREET_TYPES = tuple(f" {word}" for word in _SHORT_STREET_TYPES)

_COUNTRIES = (
    Country(
        code="GB",
        share=4,
        given_names=_ENGLISH_GIVEN_NAMES,
        family_names=_ENGLISH_FAMILY_NAMES,
        address="{number} {street}",
        street_names=_ENGLISH_STREETS,
        street_types=_ENGLISH_STREET_TYPES,
        postcodes=_pairs("""
            London=SE1#_#?? Leeds=LS1#_#?? Bristol=BS1#_#?? Glasgow=G1#_#?? Cardiff=CF1#_#??
            Manchester=M1#_#?? Norwich=NR1#_#?? York=YO1#_#??
        """),
        phone="+44 77## ######",
    ),
    Country(
        code="US",
        share=4,
        given_names=_ENGLISH_GIVEN_NAMES,
        family_names=_ENGLISH_FAMILY_NAMES,
        address="{number} {street}",
        street_names=_ENGLISH_STREETS,
        street_types=_ENGLISH_STREET_TYPES,
        postcodes=_pairs("""
            Boston=021## Chicago=606## Denver=802## Austin=787## Seattle=981## Atlanta=303##
            San_Diego=921## Portland=972##
        """),
        phone="+1 31# 4## ####",
    ),
    Country(
        code="DK",
        share=1,
        given_names=_words("""
            Anders Astrid Birgitte Camilla Emil Freja Frederik Hanne Henrik Ida Jens Jørgen Karoline Lars
            Lærke Mads Maja Mette Mikkel Niels Pernille Rasmus Signe Søren
        """),
        family_names=_words("""
            Andersen Bach Bjerre Christensen Dahl Friis Hansen Holm Jensen Juhl Jørgensen Kjær Kristoffersen
            Larsen Lauridsen Lund Madsen Mortensen Møller Nielsen Nørgaard Pedersen Poulsen Rasmussen Skov
            Sørensen Thomsen Vestergaard Winther Østergaard
        """),
        address="{street} {number}",
        street_names=_words("Birke Bøge Ege Havne Kirke Mølle Nørre Skole Skov Strand Sønder Vester"),
        street_types=("vej", "gade", "parken"),
        postcodes=_pairs("København=2#00 Aarhus=82#0 Odense=52#0 Aalborg=92#0"),
        phone="+45 2# ## ## ##",
    ),
    Country(
        code="DE",
        share=1,
        given_names=_words("""
            Anja Bernd Birgit Dieter Felix Florian Greta Heike Jan Jonas Julia Jürgen Katrin Klaus Lena
            Lukas Matthias Mehmet Monika Petra Sabine Stefan Uwe Wolfgang
        """),
        family_names=_words("""
            Bauer Becker Braun Fischer Hartmann Hoffmann Kaiser Keller Klein Koch König Krüger Lange Lehmann
            Meyer Müller Neumann Richter Schäfer Schmidt Schneider Schröder Schulz Vogel Wagner Weber Winkler
            Wolf Yılmaz Zimmermann
        """),
        address="{street} {number}",
        street_names=_words("Bahnhof Berg Birken Garten Kirch Linden Markt Mühlen Rosen Schul Wald Wiesen"),
        street_types=("straße", "weg", "allee"),
        postcodes=_pairs("Berlin=10### Hamburg=22### München=80### Köln=50###"),
        phone="+49 17# #######",
    ),
)
COUNTRIES = {country.code: country for country in _COUNTRIES}


_COLUMNS = (
    "firstName", "lastName", "email", "phone", "birthDate", "street", "city", "postcode", "country",
    "segment",
)  # fmt: skip
# Shares that give the demo some of each kind of case: repeats, households, namesakes and two systems.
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
    return f"{local}{number}@{random.choice(_MAIL_DOMAINS)}"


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
    return replace(person, first_name=_NICKNAMES.get(person.first_name, person.first_name[0] + "."))


def _mistyped(random: Random, person: _Customer) -> _Customer:
    name = random.choice(("first_name", "last_name", "last_name", "street"))
    return replace(person, **{name: _typo(random, getattr(person, name))})


def _from_an_old_system(random: Random, person: _Customer) -> _Customer:
    names = ("first_name", "last_name", "street", "city")
    return replace(person, **{name: anyascii(getattr(person, name)).upper() for name in names})


def _spelt_otherwise(random: Random, person: _Customer) -> _Customer:
    street = " ".join(_SHORT_STREET_TYPES.get(word, word) for word in person.street.split())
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


# The tutorial's file: made-up customers, exported from two systems that each have their own columns.


_CRM_COLUMNS = ("firstName", "lastName", "email", "phone", "birthDate", "street", "postcode")
_CRM_SHARE = 0.6


def messy_export(n: int, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`n` records from a CRM and an ERP system, and the truth about them as `id, cluster`."""
    random = Random(seed)
    records, truth = customers(n, seed)
    rows = []
    for number, record in enumerate(records.astype(object).fillna("").to_dict("records"), start=1001):
        customer = {column.removeprefix("customer."): value for column, value in record.items()}
        system = "crm" if random.random() < _CRM_SHARE else "erp"
        modified = date(2021, 1, 1) + timedelta(random.randrange(5 * 365))
        values = _in_crm(customer) if system == "crm" else _in_erp(customer, random)
        rows.append({ID: f"{system}-{number}", "system": system, "modifiedDate": str(modified), **values})
    export = pd.DataFrame(rows)
    export = export[sorted(export.columns, key=lambda column: column[:4] if "." in column else "")]
    return export, truth.assign(**{ID: export[ID]})


def _in_crm(customer: dict[str, str]) -> dict[str, str]:
    return {f"crm.{column}": customer[column] for column in _CRM_COLUMNS}


def _in_erp(customer: dict[str, str], random: Random) -> dict[str, str]:
    return {
        "erp.name": anyascii(f"{customer['lastName']}, {customer['firstName']}").upper(),
        "erp.mail": customer["email"].upper(),
        "erp.tel": customer["phone"].replace(" ", ""),
        "erp.dob": "/".join(reversed(customer["birthDate"].split("-"))),
        "erp.addr": anyascii(customer["street"]).upper(),
        "erp.zip": customer["postcode"],
        "erp.balance": f"{random.expovariate(1 / 400):.2f}",
    }
