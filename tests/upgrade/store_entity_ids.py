"""Makes three output folders that remember entity ids. Run it as you would store_files.py."""

import pandas as pd

import cluedin_steward as steward

JOB = {
    "name": "people",
    "fields": {"name": {}},
    "rules": [{"name": "same name", "all": [{"field": "name", "compare": "exact"}]}],
}
RECORDS = pd.DataFrame(
    {
        "name": ["Ann Lee", "Ann Lee", "Søren Holm", "Cy Ray"],
        "email": ["ann@mail.example", None, "sh@mail.example", "cy@mail.example"],
        "exported": "2026-12-01",
    }
)
TABLES = {"golden-without-ids": RECORDS, "golden-with-ids": RECORDS.assign(id=[*"abcd"])}
# On the second night d joins a and b, and its id is retired.
JOINED = TABLES["golden-with-ids"].replace("Cy Ray", "Ann Lee")

if __name__ == "__main__":
    for folder, table in TABLES.items():
        steward.match(table, JOB).save(folder, "golden")
    for table in (TABLES["golden-with-ids"], JOINED):
        steward.match(table, JOB).save("golden-after-a-join", "golden")
