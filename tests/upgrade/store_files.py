"""Makes the files that users store, from made-up records, with whichever release is on the path.

Run it once for each release, in an empty folder `synced` under the release's, and never change what it wrote.
"""

from pathlib import Path

import openpyxl
import pandas as pd
import yaml

import cluedin_steward as steward
from cluedin_steward.simulator import Simulator
from cluedin_steward.simulator.made_up import customers

RULES = """\
name: customers
source: {entity_type: /Customer}
fields:
  name: {column: [customer.firstName, customer.lastName], type: person_name}
  family: {column: customer.lastName, type: person_name}
  email: {column: customer.email, type: email}
rules:
  - name: same email and alike name
    all: [{field: email, compare: exact}, {field: name, compare: jaro_winkler, at_least: 0.9}]
  - name: same family name
    action: review
    all: [{field: family, compare: exact}]
"""


def main():
    records, _ = customers(60)
    Path("rules.yaml").write_text(RULES, encoding="utf-8")
    scored = yaml.safe_load(steward.job_as_yaml(steward.suggest(records)))
    scored["score"]["waive"] = ["moved", "namesakes"]
    Path("scored.yaml").write_text(yaml.safe_dump(scored, sort_keys=False), encoding="utf-8")
    steward.match(records, "scored.yaml").groups[["group_id", "id"]].to_csv("scored-groups.csv", index=False)
    records.to_csv("records.csv", index=False)
    with Simulator(records) as simulator:
        steward.sync("rules.yaml", write=True, out="output", report="xlsx", context=simulator.context)
        answer("output/report.xlsx", ["same", "different", "unsure"])
        steward.decide("output/report.xlsx", decisions="decisions.csv")
        steward.merge("rules.yaml", write=True, decisions="decisions.csv", context=simulator.context)
        answer("output/report.xlsx", ["same", "different", "unsure", "same"])
        steward.decide("output/report.xlsx", decisions="decisions.csv")
        steward.sync("rules.yaml", write=True, decisions="decisions.csv", context=simulator.context)
        answer("output/report.xlsx", ["same", "different", "unsure", "same", "different"])
        rows = [
            {"id": id, "tags": " ".join(record.tags), **record.properties}
            for id, record in simulator.records().items()
        ]
    pd.DataFrame(rows).to_csv("cluedin.csv", index=False)
    for path in Path().rglob(".*lock"):
        path.unlink()
    summary = Path("output/summary.json")
    summary.write_text(summary.read_text("utf-8").replace(f"{Path.cwd()}/", ""), "utf-8")


def answer(workbook, verdicts):
    book = openpyxl.load_workbook(workbook)
    for row, verdict in zip(book["Review"].iter_rows(min_row=2), verdicts, strict=False):
        row[0].value = verdict
    book.save(workbook)


if __name__ == "__main__":
    main()
