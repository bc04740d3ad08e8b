"""What `steward simulate` needs: switches and faults from text, and a context file."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import NonNegativeInt, TypeAdapter, ValidationError

from cluedin_steward.atomic import replacing
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.simulator.exchange import Route
from cluedin_steward.simulator.instance import Simulator
from cluedin_steward.simulator.logins import USER_EMAIL
from cluedin_steward.simulator.switches import Switches

_TIMING = {"route": Route | None, "after": NonNegativeInt, "times": NonNegativeInt | None}


def parse_switches(texts: Iterable[str]) -> dict[str, Any]:
    return _parse(texts, get_type_hints(Switches, include_extras=True))


def parse_fault(text: str) -> dict[str, Any]:
    """The arguments of `Simulator.fail`."""
    fault, *timing = text.split(",")
    return {"fault": fault.strip(), **_parse(timing, _TIMING)}


def write_context(simulator: Simulator, path: Path) -> None:
    if path.exists() and USER_EMAIL.encode() not in path.read_bytes():
        raise InputError(f"{path} exists and is not the simulator's. Name another file with --context.")
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(simulator.context, indent=2) + "\n", encoding="utf-8")


def _parse(texts: Iterable[str], types: Mapping[str, Any]) -> dict[str, Any]:
    parsed = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if name not in types:
            raise InputError(f"There is no setting '{name}'. {nearest_hint(name, types)}")
        try:
            parsed[name] = TypeAdapter(types[name]).validate_python(None if value == "all" else value)
        except ValidationError as error:
            raise InputError(f"{name} cannot be '{value}'. {error.errors()[0]['msg']}.") from None
    return parsed
