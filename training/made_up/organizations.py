"""Made-up companies and places, with branches, sister companies, neighbours and namesakes."""

from typing import Any

from anyascii import anyascii

from training.made_up.making import Entity, Maker, Row

_FIELDS = {
    "name": {"type": "organization"},
    "street": {"type": "address"},
    "city": {"role": "city"},
    "postcode": {"type": "postcode"},
    "phone": {"type": "phone"},
    "website": {"type": "url"},
    "tax": {"type": "identifier", "role": "tax_id"},
}
_RARER_FIELDS = {"place": {"type": "location"}, "trade": {"role": "category"}, "people": {"role": "list"}}
_TRADES = """
Plumbing Logistics Bakery Dental Software Consulting Roofing Foods Motors Printing Optics Textiles Engineering
Cleaning Insurance Robotics Cafe Restaurant Hotel School Clinic Pharmacy Market Studio Bank Electric Chemicals
Steel Paper Travel Fitness Library Church Garage Kitchen Academy Laboratories Shipping Media Energy
""".split()  # noqa: SIM905
_ARMS = "Holdings Group Foundation Finance Properties North South Europe Trust Management Sales".split()  # noqa: SIM905
_FORMS = ("Ltd", "Inc.", "LLC", "GmbH", "B.V.", "S.A.", "", "", "")


