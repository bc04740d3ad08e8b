"""Made-up labelled tables, which hold the look-alikes that public tables lack."""

import random
from collections.abc import Iterator

from training.labelled import LabelledTable
from training.made_up import addresses, mentions, organizations, people, products, works
from training.made_up.making import Maker

_TINY, _USUAL, _LARGE = (
    (4, 10, 30, 80),
    (300, 1000, 1500, 2000, 3000, 4000),
    (15_000, 15_000, 30_000, 30_000, 90_000),
)
# Each sort of table, how many usual ones are made, and how many large ones. Half as many are tiny.
_SORTS = (
    (people.make, 60, 14),
    (organizations.make, 60, 3),
    (products.make, 14, 0),
    (addresses.make, 6, 0),
    (works.make, 14, 0),
    (people.make_nameless, 6, 0),
    (mentions.citations, 7, 0),
    (mentions.affiliations, 4, 0),
    (mentions.counterparties, 4, 0),
    (mentions.payees, 8, 0),
    (mentions.offers, 7, 0),
)


def made_up_tables(seed: int) -> Iterator[LabelledTable]:
    """Tiny tables show little of what is common or rare. In large ones, namesakes outnumber duplicates."""
    for make, count, large in _SORTS:
        sort = f"{make.__module__}.{make.__name__}"
        for number, sizes in enumerate([_USUAL] * count + [_TINY] * (count // 2) + [_LARGE] * large):
            maker = Maker(random.Random(f"{seed} {sort} {number}"), sizes)
            yield maker.table(f"made-up {sort} {number}", *make(maker))
