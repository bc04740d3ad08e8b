"""Email addresses, as the mailbox that they reach."""

import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import any_of, blank, flags, joined, matches, rewrite, where
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind, Recognition
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("email")

_NOBODY = any_of(_LISTS.words("nobody"))
_NOWHERE = any_of(_LISTS.words("nowhere"))
# Each of these is real beside a real other half: test@acme.com, ada@example.com.
_MADE_UP = any_of(_LISTS.words("made_up"))
_FILLER = (
    rf"^(?:{_NOBODY}@|@|[^@]*@{_NOWHERE}(?:\.com)?$"
    rf"|(?:{_MADE_UP}@{_MADE_UP}|x+@x+|a@a|abc@(?:abc|xyz)|user@domain)(?:\.[a-z]+)?$)"
)
_PLAIN = r"^[a-z0-9._-]+@[a-z0-9.-]*[a-z]$"


def clean_email(values: pa.Array) -> pa.Array:
    values = where(values, ~matches(values, _PLAIN), bare_address)
    # Gmail alone ignores dots in a mailbox's name.
    is_gmail = flags(pc.ends_with(values, "@gmail.com")) | flags(pc.ends_with(values, "@googlemail.com"))
    values = where(values, is_gmail, _at_gmail)
    return blank(values, matches(values, _FILLER))


def bare_address(values: pa.Array) -> pa.Array:
    values = rewrite(
        values,
        (r"^[^<]*<([^<>]*@[^<>]*)>.*$|^mailto:([^?]*).*$", r"\1\2"),
        (r"^([^@]*@ ?[^@ ,;]+\.[a-z]+)[ ,;].*$", r"\1"),  # The first of several.
        (r"^['\"]+|['\".,;]+$| ", ""),
        (r"^([^+@]+)\+[^@]*@", r"\1@"),
    )
    # An address that lost its @ to a typo still compares. A remark or a masked address does not.
    return blank(values, ~matches(values, r"@|\.\pL{2,}$") | matches(values, r"\*\*|•"))


def _at_gmail(addresses: pa.Array) -> pa.Array:
    mailboxes = pc.list_element(pc.split_pattern(addresses, "@"), 0)
    return joined(pc.replace_substring(mailboxes, ".", ""), "@gmail.com")


KIND = Kind(topic=Topic.EMAIL, clean=clean_email, recognition=Recognition(r"^[^@]{1,80}@[^@ ]+\.[a-z]"))
