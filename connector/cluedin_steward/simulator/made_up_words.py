"""Common names and places, from which made-up customers are put together."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Country:
    """In `phone` and `postcodes`, # stands for a digit and ? for a letter."""

    code: str
    share: int
    given_names: list[str]
    family_names: list[str]
    address: str
    street_names: list[str]
    street_types: tuple[str, ...]
    postcodes: Mapping[str, str]
    phone: str


def _words(text: str) -> list[str]:
    return [word.replace("_", " ") for word in text.split()]


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in _words(text))


NICKNAMES = _pairs("""
    Abigail=Abby Alexander=Alex Andrew=Andy Anthony=Tony Barbara=Barb Benjamin=Ben Charles=Charlie
    Christopher=Chris Daniel=Dan David=Dave Deborah=Debbie Edward=Ted Eleanor=Ellie Elizabeth=Liz
    Gregory=Greg James=Jim Jennifer=Jenny Jessica=Jess Joseph=Joe Katherine=Kate Kenneth=Ken
    Margaret=Peggy Matthew=Matt Michael=Mike Nicholas=Nick Patricia=Pat Peter=Pete Rebecca=Becky
    Richard=Rick Robert=Bob Samuel=Sam Stephen=Steve Susan=Sue Thomas=Tom Timothy=Tim Victoria=Vicky
    William=Bill
""")
SHORT_STREET_TYPES = _pairs("Street=St Road=Rd Avenue=Ave Lane=Ln Drive=Dr Court=Ct")
MAIL_DOMAINS = [f"{word}.example" for word in _words("mail post inbox webmail letterbox homenet swiftmail")]

_ENGLISH_GIVEN_NAMES = list(NICKNAMES) + _words("""
    Aisha Alice Amara Carlos Chloe Claire Diego Elena Emma Ethan Fatima Fiona George Grace Hannah Hassan
    Helen Henry Imran Isaac Karen Keith Laura Liam Lucy Mark Maya Mei Naomi Noah Oliver Omar Owen Paul
    Priya Rachel Ravi Ruth Sarah Simon Sofia Wei Yusuf Zoë
""")
_ENGLISH_FAMILY_NAMES = _words("""
    Adams Ahmed Allen Bailey Baker Barnes Bennett Brooks Brown Burke Campbell Carter Chapman Chen Clarke
    Coleman Collins Cooper Davies Dixon Doyle Edwards Ellis Evans Fisher Fitzgerald Fletcher Foster Fraser
    García Gibson Graham Gray Griffiths Gupta Hall Hamilton Harper Harris Hayes Henderson Holmes Hughes
    Hunter Jackson Jenkins Johnson Kaur Kelly Kennedy Khan Kim Kowalski Lambert Lewis Lloyd López MacDonald
    Marshall Martínez Mason McCarthy Mitchell Moore Morgan Murphy Murray Nakamura Nguyen O'Brien O'Connor
    Okafor Palmer Parker Patel Pearson Phillips Powell Price Reid Reynolds Richardson Rivera Robinson Rossi
    Russell Shah Shaw Simpson Singh Smith Spencer Stewart Sullivan Taylor Thompson Turner Walker Wallace
    Walsh Ward Watson Webb Whitfield Wilson Wong Wood Wright Young
""")
_ENGLISH_STREETS = _words("""
    Abbey Alder Ash Beacon Birch Bridge Canal Castle Cedar Chapel Chestnut Church Elm Fairview Garden
    Harbour Hazel Highfield Juniper Lake Linden Maple Market Meadow Mill Oak Orchard Park Quarry River
    Station Sycamore Willow Windmill
""")
_ENGLISH_STREET_TYPES = tuple(f" {word}" for word in SHORT_STREET_TYPES)

_COUNTRIES = (
    Country(
        code="GB",
        share=4,
        given_names=_ENGLISH_GIVEN_NAMES,
        family_names=_ENGLISH_FAMILY_NAMES,
        address="{number} {street}",
        street_names=_ENGLISH_STREETS,
        street_types=_ENGLISH_STREET_TYPES,
        postcodes=_pairs("""
            London=SE1#_#?? Leeds=LS1#_#?? Bristol=BS1#_#?? Glasgow=G1#_#?? Cardiff=CF1#_#??
            Manchester=M1#_#?? Norwich=NR1#_#?? York=YO1#_#??
        """),
        phone="+44 77## ######",
    ),
    Country(
        code="US",
        share=4,
        given_names=_ENGLISH_GIVEN_NAMES,
        family_names=_ENGLISH_FAMILY_NAMES,
        address="{number} {street}",
        street_names=_ENGLISH_STREETS,
        street_types=_ENGLISH_STREET_TYPES,
        postcodes=_pairs("""
            Boston=021## Chicago=606## Denver=802## Austin=787## Seattle=981## Atlanta=303##
            San_Diego=921## Portland=972##
        """),
        phone="+1 31# 4## ####",
    ),
    Country(
        code="DK",
        share=1,
        given_names=_words("""
            Anders Astrid Birgitte Camilla Emil Freja Frederik Hanne Henrik Ida Jens Jørgen Karoline Lars
            Lærke Mads Maja Mette Mikkel Niels Pernille Rasmus Signe Søren
        """),
        family_names=_words("""
            Andersen Bach Bjerre Christensen Dahl Friis Hansen Holm Jensen Juhl Jørgensen Kjær Kristoffersen
            Larsen Lauridsen Lund Madsen Mortensen Møller Nielsen Nørgaard Pedersen Poulsen Rasmussen Skov
            Sørensen Thomsen Vestergaard Winther Østergaard
        """),
        address="{street} {number}",
        street_names=_words("Birke Bøge Ege Havne Kirke Mølle Nørre Skole Skov Strand Sønder Vester"),
        street_types=("vej", "gade", "parken"),
        postcodes=_pairs("København=2#00 Aarhus=82#0 Odense=52#0 Aalborg=92#0"),
        phone="+45 2# ## ## ##",
    ),
    Country(
        code="DE",
        share=1,
        given_names=_words("""
            Anja Bernd Birgit Dieter Felix Florian Greta Heike Jan Jonas Julia Jürgen Katrin Klaus Lena
            Lukas Matthias Mehmet Monika Petra Sabine Stefan Uwe Wolfgang
        """),
        family_names=_words("""
            Bauer Becker Braun Fischer Hartmann Hoffmann Kaiser Keller Klein Koch König Krüger Lange Lehmann
            Meyer Müller Neumann Richter Schäfer Schmidt Schneider Schröder Schulz Vogel Wagner Weber Winkler
            Wolf Yılmaz Zimmermann
        """),
        address="{street} {number}",
        street_names=_words("Bahnhof Berg Birken Garten Kirch Linden Markt Mühlen Rosen Schul Wald Wiesen"),
        street_types=("straße", "weg", "allee"),
        postcodes=_pairs("Berlin=10### Hamburg=22### München=80### Köln=50###"),
        phone="+49 17# #######",
    ),
)
COUNTRIES = {country.code: country for country in _COUNTRIES}
