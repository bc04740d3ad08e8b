"""The tutorial can be followed to its end, and shows what the commands print."""

import re
from contextlib import ExitStack

from tests.support.tutorial import Reader


def shape_of(output):
    """What stays when the scorer is retrained: a table's header, or the unindented lines without figures."""
    lines = output.splitlines()
    if " " not in lines[0]:
        return lines[0], len(lines)
    return [re.sub(r"\d[\d,.]*", "#", line) for line in lines if not line.startswith(" ")]


def test_the_tutorial_goes_from_an_export_to_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLUEDIN_CONTEXT", "")
    with ExitStack() as servers:
        steps = [(step[3], printed) for step, printed in Reader(servers).follow()]
    assert [shape_of(printed) for _, printed in steps] == [shape_of(shown) for shown, _ in steps]

    all_printed = "".join(printed for _, printed in steps)
    untaught, taught = map(float, re.findall(r"^F1 +(\S+)", all_printed, re.MULTILINE))
    assert taught > untaught
    assert re.search(r"Wrote \d+ changes.*nothing to write", all_printed, re.DOTALL)
