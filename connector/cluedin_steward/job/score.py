"""The `score` section of a job."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from cluedin_steward.job.base_section import Section
from cluedin_steward.job.score_upgrade import upgraded

ConflictName = Literal[
    "given_names", "suffixes", "sexes", "birth_dates", "tax_ids", "numbers", "sister_names", "parties",
]  # fmt: skip
LIKENESS = "likeness"
"""In `taught`, the weight that is multiplied by a field's similarity, from -1 to 1."""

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
    weights: FieldWeights = Field(default_factory=dict)
    lifted: dict[ConflictName, Weight] = Field(default_factory=dict)
    """For each conflict that stewards have overruled: the weight from which it holds no pair back."""
    answers: str | None = None
    """A digest of each answer that taught this. When one is corrected or added, a run learns anew."""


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
    shared: dict[str, Share] = Field(default_factory=dict)
    """For each field: of the pairs with one value in it, the share whose names are plainly different."""
    weights: FieldWeights = Field(default_factory=dict)
    """For each field, the weight of each level of agreement: log2 of how much it multiplies the odds."""
    taught: Taught | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, given: Any) -> Any:
        return upgraded(given)

    @model_validator(mode="after")
    def _review_is_below_match(self) -> "Score":
        if self.review > self.match:
            raise ValueError(
                f"'review' ({self.review:g}) is above 'match' ({self.match:g}). Lower it, or raise 'match'."
            )
        return self
