"""The vocabulary keys that CluedIn lists at `/entity/schema`."""

from collections import defaultdict
from collections.abc import Mapping

import orjson

from cluedin_steward.api import Client
from cluedin_steward.errors import CluedInError
from cluedin_steward.progress import log
from cluedin_steward.vocabulary import VocabularyKey


def read_schema(client: Client) -> dict[str, VocabularyKey]:
    """Every key, or none if the route does not answer. It gives only hints, so no run fails for it."""
    try:
        response = client.get("/entity/schema")
        listed = orjson.loads(response.content) if response.ok else None
    except (CluedInError, orjson.JSONDecodeError) as error:
        log.debug("The vocabulary keys cannot be read: %s", error)
        return {}
    entries = {
        key: entry
        for entry in (listed if isinstance(listed, list) else ())
        if isinstance(entry, dict) and (key := _text(entry.get("Key")))
    }
    mappings = {key: to for key, entry in entries.items() if (to := _key_name(entry.get("MapsToOtherKey")))}
    targets = {key: target for key in mappings if (target := _end_of_chain(key, mappings)) != key}
    sources = defaultdict(list)
    for key, target in targets.items():
        sources[target].append(key)
    # A type that comes as a number is dropped, because the order of CluedIn's types is not documented.
    return {
        key: VocabularyKey(_text(entry.get("DataType")), targets.get(key), tuple(sorted(sources[key])))
        for key, entry in entries.items()
    }


def _end_of_chain(key: str, mappings: Mapping[str, str]) -> str:
    seen = set()
    while key in mappings and key not in seen:
        seen.add(key)
        key = mappings[key]
    return key


def _key_name(mapped: object) -> str | None:
    """The key that a mapping points to, whether it is given as a name or as a whole entry."""
    return _text(mapped.get("Key") if isinstance(mapped, dict) else mapped)


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
