"""The `score` section of a job."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from cluedin_steward.job.base_section import Section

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
    weights: FieldWeights = Field(default_factory=dict)
    lifted: dict[ConflictName, Weight] = Field(default_factory=dict)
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


# Reads a `score` section that an earlier version saved. One in today's words passes through.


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


def upgraded(section: Any) -> Any:
    """The section in today's form. Anything malformed is left for validation to report.

    It is changed in place, because the reader of job files knows where a section was written by its identity.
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


def _with_todays_levels(levels: Any) -> Any:
    if not isinstance(levels, dict):
        return levels
    renamed = {EARLIER_LEVELS[name]: weight for name, weight in levels.items() if EARLIER_LEVELS.get(name)}
    return renamed | {name: weight for name, weight in levels.items() if name not in EARLIER_LEVELS}
