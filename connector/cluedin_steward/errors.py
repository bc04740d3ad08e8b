"""The one family of errors, sorted by what the caller can do about them."""

import signal
from collections.abc import Iterable
from difflib import get_close_matches


class StewardError(Exception):
    """Any failure that the product can explain. The message names the cause and the remedy."""

    exit_code = 1


class InputError(StewardError):
    """The command, job, context or an input file is wrong."""

    exit_code = 2


class JobError(InputError):
    """A job has mistakes. `problems` holds all of them."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class CluedInError(StewardError):
    """CluedIn refused, failed, or gave an incomplete or empty load. Nothing was written."""

    exit_code = 3


class UnfinishedWriteError(StewardError):
    """The write-back is unfinished. Running again completes it."""

    exit_code = 4


class SafeguardError(StewardError):
    """A safeguard stopped the run before it changed anything."""

    exit_code = 5


class HeldForApprovalError(StewardError):
    """CluedIn holds the changes for approval. Do not retry."""

    exit_code = 6


class Terminated(KeyboardInterrupt):
    """SIGTERM, raised where the work is, so that it unwinds as it does on Ctrl-C."""


def exit_code_of(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return 128 + (signal.SIGTERM if isinstance(error, Terminated) else signal.SIGINT)
    if isinstance(error, OSError):
        return InputError.exit_code
    return error.exit_code if isinstance(error, StewardError) else 1


def nearest_hint(word: str, choices: Iterable[str]) -> str:
    """A remedy for a misspelt name: the nearest choice, or else what there is to choose from."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(word[:200].lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    names = list(by_lower_case.values())
    more = f" and {len(names) - 20} more" if len(names) > 20 else ""
    return f"Choose from: {', '.join(names[:20])}{more}." if names else "There are none to choose from."
