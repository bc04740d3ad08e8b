"""The simulator's vocabulary keys: their data types, their mappings, and the route that lists them."""

from collections.abc import Iterable

from cluedin_steward.errors import InputError
from cluedin_steward.simulator.exchange import Reply, json_reply, refusal
from cluedin_steward.simulator.switches import Switches


class Vocabularies:
    def __init__(self, keys: Iterable[str]) -> None:
        self._types = dict.fromkeys(keys, "Text")
        self._mappings: dict[str, str] = {}

    def define(self, key: str, data_type: str, maps_to: str | None) -> None:
        self._types[key] = data_type
        self._mappings.pop(key, None)
        if maps_to is not None:
            if self.stored_under(maps_to) == key:
                raise InputError(f"Mapping '{key}' to '{maps_to}' would make a circle. Choose another key.")
            self._types.setdefault(maps_to, data_type)
            self._mappings[key] = maps_to

    def stored_under(self, key: str) -> str:
        while key in self._mappings:
            key = self._mappings[key]
        return key

    def answer(self, switches: Switches) -> Reply:
        if switches.schema != "listed":
            return refusal(403 if switches.schema == "forbidden" else 404, "The keys cannot be listed.")
        return json_reply([self._entry(key) for key in self._types])

    def _entry(self, key: str) -> dict[str, str | None]:
        vocabulary, _, name = key.rpartition(".")
        return {
            "Key": key,
            "VocabularyName": vocabulary,
            "DisplayName": name,
            "DataType": self._types[key],
            "MapsToOtherKey": self._mappings.get(key),
        }
