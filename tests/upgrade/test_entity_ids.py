import shutil
from pathlib import Path

import pyarrow.parquet as parquet
import pytest

import cluedin_steward as steward
from tests.support.runs import read_csv
from tests.upgrade.store_entity_ids import JOB, JOINED, TABLES


def text_of(file):
    return str(parquet.read_table(file).to_pydict() if file.suffix == ".parquet" else file.read_bytes())


@pytest.mark.parametrize("name", TABLES)
def test_entity_ids_carry_over_and_any_run_rids_the_file_of_values(tmp_path, name):
    folder = shutil.copytree(Path(__file__).parent / "60f609e" / name, tmp_path / name)
    before = read_csv(folder / "crosswalk.csv").sort_values("id")["entity_id"].tolist()
    assert ("cy@mail" in text_of(folder / ".entity-ids.parquet")) == ("without" in name)
    table = TABLES[name][:3].assign(exported="2027-01-01", added="x")
    for report in ((), "golden"):
        result = steward.match(table, JOB)
        result.save(folder, report)
        assert result.crosswalk().sort_values("id")["entity_id"].tolist() == before[:3]
        assert not [file for file in folder.iterdir() if "cy@mail" in text_of(file)]
    assert read_csv(folder / "entity-moves.csv").values.tolist() == [[before[3], "", "gone"]]


def test_the_first_night_knows_the_retired_ids_and_who_has_become_somebody_else(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "60f609e" / "golden-after-a-join", tmp_path / "out")
    ((retired, successor, _),) = read_csv(folder / "entity-moves.csv").values
    table = JOINED.assign(name=["Bo Berg", "Bo Berg", "Søren Holm", "Ann Lee"])
    steward.match(table, JOB).save(folder, "golden")
    now = dict(read_csv(folder / "crosswalk.csv").values)
    assert now["d"] == successor != now["a"]
    assert [retired, successor, "merged"] in read_csv(folder / "entity-moves.csv").values.tolist()
