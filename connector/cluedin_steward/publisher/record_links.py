"""The address of a record's own page in CluedIn."""

from urllib.parse import urlsplit

from cluedin_steward.matcher.matching import Matching

_API_PATH = "/api/api/graphql"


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
