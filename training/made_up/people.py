"""Made-up people, with spouses, children, twins, colleagues and namesakes."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from anyascii import anyascii

from cluedin_steward.kinds.comparing.given_names import nickname_pairs
from training.made_up.making import Entity, Maker, Row

_FIELDS = {
    "name": {"column": ["given", "family"], "type": "person_name"},
    "email": {"type": "email"},
    "phone": {"type": "phone"},
    "born": {"type": "date", "role": "birth_date", "date_order": "ymd"},
    "street": {"type": "address"},
    "city": {"role": "city"},
    "postcode": {"type": "postcode"},
}
_RARER_FIELDS = {
    "tax": {"type": "identifier", "role": "tax_id"},
    "member": {"type": "identifier"},
    "household": {"type": "identifier", "role": "shared"},
}
_CIRCUMSTANCES = {
    "employer": {},
    "year": {"type": "number", "role": "year"},
    "branch": {"role": "category"},
    "sex": {"role": "gender"},
    "city": {"role": "city"},
}
_HOME = ("street", "city", "postcode", "phone", "household")


class _People:
    def __init__(self, maker: Maker) -> None:
        self.maker, self.rng, self.chance, fake = maker, maker.rng, maker.chance, maker.fake
        stock = maker.rng.choice([30, 200, 600])
        self.given = {
            "m": maker.pool(fake.first_name_male, stock),
            "f": maker.pool(fake.first_name_female, stock),
        }
        self.family = maker.pool(
            lambda: fake.last_name() if maker.chance(0.7) else maker.word(),
            maker.rng.choice([60, 1000, 4000]),
            0.7,
        )
        self.homes, self.employers = maker.homes(), maker.pool(maker.word, 300)
        self.middle_names, self.moves = maker.rng.choice([0, 0.1, 0.6]), maker.rng.choice([0.03, 0.1, 0.2])
        self.are_appearances = maker.chance(0.3)
        """Whether the table lists people by occasion, as authors or contestants, with no contacts."""
        self.nicknames = dict(nickname_pairs())

    def person(self, **known: str) -> Row:
        sex = known.get("sex") or self.rng.choice("mf")
        middle = f" {self.given[sex]()}" if self.chance(self.middle_names) else ""
        row = {
            "given": self.given[sex]() + middle,
            "family": self.family(),
            "sex": sex,
            "born": str(date(1935, 1, 1) + timedelta(self.rng.randrange(27_000))),
            "tax": self.maker.digits(9),
            "member": self.maker.digits(7),
            "household": self.maker.digits(8),
            **self.circumstances(),
            **self.homes(),
            **known,
        }
        return {"email": self.email(row)} | row

    def circumstances(self) -> Row:
        year, branch = str(self.rng.randint(1990, 2020)), self.rng.choice("aaaabbcdefg")
        return {"employer": self.employers(), "year": year, "branch": branch}

    def email(self, row: Row) -> str:
        given, family = (anyascii(row[key]).lower().split()[0] for key in ("given", "family"))
        mailbox = self.rng.choice([f"{given}.{family}", given[0] + family, given, family, self.maker.word()])
        return f"{mailbox}{self.rng.randrange(-60, 300):d}@{self.rng.choice('abcde')}mail.example".replace(
            "-", ""
        )

    def look_alike(self, one: Row) -> Row:
        home = {key: one[key] for key in _HOME if key != "phone" or self.chance(0.6)}
        if self.chance(0.15):
            home["email"] = one["email"]
        kin, name = home | {"family": one["family"]}, {key: one[key] for key in ("given", "family", "sex")}
        shift = self.rng.choice([-1, 1]) * self.rng.randrange(7000, 14_000)
        generation = {"born": str(date.fromisoformat(one["born"]) + timedelta(shift))}
        sorts: Sequence[tuple[float, Row]] = (
            (45, kin),
            (3, kin | {"born": one["born"]}),
            (1, kin | {"born": one["born"], "given": self.maker.mistyped(one["given"]).strip() or "Al"}),
            (4, kin | name | generation),
            (2, kin | name | generation | {"family": one["family"] + " Jr"}),
            (12, home | {"employer": one["employer"]}),
            (2, home | {"given": one["given"], "sex": one["sex"]}),
            (12, name),
            (4, name | {"city": one["city"]}),
            (0.5, name | {"born": one["born"]}),
        )
        if self.are_appearances:
            occasion = {key: one[key] for key in ("city", "year")}
            sorts = (
                (20, occasion),
                (6, occasion | {"family": one["family"]}),
                (2, occasion | {"given": one["given"]}),
                (1, name),
            )
        return self.person(**self.rng.choices([own for _, own in sorts], [share for share, _ in sorts])[0])

    def family_of(self) -> list[Row]:
        rows = [self.person()]
        while self.chance(self.maker.look_alikes):
            rows.append(self.look_alike(rows[0]))
        return rows

    def again(self, row: Row) -> Row:
        row = row | self.renamed(row)
        if self.chance(self.moves):
            row |= {key: value for key, value in self.homes().items() if key != "phone" or self.chance(0.4)}
        elif self.chance(0.1):
            row["street"] = self.rng.choice(
                [row["street"].partition(" Apt")[0], f"{row['street']}, {row['city']}"]
            )
        row |= {key: value for key, value in self.circumstances().items() if self.chance(self.maker.drift)}
        changed = {"email": self.email(row), "phone": self.maker.digits(10), "member": self.maker.digits(7)}
        row |= {key: value for key, value in changed.items() if self.chance(self.moves)}
        if self.chance(self.maker.noise * 0.4):
            row["born"] = str(
                date.fromisoformat(row["born"])
                + timedelta(self.rng.choice([1, -30, 365, -3652]) + self.rng.randint(0, 1))
            )
        if self.chance(0.02) and int(row["born"][8:]) < 13:
            row["born"] = f"{row['born'][:4]}-{row['born'][8:]}-{row['born'][5:7]}"
        return self.maker.worn(row, keep=["family"] * self.chance(0.7) + ["given"] * self.chance(0.6))

    def renamed(self, row: Row) -> Row:
        first = row["given"].split()[0]
        changes = (
            {"given": self.nicknames.get(first.lower(), first)},
            {"given": first},
            {"given": first[0]},
            {"given": f"{first} {self.given[row['sex']]()[0]}"} if first == row["given"] else {},
            {"given": row["family"], "family": row["given"]},
            {"family": self.family()},
            {"family": self.family()} | {key: own for key, own in self.homes().items() if key != "phone"},
            {"family": f"{row['family']}-{self.family()}"},
            {key: anyascii(row[key]) for key in ("given", "family")},
            {"given": self.maker.word(), "family": self.maker.word()} if _is_in_characters(first) else {},
        )
        return self.rng.choice(changes) if self.chance(0.12 + self.maker.noise) else {}


def _is_in_characters(name: str) -> bool:
    """Such a name's Latin spelling may be nothing like its transliteration."""
    return name >= "\u3000"


def make(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    people = _People(maker)
    fields = maker.some_of(_FIELDS, ["name"], maker.rng.choice([0.45, 0.7, 1, 1])) | maker.some_of(
        _RARER_FIELDS, [], 0.2
    )
    if people.are_appearances:
        fields = {"name": _FIELDS["name"]} | maker.some_of(_CIRCUMSTANCES, ["city"], 0.7)
    else:
        fields |= maker.some_of(_CIRCUMSTANCES, ["city"] * (len(fields) < 3), 0.2)
    entities = maker.fill(people.family_of, people.again)
    optional = ("email", "phone", "born", "tax", "employer", "street")
    return [[maker.with_gaps(row, optional) for row in entity] for entity in entities], fields


def make_nameless(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    """Contacts that are known only by an email, a phone or a number."""
    maker.look_alikes = min(maker.look_alikes, 0.05)
    known = {key: (_FIELDS | _RARER_FIELDS)[key] for key in ("email", "phone", "member", "postcode", "born")}
    return make(maker)[0], maker.some_of(
        known, [maker.rng.choice(["email", "email", "phone", "member"])], 0.4
    )
