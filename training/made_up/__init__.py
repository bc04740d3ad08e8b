"""Made-up labelled tables, which hold the look-alikes that public tables lack."""

import random
from collections.abc import Iterator

from training.labelled import LabelledTable
from training.made_up import addresses, organizations, people, products, works
from training.made_up.making import Maker

# Each sort of table, and how many of it are made.
_SORTS = (
    (people.make, 32),
    (organizations.make, 24),
    (products.make, 9),
    (addresses.make, 7),
    (works.make, 10),
)


def made_up_tables(seed: int) -> Iterator[LabelledTable]:
    for make, count in _SORTS:
        sort = make.__module__.rpartition(".")[2]
        for number in range(count):
            maker = Maker(random.Random(f"{seed} {sort} {number}"))
            yield maker.table(f"made-up {sort} {number}", *make(maker))
