"""Puts a field's distinct values to its model, and makes the answers the field's own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import lengths, texts
from cluedin_steward.fields.models.answers import AnswerCache
from cluedin_steward.fields.models.pinning import PinnedModel
from cluedin_steward.fields.models.predicting import predict
from cluedin_steward.fields.values import FieldValues
from cluedin_steward.runtime.progress import track
from cluedin_steward.runtime.workers import Workers

# Progress shows, and answers are saved, after each part. A long run has parts that can fill a GPU.
_TEXTS_IN_A_PART, _MOST_TEXTS_IN_A_PART = 128, 4096
_PARTS_IN_A_LONG_RUN = 25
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
    kept = AnswerCache(model)
    is_new = np.ones(len(values), bool)
    for start in range(0, len(values), _TEXTS_IN_A_LOOK_UP):
        found = kept.look_up(values.slice(start, _TEXTS_IN_A_LOOK_UP).to_pylist())
        for at, answer in enumerate(found, start):
            if answer is not None:
                is_new[at] = False
                yield at, answer
    # Texts of like length share a batch, so that little of it is padding.
    by_length = np.argsort(lengths(values), kind="stable")
    new = by_length[is_new[by_length]]
    size = min(max(len(new) // _PARTS_IN_A_LONG_RUN, _TEXTS_IN_A_PART), _MOST_TEXTS_IN_A_PART)
    parts = [new[start : start + size] for start in range(0, len(new), size)]
    with track(label, len(new), "texts") as advance:
        outcomes = workers.map(predict, model, (values.take(part).to_pylist() for part in parts))
        for answers, part in zip(outcomes, parts, strict=True):
            kept.keep(values.take(part).to_pylist(), answers)
            advance(len(part))
            yield from zip(part.tolist(), answers, strict=True)
