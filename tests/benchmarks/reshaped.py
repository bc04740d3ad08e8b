"""What F1 loses when a labelled table is reshaped as records are in a master-data platform.

    python -m tests.benchmarks.reshaped DATA_FOLDER [--only NAME...] [--look-alikes FOLDER]

DATA_FOLDER is as for the accuracy benchmark. In each table of FOLDER, the records x1a and x1b, x2a and x2b
and so on must not be grouped.
"""

import argparse
import logging
from pathlib import Path

import pandas as pd

import cluedin_steward as steward
from cluedin_steward.fields.inference import infer_fields
from cluedin_steward.loader.records import as_records
from tests.benchmarks.accuracy import pair_scores, read_tables
from tests.support import reshaping

CHANGES = {
    "two vocabularies": reshaping.in_two_vocabularies,
    "unrelated columns": reshaping.with_unrelated_columns,
    "meaningless headings": reshaping.with_meaningless_headings,
}
OTHER_TYPE = {"person_name": "organization", "organization": "person_name"}


def f1_of(records, truth):
    """Records that the truth lacks were mixed in. They count only where they join the table's own."""
    groups = steward.match(records).groups[["id", "group_id"]].astype(object)
    own = groups["id"].isin(truth["id"])
    groups = groups[groups["group_id"].isin(groups.loc[own, "group_id"])]
    others = groups.loc[~groups["id"].isin(truth["id"]), ["id"]]
    return pair_scores(groups, pd.concat([truth, others.assign(cluster="other " + others["id"])]))[0]


def named_table(records):
    """The type of the table's subject, and the table with that subject in one column."""
    inferred = infer_fields(as_records(records)[0])
    if inferred.subject is None:
        return None, records
    field = inferred.fields[inferred.subject]
    parts = field.column or field.any_of[0]
    other_spellings = [name for name in field.named_columns if name not in parts]
    return field.type, reshaping.with_whole_names(records.drop(columns=other_spellings), *parts)


def losses(tables, only):
    named = {name: named_table(records) for name, (records, _) in tables.items()}
    for name in only or tables:
        records, truth = tables[name]
        tidy = f1_of(records, truth)
        row = {"F1": tidy} | {what: tidy - f1_of(change(records), truth) for what, change in CHANGES.items()}
        own_type, whole = named[name]
        if others := [
            table["name"] for kind, table in named.values() if kind and kind == OTHER_TYPE.get(own_type)
        ]:
            mixed = reshaping.with_other_names(whole, pd.concat(others))
            row["people with companies"] = f1_of(whole, truth) - f1_of(mixed, truth)
        yield name, row


def planted_pairs_grouped(path):
    groups = steward.match(path).groups
    planted = groups[groups["id"].str.fullmatch(r"x\d+[ab]")]
    return int(planted.assign(pair=planted["id"].str[:-1]).duplicated(["pair", "group_id"]).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--look-alikes", type=Path)
    options = parser.parse_args()
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    table = pd.DataFrame(dict(losses(read_tables(options.folder), options.only))).T
    print(pd.concat([table, table.agg(["mean", "max"])]).round(3).to_string(na_rep=""))
    for path in sorted(options.look_alikes.glob("*.csv*")) if options.look_alikes else ():
        print(f"{path.name}: {planted_pairs_grouped(path)} planted pairs grouped")


if __name__ == "__main__":
    main()
