"""Compiles the kernels ahead of time, by running jobs of every kind on made-up records."""

import logging
import tempfile
from pathlib import Path

import pandas as pd
import yaml

import cluedin_steward as steward
from cluedin_steward.runtime.installation import shipped_text
from cluedin_steward.simulator.made_up import customers, messy_export

CONDITIONS = [
    *({"compare": name} for name in ("exact", "phonetic", "nickname", "first_token", "simhash")),
    *({"compare": name, "min_length": 8} for name in ("starts_with", "ends_with", "contains")),
    *({"compare": name, "at_least": 0.9} for name in ("levenshtein", "jaro_winkler", "tokens")),
]
NAME = {"column": ["customer.firstName", "customer.lastName"], "type": "person_name"}


def run(records: pd.DataFrame, job: dict | None, folder: Path) -> None:
    decisions, first = folder / "decisions.csv", steward.match(records, job)
    first.save(folder / "out", "html,golden", index=folder / "index")
    steward.decide(first.spot_checks(1).assign(verdict="same"), decisions)
    steward.decide(first.missed_checks(20).assign(verdict="different"), decisions)
    if not job:
        steward.decide(first.questions(5, decisions).assign(verdict="different"), decisions)
    steward.match(records[1:], job, decisions=decisions).save(folder / "out", "html,golden")
    steward.open_index(folder / "index").warm_up()


def main() -> None:
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    people, example = customers(3000)[0], yaml.safe_load(shipped_text("config", "customers.yaml"))
    rules = [{"name": each["compare"], "all": [{"field": "name", **each}]} for each in CONDITIONS]
    named = people.rename(columns={"customer.lastName": "company"}).drop(columns="customer.firstName")
    # Some kernels serve only large tables.
    many = pd.DataFrame({"id": map(str, range(400_000)), "key": [str(row // 2) for row in range(400_000)]})
    exact = {
        "fields": {"key": {"type": "raw"}},
        "rules": [{"name": "key", "all": [{"field": "key", "compare": "exact"}]}],
    }
    for records, job in [
        (people, None),
        (messy_export(3000, seed=1)[0], None),
        (named, None),
        (people, example),
        (people, {"fields": {"name": NAME}, "rules": rules}),
        (many, exact),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            run(records, job, Path(folder))


if __name__ == "__main__":
    main()
