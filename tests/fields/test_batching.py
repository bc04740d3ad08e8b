import pytest

from cluedin_steward.fields.models import BatchSize


def fits_up_to(most):
    def read(size):
        if size > most:
            raise RuntimeError("CUDA out of memory")
        return size

    return read


def test_the_size_follows_the_free_memory():
    assert [BatchSize(free).texts for free in (None, 2**30, 16 * 2**30, 2**40)] == [32, 32, 256, 1024]


def test_a_size_that_does_not_fit_is_halved_and_stays_so():
    size = BatchSize(2**40)
    assert [size.run(fits_up_to(300)), size.run(fits_up_to(5000))] == [256, 256]
    with pytest.raises(RuntimeError, match="out of memory"):
        size.run(fits_up_to(0))
