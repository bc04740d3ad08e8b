"""The typed model of a job and its sections."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_args

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from cluedin_steward.columns.names import column_key, find_column
from cluedin_steward.job.origin import Origin
from cluedin_steward.kinds.registry import KIND_NAMES
from cluedin_steward.kinds.role import Role

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @classmethod
    def types_by_key(cls) -> dict[str, Any]:
        return {key: field.annotation for key, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any, info: ValidationInfo) -> Any:
        """The reader of job files passes itself as the context, to see each section before it is checked."""
        if callable(info.context) and isinstance(data, dict):
            info.context(cls, data)
        return data


def _as_list(value: object) -> list:
    return list(value) if isinstance(value, list | tuple) else [value]


# A list that may also be written as a single value.
Listed = Annotated[tuple[T, ...], BeforeValidator(_as_list)]


# The `score` section.


ConflictName = Literal[
    "given_names", "suffixes", "sexes", "birth_dates", "tax_ids", "numbers", "sister_names", "parties",
]  # fmt: skip
LIKENESS = "likeness"
"""In `taught`, the weight that is multiplied by a field's similarity, from -1 to 1."""

# Odds of 2 to this power are beyond any table, so more is a mistake.
_HEAVIEST = 100


def _probability(value: float) -> float:
    if not 0 < value < 1:
        remedy = f" Did you mean {value / 100:g}?" if 1 < value < 100 else ""
        raise ValueError(f"{value:g} is not a probability. Write a number above 0 and below 1.{remedy}")
    return value


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"{value:g} is not a share. Write a number from 0 to 1.")
    return value


def _weight(value: float) -> float:
    if not abs(value) <= _HEAVIEST:
        raise ValueError(f"{value:g} is not a weight. Write a number from -{_HEAVIEST} to {_HEAVIEST}.")
    return value


Probability = Annotated[float, AfterValidator(_probability)]
Share = Annotated[float, AfterValidator(_share)]
Weight = Annotated[float, AfterValidator(_weight)]
FieldWeights = dict[str, dict[str, Weight]]


class Taught(Section):
    """What stewards' verdicts add to the weight that the model gives a pair."""

    prior: Weight = 0
    scale: Weight = 0
    """This share of the model's own weight is added again."""
    weights: FieldWeights = pydantic.Field(default_factory=dict)
    lifted: dict[ConflictName, Weight] = pydantic.Field(default_factory=dict)
    """For each conflict that stewards have overruled: the weight from which it holds no pair back."""
    answers: str | None = None
    """A digest of each answer that taught this. When one is corrected or added, a run learns anew."""

    def times(self, share: float) -> "Taught":
        weights = {
            field: {key: share * term for key, term in terms.items()} for field, terms in self.weights.items()
        }
        return Taught(prior=share * self.prior, scale=share * self.scale, weights=weights, lifted=self.lifted)

    def plus(self, prior: float, scale: float, weights: FieldWeights) -> "Taught":
        """Rounded, and without the terms that come to nothing."""
        summed: FieldWeights = {}
        for field in self.weights | weights:
            ours, theirs = self.weights.get(field, {}), weights.get(field, {})
            for key in ours | theirs:
                if term := round(ours.get(key, 0) + theirs.get(key, 0), 2):
                    summed.setdefault(field, {})[key] = term
        return Taught(prior=round(self.prior + prior, 2), scale=round(self.scale + scale, 2), weights=summed)


class Score(Section):
    """Whatever is not given here is learned from the records on each run."""

    match: Probability = 0.5
    review: Probability = 0.1
    action: Literal["match", "review"] = "match"
    subject: str | None = None
    """The field that names what a record is about."""
    prior: Weight | None = None
    namesakes: Share | None = None
    relatives: Share | None = None
    twins: Share | None = None
    slips: Share | None = None
    branches: Share | None = None
    moves: Share | None = None
    crowding: Share | None = None
    waive: tuple[ConflictName, ...] = ()
    shared: dict[str, Share] = pydantic.Field(default_factory=dict)
    """For each field: of the pairs with one value in it, the share whose names are plainly different."""
    weights: FieldWeights = pydantic.Field(default_factory=dict)
    """For each field, the weight of each level of agreement: log2 of how much it multiplies the odds."""
    taught: Taught | None = None

    @model_validator(mode="before")
    @classmethod
    def _in_todays_words(cls, section: Any) -> Any:
        """Upgrades what an earlier version saved. Anything malformed is left for validation to report.

        It is changed in place, because the reader of job files finds a section's lines by its identity.
        """
        if not isinstance(section, dict):
            return section
        if "shape" in section and section["shape"] in (None, *_CROWDING_OF_SHAPE):
            section.setdefault("crowding", _CROWDING_OF_SHAPE.get(section.pop("shape")))
        if isinstance(waived := section.get("waive"), list | tuple):
            section["waive"] = [name for name in waived if name not in _EARLIER_WAIVERS]
        if isinstance(weights := section.get("weights"), dict):
            section["weights"] = {field: _with_todays_levels(levels) for field, levels in weights.items()}
        return section

    @model_validator(mode="after")
    def _review_is_below_match(self) -> "Score":
        if self.review > self.match:
            raise ValueError(
                f"'review' ({self.review:g}) is above 'match' ({self.match:g}). Lower it, or raise 'match'."
            )
        return self


# The words of a `score` section that an earlier version saved.


