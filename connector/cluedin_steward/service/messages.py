"""What callers send and get, with the limits, and the OpenAPI document that is made from these."""

from functools import cache
from importlib.metadata import version
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.json_schema import models_json_schema

from cluedin_steward.errors import InputError

# Look-ups wait for each other, so these keep any one request from holding up the rest.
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


# The service's OpenAPI document. Anyone may read it, so it says nothing of the index.


_MODELS = (LookUp, Candidates, Enrich, Enrichment, Health, Refusal)
_REFUSALS = {
    "400": "The request is wrong.",
    "401": "The key is missing or wrong.",
    "413": f"The body has over {MOST_BYTES:,} bytes.",
    "429": "Too many requests are waiting. Try again after Retry-After seconds.",
}


@cache
def openapi_document() -> dict[str, Any]:
    _, schemas = models_json_schema(
        [(model, "validation") for model in _MODELS], ref_template="#/components/schemas/{model}"
    )
    for values in (schemas["$defs"][name]["properties"]["record"] for name in ("LookUp", "Enrich")):
        values["examples"] = [{"name": "Ada Byrne", "email": "ada@mail.example"}]
    enrichments = {"type": "array", "maxItems": 1, "items": _named("Enrichment")}
    health = {"200": {"description": "The service answers.", "content": _json(_named("Health"))}}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "cluedin-steward look-up",
            "version": version("cluedin-steward"),
            "description": "Finds the known entities that a record may be. "
            "The Reconciliation API 0.2 is at /reconcile/KEY.",
        },
        # Relative to this document, so that it holds under a proxy's path prefix.
        "servers": [{"url": "."}],
        "paths": {
            "/look-up": _post("lookUp", "The entities most like a record.", "LookUp", _named("Candidates")),
            "/enrich": _post("enrich", "The best match, for CluedIn's REST enricher.", "Enrich", enrichments),
            "/health": {"get": {"operationId": "health", "summary": "Is it up?", "responses": health}},
        },
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _post(name: str, summary: str, sent: str, reply: dict[str, Any]) -> dict[str, Any]:
    replies = {"200": (summary, reply)} | {code: (why, _named("Refusal")) for code, why in _REFUSALS.items()}
    operation = {
        "operationId": name,
        "summary": summary,
        "security": [{"key": []}],
        "requestBody": {"required": True, "content": _json(_named(sent))},
        "responses": {
            code: {"description": why, "content": _json(of)} for code, (why, of) in replies.items()
        },
    }
    return {"post": operation}


def _named(model: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{model}"}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
