"""Made-up people, with spouses, children, twins, colleagues and namesakes."""

from collections.abc import Collection, Sequence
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
    "country": {"role": "category"},
}
_HOME = ("street", "city", "postcode", "phone", "household")
_NAME = ("given", "family", "sex")
_OPTIONAL = ("email", "phone", "born", "tax", "employer", "street")
# In a hard case, how often each field agrees, differs and is missing.
_HOW_FIELDS_VARY = {
    "born": (4, 1, 5), "email": (2, 2, 6), "phone": (5, 1.5, 3.5), "street": (6, 1.5, 2.5), "tax": (1, 1, 8),
}  # fmt: skip
_RESPELLINGS = (
    "v w",
    "i y",
    "ia iya",
    "c k",
    "ph f",
    "s z",
    "s sz",
    "ch cz",
    "g h",
    "e a",
    "o u",
    "l ll",
    "j y",
)


class _People:
    def __init__(self, maker: Maker) -> None:
        self.maker, self.rng, self.chance, fake = maker, maker.rng, maker.chance, maker.fake
        stock, unlisted = maker.rng.choice([30, 200, 600, 3000]), maker.rng.choice([0.03, 0.2, 0.6])
        self.given = {
            sex: maker.pool(
                lambda listed=listed: self.unlisted(listed()) if self.chance(unlisted) else listed(), stock
            )
            for sex, listed in (("m", fake.first_name_male), ("f", fake.first_name_female))
        }
        self.family = maker.pool(
            lambda: (
                fake.last_name() if maker.chance(0.6) else maker.word() + self.rng.choice(["", "ov", "ski"])
            ),
            maker.rng.choice([60, 1000, 4000, 20_000]),
            0.7,
        )
        self.homes, self.employers = maker.homes(), maker.pool(maker.word, 300)
        self.middle_names = maker.rng.choice([0, 0.1, 0.6, 0.95])
        self.has_initials = maker.chance(0.4)
        self.moves, self.renamings = (
            maker.rng.choice([0.03, 0.1, 0.2, 0.5]),
            maker.rng.choice([0.05, 0.2, 0.5]),
        )
        self.wrong_dates = maker.noise * maker.rng.choice([0.05, 0.3, 1])
        self.inherits_ids = maker.chance(0.12) and maker.look_alikes > 0.1
        """Whether a record may carry the number of its firm or its household's head."""
        self.are_appearances = maker.chance(0.25)
        """Whether the table lists people by occasion, as authors or contestants, with no contacts."""
        self.nicknames = dict(nickname_pairs())

    def unlisted(self, name: str) -> str:
        """A name that no list has, as many real ones are."""
        return name[: self.rng.randint(2, 4)] + self.maker.word().lower()[-self.rng.randint(2, 4) :]

    def person(self, **known: str) -> Row:
        sex = known.get("sex") or self.rng.choice("mf")
        row = {
            "given": self.given[sex]() + self.middle_name(sex) * self.chance(self.middle_names),
            "family": self.family(),
            "sex": sex,
            "born": str(date(1935, 1, 1) + timedelta(self.rng.randrange(27_000))),
            "tax": self.maker.digits(9),
            "member": self.maker.digits(7),
            "household": self.maker.digits(8),
            "country": self.rng.choice("aaaaaabbcd"),
            **self.circumstances(),
            **self.homes(),
            **known,
        }
        return {"email": self.email(row)} | row

    def middle_name(self, sex: str) -> str:
        return " " + self.given[sex]()[: 1 if self.has_initials else None]

    def circumstances(self) -> Row:
        year, branch = str(self.rng.randint(1990, 2020)), self.rng.choice("aaaabbcdefg")
        return {"employer": self.employers(), "year": year, "branch": branch}

    def email(self, row: Row) -> str:
        given, family = ((anyascii(row[key]).lower().split() or ["x"])[0] for key in ("given", "family"))
        mailbox = self.rng.choice([f"{given}.{family}", given[0] + family, given, family, self.maker.word()])
        return f"{mailbox}{abs(self.rng.randrange(-60, 900))}@{self.rng.choice('abcde')}mail.example"

    def rhyme(self, name: str) -> str:
        """A name that parents might give to a sibling: Mandeep beside Sandeep, Noura beside Nour."""
        first, *rest = name.split()
        letter = self.rng.choice("BDHJKLMNRST")
        other = [
            letter + first[1:],
            letter + first[2:],
            first + self.rng.choice(["a", "e", "ne"]),
            first[:2] + letter.lower() + first[3:],
        ]
        return " ".join([self.rng.choice([new for new in other if new != first]), *rest])

    def look_alike(self, one: Row) -> Row:
        home = {key: one[key] for key in (*_HOME, "country") if key != "phone" or self.chance(0.6)}
        home |= {"email": one["email"]} if self.chance(0.15) else {}
        home |= {key: one[key] for key in ("tax", "member")} if self.inherits_ids else {}
        kin, name = home | {"family": one["family"]}, {key: one[key] for key in _NAME}
        twin, shift = kin | {"born": one["born"]}, self.rng.choice([-1, 1]) * self.rng.randrange(7000, 14_000)
        child = kin | name | {"born": str(date.fromisoformat(one["born"]) + timedelta(shift))}
        sorts: Sequence[tuple[float, Row]] = (
            (30, kin),
            (3, kin | {"given": self.rhyme(one["given"])}),
            (5, twin),
            (0.4, twin | {"given": self.rhyme(one["given"])}),
            (1, child),
            (2, child | {"family": one["family"] + " Jr"}),
            (10, home | {"employer": one["employer"]}),
            (2, home | {"given": one["given"], "sex": one["sex"]}),
            (8, name),
            (3, name | {"city": one["city"]}),
            (0.2, name | {"born": one["born"]}),
        )
        if self.are_appearances:
            occasion = {key: one[key] for key in ("city", "year")}
            sorts = (
                (20, occasion),
                (6, occasion | {"family": one["family"]}),
                (2, occasion | {"given": one["given"]}),
                (2, name),
                (2, name | {"family": f"{one['family']} {self.family()}"}),
            )
        return self.person(**self.maker.one_of(sorts, "look-alikes"))

    def family_of(self) -> list[Row]:
        rows = [self.person()]
        while self.chance(self.maker.look_alikes):
            rows.append(self.look_alike(rows[0]))
        return rows

    def entities(self) -> list[Entity]:
        entities = self.maker.fill(self.family_of, self.again)
        return [[self.maker.with_gaps(row, _OPTIONAL) for row in entity] for entity in entities]

    def hard_case(self, fields: Collection[str]) -> list[Entity]:
        """Two records with one difference in the name, labelled as a careful steward would label them."""
        one, stranger = self.person(), self.person()
        first, family = one["given"].split()[0], one["family"]
        wife = family.removesuffix("i") + "a" if family.endswith(("ov", "ski")) else f"{family} Jr"
        differences = (
            (8, ("plain", {})),
            (5, ("plain", self.maker.one_of(self.respellings(one), None))),
            (
                2,
                (
                    "plain",
                    {"given": first[:1] + self.maker.mistyped(first[1:-1]) + one["given"][len(first) - 1 :]},
                ),
            ),
            (1, ("plain", {"family": self.maker.mistyped(family)})),
            (
                3,
                (
                    "partial",
                    {"given": self.rng.choice([first[0], "", first[:4], f"{stranger['given']} {first}"])},
                ),
            ),
            (3, ("partial", {"family": wife})),
            (2, ("married", {"family": stranger["family"]})),
            (4, ("rhyming", {"given": self.rhyme(one["given"])})),
            (
                3,
                (
                    "other",
                    {"given": stranger["given"], "family": self.rng.choice([family, stranger["family"]])},
                ),
            ),
            (1.5, ("nameless", {"given": "", "family": ""})),
            (1.5, ("nameless", {self.rng.choice(["given", "family"]): ""})),
        )
        difference, name = self.maker.one_of(differences, None)
        one |= name if difference == "nameless" else {}
        other = one | name | {"email": self.email(one | name), "employer": "", "member": "", "household": ""}
        stranger |= {"email": other["email"]}
        other |= {"email": one["email"]}
        agree, differ = self.maker.vary(one, other, stranger, _HOW_FIELDS_VARY, fields)
        is_same = _steward_on(difference, agree, differ)
        return [] if is_same is None else [[one, other]] if is_same else [[one], [other]]

    def again(self, row: Row) -> Row:
        row = row | (self.renamed(row) if row["given"] and self.chance(self.renamings) else {})
        if self.chance(self.moves):
            row |= {key: value for key, value in self.homes().items() if key != "phone" or self.chance(0.4)}
        elif self.chance(0.1) and row["street"]:
            row["street"] = self.rng.choice(
                [row["street"].partition(" Apt")[0], f"{row['street']}, {row['city']}"]
            )
        row |= {key: value for key, value in self.circumstances().items() if self.chance(self.maker.drift)}
        changed = {"email": self.email(row), "phone": self.maker.digits(10), "member": self.maker.digits(7)}
        row |= {key: value for key, value in changed.items() if self.chance(min(self.moves, 0.2))}
        born = self.misdated(row["born"]) if row["born"] and self.chance(self.wrong_dates) else row["born"]
        worn = self.maker.worn(row, keep=["family"] * self.chance(0.8) + ["given"] * self.chance(0.7))
        return worn | {
            "born": worn["born"] and born,
            "sex": worn["sex"] and row["sex"],
            "country": row["country"],
        }

    def misdated(self, born: str) -> str:
        shifted = date.fromisoformat(born) + timedelta(
            self.rng.choice([1, -30, 365, -3652]) + self.rng.randint(0, 1)
        )
        dates = (
            (4, self.maker.mistyped(born)),
            (2, str(shifted)),
            (1, born[:2] + born[3] + born[2] + born[4:]),
            (1, f"{born[:4]}-{born[8:]}-{born[5:7]}" if int(born[8:]) < 13 else born),
        )
        return self.maker.one_of(dates, "dates")

    def respelt(self, name: str) -> str:
        """As someone writes a name that they have only heard."""
        for spellings in self.rng.sample(_RESPELLINGS, 5):
            name = name.replace(*self.rng.sample(spellings.split(), 2), 1)
        return name

    def respellings(self, row: Row) -> list[tuple[float, Row]]:
        """Other ways to write a name that leave no doubt that it is the same one."""
        first = row["given"].split()[0]
        return [
            (2, {"given": self.nicknames.get(first.lower(), first)}),
            (2, {"given": first + self.middle_name(row["sex"]) * (first == row["given"])}),
            (1, {"given": row["family"], "family": row["given"]}),
            (1, {"family": f"{row['family']}-{self.family()}"}),
            (1, {key: anyascii(row[key]) for key in ("given", "family")}),
            (2, {key: self.respelt(row[key]) for key in ("given", "family")}),
        ]

    def renamed(self, row: Row) -> Row:
        first, elsewhere = row["given"].split()[0], self.homes() | {"phone": row["phone"]}
        changes = (
            *self.respellings(row),
            (0.3, {"given": row["given"].split()[-1]}),
            (1, {"given": first[0]}),
            (0.5, {"given": first[:4]}),
            (1.5, {"family": self.family()}),
            (0.7, {"family": self.family()} | elsewhere),
            (0.2, {"given": self.given[row["sex"]]()}),
            (0.3, {"family": row["family"].removesuffix(" Jr")}),
            (1, {key: self.maker.word() for key in ("given", "family") if _is_in_characters(first)}),
        )
        return self.maker.one_of(changes, "names")