_CROWDING_OF_SHAPE = {"pairs": 0.1, "groups": 0.5}
# Earlier versions wrote these under `waive` by themselves, so nobody chose them, and they lift nothing.
_EARLIER_WAIVERS = (
    "two_people", "generations", "relatives", "twins", "other_birth_date", "partial_name", "shared_email",
    "other_family_name", "two_organizations", "other_tax_id", "other_number", "other_words", "branches",
    "namesakes", "other_identifier", "sister_organizations", "unlike_names", "other_model", "name_alone",
    "shared_identifier", "moved", "better_match",
)  # fmt: skip
EARLIER_LEVELS = {
    "very_alike": "typo",
    "alike_90": "typo",
    "alike": "most_words",
    "alike_70": "most_words",
    "partly_alike": "some_words",
    "alike_40": "some_words",
    "slightly_alike": "few_words",
    "alike_20": "few_words",
    "very_close": "close",
    # The model now weighs these itself.
    **dict.fromkeys(
        (
            "other_one_name", "one_suffix", "same_suffix", "other_suffix", "same_title", "other_title",
            "acronym", "related", "much_longer", "alike_80", "alike_60", "alike_50", "alike_30",
            "same_model", "near_model", "some_models", "other_word", "other_model",
        )
    ),
}  # fmt: skip


def _with_todays_levels(levels: Any) -> Any:
    if not isinstance(levels, dict):
        return levels
    renamed = {EARLIER_LEVELS[name]: weight for name, weight in levels.items() if EARLIER_LEVELS.get(name)}
    return renamed | {name: weight for name, weight in levels.items() if name not in EARLIER_LEVELS}


# The `survivorship` section.


RecordStrategy = Literal["newest", "oldest", "trusted", "fullest"]
Strategy = Literal[RecordStrategy, "commonest", "longest", "greatest", "least", "strictest", "sum", "all"]
OF_RECORDS = get_args(RecordStrategy)
"""These judge a record as a whole, and not its value."""
COMBINING = frozenset(("sum", "all"))

CLUEDIN_DATES = ("modifiedDate", "createdDate", "discoveryDate")
"""CluedIn takes the first of these that a record has for its date."""

_DATE_HEADINGS = [
    re.compile(rf"(?:record|row|sys|system|date)?(?:last)?(?:{event})(?:date|time|at|on|ts|stamp|utc|am)*")
    for event in (
        "modified|modification|updated?|changed?|edited|ge[aä]ndert",
        "created?|creation|erstellt",
        "discovery",
    )
]
_CREATION_DATE = re.compile(
    r"\w*?(?:created?|creation|discovery|added|inserted|registered|registration|signup|signedup|joined|join"
    r"|opened|erstell(?:t|ungs)|anlage|angelegt)(?:date|datum|time|at|on|ts|stamp|utc|am)+"
    r"|\w*?date(?:time)?(?:of|de)?(?:created|creation|added|registered|registration|joined|opened)"
    r"|\w*?(?:created|creation|erstellt|erdat|since|firstseen(?:at|on|date)?)"
    r"|first(?:order|purchase|contact|visit)(?:date|at|on)"
)


class Trust(Section):
    column: str
    trust: Listed[str]
    """The column's values, the most trusted first."""


class Survivorship(Section):
    """Which value of each column a golden record takes."""

    updated: str | None = None
    source: Trust | None = None
    default: Listed[Strategy] = ()
    columns: dict[str, Listed[Strategy]] = pydantic.Field(default_factory=dict)
    """By the name of a column, or of a field, which stands for all its columns."""
    together: Listed[Listed[str]] = ()
    survivor: Listed[RecordStrategy] = ()
    """Which record remains after a merge in CluedIn."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None

    def named_columns(self, fields: Iterable[str]) -> tuple[str, ...]:
        """The names in the section, but for those that stand for one of these fields."""
        about_records = (self.updated, self.source.column if self.source else None)
        names = (*self.columns, *(name for names in self.together for name in names))
        columns = (name for name in names if find_column(name, fields) is None)
        return tuple(dict.fromkeys([*columns, *filter(None, about_records)]))

    def spelt_as(self, columns: Sequence[str]) -> "Survivorship":
        def spelling(column: str) -> str:
            return find_column(column, columns) or column

        changes = {
            "updated": self.updated and spelling(self.updated),
            "source": self.source and self.source.model_copy(update={"column": spelling(self.source.column)}),
            "columns": {spelling(column): strategies for column, strategies in self.columns.items()},
            "together": tuple(tuple(map(spelling, columns)) for columns in self.together),
        }
        return self.model_copy(update={key: changes[key] for key in changes.keys() & self.model_fields_set})


def date_columns(columns: Iterable[str]) -> list[str]:
    """The columns whose headings say that they date a record: when it was changed, or else made."""
    keys = {column: _letters(column) for column in columns}
    return [column for heading in _DATE_HEADINGS for column, key in keys.items() if heading.fullmatch(key)]


def is_creation_date(column: str) -> bool:
    """Whether the heading says when a record, or the relationship that it is about, began."""
    letters = _letters(column)
    return bool(_CREATION_DATE.fullmatch(letters)) and not re.search(
        "(?:^|[^a-z])last|^latest", column_key(column)
    )


def _letters(column: str) -> str:
    return re.sub(r"__c$|[\W_]", "", column_key(column).rpartition(".")[2])


# The other sections, and the job.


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
LARGEST_PAGE = 10_000
"""The most records that CluedIn gives for one request."""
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
    page_size: int = LARGEST_PAGE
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
