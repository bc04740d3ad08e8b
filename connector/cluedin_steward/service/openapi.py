"""The service's OpenAPI document. Anyone may read it, so it says nothing of the index."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic.json_schema import models_json_schema

from cluedin_steward.service import messages

_MODELS = (
    messages.LookUp, messages.Candidates, messages.Enrich, messages.Enrichment, messages.Health,
    messages.Refusal,
)  # fmt: skip
_REFUSALS = {
    "400": "The request is wrong.",
    "401": "The key is missing or wrong.",
    "413": f"The body has over {messages.MOST_BYTES:,} bytes.",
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
