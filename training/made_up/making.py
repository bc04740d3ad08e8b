"""What every made-up table shares: a language, a size, and ways in which its duplicates go wrong."""

import random
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate
from operator import mul
from typing import Any

import pandas as pd
from faker import Faker

from training.labelled import LabelledTable

Row = dict[str, str]
Entity = list[Row]
"""The records of one real person or thing."""

_LOCALES = (
    "en_US", "en_US", "en_US", "en_GB", "en_GB", "en_IN", "en_AU", "de_DE", "fr_FR", "es_ES", "es_MX",
    "it_IT", "nl_NL", "pl_PL", "pt_BR", "sv_SE", "da_DK", "tr_TR", "ru_RU", "ja_JP", "zh_CN", "ko_KR",
)  # fmt: skip
_SHARE_OF_HARD_CASES, _MOST_HARD_CASES = 0.1, 500


class Maker:
    def __init__(self, rng: random.Random, sizes: Sequence[int]) -> None:
        self.rng = rng
        self.fake = Faker(rng.choice(_LOCALES))
        self.fake.seed_instance(rng.random())
        self.size = rng.choice(sizes)
        self.noise = rng.choice([0.03, 0.08, 0.15, 0.25, 0.35, 0.5, 0.8])
        self.losses = rng.choice([0, 0.2, 0.4, 0.6])
        """How often a duplicate loses a value, beside how often it mistypes one."""
        self.gaps = rng.choice([0, 0.05, 0.15, 0.3])
        self.look_alikes = rng.choice([0, 0.01, 0.05, 0.15, 0.3, 0.5])
        self.entity: str | None = None
        self._habits: dict[str, list[float]] = {}
        self._hard_cases: dict[int, int] = {}
        self._repeated, self._repeated_again = rng.choice(
            [(0.03, 0.1), (0.1, 0.1), (0.1, 0.3), (0.3, 0.3), (0.5, 0), (0.9, 0), (0.6, 0.6), (0.7, 0.85)]
        )
        self._has_giants = rng.random() < 0.15
        if self.size < 100:
            self._repeated, self._has_giants = max(self._repeated, 0.3), False
        elif self.size > 10_000:
            self._repeated, self._repeated_again, self._has_giants = rng.choice([0.02, 0.1]), 0.1, False
        self.drift = rng.choice([0.05, 0.3, 0.6, 0.95])
        """How often a circumstance, such as an employer or a year, is another in a duplicate."""

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def one_of(self, choices: Sequence[tuple[float, Any]], habit: str | None) -> Any:
        """By the choices' shares. With a `habit`, each table changes these in a way of its own."""
        shares = [share for share, _ in choices]
        if habit and habit not in self._habits:
            self._habits[habit] = [self.rng.gammavariate(0.6, 1) + 0.02 for _ in choices]
        shares = list(map(mul, shares, self._habits[habit])) if habit else shares
        return self.rng.choices([choice for _, choice in choices], shares)[0]

    def copies(self) -> int:
        if self._has_giants:
            return min(int(self.rng.paretovariate(0.7)), self.size // 8)
        count = 1 + self.chance(self._repeated)
        while count > 1 and self.chance(self._repeated_again):
            count += 1
        return count

    def pool(self, make: Callable[[], Any], size: int, skew: float = 0.8) -> Callable[[], Any]:
        """Draws from a fixed stock, of which a few are common and most are rare."""
        stock = [make() for _ in range(size)]
        bounds = list(accumulate((rank + 2) ** -skew for rank in range(size)))
        return lambda: self.rng.choices(stock, cum_weights=bounds)[0]

    def word(self) -> str:
        sounds = "b c d f g h k l m n p r s t v z br cl dr st tr sh".split()  # noqa: SIM905
        syllables = (
            self.rng.choice(sounds) + self.rng.choice("aeiou") for _ in range(self.rng.randint(1, 3))
        )
        return ("".join(syllables) + self.rng.choice(["n", "x", "r", "s", "ra", "lo", "nt"])).title()

    def digits(self, count: int) -> str:
        return str(self.rng.randrange(2 * 10 ** (count - 1), 10**count))

    def postcode(self) -> str:
        return self.fake.postcode()

    def home(self, towns: Callable[[], tuple[str, list[str]]], streets: Callable[[], str]) -> Row:
        town, postcodes = towns()
        unit = f" Apt {self.rng.randint(1, 30)}" if self.chance(0.12) else ""
        street = f"{int(self.rng.paretovariate(0.5) * 3) % 2000 + self.rng.randint(1, 40)} {streets()}{unit}"
        return {
            "street": street,
            "city": town,
            "postcode": self.rng.choice(postcodes),
            "phone": self.digits(10),
        }

    def homes(self) -> Callable[[], Row]:
        per_town = self.rng.choice([1, 5, 40])
        towns = self.pool(
            lambda: (self.fake.city(), [self.postcode() for _ in range(per_town)]),
            self.rng.choice([3, 20, 200]),
        )
        streets = self.pool(self.fake.street_name, self.rng.choice([60, 600, 2000]), 0.5)
        return lambda: self.home(towns, streets)

    def mistyped(self, text: str) -> str:
        if len(text) < 2:
            return text
        place = self.rng.randrange(len(text) - 1) + self.chance(0.5)
        letters = "0123456789" if text[place].isdigit() else "aeinorstlmcdkyh" if text.isascii() else text
        other, fate = self.rng.choice(letters), self.rng.random()
        if fate < 0.2 and text[place : place + 2].isalnum():
            return text[:place] + text[place : place + 2][::-1] + text[place + 2 :]
        if fate < 0.6 or text[place].isdigit():
            return text[:place] + (other if text[place].isalnum() else text[place]) + text[place + 1 :]
        return text[:place] + self.rng.choice(["", other + text[place]]) + text[place + 1 :]

    def worn(self, row: Row, keep: Sequence[str] = ()) -> Row:
        """The row with some values mistyped, and some lost, though none of those in `keep`."""
        worn = {
            key: self.mistyped(value) if self.chance(self.noise * 0.7) else value
            for key, value in row.items()
        }
        return {
            key: "" if key not in keep and self.chance(self.noise * self.losses) else value
            for key, value in worn.items()
        }

    def with_gaps(self, row: Row, optional: Iterable[str]) -> Row:
        return row | {key: "" for key in optional if self.chance(self.gaps)}

    def fill(self, family: Callable[[], list[Row]], again: Callable[[Row], Row]) -> list[Entity]:
        """`family` makes an entity with its look-alikes, and `again` enters one of them another time."""
        entities: list[Entity] = []
        records = 0
        while records < self.size:
            for row in family():
                entities.append([row, *(again(row) for _ in range(self.copies() - 1))])
                records += len(entities[-1])
        return entities

    def plant(self, entities: list[Entity], hard_case: Callable[[], list[Entity]]) -> None:
        """Adds pairs that are one or two entities, whatever the table's habits are."""
        for case in range(min(int(_SHARE_OF_HARD_CASES * self.size) + 1, _MOST_HARD_CASES)):
            for entity in hard_case():
                self._hard_cases[len(entities)] = case
                entities.append(entity)

    def vary(
        self, one: Row, other: Row, stranger: Row, shares: dict[str, Sequence[float]], fields: Collection[str]
    ) -> tuple[set[str], set[str]]:
        """Makes each field of two like rows agree, differ or be missing. Returns the first two sorts."""
        for key, (agrees, differs, is_missing) in shares.items():
            # The town and the postcode mostly go with the street.
            keys = [key, *["postcode", "city"][: self.rng.choice([0, 1, 1, 2, 2, 2])] * (key == "street")]
            fates = ["agrees", "differs", "is near", "is missing"]
            is_near = {"street": 2.5, "phone": 0.7}.get(key, 0)
            fate = self.rng.choices(fates, [agrees, differs, is_near, is_missing])[0]
            if fate == "differs":
                other |= {key: stranger[key] for key in keys}
            elif fate == "is near":
                other[key] = self.next_to(one, key)
            elif fate == "is missing":
                for row in self.rng.choice([[one], [other], [one, other]]):
                    row |= dict.fromkeys(keys, "")
        known = {key for key in fields if one.get(key) and other.get(key)}
        agree = {key for key in known if one[key] == other[key]}
        return agree, known - agree

    def next_to(self, row: Row, key: str) -> str:
        """The next line of a switchboard, another house in the street, or another flat in the house."""
        if key == "phone":
            return row[key][:-1] + str((int(row[key][-1]) + self.rng.randint(1, 3)) % 10)
        if self.chance(0.5):
            return f"{self.rng.randint(1, 900)} {row[key].partition(' ')[2]}"
        house = row[key].partition(" Apt")[0]
        row[key] = f"{house} Apt {self.rng.randint(1, 30)}"
        return f"{house} Apt {self.rng.randint(31, 60)}"

    def some_of(self, fields: dict[str, Any], always: Sequence[str], share: float) -> dict[str, Any]:
        return {name: field for name, field in fields.items() if name in always or self.chance(share)}

    def table(self, name: str, entities: list[Entity], fields: dict[str, Any]) -> LabelledTable:
        records = pd.DataFrame([row for entity in entities for row in entity])
        records.insert(0, "id", [f"r{number:06}" for number in range(len(records))])
        clusters = [number for number, entity in enumerate(entities) for _ in entity]
        hard_cases = pd.Series([self._hard_cases.get(cluster, -1) for cluster in clusters], records["id"])
        job = {"fields": fields, "entity": self.entity}
        return LabelledTable(name, None, records, pd.Series(clusters, records["id"]), job, hard_cases)
