"""The manual's examples run, and it leaves nothing out."""

import json
import re
import shlex
import textwrap
from pathlib import Path

import click
import pytest

import cluedin_steward
from cluedin_steward.cli import COMMANDS, steward
from cluedin_steward.runtime.installation import shipped_text
from cluedin_steward.simulator import Simulator
from cluedin_steward.simulator.made_up import customers
from tests.support.made_up_tables import organizations
from tests.support.runs import invoke

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
RUNS_UNTIL_STOPPED = {"review", "serve", "simulate"}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", text_of(page), re.DOTALL | re.MULTILINE)
    return [textwrap.dedent(block) for block in found]


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def commands_in(page):
    """Each `steward` command's arguments, and the file that takes its output."""
    for block in blocks(page, "(?:sh|bash|console)"):
        for line in re.findall(r"^(?:\$ )?steward (.*)", block.replace("\\\n", " "), re.MULTILINE):
            command, _, target = line.partition(" > ")
            yield shlex.split(command.rstrip(" &"), comments=True), target.partition("#")[0].strip()


def command_named(name):
    return steward.get_command(click.Context(steward), name)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """What the examples take for granted: a file, a job and a CluedIn."""
    records, _ = customers(600)
    monkeypatch.chdir(tmp_path)
    records.to_csv("customers.csv", index=False)
    records[:50].assign(id=[f"new-{row}" for row in range(50)]).to_csv("new.csv", index=False)
    accounts = organizations(100, seed=1)[0]
    accounts.to_csv("accounts.csv", index=False)
    records[:100].assign(accountId=accounts["id"]).to_csv("contacts.csv", index=False)
    Path("customers.yaml").write_text(shipped_text("config", "customers.yaml"), encoding="utf-8")
    with Simulator(records, "/Customer") as simulator:
        Path("context.json").write_text(json.dumps(simulator.context))
        monkeypatch.setenv("CLUEDIN_CONTEXT", str(tmp_path / "context.json"))
        yield simulator


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, workplace):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert names.keys() - {"__builtins__"}


@pytest.mark.parametrize("page", ["README.md", "accounts.md", "commands.md", "improving.md", "matching.md"])
def test_walk_throughs_run(page, workplace):
    for job in blocks(page, "yaml"):
        name = re.match(r"name: (accounts|contacts)|", job)[1] if page == "accounts.md" else "customers"
        Path(f"{name}.yaml").write_text(job, encoding="utf-8")
    for arguments, target in commands_in(page):
        if arguments[0] not in RUNS_UNTIL_STOPPED:
            ran = invoke(*arguments)
            assert ran.exit_code == 0, (arguments, ran.output)
            if target:
                Path(target).write_text(ran.stdout, encoding="utf-8")


def test_every_command_in_an_example_parses():
    examples = [arguments for page in PAGES for arguments, _ in commands_in(page)]
    assert examples
    for name, *arguments in examples:
        command_named(name).make_context(name, arguments)


def test_example_jobs_load(tmp_path):
    texts = [block for page in PAGES for block in blocks(page, "yaml")]
    texts += [file.read_text(encoding="utf-8") for file in (ROOT / "config").glob("*.yaml")]
    jobs = [text for text in texts if re.search("^fields:", text, re.MULTILINE)]
    assert len(jobs) > 3
    for job in jobs:
        (tmp_path / "job.yaml").write_text(job, encoding="utf-8")
        assert cluedin_steward.load_job(tmp_path / "job.yaml").fields


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    options = [option.opts[0] for option in command_named(name).params if isinstance(option, click.Option)]
    assert [word for word in [f"steward {name}", *options] if word not in text_of("commands.md")] == []


def test_every_public_name_exists_and_is_documented():
    manual = text_of("python.md") + text_of("commands.md")
    assert [name for name in cluedin_steward.__all__ if not getattr(cluedin_steward, name).__doc__] == []
    assert [name for name in cluedin_steward.__all__ if f"`{name}" not in manual] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]


def test_the_notebook_goes_from_login_to_write_back(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(ROOT / "docs/examples/login-to-write-back.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = [output["data"]["text/html"] for output in outputs if "text/html" in output.get("data", ())]
    assert len(pages) >= 6
    assert "read them back" in pages[-2]
    assert "nothing to write" in pages[-1]
    assert not any("Warning" in output.get("text", "") for output in outputs)
