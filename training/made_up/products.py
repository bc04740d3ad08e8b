"""Made-up products in ranges, whose members differ by a size, a colour, a variant or a model number."""

from typing import Any

from training.made_up.making import Entity, Maker, Row

_FIELDS = {
    "title": {"role": "title"},
    "brand": {"role": "brand"},
    "price": {"type": "number", "role": "price", "decimal_mark": "."},
    "description": {"role": "description"},
    "code": {"type": "identifier", "role": "product_code"},
}
_COLOURS = ("black", "white", "red", "blue", "silver", "green")
_VARIANTS = ("", "", "", "pro", "plus", "mini", "max", "deluxe", "upgrade", "2 pack")
_UNITS = ("ml", "mg", "GB", "kg", "cm", "W")


class _Products:
    def __init__(self, maker: Maker) -> None:
        self.maker, self.rng, self.chance = maker, maker.rng, maker.chance
        self.brands, self.sorts = maker.pool(maker.word, 60), maker.pool(maker.word, 80)
        self.words = maker.pool(lambda: maker.word().lower(), 1500, 1.0)
        self.rewording, self.models = maker.rng.choice([0.02, 0.3, 0.6, 0.9]), maker.rng.choice([0, 0.5, 0.9])

    def family_of(self) -> list[Row]:
        rng = self.rng
        parts = {
            "brand": self.brands(),
            "series": " ".join(self.words() for _ in range(rng.randint(1, 3))),
            "sort": self.sorts(),
            "model": f"{self.maker.word()[:2].upper()}-{self.maker.digits(3)}" * self.chance(self.models),
            "size": f"{rng.choice([1, 2, 5, 16, 32, 250, 500])} {rng.choice(_UNITS)}" * self.chance(0.6),
            "colour": rng.choice(_COLOURS) * self.chance(0.4),
            "variant": "",
        }
        family = [parts]
        while self.chance(0.3 + self.maker.look_alikes * 0.8):
            changed = rng.choice(
                [
                    {"size": f"{rng.randint(2, 99)} {(parts['size'] or 'x cm').split()[1]}"},
                    {"colour": rng.choice(_COLOURS)},
                    {"variant": rng.choice(_VARIANTS)},
                    {"sort": self.sorts()},
                    {},
                ]
            )
            model = parts["model"] and parts["model"][: rng.choice([3, 5, 6])] + rng.choice("0123456789BSX")
            if (other := parts | changed | {"model": model}) not in family:
                family.append(other)
        price, told = rng.lognormvariate(4, 1), [self.words() for _ in range(rng.randint(4, 25))]
        return [self.listed(product, price * rng.uniform(0.8, 1.4), told) for product in family]

    def listed(self, parts: Row, price: float, told: list[str]) -> Row:
        title = " ".join(filter(None, parts.values()))
        code = parts["model"] or self.maker.digits(8)
        description = " ".join([title * self.chance(0.6), *told])
        return parts | {"title": title, "price": f"{price:.2f}", "description": description, "code": code}

    def again(self, row: Row) -> Row:
        rng, title, told = self.rng, row["title"], row["description"].split()
        if self.chance(self.rewording):
            keys = [
                key for key in ("brand", "series", "sort", "size", "colour", "variant") if self.chance(0.87)
            ]
            parts = [row[key] for key in keys] + [
                row["model"].replace("-", rng.choice(["", " ", "-"])) * self.chance(0.85)
            ]
            parts += [self.words() for _ in range(rng.randint(0, 4))] + [
                self.maker.digits(5) * self.chance(0.15)
            ]
            title = " ".join(parts[:2] + rng.sample(parts[2:], len(parts[2:])))
            told = [word if self.chance(0.4) else self.words() for word in told[: rng.randint(0, 30)]]
        price = float(row["price"]) * (
            rng.lognormvariate(0, 0.15) if self.chance(0.2 + self.rewording) else 1
        )
        code = self.maker.digits(8) if self.chance(self.rewording * 0.2) else row["code"]
        again = row | {"title": title, "description": " ".join(told), "code": code}
        return self.maker.worn(again, keep=["title"]) | {"price": f"{price:.2f}"}


def make(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    made = _Products(maker)
    optional = ("brand", "price", "description", "code")
    entities = maker.fill(made.family_of, made.again)
    return [[maker.with_gaps(row, optional) for row in entity] for entity in entities], maker.some_of(
        _FIELDS, ["title"], 0.55
    )
