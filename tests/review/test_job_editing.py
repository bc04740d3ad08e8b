import json

import pytest

import cluedin_steward as steward
from cluedin_steward.review.job_editing import save_into_job

SCORE = {"score": {"match": 0.9, "prior": -7.5, "waive": ["twins"]}}
TOP = "# Our customers\nname: people   # as in CluedIn\nfields:\n  name: {type: person_name}  # første\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "job.yaml"


def test_only_the_values_that_change_are_rewritten_and_the_old_file_is_kept(path):
    score = "score:\n    # Agreed with sales\n    match: 0.90 # strict\n"
    score += "    review: 0.3  # low\n    prior: -3 # old\n"
    end = "\n# The end\nmax_group_size: 50"
    path.write_text(TOP + score + end, encoding="utf-8")
    copy = save_into_job(path, SCORE)
    assert copy.read_text(encoding="utf-8") == TOP + score + end
    assert path.read_text(encoding="utf-8") == (
        f"{TOP}# low\nscore:\n    # Agreed with sales\n    match: 0.90 # strict\n    prior: -7.5 # old\n"
        f"    waive: [twins]\n{end}\n"
    )
    assert save_into_job(path, SCORE) != copy


@pytest.mark.parametrize(
    "text",
    [
        TOP,
        TOP.replace(": ", ":\xa0"),
        f"---\n{TOP}...\n",
        f"score: {{}}  # later\n{TOP}",
        f"{TOP}score: {{match: 0.5,\n  review: 0.4}}\n# last words",
        f"{TOP}score: {{  # ours\n  # agreed\n  match: 0.5,  # strict\n  review: 0.4  # low\n}}  # end\n",
        f"{TOP}score: {{\n  # none yet\n}}\nkeep_apart: [name]",
        "{fields: {name: {}},  # one\n score: {}}",
        "  name: indented\n  score:\n  fields: {name: {missing: [NULL, NO, 007]}}",
        f"{TOP}score:\n  waive:\n  - branches\n  - relatives\n",
        f"{TOP}source:\n  query: >\n    a\n    b\n\n",
        json.dumps({"fields": {"name": {}}}),
        json.dumps({"score": {"match": 0.5}, "fields": {"name": {}}}, indent=2),
    ],
)
def test_a_job_in_any_layout_keeps_its_meaning_and_comments(path, text):
    path.write_text(text, encoding="utf-8")
    before = steward.load_job(path)
    save_into_job(path, SCORE)
    assert steward.load_job(path) == before.model_copy(update={"score": steward.load_job(SCORE).score})
    comments = [line[line.index("#") :] for line in text.splitlines() if "#" in line]
    assert [comment for comment in comments if comment not in path.read_text(encoding="utf-8")] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_the_file_keeps_its_encoding_line_ends_and_links(path, tmp_path, encoding):
    saved = TOP.replace("\n", "\r\n").encode(encoding)
    path.write_bytes(saved)
    (tmp_path / "link.yaml").symlink_to(path)
    save_into_job(tmp_path / "link.yaml", SCORE)
    assert path.read_bytes().startswith(saved)
    assert path.read_bytes().decode(encoding).endswith("waive: [twins]\r\n")


def test_an_edit_that_would_change_something_else_is_refused(path, tmp_path):
    text = f"{TOP}score:\n  match: &level 0.5\npublish:\n  max_removed: *level\n"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(steward.InputError, match="as it was"):
        save_into_job(path, SCORE)
    assert path.read_text(encoding="utf-8") == text
    assert list(tmp_path.iterdir()) == [path]
