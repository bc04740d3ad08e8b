"""Hands a file's bytes to Arrow's threaded readers."""

import pyarrow as pa


def arrow_copy(data: bytes, start: int = 0) -> pa.Buffer:
    """A copy in Arrow's own memory.

    A reader's thread may be the last to let go of its input. Releasing Python's bytes needs the GIL, and
    asking for that while Python exits aborts the process.
    """
    copy = pa.allocate_buffer(len(data) - start)
    with pa.FixedSizeBufferWriter(copy) as writer:
        writer.write(memoryview(data)[start:])
    return copy
