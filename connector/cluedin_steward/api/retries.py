"""Retries requests after temporary faults, with growing pauses."""

import random
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import Literal, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception

from cluedin_steward.errors import CluedInError
from cluedin_steward.progress import log

Outcome = TypeVar("Outcome")
Sleep = Callable[[float], object]
# Only a request that was turned away is known to have had no effect.
Silence = Literal["turned_away", "timed_out", "failed"]

_PATIENCE = 45.0
_LONGEST_BACK_OFF = 10.0
_LONGEST_RETRY_AFTER = 120.0


class NoAnswerError(CluedInError):
    """No usable answer came. CluedIn may or may not have acted on the request."""

    def __init__(self, message: str, silence: Silence = "failed", retry_after: float = 0) -> None:
        super().__init__(message)
        self.silence = silence
        self.retry_after = retry_after


def with_retries(attempt: Callable[[], Outcome], sleep: Sleep, only: Silence | None = None) -> Outcome:
    """Try again after any NoAnswerError, or only after those of one kind."""
    retrying = Retrying(
        retry=retry_if_exception(
            lambda error: isinstance(error, NoAnswerError) and only in (None, error.silence)
        ),
        wait=_wait,
        stop=_is_out_of_patience,
        sleep=sleep,  # type: ignore[arg-type]
        before_sleep=_log_retry,
        retry_error_callback=_give_up,
    )
    return retrying(attempt)


def retry_after_seconds(header: str | None) -> float:
    """The pause that a `Retry-After` header asks for, whether it holds seconds or a date."""
    try:
        return max(0.0, float(header or 0))
    except ValueError:
        date = parsedate_tz(header)
        return max(0.0, mktime_tz(date) - time.time()) if date else 0.0


def _fault(state: RetryCallState) -> NoAnswerError:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, NoAnswerError)
    return fault


def _wait(state: RetryCallState) -> float:
    back_off = min(_LONGEST_BACK_OFF, 0.25 * 2**state.attempt_number) * random.uniform(0.8, 1)
    return _fault(state).retry_after + back_off / 10 if _fault(state).retry_after else back_off


def _is_out_of_patience(state: RetryCallState) -> bool:
    if _fault(state).retry_after > _LONGEST_RETRY_AFTER:
        return True
    # Even a time-out that is longer than our patience gets a second try.
    return state.attempt_number > 1 and max(state.seconds_since_start or 0, state.idle_for) >= _PATIENCE


def _log_retry(state: RetryCallState) -> None:
    log.info("%s Trying again in %.1f s.", _fault(state), state.next_action.sleep if state.next_action else 0)


def _give_up(state: RetryCallState) -> None:
    fault = _fault(state)
    if fault.retry_after > _LONGEST_RETRY_AFTER:
        raise NoAnswerError(
            f"{fault} It asks for a pause of {fault.retry_after:,.0f} s. Run again after it.", fault.silence
        )
    raise NoAnswerError(
        f"{fault} Gave up after {state.attempt_number} tries. Check that CluedIn is up and that the "
        "context's address is right.",
        fault.silence,
    )
