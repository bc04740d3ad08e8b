import random
import uuid

import pytest

from cluedin_steward.columns.frames import text_array, text_frame
from cluedin_steward.fields.inference import infer_fields
from cluedin_steward.fields.inference.column import Sample
from cluedin_steward.fields.roles import role_of
from cluedin_steward.job.definition import Field
from tests.support.fields import per_record, prepared

GIVEN = [
    "Ada",
    "William",
    "Margaret",
    "Oscar",
    "Helena",
    "Tendai",
    "Priya",
    "James",
    "Inés",
    "Robert",
    "Lucy",
]


def people(count=80):
    rng = random.Random(1)

    def word():
        return "".join(rng.choice("bdklmnrst") + rng.choice("aeiou") for _ in range(3)).title()

    makers = {
        "given": lambda: rng.choice(GIVEN),
        "family": word,
        "email": lambda: f"{word()}@tern.example",
        "phone": lambda: f"({rng.randint(201, 989)}) 555-01{rng.randint(10, 99)}",
        "born": lambda: f"{rng.randint(1, 28)}/{rng.randint(1, 12)}/{rng.randint(1940, 1999)}",
        "number": lambda: str(rng.randint(1, 300)),
        "street": lambda: f"{word()} {rng.choice(['Road', 'St.', 'Avenue'])}",
        "city": lambda: rng.choice(["Leeds", "York", "Dayton", "Bath"]),
        "postcode": lambda: str(rng.randint(45400, 45430)),
        "country": lambda: rng.choice(["US", "United Kingdom"]),
        "company": lambda: f"{word()} {rng.choice(['Ltd', 'GmbH', 'Logistics'])}",
        "site": lambda: f"www.{word()}.example",
    }
    return {name: [make() for _ in range(count)] for name, make in makers.items()}


def inferred(columns):
    return {
        name: (*field.named_columns, field.type)
        for name, field in infer_fields(text_frame(columns)).fields.items()
    }


@pytest.mark.parametrize(
    "headings",
    [
        "first_name last_name e-mail mobile dob house_no street town zip country employer website",
        "c.firstName c.lastName c.emailAddress c.phoneNumber c.birthDate c.address.streetNumber "
        "c.address.line1 c.address.city c.address.postalCode c.address.countryCode c.companyName c.homePage",
        "Vorname Name E-Mail Telefon Geburtsdatum Hausnummer Straße Ort PLZ Land Firma Webseite",
        "Prénom Nom Courriel Téléphone Date_de_naissance Numéro Rue Ville Code_postal Pays Société Site_web",
        "a b c d e f g h i j k l",
    ],
)
def test_a_table_of_people_under_any_headings(headings):
    names = headings.split()
    fields = infer_fields(text_frame(dict(zip(names, people().values(), strict=True)))).fields
    found = [([names.index(c) for c in f.column], f.type, role_of(name, f)) for name, f in fields.items()]
    assert next(iter(fields)) == "name"
    assert found == [
        ([0, 1], "person_name", None),
        ([2], "email", None),
        ([3], "phone", None),
        ([4], "date", "birth_date"),
        ([5, 6], "address", None),
        ([7], "text", "city"),
        ([8], "postcode", None),
        ([9], "country", None),
        ([10], "organization", "related"),
        ([11], "url", None),
    ]


def test_name_parts_are_joined_in_speaking_order_and_by_owner():
    table = people()
    columns = {
        "surname": table["family"],
        "middle_name": table["given"][::-1],
        "forename": table["given"],
        "spouse_first_name": [*table["given"][1:], "Ada"],
        "spouse_last_name": table["family"][::-1],
    }
    assert inferred(columns) == {
        "name": ("forename", "middle_name", "surname", "person_name"),
        "spouse_name": ("spouse_first_name", "spouse_last_name", "person_name"),
    }


