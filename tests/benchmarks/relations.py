"""F1 of sites, companies, contacts and households, each with the one setting that it needs.

    python -m tests.benchmarks.relations FOLDER

FOLDER has accounts, contacts and consumers, each as NAME.csv.gz and NAME-truth.csv.gz. The truth has `id` and
`cluster`, and `company` or `household`. The column `contact.accountId` holds ids of accounts.
"""

import logging
import sys
import tempfile
from pathlib import Path

import pandas as pd

import cluedin_steward as steward
from tests.benchmarks.accuracy import pair_scores


def related_groups(result, relation):
    """Each record with its household or company, or else with its entity."""
    related = result.relations().query("relation == @relation")
    records = result.crosswalk().merge(related, how="left")
    return records.assign(group_id=records["related_id"].fillna(records["entity_id"]))


def main():
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    folder = Path(sys.argv[1])

    def report(what, groups, table, column="cluster"):
        truth = pd.read_csv(folder / f"{table}-truth.csv.gz", dtype=str)
        scores = pair_scores(groups, truth[["id", column]].rename(columns={column: "cluster"}))
        print("{:32} F1 {:.3f}  precision {:.3f}  recall {:.3f}".format(what, *scores))

    companies = steward.match(folder / "accounts.csv.gz")
    report("companies", companies.groups, "accounts", "company")
    sites = steward.match(folder / "accounts.csv.gz", {"entity": "site"})
    report("sites", sites.groups, "accounts")
    report("the companies of those sites", related_groups(sites, "company"), "accounts", "company")
    with tempfile.TemporaryDirectory() as out:
        companies.save(out, "golden")
        contacts = steward.match(folder / "contacts.csv.gz", {"references": {"contact.accountId": out}})
    report("contacts", contacts.groups, "contacts")
    consumers = steward.match(folder / "consumers.csv.gz")
    report("consumers", consumers.groups, "consumers")
    report("their households", related_groups(consumers, "household"), "consumers", "household")


if __name__ == "__main__":
    main()
