"""What an embedding of the title adds to the F1 of a run with no rules, on tables of things.

    python -m tests.benchmarks.embeddings DATA_FOLDER [--only NAME...] [--model NAME]

DATA_FOLDER is laid out as for the accuracy benchmark. Needs the models extra.
"""

import argparse
from pathlib import Path

import cluedin_steward as steward
from cluedin_steward.fields.inference import infer_fields
from cluedin_steward.job.definition import Field, Job, Model
from cluedin_steward.loader.records import as_records
from tests.benchmarks.accuracy import pair_scores, read_tables


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--model", help="in place of the default")
    arguments = parser.parse_args()
    for name, (records, truth) in read_tables(arguments.folder, arguments.only).items():
        fields = infer_fields(as_records(records)[0]).fields
        if "title" not in fields:
            continue
        meaning = Field(column=fields["title"].column, model=Model(task="embedding", name=arguments.model))
        for label, own in (("without", fields), ("with", {**fields, "meaning": meaning})):
            f1, precision, recall = pair_scores(steward.match(records, Job(fields=own)).groups, truth)
            print(
                f"{name:<12} {label:<8} F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