class _Organizations:
    def __init__(self, maker: Maker) -> None:
        self.maker, self.rng, self.chance = maker, maker.rng, maker.chance
        self.homes = maker.homes()
        self.brands = maker.pool(
            lambda: maker.fake.last_name() if maker.chance(0.4) else maker.word(), 3 * maker.size, 0.4
        )
        self.words = maker.pool(lambda: maker.rng.choice([maker.word(), maker.fake.word().title()]), 400)
        self.trades = maker.pool(lambda: maker.rng.choice(_TRADES), 80)
        self.rewording, self.moves = (
            maker.rng.choice([0.08, 0.15, 0.4, 0.7]),
            maker.rng.choice([0.01, 0.04, 0.15]),
        )
        self.chains = maker.pool(lambda: f"{self.brands()} {self.trades()}", 1 + maker.size // 60)
        self.straying = maker.rng.choice([0.0003, 0.004, 0.3])
        self.in_chains = maker.rng.choice([0, 0.05, 0.2]) * (self.straying < 0.1)
        self.spread = maker.rng.choice([0.05, 0.3, 3])

    def organization(self, **known: str) -> Row:
        trade = self.trades()
        words = [self.brands(), *(self.words() for _ in range(self.rng.choice([0, 0, 1, 1, 2]))), trade]
        row = {
            "name": " ".join(words[: len(words) - self.chance(0.15)]),
            "trade": trade,
            "tax": self.maker.digits(9),
            "place": " ".join(f"{centre + self.rng.gauss(0, self.spread):.6f}" for centre in (48, 9)),
            "people": "; ".join(self.brands() for _ in range(self.rng.randint(1, 6))),
            **self.homes(),
            **known,
        }
        site = "".join(filter(str.isalnum, anyascii(row["name"]).lower()))[:20]
        return {"website": f"{site}{self.rng.randrange(30)}.example"} | row

    def look_alike(self, one: Row) -> Row:
        office = {
            key: one[key]
            for key in ("street", "city", "postcode", "phone")
            if key != "phone" or self.chance(0.5)
        }
        office["place"] = self.nearby(one["place"], 0.0003)
        site = {"website": one["website"]} if self.chance(0.5) else {}
        brand, name = one["name"].split()[0], one["name"]
        street = f"{self.rng.randint(1, 900)} {one['street'].partition(' ')[2]}"
        sorts = (
            (10, office),
            (3, office | site | {"name": f"{brand} {self.trades()}"}),
            (2, office | site | {"name": f"{name} {self.rng.choice(_ARMS)}"}),
            (2, office | {"name": f"{name} {self.rng.randint(1, 20)}"}),
            (2, office | {"name": f"{self.brands()} {name.partition(' ')[2]}"}),
            (5, site | {"name": name, "trade": one["trade"]}),
            (2, site | {"name": name, "city": one["city"], "place": self.nearby(one["place"], 0.03)}),
            (4, site | {"name": f"{name} {self.words()}", "city": one["city"]}),
            (
                4,
                {
                    "street": street,
                    "city": one["city"],
                    "postcode": one["postcode"],
                    "place": self.nearby(one["place"], 0.002),
                },
            ),
        )
        return self.organization(
            **self.rng.choices([own for _, own in sorts], [share for share, _ in sorts])[0]
        )

    def nearby(self, place: str, degrees: float) -> str:
        return " ".join(f"{float(own) + self.rng.gauss(0, degrees):.6f}" for own in place.split())

    def family_of(self) -> list[Row]:
        rows = [self.organization(name=self.chains()) if self.chance(self.in_chains) else self.organization()]
        while self.chance(self.maker.look_alikes):
            rows.append(self.look_alike(self.rng.choice(rows)))
        return rows

    def again(self, row: Row) -> Row:
        row = row | {"name": self.reworded(row) if self.chance(self.rewording) else row["name"]}
        if self.chance(self.moves):
            row |= {key: value for key, value in self.homes().items() if key != "phone" or self.chance(0.5)}
        elif self.chance(self.rewording):
            number, _, street = row["street"].partition(" ")
            row["street"] = self.rng.choice(
                [street, f"{street} {number}", f"{self.words()} House, {row['street']}"]
            )
        if self.chance(0.15):
            row["phone"] = self.maker.digits(10)
        people = [
            self.brands() if self.chance(self.maker.drift) else name for name in row["people"].split("; ")
        ]
        place = self.nearby(row["place"], self.rng.choice([0.00005, 0.0002, 0.0005, 0.002, self.straying]))
        return self.maker.worn(row, keep=["name"]) | {"place": place, "people": "; ".join(people)}

    def reworded(self, row: Row) -> str:
        words = row["name"].split()
        choices = (
            words[:-1] or words,
            [*words, row["city"]],
            [*words, self.words()],
            [self.words(), *words],
            [*words[1:], words[0]],
            [words[0] + "".join(words[1:2]), *words[2:]],
            [words[0], *(word[:4] for word in words[1:])],
            [self.maker.word(), self.maker.word()] if words[0] >= "\u3000" else words,
            ["".join(word[0] for word in words)] if len(words) > 2 else words,
            [*words[:-1], self.trades()] if len(words) > 2 else [*words, "and Sons"],
            [self.brands(), self.trades()] if self.chance(0.7) else words,
        )
        return " ".join(self.rng.choice(choices))


def make(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    made = _Organizations(maker)
    fields = maker.some_of(_FIELDS, ["name"], maker.rng.choice([0.3, 0.6, 1, 1])) | maker.some_of(
        _RARER_FIELDS, [], 0.25
    )
    if maker.chance(0.45):
        # Names from documents or maps: no contacts, more ways to write each, and fewer neighbours.
        fields = {"name": _FIELDS["name"]} | maker.some_of(
            _RARER_FIELDS | {key: _FIELDS[key] for key in ("city", "street")},
            ["place"] * maker.chance(0.5),
            0.4,
        )
        maker.look_alikes, made.rewording = maker.rng.choice([0.01, 0.1]), maker.rng.choice([0.4, 0.8])
    made.in_chains *= "street" in fields or "place" in fields
    optional = ("website", "phone", "tax", "street", "postcode", "people")
    return [
        [
            maker.with_gaps(row, optional) | {"name": f"{row['name']} {maker.rng.choice(_FORMS)}"}
            for row in entity
        ]
        for entity in maker.fill(made.family_of, made.again)
    ], fields
