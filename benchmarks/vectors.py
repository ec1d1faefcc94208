"""How much of each live kernel's arithmetic is in vector instructions, on x86-64.

python -m benchmarks.vectors

It compiles afresh, as numba keeps no assembly for what it loads from its cache.
"""

import os
import re
import sys
import tempfile

import numpy as np

ARITHMETIC = r"(?m)^\s+v?(?:add|sub|mul|div|sqrt|min|max|fn?m(?:add|sub)\d*)"
PACKED = re.compile(rf"{ARITHMETIC}p[sd]\s|^\s+v?p(?:madd|dp|mul|add)\w+\s")
SCALAR = re.compile(rf"{ARITHMETIC}s[sd]\s")


def main():
    import livevc
    from livevc.native.compiling import Kernel

    livevc.Converter().process(np.ones(480, np.float32))
    for module in sorted(name for name in sys.modules if name.startswith("livevc.")):
        members = vars(sys.modules[module]).items()
        kernels = {name: each.callee for name, each in members if isinstance(each, Kernel)}
        for name, kernel in kernels.items():
            if kernel.__module__ == module and kernel.signatures:
                own = kernel.inspect_asm(kernel.signatures[0]).split(".Lfunc_end0")[0]
                packed, scalar = len(PACKED.findall(own)), len(SCALAR.findall(own))
                if packed + scalar:
                    print(f"{packed:5} vector {scalar:5} scalar  {module}.{name}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        main()