def test_keys_labels_and_bookkeeping_are_left_out():
    table, rows = people(), range(80)
    columns = {
        "id": [f"r{row}" for row in rows],
        "name": [f"{given} {family}" for given, family in zip(table["given"], table["family"], strict=True)],
        "entityType": ["/Customer"] * 80,
        "createdDate": table["born"],
        "codes": [f"/Customer#crm:{row}" for row in rows],
        "tags": ["PossibleDuplicate-customers"] * 80,
        "dedup.customers": ["anything"] * 80,
        "our.label": [f"customers.{row + 10**6:010x}" for row in rows],
        "group_id": [str(row // 2) for row in rows],
        "n": [str(row + 1000) for row in rows],
        "column 1": [str(row * 9) for row in rows],
        "customer.key": [f"C{row * 37}" for row in rows],
        "customer.x": [str(uuid.UUID(int=row * 10**30)) for row in rows],
        "customer.seen": [f"2024-03-01T09:{row % 59 + 1:02}:10Z" for row in rows],
        "customer.empty": [None] * 79 + ["N/A"],
        "customer.firstName": table["given"],
        "customer.lastName": table["family"],
        "customer.accountNumber": [f"A{row // 2}" for row in rows],
    }
    assert inferred(columns) == {
        "name": ("customer.firstName", "customer.lastName", "person_name"),
        "account_number": ("customer.accountNumber", "identifier"),
    }


def test_one_fact_from_two_systems_is_one_field():
    emails = people()["email"]
    columns = {"crm.email": emails[:40] + [None] * 40, "erp.mail": [None] * 40 + emails[40:]}
    assert inferred(columns) == {"email": ("crm.email", "erp.mail", "email")}


def test_a_birth_date_in_three_columns_is_one_field():
    columns = {"birth_day": ["25", "3"], "birth_month": ["3", "11"], "birth_year": ["1985", "1990"]}
    fields = infer_fields(text_frame(columns)).fields
    assert per_record(prepared(columns, fields=fields)["born"]) == ["1985-03-25", "1990-11-03"]


def test_a_table_of_keys_alone_is_compared_by_them():
    assert inferred({"code": ["A1", "B2", "C3"]}) == {"code": ("code", "identifier")}


def test_a_bare_name_is_placed_by_its_values_and_neighbours():
    table = people()
    full = [f"{given} {family}" for given, family in zip(table["given"], table["family"], strict=True)]
    products = [f"{word} KX-{at} Cordless Phone" for at, word in enumerate(table["family"])]
    assert inferred({"name": full})["name"] == ("name", "person_name")
    assert inferred({"name": table["company"]})["name"] == ("name", "organization")
    assert inferred({"name": table["family"], "street": table["street"]})["name"] == ("name", "organization")
    assert inferred({"name": products, "price": table["number"]})["title"] == ("name", "text")


def test_values_overrule_a_heading_that_they_contradict():
    table = people()
    assert inferred({"phone": table["email"], "website": ["yes", "no"] * 40}) == {
        "email": ("phone", "email"),
    }


def test_a_messy_copy_in_another_order_gives_the_same_fields():
    table = people()
    messy = {f" {name.upper()} ": [f" {v.upper()}" for v in values[::-1]] for name, values in table.items()}

    def shape(columns):
        return [(name, len(spec), spec[-1]) for name, spec in inferred(columns).items()]

    assert shape(messy) == shape(table)


def test_the_sample_of_a_large_table_ignores_row_order():
    def sample(values):
        return Sample.of({"a": text_array(values)}, len(values)).cells((("a",),)).to_pylist()

    values = [*people(6000)["street"], None, "a"]
    assert sample(values) == sample(values[::-1])
    assert len(sample(values)) < 3000


def test_a_table_with_nothing_to_compare_has_no_fields():
    assert inferred({"id": ["1"], "notes": [None]}) == inferred({"id": [], "name": []}) == {}


@pytest.mark.parametrize(
    ("name", "field", "role"),
    [
        ("born", Field(type="date"), "birth_date"),
        ("when", Field(column=("customer.dateOfBirth",), type="date"), "birth_date"),
        ("joined", Field(type="date"), None),
        ("last", Field(column=("customer.lastName",), type="person_name"), "family_name"),
        ("name", Field(column=("first", "last"), type="person_name"), None),
        ("boss", Field(column=("managerName",), type="person_name"), "related"),
        ("vat", Field(type="identifier"), "tax_id"),
        ("name", Field(column=("product.name",)), "title"),
        ("ethnicity", Field(), None),
    ],
)
def test_roles_of_fields_written_by_hand(name, field, role):
    assert role_of(name, field) == role
