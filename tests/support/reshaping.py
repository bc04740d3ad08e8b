"""Changes that make a tidy table look as records do in a master-data platform. Empty text is no value."""

import random

import numpy as np
import pandas as pd

STAFF = [
    f"{given} {family}"
    for given in ("Anna", "Tom", "Lisa", "Omar")
    for family in ("Berg", "Khan", "Rossi", "Young", "Ito")
]
REMARKS = ["called", "about", "invoice", "wants", "refund", "left", "message", "follow", "up", "next", "week"]


def in_two_vocabularies(records, *, both=0.1, renamed=False):
    """Half the records under crm.* and half under erp.*, with a share of them under both."""
    draw = np.random.default_rng(0).random(len(records))
    columns = {"id": records["id"]}
    for vocabulary, is_held in (("crm", draw < (1 + both) / 2), ("erp", draw >= (1 - both) / 2)):
        for at, name in enumerate(records.columns[1:]):
            key = f"f{at}" if renamed and vocabulary == "erp" else name
            columns[f"{vocabulary}.{key}"] = records[name].where(is_held, "")
    return pd.DataFrame(columns)


def with_unrelated_columns(records):
    """A dozen columns whose values are drawn anew for each record."""
    rng = random.Random(0)
    makers = {
        "owner_email": lambda: rng.choice(STAFF).replace(" ", ".") + "@tern.example",
        "account_manager": lambda: rng.choice(STAFF),
        "balance": lambda: f"{rng.uniform(0, 9999):.2f}",
        "last_order_date": lambda: (
            f"{rng.randint(2019, 2025)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        ),
        "credit_limit": lambda: str(rng.choice([500, 1000, 5000, 20000])),
        "tier": lambda: rng.choice(["gold", "silver", "bronze"]),
        "visits": lambda: str(rng.randint(0, 300)),
        "active": lambda: rng.choice("YN"),
        "batch": lambda: f"B-{rng.randint(1000, 9999)}",
        "churn": lambda: f"{rng.random():.4f}",
        "sales_region": lambda: rng.choice(["North", "South", "Overseas"]),
        "remark": lambda: " ".join(rng.choices(REMARKS, k=rng.randint(3, 8))),
    }
    return records.assign(**{name: [make() for _ in range(len(records))] for name, make in makers.items()})


def with_meaningless_headings(records):
    return records.set_axis(["id", *(f"c{at}" for at in range(records.shape[1] - 1))], axis=1)


def with_whole_names(records, *parts):
    """The parts of the name in one column called `name`."""
    names = records[list(parts)].agg(" ".join, axis=1).str.strip()
    rest = records.drop(columns=["id", *parts])
    return pd.concat([records["id"], names.rename("name"), rest], axis=1)


def stacked(*labelled):
    """One table and its truth, from several such pairs."""
    records, truths = [], []
    for at, (own, truth) in enumerate(labelled):
        records.append(own.assign(id=f"{at}-" + own["id"]))
        truths.append(f"{at}-" + truth.astype(str))
    return pd.concat(records, ignore_index=True).fillna(""), pd.concat(truths, ignore_index=True)


def with_other_names(records, names):
    """A third as many records again, with these names, and with the table's own cities and the like."""
    count = len(records) // 3
    common = [name for name in records if records[name].nunique() < len(records) / 20]
    others = {name: records[name].sample(count, random_state=at).to_numpy() for at, name in enumerate(common)}
    others["id"] = [f"other-{row}" for row in range(count)]
    others["name"] = names.sample(count, random_state=0, replace=count > len(names)).to_numpy()
    return pd.concat([records, pd.DataFrame(others)], ignore_index=True).fillna("")
