"""Makes a taught job, its output folder and its index, with whichever release is on the path.

Run it once for each release, in an empty folder `scored` under the release's, and never change what it wrote.
"""

import gzip
from pathlib import Path

import cluedin_steward as steward
from cluedin_steward.simulator.made_up import customers


def main():
    records, truth = customers(120)
    records.to_csv("records.csv", index=False)
    cluster_of = truth.set_index("id")["cluster"]
    asked = steward.match("records.csv").questions(20)
    is_same = asked["left_id"].map(cluster_of) == asked["right_id"].map(cluster_of)
    steward.decide(asked.assign(verdict=is_same.map({True: "same", False: "different"})), "decisions.csv")
    job = steward.suggest("records.csv", decisions="decisions.csv")
    Path("job.yaml").write_text(steward.job_as_yaml(job.model_copy(update={"decisions": None})), "utf-8")
    steward.match("records.csv", "job.yaml", decisions="decisions.csv").save("output")
    steward.index("records.csv", "job.yaml").save(index := Path("customers.index"))
    Path("customers.index.gz").write_bytes(gzip.compress(index.read_bytes()))
    for path in [index, Path("output/report.html"), *Path().rglob(".*lock")]:
        path.unlink()
    for path in Path("output").glob("*.json"):
        path.write_text(path.read_text("utf-8").replace(f"{Path.cwd()}/", ""), "utf-8")


if __name__ == "__main__":
    main()
