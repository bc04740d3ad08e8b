"""Where a run's records come from, and the address of each one's page in CluedIn."""

from pathlib import Path
from urllib.parse import urlsplit

from cluedin_steward.matcher.matching import Matching

_API_PATH = "/api/api/graphql"


def source_of(matching: Matching) -> str:
    """The files by their names alone, because reports are mailed. Or the search and its server."""
    given, source = matching.input, "a data frame"
    if "file" in given:
        source = Path(given["file"]).name + (f", sheet {given['sheet']}" if "sheet" in given else "")
    elif matching.origin:
        from cluedin_steward.loader.entities.receipt import find_receipt

        if receipt := find_receipt(matching.origin):
            source = f"{receipt.entity_type or receipt.query} in CluedIn at {urlsplit(receipt.url).hostname}"
    if matching.figures.against:
        source += f" against {Path(given['against']).name if 'against' in given else 'a data frame'}"
    return source


def record_url_of(matching: Matching) -> str | None:
    """The address with `{id}` in place of the record's id. None for records that are not CluedIn's."""
    source = matching.job.source
    if not matching.has_real_ids:
        return None
    if source and source.record_url:
        return source.record_url
    if not matching.origin:
        return None
    from cluedin_steward.loader.entities.receipt import find_receipt

    if (receipt := find_receipt(matching.origin)) is None:
        return None
    api = urlsplit(receipt.url)
    if api.scheme not in ("http", "https"):
        return None
    path = api.path.removesuffix(_API_PATH) if api.path.endswith(_API_PATH) else ""
    return f"{api.scheme}://{api.netloc.rpartition('@')[2]}{path}/entity/{{id}}"
