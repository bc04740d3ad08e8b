"""How many texts a model reads at once on a device."""

from collections.abc import Callable
from typing import TypeVar

Answers = TypeVar("Answers")

_ON_A_CPU = 32
_LARGEST = 1024
_BYTES_FOR_A_TEXT = 64 * 2**20


class BatchSize:
    """The number of texts in a batch. It starts from a GPU's free memory, and halves when that runs out."""

    def __init__(self, free_bytes: int | None) -> None:
        """`free_bytes` is None for a CPU, which gains nothing from larger batches."""
        self.texts = min(max((free_bytes or 0) // _BYTES_FOR_A_TEXT, _ON_A_CPU), _LARGEST)

    def run(self, read: Callable[[int], Answers]) -> Answers:
        while True:
            try:
                return read(self.texts)
            except RuntimeError as error:  # Only CUDA has a class of its own for this.
                if self.texts == 1 or "out of memory" not in str(error):
                    raise
            self.texts //= 2
