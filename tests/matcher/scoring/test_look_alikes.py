"""Made-up, model-labelled pairs that weights alone would get wrong."""

# ruff: noqa: E501

import pandas as pd
import pytest

import cluedin_steward as steward
from tests.support.hard_cases import ALLOWED, outcomes
from tests.support.made_up_tables import organizations, people

PERSON = ("first_name", "last_name", "email", "phone", "birth_date", "street", "city", "postcode")
ORGANIZATION = ("name", "website", "phone", "tax_id", "street", "city", "postcode")

# Each case is what to expect and two records. In the second, "=" repeats the first's value.
PEOPLE = {
    "nickname": ("same", "Robert|Quillfeather|||1971-02-19|4 Elm Row|Ely|71001", "Bob|=|||=|=|=|="),
    "shortened": ("same", "Konstantinos|Vlachakis||614-555-0101|1971-03-19|||", "Konstant|=||=|=|||"),
    "unlisted nickname": ("same", "Giuseppe|Tornabene||614-555-0102|1950-07-14|||", "Beppe|=||=|=|||"),
    "swapped with a typo": ("same", "Ngozi|Adeyemo|||1988-08-18|9 Kiln St|Ely|71002", "Adeyemmo|Ngozi|||=|=|=|="),
    "middle name": ("same", "Ada Louise|Brackwater|ab@x.example|||||", "Ada|=|=|||||"),
    "second surname": ("same", "Nuria|Olmedo Farre|||1969-10-21|3 Sol St|Ely|71003", "=|Olmedo|||=|=|=|="),
    "particle": ("same", "Joost|van der Weyden|||1969-11-21|5 Dam St|Ely|71004", "=|Vanderweyden|||=|=|=|="),
    "oe for a slashed o": ("same", "Søren|Bjørnstad|||1961-01-29|6 Fjord St|Ely|71005", "Soeren|Bjoernstad|||=|=|=|="),
    "greek": ("same", "Γιώργος|Παπαδάκης||614-555-0103|1977-04-13|||", "Giorgos|Papadakis||=|=|||"),
    "korean": ("same", "민준|김||614-555-0104|1991-04-13|||", "Minjun|Kim||=|=|||"),
    "pinyin": ("same", "建国|王||614-555-0105|1962-04-15|||", "Jianguo|Wang||=|=|||"),
    "japanese": ("same", "太郎|山田||614-555-0115|1963-04-15|||", "Taro|Yamada||=|=|||"),
    "russian": ("same", "Юлия|Фёдорова||614-555-0116|1964-04-15|||", "Julia|Fedorova||=|=|||"),
    "married": ("same", "Tess|Orlick|t@y.example||1984-05-16|1 Ash St|Ely|71006", "=|Drummond|=||=|8 Fir St|Rye|72006"),
    "moved": ("same", "Ulric|Fenwhistle|u@y.example||1984-06-17|2 Oak St|Ely|71007", "=|=|v@z.example||=|7 Yew St|Rye|72007"),
    "year mistyped": ("same", "Wilma|Strathearn|||1958-06-17|3 Bay St|Ely|71008", "=|=|||1985-06-17|=|=|="),
    "siblings": ("different", "Ivo|Kestrelby||614-555-0106|2010-01-15|7 Mill St|Ely|71009", "Una|=||=|2012-09-23|=|=|="),
    "couple, no dates": ("different", "Hal|Dunmarsh|d@y.example|614-555-0107||8 Pond St|Ely|71010", "Edith|=|=|=||=|=|="),
    "a spouse's own email": ("not-auto", "Joseph|Doylend|joseph.doylend@y.example||1957-05-19|36 Fir Rd|Ely|71040", "Noah|=|=|||=|=|="),
    "rhyming twins": ("not-auto", "Jayden|Holloweye|||2009-03-14|9 Fen St|Ely|71011", "Kayden|=|||=|=|=|="),
    "twins, one email": ("not-auto", "Mario|Zanetto|z@y.example||2008-03-14|10 Vine St|Ely|71012", "Maria|=|=||=|=|=|="),
    "twins, like emails": (
        "not-auto",
        "Paul|Ravenel|paul.ravenel@y.example||2003-03-14|11 Rook St|Ely|71013",
        "Paula|=|paula.ravenel@y.example||=|=|=|=",
    ),
    "twin boys, one's email": ("not-auto", "George|Winterby|george.winterby@y.example||2012-03-14|43 Fir Rd|Ely|71044", "Samuel|=|=||=|=|=|="),
    "newborn twins": ("not-auto", "Twin A|Okorafor|o@y.example|614-555-0162|2021-05-04|44 Fir Rd|Ely|71045", "Twin B|=|=|=|=|=|=|="),
    "a newborn boy and girl": ("not-auto", "Baby Boy|Lindqvist|l@y.example|614-555-0163|2021-06-04|45 Fir Rd|Ely|71046", "Baby Girl|=|=|=|=|=|=|="),
    "unlike twins": ("not-auto", "Bram|Ottersby||614-555-0108|2011-12-14|12 Weir St|Ely|71014", "Lotte|=||=|=|=|=|="),
    "chinese siblings": ("different", "强|欧阳||614-555-0109|1990-12-14|13 Lake St|Ely|71015", "丽|=||=|1993-02-17|=|=|="),
    "second and third": ("different", "Amos|Wexley II||614-555-0110||14 Hall St|Ely|71016", "=|Wexley III||=||=|=|="),
    "son with his own email": (
        "different",
        "Otto|Brandreth|otto.brandreth@y.example||1951-08-19|15 Gate St|Ely|71017",
        "=|=|otto.brandreth2@y.example||1980-02-25|=|=|=",
    ),
    "flatmates": ("different", "Sam|Tiverley||614-555-0111|1996-08-19|16 Park St|Ely|71018", "=|Okonkwo||=|1999-01-27|=|=|="),
    "namesakes of an age": (
        "different",
        "John|Miller|jm@y.example|614-555-0112|1980-08-19|17 Hill St|Ely|71019",
        "=|=|mj@z.example|415-555-0113|1983-01-22|90 Dale St|Rye|72019",
    ),
    "same birthday": ("different", "Pia|Underhay|||1980-09-19|18 Moor St|Ely|71020", "Rex|Calloway|||=|44 Moor St|=|="),
    "slips that are no names": ("same", "Robert|Grahame|rg@y.example|614-555-0160|1966-04-21|40 Fir Rd|Ely|71041", "ROBET|=|=|=|=|=|=|="),
    "married at home": ("same", "Nell|Orpington|no7@y.example|614-555-0161||41 Fir Rd|Ely|71042", "=|Tarbuck|=|=||=|=|="),
    "look-alike letters": ("same", "Верас|Коротенко|||1970-04-22|42 Fir Rd|Ely|71043", "Bepac|Kopoтeнко|||=|=|=|="),
    "middle initials": ("not-auto", "Carl A|Nethercott||||19 Holt St|Ely|71021", "Carl B|=||||=|=|="),
    "surname only": ("not-auto", "Iris|Pendlebury||614-555-0114||20 Lea St|Ely|71022", "|=||=||=|=|="),
    "mr and mrs": ("different", "Mr|Smithers||614-555-0140||21 Mill Ln|Ely|71024", "Mrs|=||=||=|=|="),
    "mrs john": ("not-auto", "Mr. John|Abernethy|ab@y.example|||22 Bay Rd|Ely|71025", "Mrs. John|=|=|||=|=|="),
    "miss, then mrs": ("same", "Miss Orla|Tennyson||||23 Lark Ln|Ely|71026", "Mrs Orla|=||||=|=|="),
    "a couple's record": ("not-auto", "Peter and Susan|Gallimore||||24 Kiln Rd|Ely|71027", "Peter|=||||=|=|="),
    "twins of unknown names": ("not-auto", "Ramesh|Venkat|||1990-10-26|25 Tank Rd|Ely|71028", "Rajesh|=|||=|=|=|="),
    "another flat": ("not-auto", "Wei|Tolland||||26 Quay St Apt 3|Ely|71029", "=|=||||26 Quay St Apt 19|=|="),
    "colleagues": ("different", "Sarah|Lindqvist|sl@c.example|614-555-0141||27 Plaza St|Ely|71030", "=|Obuya|obuya@c.example|||=|=|="),
    "one office mailbox": ("not-auto", "Don|Leake|info@c.example||1970-03-14|29 Big St|Ely|71032", "=|=|=||1981-11-27|=|=|="),
    "up the street": ("not-auto", "James|Wilby||||12 Long Rd|Ely|71033", "=|=||||870 Long Rd|=|="),
    "a letter in the year": ("same", "Arno|Quist|||1941-02-08|28 Fen Rd|Ely|71031", "=|=|||19g1-02-08|=|=|="),
    "his and her family name": ("not-auto", "Sasha|Belkin||614-555-0150||30 Fir Rd|Ely|71034", "=|Belkina||=||=|=|="),
    "-ski and -ska": ("not-auto", "J|Kowalewski||614-555-0151||31 Fir Rd|Ely|71035", "=|Kowalewska||=||=|=|="),
    "her name, emigrated": ("same", "Vera|Dobrynina||614-555-0152|1973-10-17|32 Fir Rd|Ely|71036", "=|Dobrynin||=|=|=|=|="),
    "filho": ("not-auto", "Carlos|Meireles||614-555-0153||33 Fir Rd|Ely|71037", "=|Meireles Filho||=||=|=|="),
    "patronymics": ("not-auto", "Ali bin Omar|Saqqaf||614-555-0154||34 Fir Rd|Ely|71038", "Omar bin Ali|=||=||=|=|="),
    "second syllable": ("not-auto", "Ji Hoon|Seok||614-555-0155||35 Fir Rd|Ely|71039", "Ji Yoon|=||=||=|=|="),
    "name and postcode": ("same", "Michael|Brown|||||Ely|71023", "=|=|||||=|="),
}  # fmt: skip
ORGANIZATIONS = {
    "word order": ("same", "University of Harrowgate||614-555-0120||1 Quad St|Ely|73001", "Harrowgate University||=||=|=|="),
    "typo": ("same", "Quenneville Freight||||2 Dock St|Ely|73002", "Queneville Freight Ltd||||=|=|="),
    "stray space": ("same", "BlueHeron Labs|blueheron.example|||||", "Blue Heron Labs|=|||||"),
    "numeral": ("same", "Tarnside Fund II||||3 Bank St|Ely|73003", "Tarnside Fund 2||||=|=|="),
    "acronym": ("same", "Society for the Care of Owls|sco.example|614-555-0121||||", "SCO|=|=||||"),
    "rebranded": ("same", "Oldacre Mills|oldacre.example|614-555-0122||4 Loom St|Ely|73004", "Weftly|=|=||=|=|="),
    "moved": ("same", "Pinnock Valves|pinnock.example|||5 Pipe St|Ely|73005", "=|=|||60 Tap St|Rye|74005"),
    "lettered": ("not-auto", "Marlbrook Block A LLC|||11-2345678|6 Lot St|Ely|73006", "Marlbrook Block B LLC|||11-2345679|=|=|="),
    "lettered, no tax id": ("not-auto", "Selwood Series A||614-555-0123||7 Fee St|Ely|73007", "Selwood Series B||=||=|=|="),
    "years": ("different", "Hexworthy Trust 2019||||8 Deed St|Ely|73008", "Hexworthy Trust 2020||||=|=|="),
    "first of a series": ("not-auto", "Corvane Partners||614-555-0124||9 Cap St|Ely|73009", "Corvane Partners II||=||=|=|="),
    "directions": ("not-auto", "Ashlock North||614-555-0125||10 Pole St|Ely|73010", "Ashlock South||=||=|=|="),
    "sisters": ("not-auto", "Dravenport Solar||614-555-0126||11 Sun St|Ely|73011", "Dravenport Wind||=||=|=|="),
    "sisters in a VAT group": ("not-auto", "Brennick Timber|||GB417283945|19 Yard Ln|Ely|73020", "Brennick Haulage|||=|=|=|="),
    "numbered, in a VAT group": ("not-auto", "Ellerwood Farm 1|||GB528394056|20 Acre Ln|Ely|73021", "Ellerwood Farm 2|||=|=|=|="),
    "only a tax id": ("not-auto", "Gorsedale Bakery||614-555-0133|GB639405167|21 Oven St|Ely|73022", "Quillon Marine||415-555-0134|=|73 Keel St|Rye|74022"),
    "renamed, one tax id": ("same", "Harkaway Press||614-555-0135|GB740516278|22 Ink St|Ely|73023", "Foliant||=|=|=|=|="),
    "fuller name, one tax id": ("same", "Ivelstone|||GB851627389|23 Kerb St|Ely|73024", "Ivelstone Paving|||=|74 Flag St|Rye|74024"),
    "a hotel and its spa": ("not-auto", "Hotel Marrable||||24 Bath St|Ely|73025", "Hotel Marrable Spa||||=|=|="),
    "school and club": ("not-auto", "Thornleigh School||||25 Field St|Ely|73026", "Thornleigh Club||||=|=|="),
    "high numerals": ("different", "Darrow Fund XVII||614-555-0136||27 Cap St|Ely|73028", "Darrow Fund XVIII||=||=|=|="),
    "a high numeral in digits": ("same", "Yelland Fund XXIV||||28 Cap St|Ely|73029", "Yelland Fund 24||||=|=|="),
    "charitable arm": ("not-auto", "Lindenmoor Clinic||614-555-0127||12 Ward St|Ely|73012", "Lindenmoor Clinic Foundation||=||=|=|="),
    "another arm": ("not-auto", "Vantorre||||13 Arm St|Ely|73013", "Vantorre Logistics||||=|=|="),
    "initials": ("not-auto", "ABK Trading||||14 Mart St|Ely|73014", "ABT Trading||||=|=|="),
    "tenants": ("different", "Orrery Dental||||15 Plaza St Suite 2|Ely|73015", "Pellucid Dental||||15 Plaza St Suite 9|=|="),
    "chain": ("not-auto", "Taco Comet|tacocomet.example|614-555-0128||16 Main St|Ely|73016", "=|=|614-555-0129||80 Ring St|=|73017"),
    "one call centre": ("not-auto", "Rentabox Storage||800-555-0130||17 Yard St|Ely|73018", "=||=||91 Shed St|Rye|74018"),
    "wound up": ("same", "Aebly Holzbau AG|||CHE-114.729.385|30 Saw St|Ely|73030", "Aebly Holzbau AG in Liquidation|||CHE-114.729.385 MWST|=|=|="),
    "a descriptive word": ("same", "Wrenfold||614-555-0170||31 Saw St|Ely|73031", "Wrenfold Engineering||=||=|=|="),
    "trustee": ("same", "The Trustee for Ingleby Family Trust||614-555-0171||32 Saw St|Ely|73032", "Ingleby Family Trust||=||=|=|="),
    "trading name": ("same", "Corbel Foods LLC d/b/a Tin Roof Diner||614-555-0172||33 Saw St|Ely|73033", "Tin Roof Diner||=||=|=|="),
    "old characters": ("same", "國光製藥株式會社||614-555-0173||34 Saw St|Ely|73034", "国光製薬株式会社||=||=|=|="),
    "namesakes": ("different", "Apex Roofing||614-555-0131||18 Tile St|Ely|73019", "=||415-555-0132||72 Slate St|Rye|74019"),
}  # fmt: skip
# Where many duplicates are badly mistyped, these look like them, and may score just above a half.
TOSS_UPS = {"surname only", "couple, no dates", "another flat", "up the street", "chain", "one call centre"}
KINDS = {"people": (PEOPLE, PERSON, people), "organizations": (ORGANIZATIONS, ORGANIZATION, organizations)}


