"""What a column's heading and CluedIn's vocabulary suggest. The values have the last word."""

from typing import NamedTuple

from cluedin_steward.kinds.headings import last_part, read_heading, words_of
from cluedin_steward.kinds.word_lists import word_lists
from cluedin_steward.vocabulary import VocabularyKey

_LISTS = word_lists("hints")
_VAGUE = (None, "name", "code", "date", "identifier")


class Hint(NamedTuple):
    meaning: str | None
    owner: str | None
    """Whose value it is: person, related_person, organization or thing."""
    words: tuple[str, ...]
    """The heading's words, without the vocabulary's."""
    qualifier: tuple[str, ...]
    """Those of the words that tell billing_street from shipping_street."""
    keys: frozenset[str]
    """Columns that share one of these are named alike, or mapped to each other in CluedIn."""

    def says(self, word_list: str) -> bool:
        return not set(self.words).isdisjoint(_LISTS.words(word_list))

    @property
    def is_related(self) -> bool:
        return self.owner == "related_person"

    @property
    def is_plain(self) -> bool:
        """Whether the heading has a known meaning, and no word that may narrow it."""
        return self.meaning is not None and not self.qualifier


def vocabulary_of(column: str) -> str:
    return column.strip().removesuffix(last_part(column))


def read_hint(column: str, key: VocabularyKey) -> Hint:
    mapped = [*key.mapped_from, *filter(None, [key.maps_to])]
    named_by = next((name for name in (column, *mapped) if read_heading(name).meaning), column)
    meaning, owner, qualifier = read_heading(named_by)
    words = tuple(words_of(last_part(named_by)))
    if meaning in _VAGUE:
        meaning = _LISTS.table("data_types").get(key.data_type or "", meaning)
    if owner != "related_person":
        owner = _LISTS.table("owners_of_data_types").get(key.data_type or "", owner)
    keys = frozenset({column, *mapped, " ".join(words_of(last_part(column)))})
    hint = Hint(meaning, owner, words, tuple(word for word in qualifier if word in words), keys)
    return hint._replace(owner="related_person") if hint.says("someone_else") and words[1:] else hint
