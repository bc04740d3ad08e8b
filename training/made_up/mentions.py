"""Made-up citations, affiliations, payees and offers, in which each entity is mentioned many times."""

from typing import Any

from training.made_up.making import Entity, Maker, Row

_BODIES = (
    "University of {}",
    "{} University",
    "{} State University",
    "{} Institute of Technology",
    "{} Research",
)
_UNITS = ("Department of {}", "Dept. of {}", "School of {}", "{} Laboratory", "Centre for {}")


def citations(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    rng, chance = maker.rng, maker.chance
    words = maker.pool(lambda: maker.word().lower(), rng.choice([40, 150, 600, 2000]), 0.6)
    people = maker.pool(lambda: (maker.word()[0], maker.word()), rng.choice([30, 100, 400]), 0.7)
    venues = maker.pool(lambda: [maker.word() for _ in range(rng.randint(2, 6))], rng.choice([5, 25]))

    def cited(authors: list[tuple[str, str]], title: str, venue: list[str], year: str, pages: str) -> Row:
        style = rng.choice(["{0}. {1}", "{1}, {0}.", "{1} {0}"])
        acronym = "".join(word[0] for word in venue)
        row = {
            "authors": ", ".join(style.format(*name) for name in authors[: rng.choice([1, 9, 9, 9, 9])]),
            "title": maker.mistyped(title) if chance(maker.noise) else title,
            "venue": rng.choice([acronym, " ".join(venue), f"In Proceedings of the {' '.join(venue)}", ""]),
            "year": year * chance(0.9),
            "pages": f"pp. {pages}" * chance(0.5),
        }
        return row | {"citation": ". ".join(row.values())}

    entities: list[Entity] = []
    while sum(map(len, entities)) < maker.size:
        authors, page = [people() for _ in range(rng.randint(1, 4))], rng.randint(1, 900)
        title = " ".join(words() for _ in range(rng.randint(4, 9)))
        paper = authors, title, venues(), str(rng.randint(1988, 2000)), f"{page}-{page + rng.randint(5, 20)}"
        entities.append([cited(*paper) for _ in range(_mentions(maker))])
    apart = {"title": {"role": "title"}, "authors": {"role": "list"}, "venue": {}, "pages": {}}
    return entities, {"citation": {"role": "title"}} if chance(0.65) else apart


def affiliations(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    rng, chance = maker.rng, maker.chance
    places, subjects = (
        maker.pool(maker.word, 20 + maker.size // 8, 0.3),
        maker.pool(maker.word, rng.choice([6, 40])),
    )
    countries, with_units = maker.pool(maker.word, 8), rng.choice([0.2, 0.5, 0.8])

    def mentioned(name: str, town: str, country: str) -> Row:
        if chance(0.25):
            name = " ".join(word[:4] if len(word) > 8 else word for word in name.split())
        parts = (
            rng.choice(_UNITS).format(subjects()) * chance(with_units),
            name,
            town * chance(0.5),
            country * chance(0.4),
        )
        return maker.worn({"name": ", ".join(filter(None, parts))}, keep=["name"])

    entities: dict[str, Entity] = {}
    while sum(map(len, entities.values())) < maker.size:
        place = places()
        body = rng.choice(_BODIES).format(place), rng.choice([place, maker.word()]), countries()
        entities[body[0]] = [mentioned(*body) for _ in range(_mentions(maker))]
    return list(entities.values()), {"name": {"type": "organization"}}


def counterparties(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    """Companies as contracts name them: a few very often, from several sites, with other people."""
    rng, chance = maker.rng, maker.chance
    trades, people = maker.pool(maker.word, 30), maker.pool(maker.word, 3000, 0.3)
    sites = maker.pool(lambda: f"{rng.gauss(50, 1):.4f} {rng.gauss(8, 1):.4f}", 40)
    entities: list[Entity] = []
    while sum(map(len, entities)) < maker.size:
        words = [maker.word() + maker.word().lower(), *(trades() for _ in range(rng.randint(0, 3)))]
        seats, staff, rows = [sites() for _ in range(rng.randint(1, 3))], [people() for _ in range(60)], []
        for _ in range(min(int(rng.paretovariate(0.5)), maker.size // 4 + 1)):
            name = " ".join(
                rng.choice([words, words, words, words[:-1] or words, [*words, trades()], [trades(), *words]])
            )
            row = {
                "name": maker.mistyped(name) if chance(0.1 + maker.noise) else name,
                "place": rng.choice(seats),
                "people": "; ".join(
                    rng.choice(staff) if chance(0.3) else people() for _ in range(rng.randint(1, 5))
                ),
            }
            rows.append(maker.with_gaps(row, ["place"]))
        entities.append(rows)
    fields = {"name": {"type": "organization"}, "place": {"type": "location"}, "people": {"role": "list"}}
    return entities, maker.some_of(fields, ["name", "people"], 0.7)


def payees(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    """Businesses as expense claims name them. Who paid, and for what, says little about who was paid."""
    rng, chance = maker.rng, maker.chance
    trades, words = maker.pool(maker.word, 25, 1.0), maker.pool(maker.word, 600, 0.7)
    payers, purposes = maker.pool(maker.fake.name, rng.choice([20, 200]), 0.4), maker.pool(maker.word, 7)
    rewording, loyalty = rng.choice([0.2, 0.4, 0.7]), rng.choice([0.1, 0.5, 0.8])

    def written(name: list[str]) -> str:
        forms = (
            name[1:] or name,
            name[:-1] or name,
            [trades(), *name],
            [*name, trades()],
            [*name, words(), words()],
            [word[:4] for word in name],
        )
        text = " ".join(maker.one_of([(1, form) for form in forms], "names") if chance(rewording) else name)
        return maker.mistyped(text) if chance(maker.noise / 2) else text

    entities: dict[str, Entity] = {}
    while sum(map(len, entities.values())) < maker.size:
        name = [trades(), *(words() if chance(0.5) else maker.word() for _ in range(rng.randint(1, 3)))]
        payer, purpose = payers(), purposes()
        entities[" ".join(name)] = [
            {
                "name": written(name),
                "payer": payer if chance(loyalty) else payers(),
                "purpose": purpose if chance(0.85) else purposes(),
            }
            for _ in range(min(int(rng.paretovariate(1.1)), 1 + maker.size // 30))
        ]
    fields = {"name": {"type": "organization"}, "payer": {}, "purpose": {"role": "category"}}
    return list(entities.values()), maker.some_of(fields, ["name"], 0.7)


def offers(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    """A marketplace: many sellers offer each model, in any colour and with any extras."""
    rng, chance = maker.rng, maker.chance
    brands, series, sellers = (maker.pool(maker.word, count) for count in (12, 20, 10))
    sort, patter = [maker.word() for _ in range(rng.randint(1, 3))], maker.pool(maker.word, 500, 1.0)
    extras = maker.pool(lambda: f"{rng.randint(2, 99)}{rng.choice(['', 'mm', 'gb', 'x'])}", 40)
    longest = rng.choice([3, 6, 12])

    def offered(model: list[str], size: str, price: float) -> Row:
        rest = [rng.choice([patter, patter, extras])() for _ in range(rng.randint(0, longest))]
        start = [patter() * chance(0.15), model[0], model[1] * chance(0.6), model[2] * chance(0.97)]
        title = [
            *start,
            f"{size} w" * chance(0.7),
            *sort[rng.randint(0, 1) :],
            *rest,
            maker.digits(9) * chance(0.2),
            sellers(),
        ]
        row = {"title": " ".join(title), "size": size, "price": f"{price * rng.lognormvariate(0, 0.4):.2f}"}
        return maker.with_gaps(row | {"seller": title[-1]}, ["size", "price"])

    entities: dict[str, Entity] = {}
    while sum(map(len, entities.values())) < maker.size:
        brand, line, letters = brands(), series(), maker.word()[: rng.randint(1, 2)]
        for _ in range(rng.randint(1, 8)):
            model = [brand, line, f"{letters}{rng.randint(1, 99)}{'0' * rng.randint(0, 2)}"]
            size, price = str(rng.randint(5, 24)), rng.lognormvariate(5, 1)
            entities[brand + model[2]] = [offered(model, size, price) for _ in range(_mentions(maker))]
    fields = {"title": {"role": "title"}, "size": {"type": "number"}, "seller": {"role": "category"}}
    fields["price"] = {"type": "number", "role": "price", "decimal_mark": "."}
    return list(entities.values()), maker.some_of(fields, ["title"], 0.5)


def _mentions(maker: Maker) -> int:
    return min(int(maker.rng.expovariate(1 / maker.rng.choice([2, 8, 25]))) + 1, 1 + maker.size // 10)
