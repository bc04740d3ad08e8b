"""Ordinary made-up people and organisations, to mix hard cases into. `truth` numbers each record's entity."""

import random
from functools import cache

import pandas as pd

from cluedin_steward.kinds.comparing.given_names import nickname_pairs

GIVEN = """
James Mary Robert Patricia John Jennifer Michael Linda David Elizabeth William Barbara Richard Susan Joseph
Jessica Thomas Sarah Charles Karen Daniel Nancy Matthew Lisa Anthony Betty Mark Margaret Paul Sandra Maria
Carlos Ahmed Fatima Wei Priya Olga Ivan Sofia Liam Noah Emma Olivia Lucas Chloe Hannah Omar Yuki Anders
Ingrid Pedro Lucia Kofi Amara Ravi Mei Tariq Elena Felix Greta
""".split()  # noqa: SIM905
FAMILY = """
Smith Johnson Williams Brown Jones Garcia Miller Davis Rodriguez Martinez Wilson Anderson Taylor Moore
Jackson Martin Lee Thompson White Harris Clark Lewis Walker Young Allen King Wright Scott Nguyen Hill Green
Adams Baker Nelson Patel Khan Chen Kim Novak Larsen
""".split()  # noqa: SIM905
SYLLABLES = """
ash bar cal dun el fen gar hol ing jor kel lan mor nor os pen quin ros stan tor ul van wick ley by ton
""".split()  # noqa: SIM905
TRADES = """
Plumbing Logistics Bakery Dental Software Consulting Roofing Foods Motors Printing Optics Textiles
Engineering Cleaning Insurance Robotics
""".split()  # noqa: SIM905
CITIES = """
Houston Dayton Denver Austin Portland Chicago Atlanta Boise Tulsa Leeds York Bristol Berlin Madrid
""".split()  # noqa: SIM905