def as_case(name, columns, expect, one, other):
    first = one.split("|")
    second = [own if value == "=" else value for own, value in zip(first, other.split("|"), strict=True)]
    return {
        "case": name,
        "expect": expect,
        "records": [dict(zip(columns, row, strict=True)) for row in (first, second)],
    }


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("background", [{"repeats": 0}, {"repeats": 0.4, "errors": 3, "few_names": True}])
def test_look_alikes_stay_apart_and_duplicates_are_found(kind, background):
    table, columns, make = KINDS[kind]
    cases = [as_case(name, columns, *case) for name, case in table.items()]
    found, result = outcomes(cases, make(1500, seed=1, **background)[0])
    wrong = [name for name, (expect, *_) in table.items() if found[name] not in ALLOWED[expect]]
    if background["repeats"]:
        scores = {name: result.explain(f"{name}.0", f"{name}.1").score.probability for name in wrong}
        wrong = [name for name in wrong if name not in TOSS_UPS or scores[name] > 0.75]
    assert not wrong, "\n".join(str(result.explain(f"{name}.0", f"{name}.1")) for name in wrong)
    same = [found[name] for name, (expect, *_) in table.items() if expect == "same"]
    assert same.count("grouped") > len(same) / 2


def test_twins_of_two_sexes_whose_names_are_a_letter_apart_are_not_grouped():
    known = people(300, seed=1, repeats=0)[0].assign(gender=["M", "F"] * 150)
    twins = known[:1].loc[[0, 0]].assign(id=["a", "b"], first_name=["Nasir", "Nasira"], gender=["M", "F"])
    result = steward.match(pd.concat([known[1:], twins]))
    assert "a man and the other a woman" in result.explain("a", "b").outcome
