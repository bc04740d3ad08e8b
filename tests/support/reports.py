"""Small runs whose groups and review pairs are known beforehand."""

import re

import pandas as pd

import cluedin_steward as steward

HOSTILE = [
    "<script>alert(1)</script>",
    "</script><img src=x onerror=alert(1)>",
    "<!--<script>",
    '"><b>bold</b> &amp; &',
    "<r>rich</r>",
    "{{ 7 * 7 }} {0} %s",
    "=SUM(1+1)",
    "{=1+1}",
    "+45 0012",
    "007",
    "1E5",
    "https://example.com/?a=1",
    "_x0041_",
    "bell\x07 escape\x1b nul\x00",
    "two\nlines\tand a tab",
    "\u202eright to left",
    "محمد علي",
    "😀 𝒜",
]


def exact_rule(field, action="match"):
    return {"name": f"same {field}", "action": action, "all": [{"field": field, "compare": "exact"}]}


KEY_AND_HINT = {
    "name": "people",
    "fields": {"key": {"type": "raw"}, "hint": {"type": "raw", "missing": ["unknown"]}},
    "rules": [exact_rule("key"), exact_rule("hint", "review")],
}


def keyed_run(keys, hints=None, others=None, job=None, **options):
    """Records r0, r1, ... that are grouped by `keys` and offered for review by `hints`."""
    ids = [f"r{n}" for n in range(len(keys))]
    columns = {"id": ids, "key": list(keys), "hint": hints or [None] * len(keys), **(others or {})}
    return steward.match(pd.DataFrame(columns), KEY_AND_HINT | (job or {}), **options)


def people_run(**options):
    """A group of three, a group of two, a pair for review and a lone record."""
    names = ["Ann Lee", "Ann Lee", "Anne Lee", "José Smith", "Jose Smyth", "Kim Park", "Kim Parks", "Al Ng"]
    hints = [None, None, None, None, "unknown", "h", "h", "unknown"]
    return keyed_run("aaabbcde", hints, {"name": names}, **options)


def respelt_run():
    """A group of two that differ only in the last name, once they are cleaned."""
    fields = {
        "key": {},
        "name": {"column": ["first", "last"], "type": "person_name"},
        "phone": {"type": "phone"},
        "email": {"type": "email", "missing": ["desk@firm.example"]},
    }
    columns = {
        "first": ["José", "JOSE"],
        "last": ["Lee", "Ng"],
        "phone": ["+44 20 7946 0003", "0044 (20) 7946-0003"],
        "email": ["jose@mail.example", "desk@firm.example"],
    }
    records = pd.DataFrame({"id": ["r0", "r1"], "key": "k", **columns})
    return steward.match(records, {"fields": fields, "rules": [exact_rule("key")]})


LOOKS_OF_RESPELT_RUN = ["equal", "differs", "equal", "equal", "differs", "equal", "ignored"]


def looks_of(cards):
    return re.findall(r"<td class=(\w+)>", cards)


def hostile_run():
    """Every hostile text is a value in a group and in a review pair. Some are ids, and one names a column."""
    keys = [key for n in range(len(HOSTILE)) for key in (f"k{n}", f"k{n}", f"l{n}", f"m{n}")]
    hints = [hint for text in HOSTILE for hint in (None, None, text, text)]
    values = [value for text in HOSTILE for value in (text, "plain", text, "plain")]
    ids = [f"{text}#{n}".replace("\0", "") for text in HOSTILE for n in range(4)]
    rules = [exact_rule("key") | {"name": HOSTILE[0]}, exact_rule("hint", "review")]
    return keyed_run(keys, hints, {"id": ids, HOSTILE[1]: values}, {"rules": rules})


SEARCHES = {
    "ostergaard": "s00",
    "Lodz": "s02",
    "Phillips, Claire": "s08",
    "claire phillips-smith": "s06",
    "07730234492": "s10",
    "+447730234492": "s10",
    "077 3023 4492": "s10",
    "tom (0)7730 234492": "s10",
    "+44 (0)20 7946 0003": "s12",
    "0044 2079460003": "s12",
    "Müller": "s12",
    "obrien": "s14",
    "ΝΙΚΟΣ": "s16",
    "hidden marks": "s18",
}
"""What a steward may type, and the first record of the group that must come first in `searchable_run`."""


def searchable_run():
    people = [
        ("Søren", "Østergaard", None),
        ("Ola", "Nowak", "Łódź"),
        ("Clairette", "Phillipson", None),
        ("Claire", "Phillips-Smith", None),
        ("Claire", "Phillips", None),
        ("Tom", "Hart", "+44 7730 234492"),
        ("Jan", "MULLER", "020 7946 0003"),
        ("Pat", "O'Brien", None),
        ("Νίκος", "Pappas", None),
    ]
    rows = [
        *(person for person in people for _ in "ab"),
        ("Hid\u200bden", "\u202eMarks", None),
        ("Hidden", "Marks", None),
    ]
    columns = dict(zip(("first", "last", "other"), map(list, zip(*rows, strict=True)), strict=True))
    return keyed_run(
        [str(n // 2) for n in range(20)], others={"id": [f"s{n:02}" for n in range(20)], **columns}
    )
