"""Text models, whose labels or embeddings become a field's values.

`pin` fixes a model's revision, and `apply_model` runs it over a field's distinct values. What a model gives
for one text, a label or a vector, is called its answer. Answers are cached on disk.
"""

import hashlib
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import lengths, texts
from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job.definition import Model
from cluedin_steward.runtime.progress import log, track
from cluedin_steward.runtime.workers import Workers

EMBEDDING = "embedding"
_TASKS = (EMBEDDING, "sentiment-analysis", "text-classification")
_DEFAULTS = {
    "sentiment-analysis": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    EMBEDDING: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
_COMMITS = {
    _DEFAULTS["sentiment-analysis"]: "714eb0fa89d2f80546fda750413ed43d93601a13",
    _DEFAULTS[EMBEDDING]: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


@dataclass(frozen=True)
class PinnedModel:
    task: str
    name: str
    revision: str
    """A commit or, for a folder, a digest of its files' names, sizes and times."""

    @property
    def gives_vectors(self) -> bool:
        return self.task == EMBEDDING


def pin(model: Model) -> PinnedModel:
    """The job's model at one exact revision, so that all workers and the cache mean the same model."""
    if model.task not in _TASKS:
        raise InputError(
            f"The task '{model.task}' gives neither a label nor a vector to compare. "
            f"{nearest_hint(model.task, _TASKS)}"
        )
    _require_extra(model.task)
    name = model.name or _DEFAULTS[model.task]
    if (folder := Path(name).expanduser()).is_dir():
        return PinnedModel(model.task, str(folder.resolve()), _digest_of(folder))
    revision = model.revision or _COMMITS.get(name)
    if not re.fullmatch("[0-9a-f]{40}", revision or ""):
        revision = _commit_of(name, revision)
        log.warning(
            "The model %s can change between runs. To keep this one, set `revision: %s`.", name, revision
        )
    return PinnedModel(model.task, name, str(revision))


def _download_folder(name: str, revision: str | None) -> str | None:
    """Where to download to: None for the usual cache, or a temporary folder if that cannot take the model."""
    from huggingface_hub import constants, try_to_load_from_cache

    usual = Path(constants.HF_HUB_CACHE)
    nearest = next(folder for folder in (usual, *usual.absolute().parents) if os.path.exists(folder))  # noqa: PTH110
    if Path(name).is_dir() or (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return None
    is_there = isinstance(try_to_load_from_cache(name, "config.json", revision=revision), str)
    return None if is_there else _temporary_folder().name


def _unavailable(name: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0]
    return InputError(
        f"The model '{name}' could not be loaded: {cause}\n"
        "Check its name and revision, and that huggingface.co can be reached; or save the model in a folder "
        "and give that as `name`. Models that bring their own code are not run."
    )


def _require_extra(task: str) -> None:
    needed = (
        ("torch", "transformers", "sentence_transformers") if task == EMBEDDING else ("torch", "transformers")
    )
    if not all(map(find_spec, needed)):
        raise InputError(
            "A field with a `model` needs the models extra: pip install 'cluedin-steward[models]'"
        )


def _commit_of(name: str, revision: str | None) -> str:
    from huggingface_hub import hf_hub_download

    try:
        path = hf_hub_download(
            name, "config.json", revision=revision, cache_dir=_download_folder(name, revision)
        )
    except Exception as error:  # The hub's client raises many kinds, which differ between its releases.
        raise _unavailable(name, error) from error
    return Path(path).parent.name


def _digest_of(folder: Path) -> str:
    files = sorted((str(path), path.stat()) for path in folder.rglob("*") if path.is_file())
    listing = [(path, status.st_size, status.st_mtime_ns) for path, status in files]
    return hashlib.sha256(repr(listing).encode()).hexdigest()


@cache
def _temporary_folder() -> "TemporaryDirectory[str]":
    return TemporaryDirectory(prefix="steward-models-")


# Runs a model over a field's distinct values.


# Progress is shown, and answers are saved, after each part. So a run is cut into about 25 parts, each of
# at least a few batches on a CPU and at most a few of the largest on a GPU.
_FEWEST_TEXTS_IN_A_PART, _MOST_TEXTS_IN_A_PART = 128, 4096
_PARTS_IN_A_LONG_RUN = 25
# The cache is read in slices, so that a large column's texts and answers are never all in Python at once.
_TEXTS_IN_A_LOOK_UP = 10_000
# Far more than a model reads. The tokenizer cuts to the model's own limit, but only after reading it all.
_LONGEST_TEXT = 20_000


def apply_model(field: FieldValues, model: PinnedModel, workers: Workers) -> FieldValues:
    values = pc.utf8_slice_codeunits(field.values, 0, _LONGEST_TEXT)
    answers = _answers(values, model, workers, f"Running the model of '{field.name}'")
    if not model.gives_vectors:
        labels = texts(answer.decode() for _, answer in sorted(answers))
        return in_alphabetical_order(field.with_values(labels))
    vectors = np.zeros((len(values), 0), np.float32)
    for at, answer in answers:
        vector = np.frombuffer(answer, "<f4")
        if not vectors.size:
            vectors = np.zeros((len(values), len(vector)), np.float32)
        vectors[at] = vector
    return replace(field, vectors=vectors)


def in_alphabetical_order(field: FieldValues) -> FieldValues:
    """The labels in alphabetical order, so that they have the same order in any part of a table."""
    return field.in_order(pc.sort_indices(field.values).to_numpy())


def _answers(
    values: pa.Array, model: PinnedModel, workers: Workers, label: str
) -> Iterator[tuple[int, bytes]]:
    """Each value's place and answer, in any order."""
    saved = AnswerCache(model)
    is_new = np.ones(len(values), bool)
    for start in range(0, len(values), _TEXTS_IN_A_LOOK_UP):
        found = saved.look_up(values.slice(start, _TEXTS_IN_A_LOOK_UP).to_pylist())
        for at, answer in enumerate(found, start):
            if answer is not None:
                is_new[at] = False
                yield at, answer
    # Texts of like length share a batch, so that little of it is padding.
    by_length = np.argsort(lengths(values), kind="stable")
    new = by_length[is_new[by_length]]
    size = min(max(len(new) // _PARTS_IN_A_LONG_RUN, _FEWEST_TEXTS_IN_A_PART), _MOST_TEXTS_IN_A_PART)
    parts = [new[start : start + size] for start in range(0, len(new), size)]
    with track(label, len(new), "texts") as advance:
        outcomes = workers.map(predict, model, (values.take(part).to_pylist() for part in parts))
        for answers, part in zip(outcomes, parts, strict=True):
            saved.keep(values.take(part).to_pylist(), answers)
            advance(len(part))
            yield from zip(part.tolist(), answers, strict=True)


# Keeps a model's answers on disk, by a hash of the text, so that no text is run twice.


# Another run locks the file only while it saves one part.
_SECONDS_TO_WAIT_FOR_ANOTHER_RUN = 30


class AnswerCache:
    """A model's saved answers. If the cache cannot be read or written, the run goes on without it."""

    def __init__(self, model: PinnedModel) -> None:
        from huggingface_hub import constants

        digest = _hash(f"{model.task}\n{model.name}\n{model.revision}").hex()
        self._path = Path(constants.HF_ASSETS_CACHE) / "cluedin-steward" / f"{digest}.sqlite"
        self._is_usable = True

    def look_up(self, texts: list[str]) -> list[bytes | None]:
        found: list[bytes | None] = [None] * len(texts)
        if self._is_usable:
            with self._failing_softly(), self._transaction() as database:
                for at, text in enumerate(texts):
                    row = database.execute("SELECT answer FROM answers WHERE text_hash = ?", (_hash(text),))
                    (found[at],) = row.fetchone() or (None,)
        return found

    def keep(self, texts: list[str], answers: list[bytes]) -> None:
        if self._is_usable:
            with self._failing_softly(), self._transaction() as database:
                rows = zip(map(_hash, texts), answers, strict=True)
                database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            closing(sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT_FOR_ANOTHER_RUN)) as database,
            database,
        ):
            database.execute("CREATE TABLE IF NOT EXISTS answers (text_hash BLOB PRIMARY KEY, answer BLOB)")
            yield database

    @contextmanager
    def _failing_softly(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._is_usable = False
            log.warning(
                "The model's answers are not being kept in %s (%s), so the next run works them out again. "
                "Delete that file, or set HF_ASSETS_CACHE to a folder that can be written.",
                self._path,
                error,
            )


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


# How many texts a model reads at once on a device.


Answers = TypeVar("Answers")

# The batch size of sentence-transformers itself.
_SMALLEST_BATCH = 32
# The largest that the GPU benchmark measures.
_LARGEST_BATCH = 1024
# A first guess at the GPU memory for one long text. If it is too low, the batch is halved.
_BYTES_FOR_A_TEXT = 64 * 2**20


class BatchSize:
    """The number of texts in a batch. It starts from a GPU's free memory, and halves when that runs out."""

    def __init__(self, free_bytes: int | None) -> None:
        """`free_bytes` is None for a CPU, which gains nothing from larger batches."""
        self.texts = min(max((free_bytes or 0) // _BYTES_FOR_A_TEXT, _SMALLEST_BATCH), _LARGEST_BATCH)

    def run(self, read: Callable[[int], Answers]) -> Answers:
        """Call `read` with the batch size, and again with half of it for as long as memory runs out."""
        while True:
            try:
                return read(self.texts)
            except RuntimeError as error:  # Only CUDA has a class of its own for this.
                if self.texts == 1 or "out of memory" not in str(error):
                    raise
            self.texts //= 2


# Runs a model on a batch of texts, wherever the worker is.


Predict = Callable[[list[str], int], list[bytes]]
"""From texts and a batch size to the answers."""

# Apple's GPU has no memory of its own, so it is given a modest share of the machine's.
_BYTES_ON_APPLES_GPU = 4 * 2**30
# A process holds one copy of a model. Its tokenizer is not thread-safe, and torch uses every core anyway.
_one_at_a_time = threading.Lock()


def predict(model: PinnedModel, texts: list[str]) -> list[bytes]:
    """For each text, its label in UTF-8 or its unit vector in little-endian float32."""
    with _one_at_a_time:
        read, batch_size = _load(model)
        return batch_size.run(partial(read, texts))


@lru_cache(maxsize=2)
def _load(model: PinnedModel) -> tuple[Predict, BatchSize]:
    import torch
    from transformers.utils import is_torch_available

    if not is_torch_available():
        raise InputError(
            f"The installed transformers does not work with torch {torch.__version__}. To keep this torch, "
            'run: pip install "transformers<5" "sentence-transformers<6". Or upgrade torch.'
        )
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    log.info("Loading the model %s on the %s", model.name, "CPU" if device == "cpu" else "GPU")
    try:
        with _without_progress_bars():
            load = _load_embedder if model.gives_vectors else _load_classifier
            read = load(model, device, _download_folder(model.name, model.revision))
    except Exception as error:  # The loaders raise many kinds, which differ between their releases.
        raise _unavailable(model.name, error) from error
    return read, BatchSize(_free_bytes(device))


def _free_bytes(device: str) -> int | None:
    import torch

    if device == "mps":
        return _BYTES_ON_APPLES_GPU
    return torch.cuda.mem_get_info()[0] if device == "cuda" else None


def _load_embedder(model: PinnedModel, device: str, folder: str | None) -> Predict:
    from sentence_transformers import SentenceTransformer

    embedder = SentenceTransformer(
        model.name, revision=model.revision, device=device, cache_folder=folder, trust_remote_code=False
    )

    def embed(texts: list[str], batch_size: int) -> list[bytes]:
        vectors = embedder.encode(
            texts, batch_size=batch_size, normalize_embeddings=True, show_progress_bar=False
        )
        return [vector.astype("<f4").tobytes() for vector in vectors]

    return embed


def _load_classifier(model: PinnedModel, device: str, folder: str | None) -> Predict:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    source: dict[str, Any] = {"revision": model.revision, "cache_dir": folder, "trust_remote_code": False}
    network, loading = AutoModelForSequenceClassification.from_pretrained(
        model.name, output_loading_info=True, **source
    )
    if loading["missing_keys"]:
        raise ValueError("it was not trained to classify, so its labels would be random.")
    tokenizer = AutoTokenizer.from_pretrained(model.name, **source)
    network.to(device)
    # Some tokenizers state no limit, and RoBERTa's family keeps two positions for itself.
    longest = min(tokenizer.model_max_length, getattr(network.config, "max_position_embeddings", 514) - 2)

    def classify(texts: list[str], batch_size: int) -> list[bytes]:
        # Not transformers' pipeline, which handles each text by itself and so leaves a GPU idle.
        numbers: list[int] = []
        for start in range(0, len(texts), batch_size):
            batch = texts[start : start + batch_size]
            tokens = tokenizer(batch, padding=True, truncation=True, max_length=longest, return_tensors="pt")
            with torch.inference_mode():
                numbers += network(**tokens.to(device)).logits.argmax(-1).tolist()
        return [network.config.id2label[number].encode() for number in numbers]

    return classify


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    were_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if were_shown:
            logging.enable_progress_bar()
