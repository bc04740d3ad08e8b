"""Reads the YAML file of word lists that lies beside a module."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@dataclass(frozen=True)
class WordLists:
    lists: dict[str, Any]

    def words(self, key: str) -> list[str]:
        """A list that is written with spaces between its entries."""
        return self.lists[key].split()

    def phrases(self, key: str) -> list[str]:
        """A list that is written with commas between its entries."""
        return self.lists[key].split(", ")

    def table(self, key: str) -> dict[str, str]:
        """A mapping, or an empty one if the file lacks the key."""
        return self.lists.get(key, {})

    def key_of_each(self, key: str) -> dict[str, str]:
        """A mapping turned round: {"st": "street str"} gives {"street": "st", "str": "st"}."""
        return {word: heading for heading, words in self.table(key).items() for word in words.split()}


@cache
def word_lists(module: str) -> WordLists:
    file = files("cluedin_steward.kinds") / f"{module}.yml"
    # The base loader reads everything as text, so that "no" and "null" stay words.
    return WordLists(yaml.load(file.read_text("utf-8"), yaml.BaseLoader) if file.is_file() else {})
