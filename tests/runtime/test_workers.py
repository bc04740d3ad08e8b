import subprocess
import sys
import time

from cluedin_steward.runtime.workers import Threads, once

ENDS_EARLY = """
import sys, time
from cluedin_steward.runtime.workers import in_background, on_another_core

in_background(lambda: (time.sleep(600), print("answered")))
on_another_core(lambda: (time.sleep(0.2), print("computed")))
sys.exit(2)
"""


def test_a_failing_process_waits_for_its_computing_but_not_for_the_network():
    ended = subprocess.run([sys.executable, "-c", ENDS_EARLY], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (2, "computed\n")


def test_threads_that_ask_together_share_one_outcome():
    def slow():
        time.sleep(0.05)
        return object()

    outcome = once(slow)
    assert len(set(Threads(4).map(lambda *_: outcome(), None, range(4)))) == 1
