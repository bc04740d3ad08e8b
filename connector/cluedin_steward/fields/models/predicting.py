"""Runs a model on a batch of texts, wherever the worker is."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from cluedin_steward.errors import InputError
from cluedin_steward.fields.models.batching import BatchSize
from cluedin_steward.fields.models.pinning import PinnedModel, download_folder, unavailable
from cluedin_steward.runtime.progress import log

Predict = Callable[[list[str], int], list[bytes]]
"""From texts and a batch size to the answers."""

# It shares the memory of the whole machine, of which this much is modest.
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
            read = load(model, device, download_folder(model.name, model.revision))
    except Exception as error:  # The loaders raise many kinds, which differ between their releases.
        raise unavailable(model.name, error) from error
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