def _steward_on(difference: str, agree: set[str], differ: set[str]) -> bool | None:
    """Whether to group two people unasked. None if that depends on the table, which must then decide."""
    ties = agree & {"email", "phone", "street", "postcode"}
    if differ & {"born", "tax"}:
        return False
    if "tax" in agree:
        return None if difference in ("other", "rhyming", "nameless") else True
    if difference == "plain":
        if {"email", "phone"} <= differ and "born" not in agree:
            return False
        if "street" in differ and not agree & {"email", "phone", "born"}:
            return False
        return bool(ties) or ("born" in agree and "city" not in differ and (None if differ else True))
    if difference in ("partial", "married"):
        if "born" in agree:
            return bool(ties) or None
        return True if difference == "married" and {"email", "phone"} <= agree else "email" in agree and None
    is_plausible = "email" in agree or (difference == "rhyming" and "born" in agree and "email" not in differ)
    return difference != "other" and is_plausible and None


def _is_in_characters(name: str) -> bool:
    """Such a name's Latin spelling may be nothing like its transliteration."""
    return name >= "\u3000"


def make(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    people = _People(maker)
    fields = maker.some_of(_FIELDS, ["name"], maker.rng.choice([0.45, 0.7, 1, 1]))
    fields |= maker.some_of(_RARER_FIELDS, [], 0.2)
    if people.are_appearances:
        fields = {"name": _FIELDS["name"]} | maker.some_of(_CIRCUMSTANCES, ["city"], 0.7)
    elif maker.chance(0.25):  # A register, which knows people by a birth date or a home and little else.
        fields = {key: _FIELDS[key] for key in ("name", maker.rng.choice(["born", "born", "street"]))}
        fields |= maker.some_of(_CIRCUMSTANCES, [], 0.3)
    else:
        fields |= maker.some_of(_CIRCUMSTANCES, ["city"] * (len(fields) < 3), 0.2)
    fields |= {"tax": _RARER_FIELDS["tax"]} if people.inherits_ids else {}
    entities = people.entities()
    if "phone" in fields or ("email" in fields and ("street" in fields or maker.size < 1500)):
        maker.plant(entities, lambda: people.hard_case(fields))
    return entities, fields


def make_nameless(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    """Contacts that are known only by an email, a phone or a number."""
    maker.look_alikes = min(maker.look_alikes, 0.05)
    known = {key: (_FIELDS | _RARER_FIELDS)[key] for key in ("email", "phone", "member", "postcode", "born")}
    return _People(maker).entities(), maker.some_of(
        known, [maker.rng.choice(["email", "email", "phone", "member"])], 0.4
    )
