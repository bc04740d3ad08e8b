"""What CluedIn's vocabularies say about the columns of a loaded frame."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

_ATTRIBUTE = "cluedin_vocabulary"


class VocabularyKey(NamedTuple):
    data_type: str | None = None
    """CluedIn's name for the type, such as Email or PersonName. Text is also what a key gets by default."""
    maps_to: str | None = None
    """The last key in this key's chain of mappings. CluedIn stores the values only there."""
    mapped_from: tuple[str, ...] = ()
    """The keys whose values CluedIn stores under this one."""


def vocabulary_attrs(by_column: Mapping[str, VocabularyKey]) -> dict[str, str]:
    """The entry for a frame's `attrs`.

    It is one JSON text because pandas makes a deep copy of `attrs` for every column that is taken from a
    frame. With an object for each column, a wide table would cost the square of its width.
    """
    return {_ATTRIBUTE: json.dumps({column: key._asdict() for column, key in by_column.items()})}


def vocabulary_in(attrs: Mapping[Any, Any]) -> dict[str, VocabularyKey]:
    """The keys by column. It is empty for a frame that did not come from CluedIn."""
    return {
        column: VocabularyKey(key["data_type"], key["maps_to"], tuple(key["mapped_from"]))
        for column, key in json.loads(attrs.get(_ATTRIBUTE, "{}")).items()
    }
