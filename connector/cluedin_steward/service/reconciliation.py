"""The Reconciliation API 0.2, by which OpenRefine and its kin match a column against the index."""

from operator import attrgetter
from typing import Annotated, Any
from urllib.parse import quote

from flask import Blueprint, abort, render_template, request
from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.lookup.contents import ACTIONS
from cluedin_steward.lookup.record_index import RecordIndex
from cluedin_steward.service.live_index import ServedIndex
from cluedin_steward.service.messages import MOST_CANDIDATES, MOST_VALUES, Name, Value, parsed

# Well above the batches that OpenRefine sends, and few enough that one request cannot hold the service.
_MOST_QUERIES = 100
# What the manifest asks clients to send at once.
_BATCH_SIZE = 25
# Each costs a look-up of its own.
_MOST_VALUES_TRIED = 3
_VALUES_IN_A_DESCRIPTION = 6
_SUGGESTIONS = 20


def _listed(given: Any) -> list[Any]:
    """A property has a value, an entity or a list of either."""
    values = given[:_MOST_VALUES_TRIED] if isinstance(given, list) else [given]
    return [value.get("name") or value.get("id") if isinstance(value, dict) else value for value in values]


class _Property(BaseModel):
    pid: Name
    v: Annotated[list[Value], BeforeValidator(_listed)]


class _Query(BaseModel):
    query: Value = None
    properties: list[_Property] = Field([], max_length=MOST_VALUES)
    limit: int | None = Field(None, ge=0)


class _Wanted(BaseModel):
    id: Name


class _Extension(BaseModel):
    ids: list[Name] = Field(max_length=10 * _MOST_QUERIES)
    properties: list[_Wanted] = Field(max_length=MOST_VALUES)


_QUERIES: TypeAdapter[dict[str, _Query]] = TypeAdapter(
    Annotated[dict[Name, _Query], Field(max_length=_MOST_QUERIES)]
)
_EXTENSION = TypeAdapter(_Extension)


def reconciliation_routes(served: ServedIndex) -> Blueprint:
    """The caller has checked the key."""
    routes = Blueprint("reconcile", __name__, url_prefix="/reconcile/<key>")

    @routes.route("", methods=["GET", "POST"])
    @routes.route("/", methods=["GET", "POST"])
    def endpoint(key: str) -> dict[str, Any]:
        if "queries" in (sent := request.values):
            # One by one, so that a form's look-up never waits for a whole batch.
            queries = parsed(_QUERIES, sent["queries"], "`queries`").items()
            return {name: {"result": served.run(_results, name, query)} for name, query in queries}
        if "extend" in sent:
            return served.run(_extended, parsed(_EXTENSION, sent["extend"], "`extend`"))
        if request.method == "POST":
            raise InputError("The request has neither `queries` nor `extend`. Send one as a field of a form.")
        return served.run(_manifest, f"{request.url_root}reconcile/{quote(key)}")

    @routes.get("/suggest/<any(entity, property, type):kind>")
    def suggest(key: str, kind: str) -> dict[str, Any]:
        items = served.run(_suggested, kind, request.args.get("prefix", "")[:200])
        return {"result": items[max(request.args.get("cursor", 0, int), 0) :][:_SUGGESTIONS]}

    @routes.get("/properties")
    def propose_properties(key: str) -> dict[str, Any]:
        name, names = served.run(attrgetter("name", "value_names"))
        return {"type": name, "properties": list(map(_item, names[: request.args.get("limit", None, int)]))}

    @routes.get("/entities/<path:entity_id>")
    def preview(key: str, entity_id: str) -> str:
        if not (entity := served.run(_with_its_name, entity_id)):
            abort(404, "No entity has this id. It may have joined another since.")
        return render_template("entity.html", **entity)

    return routes


def _with_its_name(index: RecordIndex, entity_id: str) -> dict[str, Any] | None:
    entity = index.entity(entity_id)
    return entity and entity | {"name": index.name_of(entity)}