def people(count, seed, *, repeats=0.1, errors=2, gaps=0.15, few_names=False, households=0.0, names=None):
    """`repeats` is the share entered again, with `errors` fields mistyped or blank."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        given = rng.choice(GIVEN)
        family = rng.choice(FAMILY) if few_names or rng.random() < 0.3 else _word(rng)
        if names:
            given, _, family = rng.choice(names).rpartition(" ")
        mailbox = f"{given}.{family}{rng.randrange(1000)}".replace(" ", "")
        row = {
            "first_name": given,
            "last_name": family,
            "email": f"{mailbox}@{rng.choice(SYLLABLES[:5])}mail.example".lower(),
            "phone": _phone(rng),
            "birth_date": f"{rng.randrange(1940, 2005)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}",
            **_place(rng),
        }
        if number % 2 and rng.random() < 2 * households and rows[-1]["first_name"] != given:
            row |= {key: rows[-1][key] for key in ("last_name", "phone", "street", "city", "postcode")}
        rows.append(_with_gaps(rng, row, gaps, ("email", "phone", "birth_date")) | {"truth": number})
    return _with_repeats(rng, rows, repeats, errors)


def organizations(count, seed, *, repeats=0.1, errors=2, gaps=0.15, few_names=False):
    rng, rows = random.Random(seed), []
    for number in range(count):
        name = f"{rng.choice(FAMILY) if few_names else _word(rng)} {rng.choice(TRADES)}"
        row = {
            "name": f"{name} {rng.choice(['Inc.', 'LLC', 'Ltd', 'Services', ''])}".strip(),
            "website": f"www.{name.replace(' ', '').lower()}{number}.example",
            "phone": _phone(rng),
            "tax_id": f"{rng.randrange(10, 99)}-{rng.randrange(10**6, 10**7)}",
            **_place(rng),
        }
        rows.append(_with_gaps(rng, row, gaps, ("website", "phone", "tax_id")) | {"truth": number})
    return _with_repeats(rng, rows, repeats, errors)


def products(count, seed, *, copies=(2,)):
    """Ranges of similar products, each listed as many times as a choice from `copies`, in other words."""
    rng, rows = random.Random(seed), []
    brands, kinds = (
        [_word(rng) for _ in range(12)],
        ["Camera", "Printer", "Kettle", "Monitor", "Drill", "Router"],
    )
    for number in range(count):
        if number % 3 == 0:
            brand, series, kind = rng.choice(brands), _word(rng), rng.choice(kinds)
        model = f"{series[:2].upper()}-{1000 + number * 37 % 9000}{rng.choice('ABXZ')}"
        price = rng.uniform(20, 900)
        for _ in range(rng.choice(copies)):
            words = [
                series,
                kind,
                rng.choice([model, model.replace("-", "")]),
                rng.choice(["", "New", "Black", "Pro"]),
            ]
            rng.shuffle(words)
            listed = f"{price * rng.uniform(0.9, 1.1):.2f}"
            rows.append({"product_name": " ".join([brand, *words]), "price": listed, "truth": number})
    return _table(rng, rows)


def with_slips(table, share, seed=0):
    """The table with this share entered again, each time with a slip in the name. `r7` is then `r7-again`."""
    rng, again = random.Random(seed), table.sample(frac=share, random_state=seed).to_dict("records")
    for row in again:
        column = rng.choice([name for name in ("first_name", "last_name", "name") if row.get(name)])
        row |= {column: mistype(rng, row[column]), "id": f"{row['id']}-again"}
    return pd.concat([table, pd.DataFrame(again)], ignore_index=True)


def with_look_alikes(table, share, seed=0):
    """The table with a twin, or a holding company, for this share. That of `r7` is `r7-other`."""
    rng, others = random.Random(seed), table.sample(frac=share, random_state=seed).to_dict("records")
    for row in others:
        row["id"] += "-other"
        if "name" in row:
            row["name"] = " ".join([*row["name"].split()[:2], "Holdings"])
            row["tax_id"] = row["tax_id"] and f"{rng.randrange(10, 99)}-{rng.randrange(10**6, 10**7)}"
        else:
            row["first_name"] = rng.choice([name for name in GIVEN if _are_unlike(name, row["first_name"])])
            row["email"] = row["email"] and f"{row['first_name']}.{rng.randrange(1000)}@twin.example".lower()
    return pd.concat([table, pd.DataFrame(others)], ignore_index=True)


def _are_unlike(one, other):
    one, other = one.lower(), other.lower()
    return one != other and not {(one, other), (other, one)} & _nicknames()


@cache
def _nicknames():
    return set(nickname_pairs())


def mistype(rng, text):
    place = rng.randrange(len(text))
    if text[place].isdigit():
        return text[:place] + str((int(text[place]) + rng.randrange(1, 10)) % 10) + text[place + 1 :]
    letter = rng.choice("aeinorst")
    return text[:place] + rng.choice(["", letter, letter + text[place]]) + text[place + 1 :]


def _word(rng):
    return "".join(rng.choices(SYLLABLES, k=rng.choice((2, 3, 3)))).title()


def _phone(rng):
    return f"{rng.randrange(201, 990)}-{rng.randrange(200, 999)}-{rng.randrange(10_000):04}"


def _place(rng):
    name, kind = "".join(rng.choices(SYLLABLES, k=2)).title(), rng.choice(["Street", "Road", "Ave"])
    street = f"{rng.randrange(1, 999)} {name} {kind}"
    return {
        "street": street,
        "city": rng.choice(CITIES),
        "postcode": str(rng.randrange(10_000, 99_999)),
        "country": "US",
    }


def _with_gaps(rng, row, gaps, columns):
    return row | {column: "" for column in columns if rng.random() < gaps}


def _with_repeats(rng, rows, repeats, errors):
    for original in rng.sample(rows, int(repeats * len(rows))):
        columns = [
            column for column, value in original.items() if value and column not in ("truth", "country")
        ]
        wrong = rng.sample(columns, errors)
        rows.append(original | {c: mistype(rng, original[c]) if rng.random() < 0.6 else "" for c in wrong})
    return _table(rng, rows)


def _table(rng, rows):
    rng.shuffle(rows)
    frame = pd.DataFrame(rows)
    frame.insert(0, "id", [f"r{number}" for number in range(len(frame))])
    return frame.drop(columns="truth"), pd.DataFrame({"id": frame["id"], "cluster": frame["truth"]})
