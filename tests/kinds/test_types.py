# ruff: noqa: E501  (a row of spellings reads best on one line)
import re
from pathlib import Path

import pytest

from cluedin_steward.kinds.registry import KIND_NAMES
from tests.support.fields import cleaned

SPELLINGS = {
    "text": {
        "cafe muller": ["Café  Müller", " CAFE MULLER\n", "CafÃ© MÃ¼ller", "Caf&eacute; M&amp;uuml;ller", "Ｃａｆｅ\u00a0Mu\u0308l\u200bler"],
        "sony kxtg6700b 5.8 ghz": ["Sony KX-TG6700B (5.8 GHz)", "Sony™ - KXTG6700B, 5.8 GHz"],
        "data driven 3 4 hours": ["Data-Driven: 3–4 hours"],
        "c++ and c# in the usa": ["C++ & C# in the U.S.A."],
        "galaxy s9+": ["Galaxy S9+"],
        "its -5": ["It’s −5"],
        "12345": ["12345.0", "١٢٣٤٥"],
        "no": ["NO"],
        "007": ["007"],
        "null": ["Null"],
        "👍": ["👍"],
        "οδοσ": ["Οδός", "ΟΔΟΣ"],
        "हिन्दी भाषा": ["हिन्दी, भाषा"],
        "ที่นี่": ["ที่นี่"],
        "ガギグ": ["ｶﾞｷﾞｸﾞ", "カ\u3099ギグ"],
        "йод": ["Йод", "Ð™Ð¾Ð´"],
    },
    "person_name": {
        "ada byrne": ["Dr. Ada Byrne, PhD", "BYRNE, Ada", "Prof Dr Ada Byrne M.D.", "Byrne, Dr. Ada", "Ada Byrne (deceased)", "Ada Byrne, M.A., Ph.D.", "Mr. & Mrs. Ada Byrne", "Lady Ada Byrne", "Byrne, Ada, MD"],
        "ray hall jr": ["Ray Hall, Jr.", "Hall, Ray Jr", "Hall Jr., Ray", "Ray Jr. Hall", "Ray Hall Junior", "Hall, Ray, Jr.", "Ray Hall (Jr.)", "Ray Hall Jr., MD"],
        "ray hall iii": ["Ray Hall III", "Ray Hall 3rd"],
        "sean obrien lee": ["Seán O’Brien-Lee", "Sean O'Brien Lee", "SEAN O´BRIEN–LEE"],
        "soren lukasz gross": ["Søren Łukasz Groß"],
        "j d hall": ["J.D. Hall", "Hall, J. D.", "Hall, J.D."],
        "j d van hall": ["Van Hall, J.D."],
        "yo yo ma": ["Yo-Yo Ma", "Ma, Yo-Yo"],
        "md rahim uddin": ["Md. Rahim Uddin"],
        "lord hall": ["Lord Hall"],
        "jennifer null": ["Jennifer Null"],
        "anna test": ["Anna Test"],
        "na": ["Na"],
        "اسامه الادريسي": ["أسامة الإدريسي", "أُسَامَة الادريسـى"],
        "петр щукин": ["Пётр Щукин", "ЩУКИН, Петр"],
        "欧阳晓岚": ["欧阳晓岚"],
        "सुनील शर्मा": ["सुनील शर्मा"],
    },
    "organization": {
        "pell and moss": ["The Pell & Moss Company", "Pell and Moss Co., Ltd.", "PELL + MOSS S.A.R.L.", "Pell & Moss A/S", "Pell & Moss GmbH & Co. KG", "Pell&Moss B. V.", "N.V. Pell & Moss", "Pell & Moss Sp. z o.o.", "Pell & Moss Pty Ltd", "Pell & Moss, S.A. de C.V."],
        "tern international manufacturing": ["Tern Int'l Mfg. Corp"],
        "ibm": ["I.B.M.", "I B M Inc"],
        "valdorno": ["Valdorno S.p.A.", "Valdorno SpA", "VALDORNO S. P. A.", "Valdorno S P A", "Valdorno Società per Azioni"],
        "hotel tern": ["Hotel Tern", "Hotel Tern S.p.A."],
        "hotel tern spa": ["Hotel Tern Spa", "Hotel Tern Spa Ltd"],
        "tern barbers and spa": ["Tern Barbers & Spa"],
        "dsm": ["D S M N.V."],
        "made in usa": ["Made in U.S.A."],
        "ветрогор": ["ООО «Ветрогор»", "Ветрогор, ЗАО", "Общество с ограниченной ответственностью Ветрогор"],
        "青鹭精机": ["青鹭精机", "株式会社青鷺精機", "㈱青鷺精機", "青鷺精機（株）"],
        "国光制药": ["國光製藥", "国光製薬株式会社"],
        "верес агро": ["Верес Агро", "Bepec Aгpo"],
        "aebly holzbau": ["Aebly Holzbau AG in Liquidation", "Aebly Holzbau Aktiengesellschaft"],
        "limited": ["The Limited", "Limited Ltd"],
        "株式会社": ["株式会社"],
        "ab plumbing": ["AB Plumbing"],
        "tern holdings fund ii": ["Tern Holdings Fund II, L.P."],
        "tern dba finch cafe": ["Tern LLC d/b/a Finch Cafe", "Tern, LLC dba Finch Cafe"],
    },
    "email": {
        "ada.b@tern.example": [" Ada.B+shop@Tern.example ", "mailto:ada.b@tern.example", "Ada B <ada.b@tern.example>", "ada.b@tern.example; other@tern.example", "ada.b @ tern.example."],
        "adab@gmail.com": ["ada.b@gmail.com", "AdaB@googlemail.com"],
        "ada@example.com": ["ada@example.com"],
        "test@tern.example": ["test@tern.example"],
        "ada.btern.example": ["ada.btern.example"],
    },
    "phone": {
        "2079460321": ["020 7946 0321", "+44 20 7946 0321", "+44 (0)20 7946-0321", "0044 20 7946 0321", "442079460321", "2079460321.0", "Tel: 020/7946 0321", "011 44 20 7946 0321", "(+44) 020 7946 0321", "020 7946 0321 / 020 7946 0999"],
        "6125550163": ["(612) 555-0163", "1-612-555-0163", "+1 612.555.0163", "16125550163", "612-555-0163 ext. 12", "1 (612) 555 0163"],
        "9161234560": ["+7 916 123-45-60", "8 (916) 123-45-60"],
        "13800138000": ["138 0013 8000", "+86 138 0013 8000"],
        "612345678": ["06 1234 5678", "+39 06 1234 5678"],
        "12345678": ["+45 12 34 56 78", "12345678"],
        "1123456780": ["011 2345 6780"],
    },
    "url": {
        "tern.example": ["https://www.tern.example/en/contact?utm_source=ad", "TERN.EXAMPLE", "http://tern.example:8080", "www.tern.example./", "tern.example?mail=a@b.example"],
        "shop.tern.example": ["shop.tern.example"],
        "facebook.com/tern.cafe": ["https://m.facebook.com/Tern.Cafe/?ref=page", "fb.com/tern.cafe"],
        "facebook.com/profile.php/id=41": ["facebook.com/profile.php?ref=x&id=41"],
        "sites.google.com/view/tern": ["https://sites.google.com/view/tern"],
        "bucher.example": ["xn--bcher-kva.example", "Bücher.example"],
    },
    "address": {
        "940 n gantry blvd ste 210": ["940 North Gantry Boulevard, Suite 210", "940 N. Gantry Blvd Ste #210"],
        "12a w 5 st": ["12-A West Fifth Street", "12a W 5th St."],
        "muhlbachstr 41": ["Mühlbachstraße 41", "Mühlbach Str. 41", "Mühlbach-Strasse 41"],
        "po box 7": ["P.O. Box 7", "Post Office Box 7", "P O Box 7"],
        "港区汐见台3 14 2": ["港区汐見台３－１４－２"],
    },
    "postcode": {
        "01844": ["01844", "1844", "1844.0", "01844-2210", "018442210"],
        "ls124qt": ["LS12 4QT", "ls124qt"],
        "50823": ["D-50823"],
        "4550032": ["455-0032", "〒455-0032"],
        "2830": ["2830"],
    },
    "country": {
        "GB": ["gb", "UK", "U.K.", "United Kingdom", "GBR", "England", "Royaume-Uni"],
        "US": ["USA", "U.S.A.", "the United States", "United States of America", "840"],
        "DE": ["Deutschland", "DEU", "Германия", "Germany"],
        "CI": ["Côte d'Ivoire", "Ivory Coast"],
        "NO": ["NO", "Norge"],
        "atlantis": ["Atlantis"],
    },
    "identifier": {
        "de318442907": ["DE 318 442 907", "318442907", "318442907.0", "3.18442907E+8"],
        "000417": ["000417", "417"],
        "100417": ["100-417"],
        "900417": ["900417"],
        "900418": ["900418"],
        "12e34": ["12E34"],
    },
    "number": {
        "1234.5": ["1,234.50", "$1,234.5", "1234.5 USD", "1 234,5", "1.234,50 €", "1'234.5", "1.2345E+3", "+01234.500"],
        "-7": ["-7.0", "(7)", "7-", "−7", "-€7", "€ -7", "-7,-"],
        "0": ["0", "-0.00"],
        "0.125": [".125", "0,125"],
        "1234567": ["12,34,567", "1.234.567"],
    },
    "date": {
        "1985-03-25": ["25/03/1985", "3/25/85", "25.3.1985", "1985/3/25", "19850325", "25031985", "31131", "31131.5", "March 25th, 1985", "25-Mar-85", "Mon, 25 Mar 1985 10:00:00 GMT", "1985-03-25T23:59:00.000+01:00", "1985-03-25 00:00:00", "3/25/1985 1:05 PM", "25. März 1985", "25 de marzo de 1985", "25 марта 1985 г.", "1985年3月25日", "19850325.0", "480556800000", "/Date(480556800000)/", "25-MAR-85 10.15.00.000000 AM", "19850325T101500Z", "Mon Mar 25 10:00:00 UTC 1985"],
        "1928-15-01": ["19281501", "1928-15-01"],
        "1985-03": ["March 1985", "03/1985", "1985-03"],
        "1985": ["1985"],
    },
}  # fmt: skip

