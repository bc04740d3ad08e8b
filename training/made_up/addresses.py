"""Made-up addresses, with neighbours, other flats, and streets of one name in several towns."""

from typing import Any

from training.made_up.making import Entity, Maker, Row

_FIELDS = {
    "address": {"type": "address"},
    "postcode": {"type": "postcode"},
    "city": {"role": "city"},
    "region": {"role": "region"},
}


def make(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    rng, chance, homes = maker.rng, maker.chance, maker.homes()
    regions = maker.pool(lambda: maker.word() + "land", 12)
    region_of: dict[str, str] = {}

    def address(home: Row) -> Row:
        return home | {"address": home["street"], "region": region_of.setdefault(home["city"], regions())}

    def family_of() -> list[Row]:
        home = homes()
        number, _, street = home["street"].partition(" ")
        streets = {home["street"]}
        while chance(maker.look_alikes + 0.15):
            near = f"{int(number) + rng.randint(1, 30)} {street}"
            flat = f"{home['street'].partition(' Apt')[0]} Apt {rng.randint(1, 40)}"
            other_street = f"{number} {homes()['street'].partition(' ')[2]}"
            streets.add(rng.choice([near, near, near, other_street, flat if "Apt" in street else near]))
        elsewhere = homes() | {"street": home["street"]}
        is_elsewhere_too = chance(0.05) and elsewhere["city"] != home["city"]
        return [address(home | {"street": street}) for street in sorted(streets)] + [
            address(elsewhere)
        ] * is_elsewhere_too

    def again(row: Row) -> Row:
        number, *words = row["address"].split()
        spellings = (
            [*words, number],
            [number, *words[:-1], words[-1][:2]],
            [number, *(words[:-1] or words)],
            [number, "".join(words)],
            [number, *words, rng.choice(["North", "E", maker.word()])],
            [number, maker.mistyped(" ".join(words))],
            [number, maker.word(), *words],
        )
        changes = {
            "address": " ".join(rng.choice(spellings)),
            "region": rng.choice([row["region"][:2], maker.word(), ""]),
            "city": rng.choice([maker.word(), f"{row['city']} {maker.word()}", maker.mistyped(row["city"])]),
            "postcode": rng.choice([maker.mistyped(row["postcode"]), row["postcode"][:-1], maker.postcode()]),
        }
        shares = {
            "address": 0.2 + maker.noise,
            "region": 0.4,
            "city": maker.noise,
            "postcode": maker.noise / 2,
        }
        return row | {key: value for key, value in changes.items() if chance(shares[key])}

    entities = maker.fill(family_of, again)
    fields = maker.some_of(_FIELDS, ["address", rng.choice(["city", "postcode"])], 0.8)
    return [[maker.with_gaps(row, ("postcode", "region")) for row in entity] for entity in entities], fields
