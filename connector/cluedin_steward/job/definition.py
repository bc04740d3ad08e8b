"""The typed model of a job and its sections."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pydantic

from cluedin_steward.columns.names import column_key
from cluedin_steward.job.base_section import Listed, Section
from cluedin_steward.job.origin import Mistake, Origin
from cluedin_steward.job.score import Score
from cluedin_steward.job.survivorship import Survivorship
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.role import Role

if TYPE_CHECKING:
    FieldType = str
    RoleName = str
else:
    FieldType = Literal[KIND_NAMES]
    RoleName = Literal[tuple(role.value for role in Role)]
Comparison = Literal[
    "exact", "phonetic", "levenshtein", "jaro_winkler", "tokens", "simhash", "within", "cosine",
    "contains", "starts_with", "ends_with", "first_token", "nickname",
]  # fmt: skip
Entity = Literal["company", "site"]
PARENT = "parent"
SEVERAL_IDS = "; "
"""What stands between the ids in one cell of a reference."""
Action = Literal["match", "review"]
StepName = Literal[
    "lower", "strip_urls", "strip_html", "drop_non_ascii", "transliterate", "drop_control",
    "strip_symbols", "collapse_punctuation", "strip_digits", "squeeze_spaces", "type",
]  # fmt: skip


class Replace(Section):
    """A `normalize` step that replaces each match of a regular expression."""

    pattern: str
    replace: str = ""


class Separator(Section):
    """A `split` at each match of a regular expression."""

    pattern: str


class Edge(Section):
    """The edges of one type that lead from a record to records of one entity type."""

    type: str
    to: str


class Source(Section):
    entity_type: str | None = None
    query: str | None = None
    page_size: int = 10_000
    include: Listed[str] = ()
    record_url: str | None = None
    edges: dict[str, Edge] = pydantic.Field(default_factory=dict)
    """By the column that gets the ids at their other end."""


class Model(Section):
    task: str
    name: str | None = None
    revision: str | None = None


class Field(Section):
    column: Listed[str] = ()
    any_of: Listed[Listed[str]] = ()
    split: Listed[str | Separator] = ()
    type: FieldType = "text"
    role: RoleName | None = None
    normalize: Listed[StepName | Replace] | None = None
    missing: Listed[str] = ()
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    model: Model | None = None

    @property
    def named_columns(self) -> tuple[str, ...]:
        return self.column or tuple(dict.fromkeys(column for columns in self.any_of for column in columns))

    @pydantic.field_serializer("any_of")
    def _as_users_write_it(self, any_of: tuple[tuple[str, ...], ...]) -> list[str | list[str]]:
        return [columns[0] if len(columns) == 1 else list(columns) for columns in any_of]


class Condition(Section):
    field: str
    compare: Comparison
    at_least: float | None = None
    above: float | None = None
    max_edits: int | None = None
    max_length_difference: int | None = None
    alternate: bool = False
    max_bits: int | None = None
    ordered: bool = False
    distance: float | None = None
    min_length: int | None = None


class Rule(Section):
    name: str
    enabled: bool = True
    action: Action = "match"
    all: Listed[Condition]


class Publish(Section):
    tag: str | None = None
    property: str | None = None
    max_removed: float = 0.2


class Job(Section):
    """What to compare, how, and where the groups go. `load_job` makes one from a file or a dict."""

    name: str | None = None
    source: Source | None = None
    id: str | None = None
    entity: Entity | None = None
    """What an organisation's duplicate is. With none, it is the same company."""
    references: dict[str, str] = pydantic.Field(default_factory=dict)
    """For each column that holds ids of records: PARENT, or the output folder of those records' run."""
    fields: dict[str, Field] = pydantic.Field(default_factory=dict)
    rules: Listed[Rule] = ()
    score: Score | None = None
    keep_apart: Listed[str] = ()
    survivorship: Survivorship | None = None
    decisions: Path | None = None
    max_group_size: int = 1000
    max_review_pairs: int = 1_000_000
    publish: Publish = Publish()

    _origin: Origin = pydantic.PrivateAttr(default_factory=Origin)

    @property
    def title(self) -> str:
        """The name that group ids start with. A job that only reports may go without one."""
        return self.name or "duplicates"

    @property
    def file(self) -> Path | None:
        """The file that the job was read from."""
        return self._origin.file

    @property
    def label_property(self) -> str:
        return self.publish.property or f"dedup.{self.title}"

    @property
    def label_tag(self) -> str | None:
        if "tag" in self.publish.model_fields_set:
            return self.publish.tag
        return f"PossibleDuplicate-{self.title}"

    @property
    def parent_column(self) -> str | None:
        return next((column for column, target in self.references.items() if target == PARENT), None)

    @property
    def referenced_folders(self) -> dict[str, Path]:
        return {column: Path(target) for column, target in self.references.items() if target != PARENT}

    @property
    def enabled_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.enabled)

    def columns_of(self, field: str) -> tuple[str, ...]:
        return self.fields[field].named_columns or (field,)

    @property
    def compared_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for field in self.fields for column in self.columns_of(field)))


# Finds the inferred fields that `keep_apart` names.


def with_apart_names_resolved(job: Job) -> Job:
    """The job, with each column that `keep_apart` names replaced by the field that was inferred from it."""
    if not job.keep_apart:
        return job
    by_key = {column_key(column): name for name in job.fields for column in job.columns_of(name)}
    by_key |= {column_key(name): name for name in job.fields}
    remedy = f"The inferred fields are: {', '.join(job.fields)}. `steward suggest` prints a job to edit."
    mistakes = [
        Mistake(("keep_apart", at), f"'keep_apart' names '{name}', which is not compared. {remedy}")
        for at, name in enumerate(job.keep_apart)
        if column_key(name) not in by_key
    ]
    if mistakes:
        raise job._origin.error(mistakes)
    return job.model_copy(update={"keep_apart": tuple(by_key[column_key(name)] for name in job.keep_apart)})
