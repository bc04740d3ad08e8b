"""Validates a job's data with pydantic, and puts its errors into a user's words."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cluedin_steward.columns.names import column_key
from cluedin_steward.errors import nearest_hint
from cluedin_steward.job.definition import Job, Section
from cluedin_steward.job.origin import Mistake, Origin, Place

_CHOICE_NAMES = {"compare": "comparison", "normalize": "step"}
_KINDS = {"int": "a whole number", "float": "a number", "finite": "a number", "bool": "true or false"}
_KINDS |= {"string": "text", "path": "a file's path"}
# Deeper than any valid job. It stops the copy of a dict that holds itself.
_DEEPEST = 10


class Validated(NamedTuple):
    data: Any
    """A copy of the data, with keys and choices spelt as the model spells them."""
    job: Job | None
    mistakes: list[Mistake]
    bad_values: list[Mistake]
    """Values of the wrong type. A check of meaning may explain the same place better."""


def validate(written: Any, origin: Origin) -> Validated:
    top = {"job": _plain_copy(written)}
    keys = _KeyReader()
    job, errors = _attempt(top, keys)
    while [error for error in errors if _correct(error, top)]:
        job, errors = _attempt(top, keys)
    mistakes = list(keys.mistakes(top["job"], origin))
    bad_values: list[Mistake] = []
    for error in errors:
        is_of_the_structure = error.details["type"] in ("literal_error", "model_type")
        (mistakes if is_of_the_structure else bad_values).append(Mistake(error.place, _reword(error)))
    return Validated(top["job"], job, mistakes, bad_values)


def shown(value: Any) -> str:
    """A value as a message quotes it."""
    if isinstance(value, Mapping | list | tuple):
        return "a section of keys" if isinstance(value, Mapping) else "a list"
    text = "" if value is None else str(value)
    return f"'{text[:60]}...'" if len(text) > 60 else f"'{text}'"


class _KeyReader:
    """Tidies each section's keys, in place, as pydantic comes to it.

    A misspelt key is reported and then read as the key that it resembles. What lies below it is therefore
    checked in the same run, and the key is not reported again as missing.
    """

    def __init__(self) -> None:
        self._notes: list[tuple[dict, str, str, str | None]] = []

    def __call__(self, section: type[Section], data: dict[str, Any]) -> None:
        known = section.types_by_key()
        for key in [key for key in data if key not in known]:
            value = data.pop(key)
            meant = next(iter(get_close_matches(key.lower(), known, n=1, cutoff=0.75)), None)
            if meant in data or ":" in key:
                meant = None
            if meant:
                data[meant] = value
            self._notes.append((data, key, f"Unknown key '{key}'. {_hint_for_key(key, known)}", meant))
        # `tag: null` turns the tag off. Any other key with no value is as good as absent.
        for key in [key for key, value in data.items() if value is None and key != "tag"]:
            del data[key]
            # A forgotten word after `action:` must not quietly mean `match`.
            if known[key] in (int, float, bool) or get_origin(known[key]) is Literal:
                self._notes.append(
                    (data, key, f"'{key}' has no value. Give it one, or remove the key.", None)
                )

    def mistakes(self, data: Any, origin: Origin) -> Iterator[Mistake]:
        """Also tells the origin how each misspelt key was written, so that it can find the lines below it."""
        places = dict(_places_of_sections(data, ())) if self._notes else {}
        for section, key, message, meant in self._notes:
            place = places[id(section)]
            if meant:
                origin.misspelt[(*place, meant)] = key
            yield Mistake((*place, key), message)


class _Error(NamedTuple):
    place: Place
    details: ErrorDetails


def _attempt(top: dict[str, Any], keys: _KeyReader) -> tuple[Job | None, list[_Error]]:
    try:
        return Job.model_validate(top["job"], context=keys), []
    except ValidationError as failure:
        return None, _one_for_each_place([_located(details, top["job"]) for details in failure.errors()])


def _located(details: ErrorDetails, data: Any) -> _Error:
    """The place in the job's data that one of pydantic's errors is about.

    pydantic's own location also has labels for a union's alternatives, and a position for a lone value.
    """
    place: list[str | int] = []
    for step in details["loc"]:
        if step in (range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()):
            data = data[step]
            place.append(step)
    return _Error((*place, *details["loc"][-1:]) if details["type"] == "missing" else tuple(place), details)


def _one_for_each_place(errors: list[_Error]) -> list[_Error]:
    """The errors, with only one for each value.

    A value that may be text or a section is refused as both. The form that it was written in counts.
    """
    parents = {error.place[:depth] for error in errors for depth in range(len(error.place))}
    by_place: dict[Place, _Error] = {}
    for error in sorted(errors, key=lambda error: error.details["type"] == "model_type"):
        if error.place not in parents:
            by_place.setdefault(error.place, error)
    return list(by_place.values())


def _correct(error: _Error, top: dict[str, Any]) -> bool:
    """Accepts a choice in another case, and a section with nothing in it. Says whether it did."""
    kind, value = error.details["type"], error.details["input"]
    if kind == "model_type" and value is None:
        corrected: Any = {}
    elif kind == "literal_error":
        corrected = _choices(error.details).get(_spelling(value), value)
    else:
        return False
    *parents, last = ("job", *error.place)
    parent: Any = top
    for step in parents:
        parent = parent[step]
    if parent[last] is not value or corrected is value or corrected == value:
        return False
    parent[last] = corrected
    return True


def _plain_copy(value: Any, depth: int = 0) -> Any:
    if isinstance(value, Section):
        return value.model_dump(mode="json", exclude_unset=True, warnings=False)
    if isinstance(value, Mapping) and depth < _DEEPEST:
        return {str(key): _plain_copy(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple) and depth < _DEEPEST:
        return [_plain_copy(item, depth + 1) for item in value]
    return value


def _places_of_sections(value: Any, place: Place) -> Iterator[tuple[int, Place]]:
    if isinstance(value, dict | list) and len(place) < _DEEPEST:
        yield id(value), place
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places_of_sections(item, (*place, step))


def _choices(details: ErrorDetails) -> dict[str, str]:
    return {column_key(choice): choice for choice in re.findall("'([^']*)'", details["ctx"]["expected"])}


def _spelling(value: Any) -> str:
    return column_key(shown(value).strip("'"))


def _key_of(place: Place) -> str:
    return next((step for step in reversed(place) if isinstance(step, str)), "job")


def _hint_for_key(key: str, known: Mapping[str, Any]) -> str:
    if key.isdigit():
        return "Between braces a comma ends a value: write numbers as 0.85 or 10000."
    if ":" in key:
        return "Put a space after the colon."
    if key == "threshold" and "at_least" in known:
        return "Did you mean 'at_least'?"
    return nearest_hint(key, known)


def _reword(located: _Error) -> str:
    place, error = located
    key, value = _key_of(place), error["input"]
    if error["type"] == "literal_error":
        hint = nearest_hint(_spelling(value), _choices(error))
        return f"Unknown {_CHOICE_NAMES.get(key, key)} {shown(value)}. {hint}"
    if error["type"] == "model_type":
        section = next(
            each for each in Section.__subclasses__() if each.__name__ == error["ctx"]["class_name"]
        )
        what = f"'{key}'" if place else "A job"
        return f"{what} needs keys, not {shown(value)}. Its keys are: {', '.join(section.types_by_key())}."
    if error["type"] == "missing":
        return f"The key '{key}' is missing here. Add it."
    if error["type"] == "dict_type":
        return f"'{key}' needs a `name: ...` line for each entry, with no dash before it, not {shown(value)}."
    if kind := _KINDS.get(error["type"].split("_")[0]):
        return f"'{key}' must be {kind}, not {shown(value)}. {_spelling_hint(value, kind)}".rstrip()
    if error["type"] in ("value_error", "assertion_error"):
        return f"In '{key}': {error['ctx']['error']}"
    return f"'{key}' cannot be {shown(value)}. {error['msg'].replace('Input', 'It', 1)}."


def _spelling_hint(value: Any, kind: str) -> str:
    if kind == "text":
        return "Put it in quotes."
    if percentage := re.fullmatch(r"(\d+(?:\.\d+)?) ?%", str(value)):
        return f"Write {float(percentage[1]) / 100:g}."
    examples = {"a number": "Write it as in 0.85.", "a whole number": "Write digits alone, as in 10000."}
    return examples.get(kind, "")
