"""Processor instructions and bit tricks, mostly for use inside kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from cluedin_steward.runtime.compiled import kernel

# numba's own annotation counts the typing context as an argument that callers must pass.
_intrinsic: Callable[..., Callable[..., int]] = extending.intrinsic


@_intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """How many bits of a uint64 are set, as the processor's own instruction."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@_intrinsic
def prefetch(typing_context: Any, array: Any, place: Any) -> Any:
    """Start to bring an item of a flat array into the cache. A place past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        item = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading, keep_close, as_data = number(0), number(3), number(1)
        builder.call(instruction, [builder.bitcast(item, pointer), for_reading, keep_close, as_data])

    return types.void(array, types.int64), generate


@kernel
def mix(word: Any) -> np.uint64:
    """SplitMix64: every bit of the result depends on every bit of `word`, the same way on any machine."""
    mixed = np.uint64(word) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def scrambled(numbers: np.ndarray) -> NDArray[np.uint64]:
    """`mix` of each number, without a kernel. Stored samples depend on it, so it may never change."""
    bits = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits


@kernel
def lowest_bit(word: np.uint64) -> int:
    """The place of the lowest bit that is set."""
    return popcount(~word & (word - np.uint64(1)))
