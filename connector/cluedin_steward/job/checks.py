"""Finds the mistakes in a job's values."""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from cluedin_steward.columns.names import DISPLACED_ID, column_key, find_column
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.job.definition import (
    COMBINING,
    EARLIER_LEVELS,
    LARGEST_PAGE,
    LIKENESS,
    PARENT,
    FieldType,
    date_columns,
)
from cluedin_steward.job.origin import Mistake, Part
from cluedin_steward.job.structure import shown
from cluedin_steward.kinds.comparing.levels import LEVEL_KEYS

TASKS_WITH_A_DEFAULT_MODEL = ("sentiment-analysis", "embedding")

# These go into search strings, whose escaping rules CluedIn does not document.
_NAME = (r"[\w-]+", "Use only letters, digits, - and _.")
_LABEL = (r"\w[\w.-]*", "Start with a letter or digit, and use only letters, digits, ., - and _.")
_RECORD_URL = (
    r"https?://[^\s/@]+/\S*\{id\}\S*",
    "Write an address such as https://acme.example/entity/{id}.",
)
_ENTITY_TYPE = (r"(/[\w.-]+)+", "Write it as /Customer or /IMDb/Person, or select the records with 'query'.")


def check_meaning(job: Part) -> Iterator[Mistake]:
    yield from _check_spelling(job["name"], *_NAME)
    yield from _check_source(job["source"])
    for name, field in job["fields"].entries.items():
        yield from _check_field(name, field)
    yield from _check_references(job["references"])
    yield from _check_rules(job["rules"], job["fields"])
    yield from _check_keep_apart(job["keep_apart"], job["fields"])
    yield from _check_score(job["score"], job["fields"])
    if job["decisions"].text is not None and not job["decisions"].text.strip():
        yield job["decisions"].mistake("'decisions' is empty. Name a CSV file, or remove the key.")
    yield from _check_range(job["max_group_size"], 2)
    yield from _check_range(job["max_review_pairs"], 0)
    yield from _check_publish(job)
    yield from _check_survivorship(job["survivorship"])


def check_columns_exist(job: Part, columns: Sequence[str]) -> Iterator[Mistake]:
    yield from _check_survivorship_columns(job["survivorship"], columns, list(job["fields"].entries))
    for column, part in (*_compared_columns(job), *job["references"].entries.items()):
        try:
            if find_column(column, columns) is None:
                yield part.mistake(f"Unknown column '{column}'. {nearest_hint(column, columns)}")
            elif column == "id" and DISPLACED_ID in columns:
                yield part.mistake(
                    "The column 'id' holds the records' ids, which never repeat. When --id names another "
                    f"column, the table's own 'id' is called '{DISPLACED_ID}': did you mean that?"
                )
        except InputError as ambiguity:
            yield part.mistake(str(ambiguity))


def _compared_columns(job: Part) -> Iterator[tuple[str, Part]]:
    for name, field in job["fields"].entries.items():
        if field.is_section and not _named_columns(field):
            yield name, field
        yield from ((column.text, column) for column in _named_columns(field) if column.text)


def _check_spelling(part: Part, pattern: str, remedy: str) -> Iterator[Mistake]:
    if part.text is not None and not re.fullmatch(pattern, part.text):
        yield part.mistake(f"'{part.place[-1]}' cannot be {shown(part.text)}. {remedy}")


def _check_source(source: Part) -> Iterator[Mistake]:
    if source["entity_type"].is_given and source["query"].is_given:
        yield source["query"].mistake(
            "The source has both 'entity_type' and 'query'. Keep one: a query can hold +entityType:/Customer."
        )
    yield from _check_spelling(source["entity_type"], *_ENTITY_TYPE)
    yield from _check_spelling(source["query"], r"(?s)\s*\S.*", "Write a search, or '*' for every record.")
    yield from _check_spelling(source["record_url"], *_RECORD_URL)
    yield from _check_range(source["page_size"], 1, LARGEST_PAGE)
    for column, edge in source["edges"].entries.items():
        if column_key(column) in ("", "id"):
            yield edge.mistake(f"An edge's column cannot be called '{column}'. Name it, as in 'employer'.")
        yield from _check_spelling(edge["type"], _ENTITY_TYPE[0], "Write it as /WorksFor.")
        yield from _check_spelling(edge["to"], _ENTITY_TYPE[0], "Write an entity type, as in /Organization.")


def _check_references(references: Part) -> Iterator[Mistake]:
    for target in references.entries.values():
        yield from _check_spelling(target, r"\s*\S.*", f"Write '{PARENT}', or name an output folder.")
    for second in [target for target in references.entries.values() if target.text == PARENT][1:]:
        yield second.mistake(
            f"A record has one parent, so only one column can be '{PARENT}'. Remove this one."
        )


