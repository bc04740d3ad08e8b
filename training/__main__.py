"""Rebuilds the shipped scoring model, and measures it on tables that it was trained without.

    pip install -e ".[training]"
    python -m training DATA_FOLDER [--folds N] [--seed N] [--forms] [--dry-run]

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
from training.fitting import Fitted, fit
from training.labelled import public_tables, variants_of
from training.made_up import made_up_tables
from training.trying import print_forms, print_trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, help="default: one for each labelled table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--forms", action="store_true", help="also compare simpler and larger models")
    parser.add_argument("--dry-run", action="store_true", help="leave the shipped model as it is")
    options = parser.parse_args()
    logging.getLogger("cluedin_steward").setLevel(logging.ERROR)
    public = list(public_tables(options.folder))
    if not public:
        parser.error(f"{options.folder} has no folder with a truth.csv.gz.")
    tables = chain(
        public, *(variants_of(table, options.seed) for table in public), made_up_tables(options.seed)
    )
    with ThreadPoolExecutor(2) as pool:
        examples = list(pool.map(example_of, tables))
    fitted = fit(examples, options.folds or len(public), options.seed)
    if not options.dry_run:
        _save(fitted)
    print_trial(examples, fitted)
    if options.forms:
        print_forms(examples, options.seed)


def _save(fitted: Fitted) -> None:
    stages = {
        name: as_data(*own)
        for name, *own in zip(fitted.model._fields, fitted.model, fitted.features, strict=True)
    }
    path = Path(str(files("cluedin_steward.matcher.scoring"))) / MODEL_FILE
    path.write_bytes(orjson.dumps(stages, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
