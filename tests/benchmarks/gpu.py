"""The text models beside the plain library calls, on whatever device torch finds. Needs the models extra.

    python -m tests.benchmarks.gpu [COUNT [EMBEDDING_MODEL SENTIMENT_MODEL]]

The texts are distinct, and have 5 to 40 English words. Every model is loaded and warm before it is timed.
Our time includes writing each answer to an empty cache.
"""

import random
import sys
import tempfile

import numpy as np
import torch
from faker.providers.lorem.en_US import Provider
from huggingface_hub import constants
from sentence_transformers import SentenceTransformer
from transformers import pipeline

from cluedin_steward.columns.arrays import texts
from cluedin_steward.fields.models import apply_model, pin, predict
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.job.definition import Model
from cluedin_steward.runtime.workers import Threads
from tests.benchmarks.measure import seconds_of

LARGE_BATCH = 1024


def compare(model, reviews, plain):
    """Our field and the library's answers. `plain` takes the texts and a batch size."""
    field = FieldValues("review", "text", texts(reviews), np.arange(len(reviews), dtype=np.int32))
    predict(model, reviews[:LARGE_BATCH])
    plain(reviews[:LARGE_BATCH], 32)
    with tempfile.TemporaryDirectory() as constants.HF_ASSETS_CACHE:
        ours, found = seconds_of(apply_model, field, model, Threads())
        again, _ = seconds_of(apply_model, field, model, Threads())
    print(f"{model.task}: {ours:.1f} s, and {again:.1f} s from the cache")
    for size in (32, LARGE_BATCH):
        theirs, expected = seconds_of(plain, reviews, size)
        print(f"  the library in batches of {size}: {theirs:.1f} s, which is {theirs / ours:.2f} times ours")
    return found, expected


def main(count=100_000, embedding=None, sentiment=None):
    print(torch.cuda.get_device_name() if torch.cuda.is_available() else "No CUDA")
    draw = random.Random(0)
    reviews = [" ".join(draw.choices(Provider.word_list, k=draw.randint(5, 40))) for _ in range(int(count))]

    model = pin(Model(task="embedding", name=embedding))
    embedder = SentenceTransformer(model.name, revision=model.revision)
    found, vectors = compare(
        model, reviews, lambda part, size: embedder.encode(part, batch_size=size, normalize_embeddings=True)
    )
    print(f"  the vectors differ by at most {np.abs(found.vectors - vectors).max():.0e}")

    model = pin(Model(task="sentiment-analysis", name=sentiment))
    classifier = pipeline(model.task, model.name, revision=model.revision)
    found, answers = compare(model, reviews, lambda part, size: classifier(part, batch_size=size))
    labels = found.of_records(np.arange(len(reviews))).to_pylist()
    differing = sum(label != answer["label"] for label, answer in zip(labels, answers, strict=True))
    print(f"  {differing} labels differ")


if __name__ == "__main__":
    main(*sys.argv[1:])
