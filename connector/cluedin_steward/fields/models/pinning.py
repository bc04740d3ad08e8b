"""Settles exactly which model a field means, once, so that every worker and the cache agree on it."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from cluedin_steward.errors import InputError, nearest_hint
from cluedin_steward.job.definition import Model
from cluedin_steward.runtime.progress import log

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


def download_folder(name: str, revision: str | None) -> str | None:
    """None for Hugging Face's own folder, or a temporary one if that lacks the model and is read-only."""
    from huggingface_hub import constants, try_to_load_from_cache

    usual = Path(constants.HF_HUB_CACHE)
    nearest = next(folder for folder in (usual, *usual.absolute().parents) if os.path.exists(folder))  # noqa: PTH110
    if Path(name).is_dir() or (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return None
    is_there = isinstance(try_to_load_from_cache(name, "config.json", revision=revision), str)
    return None if is_there else _temporary_folder().name


def unavailable(name: str, error: Exception) -> InputError:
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
            name, "config.json", revision=revision, cache_dir=download_folder(name, revision)
        )
    except Exception as error:  # The hub's client raises many kinds, which differ between its releases.
        raise unavailable(name, error) from error
    return Path(path).parent.name


def _digest_of(folder: Path) -> str:
    files = sorted((str(path), path.stat()) for path in folder.rglob("*") if path.is_file())
    listing = [(path, status.st_size, status.st_mtime_ns) for path, status in files]
    return hashlib.sha256(repr(listing).encode()).hexdigest()


@cache
def _temporary_folder() -> "TemporaryDirectory[str]":
    return TemporaryDirectory(prefix="steward-models-")
