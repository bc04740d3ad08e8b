import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

import cluedin_steward as steward
from cluedin_steward.columns.frames import text_frame
from cluedin_steward.errors import InputError
from cluedin_steward.fields import models
from cluedin_steward.fields.preparation import prepare_fields
from cluedin_steward.job import Job
from cluedin_steward.runtime.workers import Threads
from tests.support.fields import per_record, prepared

needs_extra = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="needs the models extra")

TONE = {"model": {"task": "sentiment-analysis"}}
MEANING = {"model": {"task": "embedding"}}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"


class Watching(Threads):
    """Notes the texts that reach the model, and can be stopped as Ctrl-C would stop it."""

    def __init__(self, stops_after_one_part=False):
        super().__init__(1)
        self.texts, self.stops_after_one_part = [], stops_after_one_part

    def map(self, task, shared, parts):
        for part in parts:
            if task is models.predict:
                if self.texts and self.stops_after_one_part:
                    raise KeyboardInterrupt
                self.texts += part
            yield task(shared, part)


def run(field, values, workers=None):
    job = Job(fields={"value": field})
    return prepare_fields(text_frame({"value": values}), job, workers or Threads())["value"]


@needs_extra
def test_a_model_sees_each_distinct_text_once_with_its_case_and_punctuation(cache):
    workers = Watching()
    values = ["I don't  love it!", "I don&#39;t love it!", "I love it", None, "N/A", " "]
    field = run(TONE, values, workers)
    assert per_record(field) == ["NEGATIVE", "NEGATIVE", "POSITIVE", None, None, None]
    assert sorted(workers.texts) == ["I don't love it!", "I love it"]
    assert field.placeholders == {"N/A": 1}


@needs_extra
def test_long_text_is_truncated(cache):
    assert per_record(run(TONE, ["It is wonderful. " * 5000])) == ["POSITIVE"]


@needs_extra
def test_a_label_keeps_opposite_opinions_apart(cache):
    job = {
        "fields": {"text": {}, "tone": {"column": "text", **TONE}},
        "rules": [{"name": "alike", "all": [{"field": "text", "compare": "tokens", "at_least": 0.5}]}],
        "keep_apart": ["tone"],
    }
    records = text_frame({"id": ["a", "b", "c"], "text": ["I love it", "I hate it", "I love it!"]})
    assert sorted(steward.match(records, job).groups["id"]) == ["a", "c"]


@needs_extra
def test_embeddings_find_the_same_thing_in_other_words(cache):
    values = [
        "The parcel never arrived",
        "My package was not delivered",
        "Please change my password",
        "今日は雨が降っています",
        "新しい車を買いました",
    ]
    vectors = run(MEANING, values).vectors
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.argwhere(np.triu(vectors @ vectors.T, 1) > 0.55).tolist() == [[0, 1]]
    workers = Watching()
    assert np.array_equal(run(MEANING, values[::-1], workers).vectors, vectors[::-1])
    assert not workers.texts


@needs_extra
def test_a_stopped_run_resumes(cache):
    values = [f"{word} film {number}" for number in range(100) for word in ("a wonderful", "a dreadful")]
    stopped, resumed = Watching(stops_after_one_part=True), Watching()
    with pytest.raises(KeyboardInterrupt):
        run(TONE, values, stopped)
    assert per_record(run(TONE, values, resumed)) == ["POSITIVE", "NEGATIVE"] * 100
    assert stopped.texts and sorted(stopped.texts + resumed.texts) == sorted(values)
    assert not any(b"dreadful" in path.read_bytes() for path in cache.rglob("*.sqlite"))


@needs_extra
def test_a_broken_or_unwritable_cache_does_not_fail_the_run(cache, caplog, monkeypatch):
    run(TONE, ["good"])
    (file,) = cache.rglob("*.sqlite")
    file.write_text("not a database" * 100)
    assert per_record(run(TONE, ["good"])) == ["POSITIVE"]
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(file / "below a file"))
    assert per_record(run(TONE, ["good"])) == ["POSITIVE"]
    assert caplog.text.count("not being kept") == 2


@needs_extra
def test_a_column_without_text_needs_no_model(cache):
    workers = Watching()
    assert per_record(run(TONE, [None, "N/A"], workers)) == [None, None]
    assert len(run(MEANING, [None], workers).vectors) == 0
    assert not workers.texts


@needs_extra
def test_a_branch_is_pinned_to_its_commit(caplog):
    job = Job(fields={"value": {"model": {"task": "sentiment-analysis", "revision": "main"}}})
    revision = models.pin(job.fields["value"].model).revision
    assert len(revision) == 40
    assert f"revision: {revision}" in caplog.text


@needs_extra
def test_a_folder_that_holds_no_model_is_a_clear_error(cache, tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        run({"model": {"task": "text-classification", "name": str(tmp_path)}}, ["good"])


@needs_extra
def test_a_model_that_cannot_classify_is_refused(cache):
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    with pytest.raises(InputError, match="not trained to classify"):
        run({"model": {"task": "text-classification", "name": name}}, ["good"])


def test_a_task_without_labels_or_vectors_is_refused():
    with pytest.raises(InputError, match="neither a label nor a vector"):
        prepared({"value": ["a"]}, fields={"value": {"model": {"task": "summarization", "name": "any"}}})


def test_a_missing_extra_is_exit_2_with_the_install_command(tmp_path):
    (tmp_path / "in.csv").write_text("text\ngood\n")
    (tmp_path / "job.yaml").write_text("fields:\n  text: {model: {task: embedding}}\n")
    without_torch = "import sys; sys.modules['torch'] = None; from cluedin_steward.cli import main; main()"
    command = [
        sys.executable,
        "-c",
        without_torch,
        "prepare",
        "in.csv",
        "--job",
        "job.yaml",
        "--out",
        "o.csv",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install 'cluedin-steward[models]'" in done.stderr


def fits_up_to(most):
    def read(size):
        if size > most:
            raise RuntimeError("CUDA out of memory")
        return size

    return read


def test_the_batch_size_follows_the_free_memory():
    assert [models.BatchSize(free).texts for free in (None, 2**30, 16 * 2**30, 2**40)] == [32, 32, 256, 1024]


def test_a_batch_size_that_does_not_fit_is_halved_and_stays_so():
    size = models.BatchSize(2**40)
    assert [size.run(fits_up_to(300)), size.run(fits_up_to(5000))] == [256, 256]
    with pytest.raises(RuntimeError, match="out of memory"):
        size.run(fits_up_to(0))
