"""Finds the mistakes in a job's values. Its rules are checked in rule_checks.py."""

import re
from collections.abc import Iterator, Sequence

from cluedin_steward.column_names import DISPLACED_ID, column_key, find_column
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.job.definition import PARENT
from cluedin_steward.job.origin import Mistake
from cluedin_steward.job.part import Part
from cluedin_steward.job.references import (
    check_field_name,
    check_range,
    check_share,
    is_embedding,
    named_columns,
)
from cluedin_steward.job.rule_checks import check_rules
from cluedin_steward.job.score import LIKENESS
from cluedin_steward.job.score_upgrade import EARLIER_LEVELS
from cluedin_steward.job.structure import shown
from cluedin_steward.job.survivorship import check_survivorship, check_survivorship_columns
from cluedin_steward.kinds.comparing.levels import LEVEL_KEYS

MAX_PAGE_SIZE = 10_000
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
    yield from check_rules(job["rules"], job["fields"])
    yield from _check_keep_apart(job["keep_apart"], job["fields"])
    yield from _check_score(job["score"], job["fields"])
    if job["decisions"].text is not None and not job["decisions"].text.strip():
        yield job["decisions"].mistake("'decisions' is empty. Name a CSV file, or remove the key.")
    yield from check_range(job["max_group_size"], 2)
    yield from check_range(job["max_review_pairs"], 0)
    yield from _check_publish(job)
    yield from check_survivorship(job["survivorship"])


def check_columns_exist(job: Part, columns: Sequence[str]) -> Iterator[Mistake]:
    yield from check_survivorship_columns(job["survivorship"], columns, list(job["fields"].entries))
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
        if field.is_section and not named_columns(field):
            yield name, field
        yield from ((column.text, column) for column in named_columns(field) if column.text)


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
    yield from check_range(source["page_size"], 1, MAX_PAGE_SIZE)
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
    for column in named_columns(field):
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
    for own in [field["any_of"], *field["any_of"].items]:
        if own.value == []:
            yield own.mistake("This list under 'any_of' is empty. Name its columns, or remove it.")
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

    from cluedin_steward.user_patterns import replace_matches

    # Each match is put between brackets, so an empty one shows as [].
    marked = replace_matches(pa.array(["", "a b", " a\n"]), pattern, r"[\0]")
    return any("[]" in text for text in marked.to_pylist())


def _check_replacement(step: Part) -> Iterator[Mistake]:
    """Check a replacement by trying it in the engine that will run it."""
    if step["pattern"].text is None:
        return
    import pyarrow as pa

    from cluedin_steward.user_patterns import replace_matches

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
        yield from check_field_name(score["subject"].text, score["subject"], fields)
    for section, also_known in ((score, EARLIER_LEVELS), (score["taught"], [LIKENESS])):
        for name, weights in section["weights"].entries.items():
            yield from check_field_name(name, weights, fields)
            for level, weight in weights.entries.items():
                if level not in LEVEL_KEYS and level not in also_known:
                    yield weight.mistake(f"Unknown level '{level}'. {nearest_hint(level, LEVEL_KEYS)}")


def _check_keep_apart(keep_apart: Part, fields: Part) -> Iterator[Mistake]:
    for entry in keep_apart.items:
        # With no fields, the name is checked against the inferred ones.
        if entry.text is None or not fields.entries:
            continue
        yield from check_field_name(entry.text, entry, fields)
        if is_embedding(fields[entry.text]):
            yield entry.mistake(
                f"'{entry.text}' is an embedding, and has no values to keep apart. Name another field."
            )


def _check_publish(job: Part) -> Iterator[Mistake]:
    publish = job["publish"]
    yield from _check_spelling(publish["tag"], *_LABEL)
    yield from _check_spelling(publish["property"], *_LABEL)
    yield from check_share(publish["max_removed"])
    label = publish["property"].text or f"dedup.{job['name'].text}"
    for column, part in _compared_columns(job):
        if column_key(column).removeprefix("properties.") == column_key(label):
            yield (publish["property"] if publish["property"].is_given else part).mistake(
                f"The job compares '{column}' and would also write its labels there, over the data. "
                "Give publish.property a key of its own."
            )