IN_EVERY_TYPE = [None, " ", "N/A", "n/a", r"\N", "NULL", "NaN", "None", "(blank)", "#N/A", "#REF!", "****", "-", "?", "XXXX", "Unknown"]  # fmt: skip
PLACEHOLDERS = {
    "text": ["1.23457E+11", "NA"],
    "person_name": ["Unknown Unknown", "Test User", "test", "nan nan", "Mr.", "0"],
    "organization": ["Test Company", "Self-employed"],
    "email": ["test@test.com", "none@none.com", "noemail@tern.example", "a***@tern.example", "no email", "@"],
    "phone": ["000-000-0000", "999-999-9999", "+1 111 111 1111", "123-456-7890", "0", "ask Ada", "0800 123 WXYZ", "4.47701E+11", "***-***-0163"],
    "url": ["http://", "www.none.com", "coming soon", "https://www.facebook.com/"],
    "address": ["No fixed abode", "0"],
    "postcode": ["00000", "99999", "00000-0000", "45***"],
    "country": ["XX"],
    "identifier": ["00-0000000", "999-99-9999", "1.23457E+11", "1,23457E+11", "***-**-6789", "XXX-XX-6789"],
    "number": ["inf", "many", "1.2.3", "5k", "1e999", "9" * 400],
    "date": ["1900-01-01", "01/01/1900", "1899-12-30", "0000-00-00", "00/00/00", "9999-12-31", "1970-01-01T00:00:00Z", "soon", "0"],
}  # fmt: skip


