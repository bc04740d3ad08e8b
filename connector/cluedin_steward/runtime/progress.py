"""Progress of long work. The core calls `track`; the terminal, notebook or log draws it."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("cluedin_steward")

Advance = Callable[[int], object]

# A quick stage would only flicker.
_SECONDS_BEFORE_A_BAR = 0.7
# Often enough to show that a run is alive, without filling a scheduler's log.
_SECONDS_BETWEEN_LOG_LINES = 15


@contextmanager
def track(label: str, total: int | None = None, unit: str = "records") -> Iterator[Advance]:
    """Yield a callback that takes the number of units just done."""
    if not _someone_is_watching():
        yield _log_lines(label, total, unit)
        return
    with warnings.catch_warnings():
        # A notebook without ipywidgets gets a text bar, which is no cause for a warning.
        warnings.filterwarnings("ignore", "IProgress not found")
        from tqdm.auto import tqdm

    with tqdm(
        desc=label, total=total, unit=f" {unit}", unit_scale=True, delay=_SECONDS_BEFORE_A_BAR, leave=False
    ) as bar:
        yield bar.update


def _someone_is_watching() -> bool:
    # An engine may import IPython, so it takes a running shell to show a notebook.
    in_notebook = "IPython" in sys.modules and sys.modules["IPython"].get_ipython() is not None
    # Raising this logger's level, as --quiet does, also turns the bars off.
    return log.level <= logging.INFO and (in_notebook or sys.stderr.isatty())


def _log_lines(label: str, total: int | None, unit: str) -> Advance:
    done, last_line = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last_line
        done += count
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            log.info("%s: %s%s %s", label, f"{done:,}", f" of {total:,}" if total else "", unit)

    return advance


@contextmanager
def timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    """Add the time that the block takes to `seconds[stage]`."""
    start = time.perf_counter()
    try:
        yield
    finally:
        seconds[stage] = round(seconds.get(stage, 0) + time.perf_counter() - start, 3)
        log.debug("%s took %.2f s", stage, seconds[stage])
