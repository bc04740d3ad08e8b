"""Web addresses, as the site that they belong to."""

import pyarrow as pa

from cluedin_steward.columns.arrays import any_of, blank, each, matches, rewrite, where
from cluedin_steward.columns.folding import fold_one
from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind, Recognition
from cluedin_steward.kinds.word_lists import word_lists

_LISTS = word_lists("url")

# On these hosts it is the path that says whose page it is.
_SHARED_COM = any_of(_LISTS.words("shared_com"))
_SHARED_HOST = any_of(
    rf"{_SHARED_COM}\.com (?:google|yelp|tripadvisor|amazon|ebay|airbnb)(?:\.com?)?(?:\.[a-z][a-z])? "
    r"(?:wikipedia|wikidata|orcid|doi)\.org (?:t|wa|fb|about)\.me (?:behance|threads)\.net "
    r"linktr\.ee bit\.ly goo\.gl g\.page t\.co youtu\.be"
)
# Given without a page, these name no one.
_NETWORK = r"(?:facebook|instagram|linkedin|google|gmail)\.com"
_EVIDENT = r"^(?:https?://|www\.)|^[a-z0-9.-]+\.(?:com|org|net|edu|gov|biz|info|example|[a-z]{2})(?:/|$)"
_FILLER = r"^[^.]*$| |^(?:test|none|unknown|nowebsite|website|na|xx+)\.com$"


def clean_url(values: pa.Array) -> pa.Array:
    values = rewrite(
        values,
        (r"^[<\"']?(?:[a-z][a-z0-9+]*:?//+|https?:)?(?:[^/?#@ ]*@)?(?:www\d?\.)?", ""),
        (r"^([^ ]+\.[^ ,;]+)[,;]? .*$", r"\1"),
    )
    is_shared = matches(values, rf"^(?:[a-z0-9-]+\.)*{_SHARED_HOST}(?:[/?#]|$)")
    values = where(values, is_shared, _page)
    values = where(values, ~is_shared, lambda chosen: rewrite(chosen, (r"\.?(?:[/?#:\\>\"'].*)?$", "")))
    values = where(values, matches(values, r"^[^/]*xn--[^/]*$"), each(_decode_host))
    return blank(values, matches(values, f"{_FILLER}|^{_NETWORK}$"))


def _page(urls: pa.Array) -> pa.Array:
    """The host and the path, with no query but the part that names the page."""
    return rewrite(
        urls,
        (
            r"^(?:m|mobile|web|[a-z]{2}|[a-z]{2}-[a-z]{2})\.((?:facebook|linkedin|twitter|youtube)\.com)",
            r"\1",
        ),
        (r"^fb\.com", "facebook.com"),
        (r"^twitter\.com", "x.com"),
        (r"\?(?:.*&)?((?:id|v|cid|q|user)=[^&#]+).*$|[?#].*$", r"/\1"),
        ("//+", "/"),
        ("/$", ""),
    )


def _decode_host(host: str) -> str:
    try:
        return fold_one(host.encode().decode("idna"))
    except UnicodeError:
        return host


# More than the usual share must be recognised, because any word with a dot and two letters after it passes.
KIND = Kind(topic=Topic.WEBSITE, clean=clean_url, recognition=Recognition(_EVIDENT, 0.7))
