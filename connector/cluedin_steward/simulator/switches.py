"""What CluedIn's documentation leaves open, and what differs between accounts."""

from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt


@dataclass(slots=True)
class Switches:
    last_cursor: Literal["new", "null", "empty", "repeated"] = "new"
    """The cursor on the last page that has entries."""
    largest_page: PositiveInt = 10_000
    short_pages: bool = False
    """Every other page is half as long, without being the last."""
    oversized_page: Literal["clamp", "refuse"] = "clamp"
    total_cap: PositiveInt | None = None
    """`totalResults` is never more than this."""
    default_operator: Literal["or", "and"] = "or"
    subtypes_match: bool = False
    unset_keys: Literal["omitted", "null"] = "omitted"
    empty_properties: Literal["object", "null"] = "object"
    tag_shape: Literal["names", "objects", "text"] = "names"
    missing_record: Literal["null", "error", "vague_error"] = "null"
    merged_id: Literal["missing", "survivor"] = "missing"
    """What `entity(id)` gives for a record that was merged into another."""
    schema: Literal["listed", "forbidden", "missing"] = "listed"
    """What `/entity/schema` answers."""

    token: Literal["jwt", "base64url", "opaque"] = "jwt"
    token_uses: PositiveInt | None = None
    """A token from a login runs out after this many requests."""
    may_write: bool = True
    may_tag: bool = True
    """Whether the account has the Administration.Data claim, which tags and merges need."""
    needs_approval: bool = False

    batch_limit: PositiveInt | None = None
    batch_limit_refusal: Literal["too_large", "bad_request"] = "too_large"
    partial_batches: bool = False
    """A batch that fails with 404 is applied up to the missing record."""
    job_handle: Literal["object", "string", "none"] = "object"
    strips_tags: bool = False
    """A rule removes all of a record's tags after each edit."""
    edits_move_dates: bool = False
    """An edit sets the record's Modified Date to now."""
    index_lag: NonNegativeInt = 0
    """A change shows in search only after this many searches have begun without it."""

    queue_merges: bool = False
    """Merges wait for `Simulator.run_merges`."""
    empty_merge_body: Literal["accept", "refuse"] = "accept"
    merge_choices: Literal["apply", "ignore", "refuse"] = "apply"
