import pytest

from cluedin_steward.errors import JobError
from cluedin_steward.job import load_job
from tests.support.inputs import saved

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))

CASES = {
    "tab": ("name: x\nfields:\n\ta:\n\tb:\n", r"yaml:3: .*tab.*\n.*yaml:4: .*tab"),
    "bracket": ("name: x\nkeep_apart: [a, b\nfields: {}\n", r"yaml:2: .*Close the bracket"),
    "quote": ("fields: {}\nname: 'x\nrules: []\n", r"yaml:2: .*Close the quotes"),
    "backslash": ('name: x\ndecisions: "C:\\data\\d.csv"\n', r"yaml:2: .*single quotes"),
    "star": ("source:\n  query: *\n", r"yaml:2: .*starts with \* in quotes"),
    "indent": ("fields:\n    a: {}\n  b: {}\n", r"yaml:3: .*Line up"),
    "two documents": ("name: a\n---\nname: b\n", r"yaml:3: A second YAML document"),
    "tag": ("name: !!python/name:os.getcwd x\n", r"yaml:1: The YAML tag"),
    "nested duplicate": (
        "fields:\n  a: {}\n  a: {}\n",
        r"yaml:3: Duplicate key 'a', first written on line 2",
    ),
    "control character": ("name: é\nrules: \x01\n", r"yaml:2: .*control character"),
    "empty": ("# nothing\n", "The job is empty"),
    "large": ("# padding\n" * 200_000, "over 1,000,000 bytes"),
    "deep": ("a: " + "[" * 100_000, "more than 20 levels"),
    "alias loop": ("fields: &a {b: *a}\n", "more than 20 levels"),
    "merge loop": ("fields: &a {<<: *a}\n", "more than 20 levels"),
    "one long value, often": (f"name: &a {'x' * 400_000}\nkeep_apart: [{'*a, ' * 40_000}]", "2,000,000 char"),
    "one long key, often": (f"name: &a {'x' * 400_000}\nrules: [{'{*a : 1}, ' * 9_000}]", "2,000,000 char"),
    "alias bomb": (ALIAS_BOMB, "more than 50,000 values"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_that_is_not_a_job_names_the_cause(tmp_path, case):
    text, message = CASES[case]
    with pytest.raises(JobError, match=message):
        load_job(saved(tmp_path, "job.yaml", text))


def test_a_json_job_has_lines_too(tmp_path):
    with pytest.raises(JobError, match=r"job.json:3: Unknown key 'nmae'"):
        load_job(saved(tmp_path, "job.json", '{\n\t"fields": {},\n\t"nmae": "x"\n}'))
