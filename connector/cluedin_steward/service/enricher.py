"""The reply that CluedIn's REST enricher reads."""

import re
from typing import Any

from anyascii import anyascii

from cluedin_steward.errors import InputError
from cluedin_steward.lookup.record_index import RecordIndex
from cluedin_steward.service.messages import Enrich

_MOST_IDS = 100


def enrichments(index: RecordIndex, sent: Enrich) -> list[dict[str, Any]]:
    """CluedIn writes every result onto the record, so there is one only for a match that has no equal."""
    if sent.properties is None and sent.record is None:
        raise InputError("The body has neither Properties nor a record. Send one of them.")
    record = {given.key: given.value for given in sent.properties or ()} | (sent.record or {})
    # The enricher leaves out the keys that a record lacks, and takes any status but 200 for a failure.
    matches = [
        found for found in index.candidates(record, 2, may_be_empty=True) if found["action"] == "match"
    ]
    if not matches or (matches[1:] and matches[1]["score"] >= matches[0]["score"]):
        return []
    best = matches[0]
    data = {
        "entityId": best["entity_id"],
        "ids": ", ".join(best["ids"][:_MOST_IDS]),
        "reason": best["reason"],
    }
    for key, value in zip(_keys(list(best["values"])), best["values"].values(), strict=True):
        data |= {f"golden.{key}": value} if value else {}
    # Under a prefix of their own, the values replace none of the record's.
    return [
        {"Data": {f"steward.{key}": text for key, text in data.items()}, "Score": round(100 * best["score"])}
    ]


def _keys(columns: list[str]) -> list[str]:
    """CluedIn keeps only a key's letters, digits and dots. Columns that would then clash are numbered."""
    keys: dict[str, str] = {}
    for column in columns:
        words = re.sub(r"[^A-Za-z0-9.]+(\w?)", lambda gap: gap[1].upper(), anyascii(column).strip("_ "))
        key = ".".join(filter(None, words.split("."))) or "value"
        numbered = (f"{key}{number}" for number in range(2, len(columns) + 2))
        key = next(name for name in (key, *numbered) if name.lower() not in keys)
        keys[key.lower()] = key
    return list(keys.values())
