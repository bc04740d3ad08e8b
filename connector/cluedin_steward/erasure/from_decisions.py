"""Erases records from a decisions file and from an audit file.

Verdicts hold through a third record, also one that has gone. Where other records depend on that, the row
stays, with a random pseudonym for the id and nothing else of the record.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cluedin_steward.decisions.decisions_file import (
    Decision,
    DecisionsFile,
    exact_ids,
    tidied,
    to_cells,
    to_merge_note,
    to_pick,
    to_verdict,
)
from cluedin_steward.decisions.ledger import Ledger
from cluedin_steward.decisions.verdicts import (
    PASSED_ON_FROM,
    PSEUDONYM_PREFIX,
    SAME,
    UNSURE,
    MergeNote,
    Pick,
    Standing,
    Verdict,
)
from cluedin_steward.disk.atomic import replace_durably
from cluedin_steward.erasure.receipt import Erasure, FileChange
from cluedin_steward.matcher.links import CONFIRMED_IN_BULK
from cluedin_steward.runtime.wording import counted

_BULK_NOTE = re.compile(rf"{CONFIRMED_IN_BULK}(?: after a sample of \d+)?(?:, in batch-\w+)?")


def from_decisions(ledger: Ledger, pseudonyms: Mapping[str, str]) -> Erasure:
    editor, file = _RowEditor(pseudonyms, _still_needed(ledger, pseudonyms)), DecisionsFile(ledger.path)
    file.read()
    erasure = _replacing(ledger.path, file.edited(editor.edit), editor.removed, editor.changed)
    erasure.found = editor.found
    erasure.duplicates = {id for ids in ledger.standing.same_sets(pseudonyms) for id in ids}
    erasure.duplicates -= {note.record_id for note in ledger.merge_notes}
    erasure.duplicates -= {id for id in erasure.duplicates if id.startswith(PSEUDONYM_PREFIX)}
    return erasure


def from_audit(path: Path, pseudonyms: Mapping[str, str]) -> Erasure:
    lines, found, removed, changed = [], set[str](), 0, 0
    for line in path.read_bytes().splitlines(keepends=True):
        try:
            step = json.loads(line)
        except ValueError:  # Blank, or half written and then of no use.
            continue
        request = [step["survivor"], *step["others"]]
        of_verdicts = (id for verdict in step.get("verdicts", ()) for id in verdict[:2])
        named = pseudonyms.keys() & {*request, *of_verdicts}
        found |= named
        if not named:
            lines.append(line)
        elif pseudonyms.keys() >= set(request):
            removed += 1
        else:
            step = _step_without(step, request, pseudonyms)
            lines.append(json.dumps(step, ensure_ascii=False).encode() + b"\n")
            changed += 1
    erasure = _replacing(path, b"".join(lines), removed, changed)
    erasure.found = found
    return erasure


def _replacing(path: Path, content: bytes, removed: int, changed: int) -> Erasure:
    if not removed and not changed and content.split() == path.read_bytes().split():
        return Erasure()
    counts = {"out": removed, "kept with a pseudonym": changed}
    changes = [f"{counted(count, 'row')} {fate}" for fate, count in counts.items() if count]
    change = FileChange(path, ", ".join(changes) or "a half-written last line out")
    return Erasure([change], lambda: replace_durably(path, content))


def _step_without(step: dict[str, Any], request: list[str], pseudonyms: Mapping[str, str]) -> dict[str, Any]:
    step["survivor"], *step["others"] = (pseudonyms.get(id, id) for id in request)
    for verdict in step.get("verdicts", ()):
        verdict[:2] = (pseudonyms.get(id, id) for id in verdict[:2])
    if pseudonyms.keys().isdisjoint(request):
        return step
    # The others stay as they were before the merge. What it planned and gave has the values of all.
    before = zip(request, step.get("records", ()) if step["event"] == "sending" else (), strict=False)
    if "records" in step:
        step["records"] = [entry for id, entry in before if id not in pseudonyms]
    return {key: value for key, value in step.items() if key not in ("golden", "answer")}


def _still_needed(ledger: Ledger, erased: Mapping[str, str]) -> set[str]:
    """The records through which a verdict or a pick bears on others."""
    standing, needed = ledger.standing, set[str]()
    partners = {pick.partner for pick in ledger.picks_as_given if pick.record_id not in erased}
    for ids in map(set, Standing(standing.among(erased)).same_sets(erased)):
        verdicts = ((other, each.verdict) for id in ids for other, each in standing.about(id).items())
        outside = {(other, verdict) for other, verdict in verdicts if other not in ids and verdict != UNSURE}
        if any(verdict == SAME for _, verdict in outside) and (len(outside) > 1 or ids & partners):
            needed |= ids
    return needed


class _RowEditor:
    def __init__(self, pseudonyms: Mapping[str, str], needed: set[str]) -> None:
        self._pseudonyms, self._needed = pseudonyms, needed
        self._states: dict[str, str] = {"": ""}
        self.found: set[str] = set()
        self.removed = self.changed = 0

    def edit(self, row: Mapping[str, str]) -> Mapping[str, str] | None:
        tidy = tidied(row)
        decision = to_verdict(tidy) or to_pick(tidy) or to_merge_note(tidy)
        ids = tidy.get("left_id", ""), tidy.get("right_id", "")
        with suppress(ValueError):
            ids = exact_ids(tidy)  # type: ignore[assignment]
        noted = (
            decision.survivor if isinstance(decision, MergeNote) else _passed_on_from(tidy.get("note", ""))
        )
        erased = self._pseudonyms.keys() & ids
        if not erased and (noted not in self._pseudonyms or not decision):
            return row
        self.found |= erased
        if isinstance(decision, MergeNote) and noted in self._pseudonyms:
            erased.add(noted)
        if not decision or not erased <= self._needed or (isinstance(decision, Pick) and ids[0] in erased):
            self.removed += 1
            return None
        self.changed += 1
        # A steward's note, and a column of the user's, may say anything about the record.
        cells = {name: values[0] for name, values in to_cells([self._renamed(decision)]).items()}
        return cells if erased else {**row, "note": cells["note"]}

    def _renamed(self, decision: Decision) -> Decision:
        def renamed(id: str) -> str:
            return self._pseudonyms.get(id, id)

        if isinstance(decision, MergeNote):
            return MergeNote(renamed(decision.record_id), renamed(decision.survivor), decision.when)
        note = PASSED_ON_FROM + renamed(source) if (source := _passed_on_from(decision.note)) else ""
        if isinstance(decision, Pick):
            return decision._replace(partner=renamed(decision.partner), note=note)
        return decision._replace(
            left_id=renamed(decision.left_id),
            right_id=renamed(decision.right_id),
            left_seen=self._state(decision, decision.left_id),
            right_seen=self._state(decision, decision.right_id),
            note=_our_words(decision) or note,
        )

    def _state(self, verdict: Verdict, id: str) -> str:
        """In place of a fingerprint. A merge must still know whether two stewards saw the same values."""
        seen = verdict.seen.get(id, "")
        return self._states.setdefault(seen, f"state{len(self._states)}") if id in self._pseudonyms else seen


def _passed_on_from(note: str) -> str:
    return note.removeprefix(PASSED_ON_FROM) if note.startswith(PASSED_ON_FROM) else ""


def _our_words(verdict: Verdict) -> str:
    """The part of the note that is no steward's."""
    in_bulk = _BULK_NOTE.match(verdict.note)
    return in_bulk[0] if in_bulk else verdict.note * verdict.is_withdrawal
