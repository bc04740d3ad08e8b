"""Rebuilds the shipped scoring model, and measures it on tables that it was trained without.

    pip install -e ".[training]"
    python -m training DATA_FOLDER [--sites NAME...] [--seed N] [--no-trial] [--dry-run]

DATA_FOLDER has a folder for each labelled table, with records.csv.gz and truth.csv.gz (id,cluster).
"""

import argparse
import logging
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from itertools import chain
from pathlib import Path

import orjson

from cluedin_steward.matcher.scoring.model import MODEL_FILE
from training.boosting import as_data
from training.examples import example_of
from training.fitting import Trained, train
from training.labelled import public_tables, variants_of
from training.made_up import made_up_tables
from training.trying import print_trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sites", nargs="+", default=(), help="the tables whose entity is a site")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--no-trial", action="store_true", help="do not measure the tables that were left out"
    )
    parser.add_argument("--dry-run", action="store_true", help="leave the shipped model as it is")
    options = parser.parse_args()
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    public = list(public_tables(options.folder, options.sites))
    if not public:
        parser.error(f"{options.folder} has no folder with a truth.csv.gz.")
    tables = chain(
        public, *(variants_of(table, options.seed) for table in public), made_up_tables(options.seed)
    )
    with ThreadPoolExecutor(2) as pool:
        examples = list(pool.map(example_of, tables))
    trained = train(examples, options.seed)
    if not options.dry_run:
        _save(trained)
    if not options.no_trial:
        print_trial(public, trained)


def _save(trained: Trained) -> None:
    stages = dict(zip(trained.model._fields, map(as_data, trained.model, trained.features), strict=True))
    path = Path(str(files("cluedin_steward.matcher.scoring"))) / MODEL_FILE
    path.write_bytes(orjson.dumps(stages, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
