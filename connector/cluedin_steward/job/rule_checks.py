"""Finds the mistakes in a job's rules."""

from collections.abc import Iterator
from typing import get_args

from cluedin_steward.job.definition import FieldType
from cluedin_steward.job.origin import Mistake
from cluedin_steward.job.part import Part
from cluedin_steward.job.references import check_field_name, check_range, check_share, is_embedding

THRESHOLDS = ("at_least", "above")
OPTIONS: dict[str, tuple[str, ...]] = {
    "exact": (),
    "phonetic": ("alternate",),
    "levenshtein": (*THRESHOLDS, "max_edits", "max_length_difference"),
    "jaro_winkler": THRESHOLDS,
    "tokens": THRESHOLDS,
    "simhash": ("max_bits", "ordered"),
    "within": ("distance",),
    "cosine": THRESHOLDS,
    "contains": ("min_length",),
    "starts_with": ("min_length",),
    "ends_with": ("min_length",),
    "first_token": (),
    "nickname": (),
}
_TYPES_WITHOUT_DISTANCE = set(get_args(FieldType)) - {"number", "date", "location"}


def check_rules(rules: Part, fields: Part) -> Iterator[Mistake]:
    names = set()
    for rule in rules.items:
        name = rule["name"].text
        if name is not None and not name.strip():
            yield rule["name"].mistake(
                "This rule's name is empty. Name it: the reports say which rule linked a pair."
            )
        elif name is not None and name in names:
            yield rule["name"].mistake(f"Two rules are named '{name}'. Give each a name of its own.")
        names.add(name)
        if rule["all"].value == []:
            yield rule["all"].mistake("This rule has no conditions. List at least one under 'all'.")
        for condition in rule["all"].items:
            yield from _check_condition(condition, fields)


def _check_condition(condition: Part, fields: Part) -> Iterator[Mistake]:
    name, compare = condition["field"].text, condition["compare"].text
    if name is not None:
        yield from check_field_name(name, condition["field"], fields)
    for threshold in THRESHOLDS:
        yield from check_share(condition[threshold])
    for limit in ("max_edits", "max_length_difference", "distance"):
        yield from check_range(condition[limit], 0)
    yield from check_range(condition["min_length"], 1)
    yield from check_range(condition["max_bits"], 0, 64)
    if compare in OPTIONS:
        yield from _check_foreign_options(condition, compare)
        yield from _check_needed_options(condition, compare)
        if name is not None and fields[name].is_section:
            yield from _check_field_suits(condition["compare"], name, fields[name])


def _check_foreign_options(condition: Part, compare: str) -> Iterator[Mistake]:
    for key, option in condition.entries.items():
        owners = [comparison for comparison, options in OPTIONS.items() if key in options]
        is_switched_off = str(option.value).lower() == "false"
        if owners and compare not in owners and not is_switched_off:
            yield option.mistake(
                f"'{compare}' takes no '{key}'. Remove it: it belongs to {', '.join(owners)}."
            )


def _check_needed_options(condition: Part, compare: str) -> Iterator[Mistake]:
    if compare == "within" and not condition["distance"].is_given:
        yield condition.mistake("'within' needs a 'distance'. Add one, such as `distance: 1`.")
    if "at_least" not in OPTIONS[compare]:
        return
    given = [key for key in THRESHOLDS if condition[key].is_given]
    if len(given) == 2:
        yield condition["above"].mistake(
            "This condition has both 'at_least' and 'above'. Keep one threshold."
        )
    elif not given and not (compare == "levenshtein" and condition["max_edits"].is_given):
        or_edits = " or `max_edits: 1`" if compare == "levenshtein" else ""
        yield condition.mistake(
            f"'{compare}' needs a threshold. Add one, such as `at_least: 0.85`{or_edits}."
        )


def _check_field_suits(compare: Part, name: str, field: Part) -> Iterator[Mistake]:
    if is_embedding(field):
        if compare.text != "cosine":
            yield compare.mistake(
                f"'{name}' is an embedding, which only 'cosine' compares. For '{compare.text}', "
                "add a field with the same column and no model."
            )
    elif compare.text == "cosine":
        yield compare.mistake(f"'cosine' compares embeddings. Give '{name}' `model: {{task: embedding}}`.")
    elif compare.text == "within" and (field["type"].text or "text") in _TYPES_WITHOUT_DISTANCE:
        yield compare.mistake(
            f"'within' compares numbers, dates or places. Give '{name}' `type: number`, `type: date` "
            "or `type: location`."
        )