def _check_field(name: str, field: Part) -> Iterator[Mistake]:
    if not name.strip():
        yield field.mistake("This field has no name. Give it one.")
    for column in _named_columns(field):
        if column.text == "":
            yield column.mistake("This column has no name. Name it, or remove it.")
    yield from _check_several_values(field)
    for step in field["normalize"].items:
        yield from _check_replacement(step)
    for key, type_name in (("date_order", "date"), ("decimal_mark", "number")):
        if field[key].is_given and field["type"].text != type_name:
            yield field[key].mistake(
                f"'{key}' belongs to a {type_name}. Add `type: {type_name}`, or remove it."
            )
    task = field["model"]["task"]
    if task.text not in (None, *TASKS_WITH_A_DEFAULT_MODEL) and not field["model"]["name"].is_given:
        hint = nearest_hint(task.value, TASKS_WITH_A_DEFAULT_MODEL) if isinstance(task.value, str) else ""
        yield task.mistake(
            f"The task {shown(task.text)} has no default model. {hint} Or give the model's 'name'."
        )


def _check_several_values(field: Part) -> Iterator[Mistake]:
    if field["any_of"].is_given and field["column"].value:
        yield field["any_of"].mistake("This field has both 'column' and 'any_of'. List all under 'any_of'.")
    for listed in [field["any_of"], *field["any_of"].items]:
        if listed.value == []:
            yield listed.mistake("This list under 'any_of' is empty. Name its columns, or remove it.")
    for separator in field["split"].items:
        mistakes = list(_check_replacement(separator))
        yield from mistakes
        if separator.text == "" or (not mistakes and _can_match_nothing(separator["pattern"].text)):
            yield separator.mistake("This 'split' can be empty. Give what parts the values, such as ';'.")


def _can_match_nothing(pattern: str | None) -> bool:
    """Whether a pattern can match the empty string, and so would part every letter from the next.

    Anchors are tried between every kind of character.
    """
    if pattern is None:
        return False
    import pyarrow as pa

    from cluedin_steward.columns.patterns import replace_matches

    # Each match is put between brackets, so an empty one shows as [].
    marked = replace_matches(pa.array(["", "a b", " a\n"]), pattern, r"[\0]")
    return any("[]" in text for text in marked.to_pylist())


def _check_replacement(step: Part) -> Iterator[Mistake]:
    """Check a replacement by trying it in the engine that will run it."""
    if step["pattern"].text is None:
        return
    import pyarrow as pa

    from cluedin_steward.columns.patterns import replace_matches

    try:
        samples = pa.array(["", "é", "aé 日1"])
        replace_matches(samples, step["pattern"].text, step["replace"].text or "")
    except pa.ArrowInvalid as error:
        yield step["pattern"].mistake(
            f"{str(error).rstrip('.')}. Patterns use RE2's syntax, which has no look-around, "
            "and 'replace' names their groups as $1 or \\1."
        )
    except InputError as error:
        yield step["pattern"].mistake(str(error))


def _check_score(score: Part, fields: Part) -> Iterator[Mistake]:
    if score["subject"].text is not None:
        yield from _check_field_name(score["subject"].text, score["subject"], fields)
    for section, also_known in ((score, EARLIER_LEVELS), (score["taught"], [LIKENESS])):
        for name, weights in section["weights"].entries.items():
            yield from _check_field_name(name, weights, fields)
            for level, weight in weights.entries.items():
                if level not in LEVEL_KEYS and level not in also_known:
                    yield weight.mistake(f"Unknown level '{level}'. {nearest_hint(level, LEVEL_KEYS)}")


def _check_keep_apart(keep_apart: Part, fields: Part) -> Iterator[Mistake]:
    for entry in keep_apart.items:
        # With no fields, the name is checked against the inferred ones.
        if entry.text is None or not fields.entries:
            continue
        yield from _check_field_name(entry.text, entry, fields)
        if _is_embedding(fields[entry.text]):
            yield entry.mistake(
                f"'{entry.text}' is an embedding, and has no values to keep apart. Name another field."
            )


def _check_publish(job: Part) -> Iterator[Mistake]:
    publish = job["publish"]
    yield from _check_spelling(publish["tag"], *_LABEL)
    yield from _check_spelling(publish["property"], *_LABEL)
    yield from _check_share(publish["max_removed"])
    label = publish["property"].text or f"dedup.{job['name'].text}"
    for column, part in _compared_columns(job):
        if column_key(column).removeprefix("properties.") == column_key(label):
            yield (publish["property"] if publish["property"].is_given else part).mistake(
                f"The job compares '{column}' and would also write its labels there, over the data. "
                "Give publish.property a key of its own."
            )


# Finds the mistakes in a job's rules.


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


def _check_rules(rules: Part, fields: Part) -> Iterator[Mistake]:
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
        yield from _check_field_name(name, condition["field"], fields)
    for threshold in THRESHOLDS:
        yield from _check_share(condition[threshold])
    for limit in ("max_edits", "max_length_difference", "distance"):
        yield from _check_range(condition[limit], 0)
    yield from _check_range(condition["min_length"], 1)
    yield from _check_range(condition["max_bits"], 0, 64)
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
    if _is_embedding(field):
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