@pytest.mark.parametrize("field_type", SPELLINGS)
def test_spellings_of_one_value_become_equal(field_type):
    expected = {written: value for value, all_ in SPELLINGS[field_type].items() for written in all_}
    assert dict(zip(expected, cleaned(field_type, expected), strict=True)) == expected


@pytest.mark.parametrize("field_type", PLACEHOLDERS)
def test_placeholders_are_missing(field_type):
    written = IN_EVERY_TYPE + PLACEHOLDERS[field_type]
    assert dict(zip(written, cleaned(field_type, written), strict=True)) == dict.fromkeys(written)


def test_raw_changes_nothing():
    written = [" Ada ", "N/A", " ", "CafÃ©", "1.0"]
    assert cleaned("raw", [*written, "", None]) == [*written, None, None]


@pytest.mark.parametrize(
    ("field_type", "values"),
    [
        ("phone", ["+44 20 7946 0321", "+1 207 946 0321", "(207) 946-0321"]),
        ("phone", ["020 7946 0321", "+1 207 946 0321"]),
        ("phone", ["312-555-0100 x12", "312-555-0100 x13", "312-555-0100"]),
        ("identifier", ["DE318442907", "FR318442907", "318442907"]),
        ("identifier", ["7", "007", "8", "9"]),
        ("organization", ["AB Consulting", "PT Consulting"]),
        ("email", ["ada.b@tern.example", "adab@tern.example"]),
        ("url", ["facebook.com/one", "facebook.com/two", "one.wordpress.com", "two.wordpress.com"]),
        ("text", ["が", "か", "कि", "का", "ข้าว", "ข่าว", "й", "и", "1.5", "15", "C", "C++"]),
    ],
)
def test_different_values_stay_different(field_type, values):
    assert len(set(cleaned(field_type, values)) - {None}) == len(values)


def test_na_is_namibia_only_among_codes():
    assert cleaned("country", ["NA", "NO", "DK", "N/A"]) == ["NA", "NO", "DK", None]
    assert cleaned("country", ["NA", "Norway", "Namibia"]) == [None, "NO", "NA"]


def test_only_the_columns_usual_unit_is_dropped():
    assert cleaned("number", ["5 kg", "6kg", "5 g", "7"]) == ["5", "6", None, "7"]


def test_the_manuals_table_of_types_is_true():
    manual = (Path(__file__).parents[2] / "docs" / "fields.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| `([^`]+)` \| `([^`]+)` \|", manual, re.MULTILINE)
    assert {field_type for field_type, _, _ in rows} == set(KIND_NAMES)
    assert [cleaned(field_type, [written])[0] for field_type, written, _ in rows] == [row[2] for row in rows]