def _suggested(index: RecordIndex, kind: str, prefix: str) -> list[dict[str, Any]]:
    if kind == "entity":
        known = index.entity(prefix)
        found = [known] if known else index.candidates(index.with_name(prefix, {}), _SUGGESTIONS)
        return [_described(index, entity) for entity in found]
    names = [*index.fields, *index.columns, *index.value_names] if kind == "property" else [index.name]
    return [_item(name) for name in dict.fromkeys(names) if prefix.casefold() in name.casefold()]


def _manifest(index: RecordIndex, address: str) -> dict[str, Any]:
    def route(path: str) -> dict[str, str]:
        return {"service_url": address, "service_path": path}

    page, space = f"{address}/entities/{{{{id}}}}", f"urn:cluedin-steward:{quote(index.name)}"
    return {
        "versions": ["0.2"],
        "name": f"{index.name} (cluedin-steward)",
        "identifierSpace": f"{space}:entity",
        "schemaSpace": f"{space}:schema",
        "defaultTypes": [_item(index.name)],
        "batchSize": _BATCH_SIZE,
        "view": {"url": page},
        "preview": {"url": page, "width": 430, "height": 300},
        "suggest": {kind: route(f"/suggest/{kind}") for kind in ("entity", "property", "type")},
        "extend": {"propose_properties": route("/properties")},
    }


def _results(index: RecordIndex, name: str, query: _Query) -> list[dict[str, Any]]:
    if not query.properties and "query" not in query.model_fields_set:
        raise InputError(f"The query '{name}' has neither `query` nor `properties`. Give it one of them.")
    values: dict[str, list[str]] = {}
    for given in query.properties:
        values.setdefault(given.pid, []).extend(filter(None, given.v))
    limit, found = min(5 if query.limit is None else query.limit, MOST_CANDIDATES), []
    for nth in range(min(max([1, *map(len, values.values())]), _MOST_VALUES_TRIED)):
        record = {pid: held[min(nth, len(held) - 1)] if held else None for pid, held in values.items()}
        record = index.with_name(query.query, record) if query.query else record
        found += index.candidates(record, max(limit, 2), may_be_empty=True)
    best: dict[str, dict[str, Any]] = {}
    for entity in sorted(found, key=lambda each: (ACTIONS.index(each["action"]), -each["score"])):
        best.setdefault(entity["entity_id"], entity)
    # OpenRefine accepts a `match` unseen, so there is none if two entities match.
    is_clear = sum(entity["action"] == "match" for entity in best.values()) == 1
    return [
        _described(index, entity)
        | {
            "type": [_item(index.name)],
            "score": round(100 * entity["score"], 2),
            "match": is_clear and entity["action"] == "match",
            "features": [
                {"id": action, "value": entity["action"] == action} for action in ("match", "review")
            ],
        }
        for entity in list(best.values())[:limit]
    ]


def _extended(index: RecordIndex, sent: _Extension) -> dict[str, Any]:
    names = [wanted.id for wanted in sent.properties]
    if unknown := [name for name in names if name not in index.value_names]:
        raise InputError(
            f"The index has no golden value '{unknown[0]}'. {nearest_hint(unknown[0], index.value_names)}"
        )
    rows = {}
    for entity_id in sent.ids:
        values = entity["values"] if (entity := index.entity(entity_id)) else {}
        rows[entity_id] = {name: [{"str": values[name]}] if values.get(name) else [] for name in names}
    return {"meta": list(map(_item, names)), "rows": rows}


def _described(index: RecordIndex, entity: dict[str, Any]) -> dict[str, Any]:
    name, values = index.name_of(entity), entity["values"]
    compared_first = map(values.get, [*index.fields, *index.columns, *values])
    others = dict.fromkeys(value for value in compared_first if value and value not in name)
    description = " · ".join(value[:60] for value in list(others)[:_VALUES_IN_A_DESCRIPTION])
    return {"id": entity["entity_id"], "name": name, "description": description}


def _item(name: str) -> dict[str, str]:
    return {"id": name, "name": name}