# Finds the mistakes in the `survivorship` section.


def _check_survivorship(section: Part) -> Iterator[Mistake]:
    for strategy in (*_strategies(section), *section["survivor"].items):
        if strategy.text == "trusted" and not section["source"].is_given:
            yield strategy.mistake(
                "'trusted' needs to know each record's source. "
                "Add `source: {column: system, trust: [erp, crm]}`."
            )
    for strategy in (each for each in section["default"].items if each.text in COMBINING):
        yield strategy.mistake(f"'{strategy.text}' cannot be the default. List its columns under 'columns'.")
    of_columns = section["columns"].entries.values()
    for listed in (each for each in of_columns if {item.text for item in each.items} >= COMBINING):
        yield listed.mistake("A column takes either 'sum' or 'all'. Remove one of them.")
    for listed in (section["default"], section["source"]["trust"], section["survivor"], *of_columns):
        if listed.value in ([], [None]):
            yield listed.mistake(f"'{listed.place[-1]}' is an empty list. Fill it in, or remove the key.")
    yield from _check_together(section)


def _check_survivorship_columns(
    section: Part, columns: Sequence[str], fields: Sequence[str]
) -> Iterator[Mistake]:
    """With no fields, a name may be that of an inferred one. So check again once they are known."""
    named = [(part.text, part, ()) for part in (section["updated"], section["source"]["column"])]
    either = [(part.text, part) for joined in section["together"].items for part in joined.items]
    either += section["columns"].entries.items()
    for name, part, others in (*named, *((name, part, fields) for name, part in either if fields)):
        try:
            if name is not None and not (find_column(name, columns) or find_column(name, others)):
                yield part.mistake(f"Unknown column '{name}'. {nearest_hint(name, [*columns, *others])}")
        except InputError as ambiguity:
            yield part.mistake(str(ambiguity))
    if not section["updated"].is_given and not date_columns(columns):
        for strategy in (each for each in _strategies(section) if each.text in ("newest", "oldest")):
            yield strategy.mistake(
                f"'{strategy.text}' needs each record's date. Name its column under 'updated'."
            )


def _strategies(section: Part) -> list[Part]:
    return [
        item for listed in (section["default"], *section["columns"].entries.values()) for item in listed.items
    ]


def _check_together(section: Part) -> Iterator[Mistake]:
    given = {
        column_key(name): [item.text for item in part.items]
        for name, part in section["columns"].entries.items()
    }
    placed: set[str] = set()
    for joined in section["together"].items:
        if len(joined.items) < 2:
            yield joined.mistake(
                "'together' holds lists of two or more columns. Write it as [[street, city]]."
            )
        strategies = None
        for column in (column for column in joined.items if column.text):
            key = column_key(column.text or "")
            if key in placed:
                yield column.mistake(f"'{column.text}' is in 'together' twice. Put it in one list.")
            placed.add(key)
            strategies = strategies or given.get(key)
            if not COMBINING.isdisjoint(given.get(key, ())):
                yield column.mistake(
                    f"'{column.text}' combines the values of several records. Take it out of 'together'."
                )
            elif given.get(key, strategies) != strategies:
                yield column.mistake(
                    f"'{column.text}' has other strategies than a column that it stays together with. "
                    "Give strategies to just one of them."
                )


# Checks that several sections need. They are no pydantic validators, so that a Job that is built in Python
# has all its mistakes listed at once too.


def _is_embedding(field: Part) -> bool:
    return field["model"]["task"].text == "embedding"


def _named_columns(field: Part) -> list[Part]:
    return [
        *field["column"].items,
        *(column for alternative in field["any_of"].items for column in alternative.items),
    ]


def _check_field_name(name: str, part: Part, fields: Part) -> Iterator[Mistake]:
    is_malformed = fields.is_given and not fields.is_section
    if name in fields.entries or is_malformed:
        return
    readers = [
        key
        for key, field in fields.entries.items()
        if name in (column.text for column in _named_columns(field))
    ]
    if readers:
        hint = f"That is a column: did you mean its field, '{readers[0]}'?"
    elif fields.entries:
        hint = nearest_hint(name, fields.entries)
    else:
        hint = "The job has no 'fields': add that section, and list the field in it."
    yield part.mistake(f"Unknown field '{name}'. {hint}")


def _check_range(part: Part, lowest: int, highest: int | None = None) -> Iterator[Mistake]:
    number = part.number
    if number is not None and (number < lowest or (highest is not None and number > highest)):
        allowed = f"{lowest} or more" if highest is None else f"from {lowest} to {highest}"
        yield part.mistake(f"'{part.place[-1]}' cannot be {part.text}. Make it {allowed}.")


def _check_share(part: Part) -> Iterator[Mistake]:
    if part.number is not None and 1 < part.number <= 100:
        meant = f"{part.number / 100:g}"
        yield part.mistake(f"'{part.place[-1]}' is from 0 to 1, not {part.number:g}. Did you mean {meant}?")
    else:
        yield from _check_range(part, 0, 1)
