import sys
from types import SimpleNamespace

import pytest

from cluedin_steward.runtime import progress


@pytest.mark.parametrize("shell", [None, "a notebook's"])
def test_a_bar_is_drawn_only_where_a_shell_runs_and_not_where_it_is_just_imported(shell, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(progress.log, "level", 0)
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_A_BAR", 0)
    with progress.track("Cleaning", 2) as advance:
        advance(2)
    assert ("Cleaning" in capsys.readouterr().err) == bool(shell)
