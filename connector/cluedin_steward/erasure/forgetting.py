"""`steward forget`: plans the erasure in every place, and only then changes any."""

import json
import secrets
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Any

from cluedin_steward.decisions.audit import ENDING, Audit, audit_path_of, audits_beside
from cluedin_steward.decisions.ledger import Ledger, read_ledger
from cluedin_steward.decisions.verdicts import PSEUDONYM_PREFIX
from cluedin_steward.disk.atomic import locked, replace_durably, unfinished_copies
from cluedin_steward.erasure.from_decisions import from_audit, from_decisions
from cluedin_steward.erasure.from_folder import decisions_of, from_folder, require_output_folder
from cluedin_steward.erasure.receipt import UNFINISHED_COPY, Erasure, FileChange, Receipt
from cluedin_steward.errors import InputError
from cluedin_steward.loader.cell_text import texts_of
from cluedin_steward.lookup.record_index import open_index
from cluedin_steward.publisher.folder import OutputFolder, holding_folder
from cluedin_steward.runtime.wording import counted, now

Place = str | PathLike[str]


def forget(ids: Any, paths: Place | Iterable[Place], *, write: bool = False) -> Receipt:
    """Plan the erasure of records from what the product has stored, and with `write` carry it out.

    Args:
        ids: The records' ids, or one. The records that `merge` has merged into them are erased too.
        paths: Output folders, indexes and decisions files. A decisions file brings its audit file.
        write: Erase. After a crash, call it again in the same way.
    """
    given = texts_of(ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids])
    named = [paths] if isinstance(paths, str | PathLike) else list(paths)
    if not len(given) or given.null_count or not named:
        raise InputError(
            "Give the ids of the records to erase, none of them empty, and the places to erase from."
        )
    places: dict[str, list[Path]] = {"folder": [], "index": [], "audit": [], "decisions": []}
    for path in dict.fromkeys(Path(path).expanduser().resolve() for path in named):
        places[_kind_of(path)].append(path)

    ledgers = list(map(read_ledger, places["decisions"]))
    beside = [
        *map(audit_path_of, ledgers),
        *(audit.path for each in ledgers for audit in audits_beside(each)),
    ]
    audits = sorted({*places["audit"], *(path.resolve() for path in beside if path.exists())})
    with ExitStack() as locks:
        for path in audits * write:
            locks.enter_context(locked(path, 0, f"A merge is writing {path}. Wait for it to end."))
        for ledger in ledgers * write:
            locks.enter_context(ledger.locked())
        folders = [
            locks.enter_context(holding_folder(path)) if write else OutputFolder(path)
            for path in places["folder"]
        ]

        journals = [
            path.with_name(f".{path.name}.erasing") for path in (*places["decisions"], *places["audit"])
        ]
        wanted = _with_those_merged_in(given.to_pylist(), ledgers, list(map(Audit, audits)))
        pseudonyms = {id: PSEUDONYM_PREFIX + secrets.token_hex(6) for id in wanted}
        for journal in filter(Path.exists, journals):
            pseudonyms |= json.loads(journal.read_bytes())
        erasures = [
            *(from_folder(folder, set(pseudonyms)) for folder in folders),
            *(_from_index(path, pseudonyms) for path in places["index"]),
            *(from_audit(path, pseudonyms) for path in audits),
            *(from_decisions(ledger, pseudonyms) for ledger in ledgers),
            *map(_of_unfinished_copies, (*places["index"], *audits, *places["decisions"], *journals)),
        ]
        if write:
            # After a crash between two files, the second must still get the same ids and pseudonyms.
            for journal in journals:
                replace_durably(journal, json.dumps(pseudonyms).encode())
            for erasure in erasures:
                erasure.carry_out()
            for journal in journals:
                journal.unlink()

    unnamed = {decisions_of(path) for path in places["folder"]} - {None, *places["decisions"]}
    return Receipt(
        list(pseudonyms),
        [change for erasure in erasures for change in erasure.changes],
        [id for id in given.to_pylist() if not any(id in erasure.found for erasure in erasures)],
        sorted({id for erasure in erasures for id in erasure.duplicates} - pseudonyms.keys()),
        [
            *(note for erasure in erasures for note in erasure.notes),
            *sorted(f"The job's decisions file was not among the places: {path}" for path in unnamed),
        ],
        now() if write else "",
    )


def _kind_of(path: Path) -> str:
    if path.is_dir():
        require_output_folder(path)
        return "folder"
    if not path.is_file():
        raise InputError(f"{path} does not exist. Name an output folder, an index or a decisions file.")
    with path.open("rb") as file:
        start = file.read(2)
    if start == b"PK":  # a zip file
        return "index"
    return "audit" if start == b'{"' or path.name.endswith(ENDING) else "decisions"


def _with_those_merged_in(ids: list[str], ledgers: list[Ledger], audits: list[Audit]) -> list[str]:
    """A survivor holds the others' data, and only its id still leads to them."""
    notes = [note for ledger in ledgers for note in ledger.merge_notes]
    notes += (note for audit in audits for merge in audit.completed for note in merge.notes)
    merged_in: dict[str, list[str]] = {}
    for record, survivor, _ in notes:
        # The verdicts behind a merge that was undone are withdrawn.
        if not ledgers or any(survivor in next(each.standing.same_sets([record])) for each in ledgers):
            merged_in.setdefault(survivor, []).append(record)
    reached = list(dict.fromkeys(ids))
    for id in reached:
        reached += (record for record in merged_in.pop(id, ()) if record not in reached)
    return reached


def _from_index(path: Path, ids: Iterable[str]) -> Erasure:
    index, found = open_index(path), set()
    for id in ids:
        with suppress(InputError):  # It is not there.
            index.remove(id)
            found.add(id)
    if not found:
        return Erasure()
    change = FileChange(path, f"{counted(len(found), 'record')} out")
    return Erasure([change], lambda: index.save(path), found)


def _of_unfinished_copies(path: Path) -> Erasure:
    """A command that was killed while it replaced the file has left a copy."""
    copies = unfinished_copies(path)

    def remove() -> None:
        for copy in copies:
            copy.unlink(missing_ok=True)

    return Erasure([FileChange(copy, UNFINISHED_COPY) for copy in copies], remove)
