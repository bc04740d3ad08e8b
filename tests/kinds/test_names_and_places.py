import subprocess
import sys
from itertools import islice, product

import pytest

from cluedin_steward.job import load_job
from cluedin_steward.kinds.role import Role
from tests.support.fields import cleaned, per_record, prepared


@pytest.mark.parametrize("field_type", ["person_name", "party"])
def test_stand_ins_and_marks_are_no_part_of_a_name(field_type):
    stand_ins = ["John Doe", "DOE, JANE", "Baby Boy A", "Hall, Baby Girl", "FNU", "DO NOT USE", "Anonymized"]
    stand_ins += ["Infant I Hall", "Infant II Hall", "Baby Girl 2 Hall", "Twin B Hall", "Baby II Hall"]
    assert cleaned(field_type, stand_ins) == [None] * len(stand_ins)
    marked = ["Ada Hall c/o Ray Moss", "c/o Ada Hall", "**DO NOT USE** Ada Hall", "Ada Hall - DUPLICATE"]
    marked += ["Ada Hall (do not use)", "ZZZ Ada Hall", "Ada Hall LNU"]
    assert set(cleaned(field_type, marked)) == {"ada hall"}


def test_everyday_words_are_marks_only_when_set_off():
    names = ["Old Mill Ltd", "Tern Ltd [OLD]", "Tern - do not use, see 4711", "Closed Loop", "Doe & Sons"]
    assert cleaned("organization", names) == ["old mill", "tern", "tern", "closed loop", "doe and sons"]
    assert cleaned("organization", ["Fund for the Care of Owls"]) == ["fund for the care of owls"]


def test_a_frequent_name_of_strangers_is_missing_in_any_language():
    names = ["Poistettu Tieto"] * 30 + ["Ada Hall"] * 30 + ["Ottokar Quill"] * 30 + ["Ada Moss", "Ray Hall"]
    names += [f"Ada {a}{b}" for a in "klm" for b in ("ey", "oe", "ay")]
    emails = ["oq@b.example" if "Quill" in name else f"{at}@b.example" for at, name in enumerate(names)]
    fields = {"name": {"type": "person_name"}, "email": {"type": "email"}}
    field = prepared({"name": names, "email": emails}, fields=fields)["name"]
    assert per_record(field)[:90:30] == [None, "ada hall", "ottokar quill"]
    assert field.placeholders == {"Poistettu Tieto": 30}


def test_a_frequent_name_is_cleared_by_uses_of_its_words_at_the_end_of_a_long_table():
    others = [f"Ada {''.join(letters)}" for letters in islice(product("bcdfghklmnpaeiou", repeat=5), 110_000)]
    names = ["Poistettu Tieto"] * 30 + ["Ottokar Quill"] * 30 + others + [f"{a}ay Quill" for a in "FJKR"]
    fields = {"name": {"type": "person_name"}, "email": {"type": "email"}}
    field = prepared({"name": names, "email": [f"{at}@b.example" for at in range(len(names))]}, fields=fields)
    assert field["name"].placeholders == {"Poistettu Tieto": 30}


def test_an_authors_many_papers_do_not_make_a_stand_in():
    names = ["Ottokar Quill"] * 30 + ["Poistettu Poistettu"] * 30 + [f"Ada {letter}ey" for letter in "klmnp"]
    columns = {"name": names, "paper": [f"paper {at}" for at in range(len(names))]}
    field = prepared(columns, fields={"name": {"type": "person_name"}, "paper": {}})["name"]
    assert per_record(field)[:60:30] == ["ottokar quill", None]


def test_a_party_is_cleaned_as_a_person_or_an_organisation():
    expected = {
        "Hall, Dr. Ada": ("ada hall", True),
        "Ada Hall Ltd": ("ada hall co", False),
        "Xiomara Quispe": ("xiomara quispe", True),
        "Moss, A. B.": ("a b moss", True),
        "Blue Harbour GmbH": ("blue harbour", False),
        "Blue Harbour": ("blue harbour", False),
        "Tern Freight Inc.": ("tern freight", False),
        "Pell Freight LLC": ("pell freight", False),
        "Quay Freight": ("quay freight", False),
        "3M": ("3m", False),
    }
    field = prepared({"name": list(expected)}, fields={"name": {"type": "party"}})["name"]
    assert list(zip(per_record(field), field.is_person[field.codes], strict=True)) == list(expected.values())


def test_a_location_is_read_from_one_column_or_two():
    written = [
        "55.5, -12.25",
        "55,5; -12,25",
        "POINT (-12.25 55.5)",
        "55°30'0\"N 12°15'0\"W",
        "(55.50,-12.250)",
    ]
    written += ['{"lon": -12.25, "lat": 55.5}', "55.5 N, 12.25 W"]
    assert set(cleaned("location", written)) == {"55.5 -12.25"}
    columns = {"lat": ["55,5", "0.0", "55,5", "95", "0", "1e-6"], "lon": ["10", "0", None, "10", "30", "2"]}
    field = prepared(columns, fields={"site": {"column": ["lat", "lon"], "type": "location"}})["site"]
    assert per_record(field) == ["55.5 10", None, None, None, "0 30", "0.000001 2"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["Cola 500 ml", "Cola 0.5 l", "COLA 0,5L", "Cola (50cl)"], "cola 500ml"),
        (["Ramipril 2.5 mg", "Ramipril 2,5mg"], "ramipril 2.5mg"),
        (["Zinc 1,000 mg", "Zinc 1 g"], "zinc 1000mg"),
        (["Galaxy S9+", "Galaxy S9 Plus", "Galaxy S9 +"], "galaxy s9+"),
        (
            ["6 x 330ml Lager", "6x33cl Lager", "6-pack 330 ml Lager", "Pack of 6, 0.33 l Lager"],
            "6x 330ml lager",
        ),
        (['15.6" Sleeve', "15.6-inch Sleeve"], "15.6in sleeve"),
        (["Router KX-500G 802.11n"], "router kx500g 802.11n"),
    ],
)
def test_a_title_keeps_each_quantity_as_one_word(written, expected):
    assert set(cleaned("text", written, role="title")) == {expected}


def test_an_address_keeps_its_numbers():
    written = ["P.O. Box 12", "Postfach 13", "Flat 2b, 14 Mill Road", "東京都港区芝5-7"]
    assert cleaned("address", written) == ["po box 12", "po box 13", "flat 2b 14 mill rd", "东京都港区芝5 7"]


def test_a_given_role_outranks_the_one_in_the_name():
    fields = {"vat": {"type": "identifier"}, "ssn": {"type": "identifier", "role": "shared"}, "x": {}}
    found = prepared({name: ["1"] for name in fields}, fields=fields)
    assert [field.role for field in found.values()] == [Role.TAX_ID, Role.SHARED, None]
    assert load_job({"fields": {"home": {"role": "Shared"}}}).fields["home"].role == Role.SHARED


def test_checking_a_job_loads_no_heavy_library():
    check = "from cluedin_steward.job import load_job; load_job({'fields': {'a': {'type': 'party'}}})"
    code = f"import sys; {check}; assert not {{'pyarrow', 'pandas', 'numpy'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
