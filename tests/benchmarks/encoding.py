"""Our hash table for a long column of mostly distinct values, beside Arrow's.

python -m tests.benchmarks.encoding
"""

import numpy as np
import pyarrow as pa

from cluedin_steward.columns.arrays import encode, joined
from cluedin_steward.columns.frames import TEXT
from tests.benchmarks.measure import seconds_of


def main():
    numbers = pa.array(np.random.default_rng(0).integers(0, 10**7, 10**6)).cast(TEXT)
    emails = joined("someone.", numbers, "@tern.example")
    ours = min(seconds_of(encode, emails)[0] for _ in range(3))
    arrows = min(seconds_of(emails.dictionary_encode)[0] for _ in range(3))
    print(f"A million emails: {ours:.3f} s, against Arrow's {arrows:.3f} s ({arrows / ours:.1f}x)")


if __name__ == "__main__":
    main()
