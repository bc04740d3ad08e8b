"""Reads a `score` section that an earlier version saved. One in today's words passes through."""

from typing import Any

_CROWDING_OF_SHAPE = {"pairs": 0.1, "groups": 0.5}
# Earlier versions wrote these under `waive` by themselves, so nobody chose them, and they lift nothing.
_EARLIER_WAIVERS = (
    "two_people", "generations", "relatives", "twins", "other_birth_date", "partial_name", "shared_email",
    "other_family_name", "two_organizations", "other_tax_id", "other_number", "other_words", "branches",
    "namesakes", "other_identifier", "sister_organizations", "unlike_names", "other_model", "name_alone",
    "shared_identifier", "moved", "better_match",
)  # fmt: skip
EARLIER_LEVELS = {
    "very_alike": "typo",
    "alike_90": "typo",
    "alike": "most_words",
    "alike_70": "most_words",
    "partly_alike": "some_words",
    "alike_40": "some_words",
    "slightly_alike": "few_words",
    "alike_20": "few_words",
    "very_close": "close",
    # The model now weighs these itself.
    **dict.fromkeys(
        (
            "other_one_name", "one_suffix", "same_suffix", "other_suffix", "same_title", "other_title",
            "acronym", "related", "much_longer", "alike_80", "alike_60", "alike_50", "alike_30",
            "same_model", "near_model", "some_models", "other_word", "other_model",
        )
    ),
}  # fmt: skip


def upgraded(section: Any) -> Any:
    """The section in today's form. Anything malformed is left for validation to report.

    It is changed in place, because the reader of job files knows where a section was written by its identity.
    """
    if not isinstance(section, dict):
        return section
    if "shape" in section and section["shape"] in (None, *_CROWDING_OF_SHAPE):
        section.setdefault("crowding", _CROWDING_OF_SHAPE.get(section.pop("shape")))
    if isinstance(waived := section.get("waive"), list | tuple):
        section["waive"] = [name for name in waived if name not in _EARLIER_WAIVERS]
    if isinstance(weights := section.get("weights"), dict):
        section["weights"] = {field: _with_todays_levels(levels) for field, levels in weights.items()}
    return section


def _with_todays_levels(levels: Any) -> Any:
    if not isinstance(levels, dict):
        return levels
    renamed = {EARLIER_LEVELS[name]: weight for name, weight in levels.items() if EARLIER_LEVELS.get(name)}
    return renamed | {name: weight for name, weight in levels.items() if name not in EARLIER_LEVELS}
