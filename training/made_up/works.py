"""Made-up papers, songs, books and films, with sequels, remakes and other works by the same people."""

from typing import Any

from training.made_up.making import Entity, Maker, Row

_FIELDS = {
    "title": {"role": "title"},
    "makers": {"role": "list"},
    "source": {},
    "year": {"type": "number", "role": "year"},
    "length": {"type": "number"},
    "duration": {},
}


def make(maker: Maker) -> tuple[list[Entity], dict[str, Any]]:
    rng, chance = maker.rng, maker.chance
    words, people = (
        maker.pool(lambda: maker.word().lower(), rng.choice([150, 1000, 4000]), 0.8),
        maker.pool(maker.fake.name, maker.size, 0.5),
    )
    longest, most_makers = rng.choice([(4, 1), (4, 1), (5, 3), (10, 4), (12, 4)])
    sources = maker.pool(lambda: f"{words()} {words()} {words()}", 40 if longest > 5 else maker.size, 0.5)
    spilling, is_one_column = rng.choice([0, 0, 0.15, 0.4]), longest > 5 and chance(0.3)

    has_editions = chance(0.5)
    unused = rng.choice(["length", "duration"])

    def title() -> str:
        return " ".join(words() for _ in range(rng.randint(longest // 3, longest)))

    def work(**known: str) -> Row:
        makers = ", ".join(people() for _ in range(rng.randint(1, most_makers)))
        year, length = str(rng.randint(1975, 2020)), str(rng.randint(90, 400))
        return {
            "title": title(),
            "makers": makers,
            "source": sources(),
            "year": year,
            "length": length,
        } | known

    def family_of() -> list[Row]:
        rows = [one := work()]
        while chance(0.2 + maker.look_alikes):
            series = {key: one[key] for key in ("makers", "source", "year") if key == "makers" or chance(0.7)}
            sorts = (
                series,
                series,
                series,
                {"title": one["title"]},
                # A regular column, or a new edition, where the table's years are good enough to tell.
                *[series | {"title": one["title"], "year": str(int(one["year"]) + len(rows))}] * has_editions,
                {"title": f"{one['title']} {rng.choice(['2', 'II', words()])}", "makers": one["makers"]},
                series
                | {
                    "title": " ".join(
                        word if chance(0.5) else words() for word in [*one["title"].split(), ""]
                    )
                },
            )
            rows.append(work(**rng.choice(sorts)))
        return rows

    def again(row: Row) -> Row:
        makers, title_words = row["makers"].split(", "), row["title"].split()
        changes = {
            "title": rng.choice(
                [
                    " ".join(title_words[:-1] or title_words),
                    f"{row['title']} ({words()})",
                    f"{rng.randint(1, 19):03} {row['title']}",
                ]
            ),
            "makers": ", ".join(f"{name[0]} {name.split()[-1]}" for name in makers[: rng.randint(1, 4)]),
            "source": rng.choice(
                ["".join(word[0] for word in row["source"].split()), sources(), f"{words()} {row['source']}"]
            ),
            "year": str(int(row["year"]) + rng.choice([-1, 0, 0, 1]) * (not has_editions)),
            "length": str(int(row["length"]) + rng.randint(-3, 3)),
        }
        row = row | {key: value for key, value in changes.items() if chance(0.1 + maker.noise)}
        for key in ("makers", "source"):
            if chance(spilling):
                row |= {"title": f"{row[key]} - {row['title']}", key: ""}
        return maker.worn(row, keep=["title"]) | ({"year": row["year"]} if has_editions else {})

    def entered(row: Row) -> Row:
        row = maker.with_gaps(row, ("source", "year", "length"))
        row["duration"] = f"{row['length'][:1]} {row['length'][1:]}"
        return (
            {"title": ". ".join(row[key] for key in ("makers", "title", "source", "year"))}
            if is_one_column
            else row
        )

    entities = [[entered(row) for row in entity] for entity in maker.fill(family_of, again)]
    fields = {key: field for key, field in _FIELDS.items() if key != unused}
    return entities, maker.some_of(
        fields, ["title"] + ["makers"] * (not is_one_column), 0.75 * (not is_one_column)
    )
