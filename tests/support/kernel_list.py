"""Lists the kernels of a scored run. To renew precompiling.json after a change to one of them:

python -m tests.support.kernel_list > connector/cluedin_steward/runtime/precompiling.json
"""

import json

from numba import types
from numba.core.registry import CPUDispatcher

import cluedin_steward as steward
from cluedin_steward.runtime import precompiling
from cluedin_steward.runtime.compiled import dispatchers
from cluedin_steward.simulator.made_up import customers


def described(kind):
    if isinstance(kind, types.BaseTuple):
        own = getattr(kind, "instance_class", tuple)
        return [f"{own.__module__}.{own.__name__}", *map(described, kind)]
    if isinstance(kind, types.Array):
        return f"{described(kind.dtype)} {kind.ndim} {kind.layout}" + " read-only" * (not kind.mutable)
    return "boolean" if kind == types.boolean else str(kind)


def main():
    used, plain_compile = {}, CPUDispatcher.compile

    def watched(dispatcher, signature):
        name = f"{dispatcher.py_func.__module__}.{dispatcher.py_func.__name__}"
        if dispatchers.get(name) is dispatcher:
            used.setdefault(name, set()).add(json.dumps(list(map(described, signature))))
        return plain_compile(dispatcher, signature)

    CPUDispatcher.compile = watched
    precompiling.start_helpers = lambda: None
    steward.match(customers(2000)[0])
    lines = (f'"{name}": [{", ".join(sorted(signatures))}]' for name, signatures in used.items())
    print("{", ",\n".join(lines), "}", sep="\n")


if __name__ == "__main__":
    main()
