"""What callers send and get, with the limits. The OpenAPI document is made from these."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from cluedin_steward.errors import InputError

MOST_BYTES = 1_000_000
MOST_CANDIDATES = 100
MOST_VALUES = 500
_LONGEST_VALUE, _LONGEST_NAME = 10_000, 500

Sent = TypeVar("Sent")


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):  # A frame's missing value arrives as NaN, and its whole numbers as 7.0.
        return None if value != value else str(value).removesuffix(".0")
    return str(value) if isinstance(value, int) else value


Name = Annotated[str, Field(max_length=_LONGEST_NAME)]
Value = Annotated[Annotated[str, Field(max_length=_LONGEST_VALUE)] | None, BeforeValidator(_as_text)]


class LookUp(BaseModel):
    model_config = ConfigDict(extra="forbid")

    record: dict[Name, Value] = Field(max_length=MOST_VALUES, description="Values by field or column.")
    limit: int = Field(5, ge=1, le=MOST_CANDIDATES, strict=True, description="The most candidates to return.")


class Candidate(BaseModel):
    entity_id: str
    ids: list[str] = Field(description="The ids of the entity's records.")
    score: float = Field(ge=0, le=1, description="Of the entity's record that is most like the query.")
    action: Literal["match", "review", "none"] = Field(description="What a run would do with the two.")
    reason: str
    values: dict[str, str | None] = Field(description="The entity's golden values.")


class Candidates(BaseModel):
    candidates: list[Candidate] = Field(description="Best first. Go by `action`, and not by their number.")


class EnricherProperty(BaseModel):
    key: Name = Field(validation_alias=AliasChoices("Key", "key"))
    value: Value = Field(None, validation_alias=AliasChoices("Value", "value"))


class Enrich(BaseModel):
    """Either `Properties`, as CluedIn's enricher sends them, or a `record`."""

    properties: list[EnricherProperty] | None = Field(
        None, max_length=MOST_VALUES, validation_alias=AliasChoices("Properties", "properties")
    )
    record: dict[Name, Value] | None = Field(None, max_length=MOST_VALUES)


class Enrichment(BaseModel):
    Data: dict[str, str]
    Score: int = Field(ge=0, le=100)


class Health(BaseModel):
    status: Literal["ok"]
    is_latest: bool = Field(description="False while the file is unusable, and an earlier one answers.")


class Refusal(BaseModel):
    status: Literal["error"]
    error: str = Field(description="The cause, and what to do.")


def parsed(reader: TypeAdapter[Sent], text: bytes | str, what: str) -> Sent:
    try:
        return reader.validate_json(text)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        place = ".".join(str(part)[:50] for part in first["loc"])
        raise InputError(f"{what} cannot be read{f' at {place}' if place else ''}: {first['msg']}.") from None
