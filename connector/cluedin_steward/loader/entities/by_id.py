"""Records read one by one, which does not depend on the search index."""

import json
import re

from cluedin_steward.api import Client, RefusedQueryError
from cluedin_steward.errors import CluedInError
from cluedin_steward.frames import ID
from cluedin_steward.loader.entities.columns import Entry
from cluedin_steward.progress import log
from cluedin_steward.shipped import shipped_text

_PLACEHOLDER = '"00000000-0000-0000-0000-000000000000"'
# How CluedIn reports an unknown id is not documented: null is likely, and an error possible.
_NOT_FOUND = re.compile(r"(?i)not found|not exist|no such|could not (be )?f(ou|i)nd")


def read_entry(client: Client, id: str) -> Entry | None:
    """The record as CluedIn gives it, or None if it was deleted or merged into another."""
    try:
        return ask_for_entry(client, id)
    except RefusedQueryError as error:
        said = error.said.lower()
        if _NOT_FOUND.search(said) and any(word in said for word in (id.lower(), "entity", "record")):
            return None
        raise


def ask_for_entry(client: Client, id: str) -> Entry | None:
    """As `read_entry`, but it raises RefusedQueryError for any error, whatever that seems to say."""
    data = client.graphql(shipped_text("queries", "record.graphql").replace(_PLACEHOLDER, json.dumps(id)))
    if "entity" not in data:
        raise CluedInError(f"CluedIn did not say whether record {id} exists. Run again later.")
    entry = data["entity"]
    return entry if entry and str(entry.get(ID)).lower() == id.lower() else None


def read_entry_if_allowed(client: Client, id: str) -> Entry | None:
    """As `read_entry`, but a refusal gives None too. For checks that only look for proof of a fault."""
    try:
        return read_entry(client, id)
    except RefusedQueryError as error:
        log.debug("Record %s cannot be read by id: %s", id, error.said)
        return None
