"""Takes up each new run of the output folder while the page is open, and carries the tabs over to it."""

import gc
import threading
import time
from dataclasses import replace
from pathlib import Path

from cluedin_steward.clock import readable
from cluedin_steward.errors import InputError
from cluedin_steward.progress import log
from cluedin_steward.review.page.desk import Desk
from cluedin_steward.review.page.findings import read_findings
from cluedin_steward.review.page.messages import Answered, FromTab, Look, Open, Picked, Stay
from cluedin_steward.review.page.screens import Screen, Screens

_CHANGED = "These records are no longer as you saw them, so nothing was saved. Here is the case as it is now."
_GONE = "These records are no longer one case, so nothing was saved. Here is the next."


class LatestRun:
    def __init__(self, desk: Desk, job_file: Path | None = None) -> None:
        self.screens, self._job_file = Screens(desk, job_file), job_file
        self._turn, self._next_try, self._trouble = threading.Lock(), 0.0, ""

    def reply(self, handler: str, sent: FromTab) -> Screen:
        """`handler` names a method of Screens."""
        with self._turn:
            if self._take_up_a_newer_run() and gc.get_freeze_count():
                # The command keeps the run from the collector, which alone can free the old one.
                gc.unfreeze()
                gc.collect()
                gc.freeze()
            screens, findings = self.screens, self.screens.desk.findings
            is_current = sent.sitting in ("", screens.sitting)
            screen = getattr(screens, handler)(sent) if is_current else _carried_over(screens, handler, sent)
            notice = ""
            if self._trouble:
                notice = f"This is the run of {readable(findings.started)}. {self._trouble}"
            elif sent.sitting and not sent.sitting.startswith(findings.run_key):
                notice = (
                    f"A newer run has arrived, of {readable(findings.started)}. Your answers still count."
                )
            return screen | {"notice": notice}

    def _take_up_a_newer_run(self) -> bool:
        old = self.screens.desk
        if not old.findings.is_superseded or (start := time.monotonic()) < self._next_try:
            return False
        assert old.findings.folder
        try:
            desk = Desk(read_findings(old.findings.folder), old.ledger)
        except (InputError, OSError) as error:
            if self._trouble != (trouble := f"A newer one cannot be shown yet. {error}"):
                log.warning("The newer run cannot be shown yet. %s", error)
            # Reading a large run is slow, so trying again may take only a tenth of the stewards' time.
            self._trouble, self._next_try = trouble, start + 10 * (time.monotonic() - start)
            return False
        desk.undo_log.take_over(old.undo_log, lambda question: desk.question_of(old.records_of(question)))
        self.screens, self._trouble = Screens(desk, self._job_file), ""
        log.info("Took up the run of %s. Left to do: %s.", readable(desk.findings.started), desk.left())
        return True


def _carried_over(screens: Screens, handler: str, sent: FromTab) -> Screen:
    """The tab's numbers are of another run or start. Its answer holds if the records are as they were."""
    desk = screens.desk
    if sent.filter.rule not in desk.findings.rules:
        sent = replace(sent, filter=replace(sent.filter, rule=""))
    if isinstance(sent, Look):
        sent = replace(sent, start=None)
    elif isinstance(sent, Stay):
        sent = replace(sent, question=None)
    elif isinstance(sent, Open):
        sent = replace(sent, question=desk.question_of(sent.records))
    elif isinstance(sent, Answered | Picked):
        records = sent.case.records
        question = desk.question_of(records)
        if question is None or sent.case.values_seen != desk.case(question, records).values_seen:
            tab = {name: getattr(sent, name) for name in FromTab.__dataclass_fields__}
            screen = screens.open(Open(**tab, question=question, records=[] if question is None else records))
            return screen | {"problem": _GONE if question is None else _CHANGED}
        sent = replace(sent, case=replace(sent.case, question=question))
    return getattr(screens, handler)(sent)
