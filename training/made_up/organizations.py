"""Made-up companies and places, with branches, sister companies, neighbours and namesakes."""

from collections.abc import Collection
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
Cleaning Insurance Robotics Technologies Systems Services Industries Solutions Group Cafe Restaurant Hotel
School Clinic Pharmacy Market Studio Bank Electric Chemicals
Steel Paper Travel Fitness Library Church Garage Kitchen Academy Laboratories Shipping Media Energy
""".split()  # noqa: SIM905
_ARMS = "Holdings Foundation Finance Properties North South Europe Trust Management Sales II".split()  # noqa: SIM905
# In a hard case, how often each field agrees, differs and is missing.
_HOW_FIELDS_VARY = {"tax": (1.5, 1, 7.5), "website": (3, 1, 6), "phone": (4.5, 2, 3.5), "street": (6, 2, 2)}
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
            maker.rng.choice([0.01, 0.01, 0.04, 0.04, 0.15, 0.3]),
        )
        self.chains = maker.pool(lambda: f"{self.brands()} {self.trades()}", 1 + maker.size // 60)
        self.trade_comes_first = maker.chance(0.25)
        self.straying = maker.rng.choice([0.0003, 0.004, 0.3])
        self.in_chains = maker.rng.choice([0, 0.05, 0.2]) * (self.straying < 0.1)
        self.is_of_documents = maker.chance(0.4)
        """Names from documents or maps have no contacts, more ways to write each, and fewer neighbours."""
        self.has_branches = maker.rng.choice([0, 0.03, 0.15])
        self.has_franchises = not self.has_branches or maker.chance(0.3)
        self.spread = maker.rng.choice([0.05, 0.3, 3])

    def organization(self, **known: str) -> Row:
        trade = self.trades()
        words = [self.brands(), *(self.words() for _ in range(self.rng.choice([0, 0, 1, 1, 2]))), trade]
        words = words[-1:] + words[:-1] if self.trade_comes_first else words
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
        neighbour = {key: one[key] for key in ("city", "postcode")} | {
            "street": self.rng.choice([street, one["street"]])
        }
        sorts = (
            (10, office),
            (3, office | site | {"name": f"{brand} {self.trades()}"}),
            (1, office | site | {"name": f"{brand} {self.words()} {self.trades()}"}),
            (2, office | site | {"name": f"{name} {self.rng.choice(_ARMS)}"}),
            (0.3, office | site | {"name": f"{name} {self.words()}"}),
            (2, office | {"name": f"{name} {self.rng.randint(1, 20)}"}),
            (2, office | {"name": f"{self.brands()} {name.partition(' ')[2]}"}),
            (3, neighbour | {"name": f"{self.maker.mistyped(brand)} {name.partition(' ')[2]}"}),
            (5 * self.has_franchises, site | {"name": name, "trade": one["trade"]}),
            (2, {"name": name, "city": one["city"]}),
            (self.moves < 0.1, site | {"name": name, "phone": one["phone"]}),
            (
                2 * self.has_franchises,
                site | {"name": name, "city": one["city"], "place": self.nearby(one["place"], 0.03)},
            ),
            (4 * self.has_franchises, site | {"name": f"{name} {self.words()}", "city": one["city"]}),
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
        return self.organization(**self.maker.one_of(sorts, "look-alikes"))

    def branch(self, one: Row) -> Row:
        """Another site of the same company. It may be billed at the head office."""
        home = self.homes()
        name = self.rng.choice([one["name"], f"{one['name']} {home['city']}"])
        is_billed_there = name != one["name"] and self.chance(0.3)
        home |= {key: one[key] for key in ("street", "city", "postcode") if is_billed_there}
        return self.organization(**home, name=name, **{key: one[key] for key in ("tax", "website", "trade")})

    def nearby(self, place: str, degrees: float) -> str:
        return " ".join(f"{float(centre) + self.rng.gauss(0, degrees):.6f}" for centre in place.split())

    def family_of(self) -> list[Row]:
        rows = [self.organization(name=self.chains()) if self.chance(self.in_chains) else self.organization()]
        while self.chance(self.maker.look_alikes):
            rows.append(self.look_alike(self.rng.choice(rows)))
        while self.maker.entity == "site" and self.chance(3 * self.has_branches):
            rows.append(self.branch(rows[0]))
        return rows

    def hard_case(self, fields: Collection[str]) -> list[Entity]:
        """Two records with one difference in the name, labelled as a careful steward would label them."""
        one, stranger = self.organization(), self.organization()
        name, (first, *rest) = one["name"], one["name"].split()
        extra = self.rng.choice([self.trades, self.words])()
        respellings = (
            [*rest, first],
            [first + "".join(rest[:1]), *rest[1:]],
            [first, *(word[:4] for word in rest)],
            [name, self.maker.digits(6)],
        )
        differences = (
            (8, ("plain", name)),
            (3, ("plain", " ".join(self.rng.choice(respellings)))),
            (4, ("mistyped", self.maker.mistyped(name))),
            (
                6,
                (
                    "longer",
                    self.rng.choice([f"{name} {extra}", f"{extra} {name}", f"{name} {extra} {self.words()}"]),
                ),
            ),
            (2, ("branch", f"{name} {stranger['city']}")),
            (
                5,
                (
                    "renamed",
                    self.rng.choice(
                        [
                            stranger["name"],
                            f"{stranger['name']} {first}",
                            " ".join([self.brands(), self.brands(), *rest]),
                        ]
                    ),
                ),
            ),
            (
                3,
                (
                    "sister",
                    self.rng.choice(
                        [f"{name} {self.rng.choice(_ARMS)}", f"{name} {self.rng.randint(1, 20)}"]
                    ),
                ),
            ),
            (2, ("sister", " ".join([first, *rest[:-1], extra] if rest else [first, "Holdings"]))),
        )
        difference, other_name = self.maker.one_of(differences, None)
        other = one | {"name": other_name, "people": "", "place": ""}
        agree, differ = self.maker.vary(one, other, stranger, _HOW_FIELDS_VARY, fields)
        is_same = self.steward_on(difference, agree, differ)
        return [] if is_same is None else [[one, other]] if is_same else [[one], [other]]

    def steward_on(self, difference: str, agree: set[str], differ: set[str]) -> bool | None:
        """Whether to group two organisations unasked. None if that depends on the table."""
        by_site = self.maker.entity == "site"
        contacts = agree & ({"phone"} if by_site else {"phone", "website"})
        if (
            difference == "sister"
            or (by_site and difference == "branch")
            or ("tax" in differ and not by_site)
        ):
            return False
        if "tax" in agree and not by_site:
            return difference != "renamed" or bool(agree & {"street", "phone"})
        if difference == "renamed":
            return {"street", "phone", "website"} <= agree
        if not by_site and not self.has_franchises and (difference == "branch" or "street" in differ):
            return None
        if "street" in differ:
            return "phone" in agree and (self.moves > 0.1 or ((by_site or "city" not in differ) and None))
        if difference in ("longer", "branch"):
            return bool(contacts) and ("street" in agree or None)
        if differ & {"phone", "website"} and not contacts:
            return difference == "plain" and "street" in agree and None
        return bool(contacts or agree & {"street", "postcode"})

    def again(self, row: Row) -> Row:
        if self.maker.entity == "company" and self.chance(3 * self.has_branches):
            row = self.branch(row)
        row = row | {"name": self.reworded(row) if self.chance(self.rewording) else row["name"]}
        if self.chance(self.moves):  # A site stays where it is, but may be billed at another address.
            new_phone = 0.1 if self.maker.entity == "site" else 0.5
            row |= {
                key: value for key, value in self.homes().items() if key != "phone" or self.chance(new_phone)
            }
        elif row["street"] and self.chance(self.rewording):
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
            [*words, self.trades()],
            [self.trades(), *words],
            [*words, self.maker.digits(6)],
            [*words, self.brands(), self.words()],
            [*words[1:], words[0]],
            [words[0] + "".join(words[1:2]), *words[2:]],
            [words[0], *(word[:4] for word in words[1:])],
            [self.maker.word(), self.maker.word()] if words[0] >= "\u3000" else words,
            ["".join(word[0] for word in words)] if len(words) > 2 else words,
            [*words[:-1], self.trades()] if len(words) > 2 else [*words, "and Sons"],
            [self.brands(), self.trades()] if self.chance(0.7) else words,
        )
        return " ".join(self.maker.one_of([(1, choice) for choice in choices], "names"))


def make(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    made = _Organizations(maker)
    fields = maker.some_of(_FIELDS, ["name"], maker.rng.choice([0.3, 0.6, 1, 1])) | maker.some_of(
        _RARER_FIELDS, [], 0.25
    )
    if made.is_of_documents:
        fields = {"name": _FIELDS["name"]} | maker.some_of(
            _RARER_FIELDS | {key: _FIELDS[key] for key in ("city", "street")},
            ["place"] * maker.chance(0.5),
            0.4,
        )
        maker.look_alikes, made.rewording = maker.rng.choice([0.01, 0.1]), maker.rng.choice([0.4, 0.8])
    else:
        fields |= {"tax": _FIELDS["tax"]} if made.has_branches and maker.chance(0.7) else {}
        maker.entity = (
            maker.rng.choice(["site", "company", "company"])
            if "tax" in fields
            else maker.rng.choice(["site", None, None])
        )
    made.in_chains *= made.has_franchises and ("street" in fields or "place" in fields)
    optional = ("website", "phone", "tax", "street", "postcode", "people")
    entities = [
        [maker.with_gaps(row, optional) for row in entity]
        for entity in maker.fill(made.family_of, made.again)
    ]
    if "phone" in fields and "street" in fields:
        maker.plant(entities, lambda: made.hard_case(fields))
    return [
        [row | {"name": f"{row['name']} {maker.rng.choice(_FORMS)}"} for row in entity] for entity in entities
    ], fields
