"""How the time from source to first result grows with the size of a kernel, on the one driver that the loader shows."""

import argparse
import time
import uuid
from collections.abc import Callable

import numpy as np
from cl import Device

STATEMENTS: dict[str, Callable[[int], str]] = {
    "arithmetic": lambda k: f"v{k % 7} = (v{(k + 1) % 7} ^ v{(k + 3) % 7} >> {k % 13 + 1}) * {2 * k + 1}u;",
    "memory": lambda k: f"out[i + {k % 64 * 64}] = v{k % 7} += in[i + {k % 61}];",
    "branches": lambda k: f"if (v{k % 7} >> {k % 31} & 1) out[i] = v{(k + 1) % 7} += in[i + {k % 61}];",
    "barriers": lambda k: (f"s[i] = v{k % 7};", "barrier(1);", f"v{k % 7} += s[i ^ {k % 64}];", "barrier(1);")[k % 4],
}


def seconds(device: Device, statement: Callable[[int], str], count: int) -> float:
    variables = ", ".join(f"v{k} = in[i + {k}]" for k in range(7))
    body = "\n".join(map(statement, range(count)))
    source = f"""kernel void k(global uint *out, global const uint *in) {{ // {uuid.uuid4()}
        local uint s[64]; int i = get_local_id(0); uint {variables};
        {body}
        out[i] = v0 + v1 + v2 + v3 + v4 + v5 + v6; }}"""
    start = time.perf_counter()
    kernel = device.build(source, "k")
    device.bind(kernel, [np.zeros(4096, np.uint32), np.arange(128, dtype=np.uint32)])
    device.run(kernel, (64,), (64,))
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 5_000, 50_000])
    parser.add_argument("--kinds", nargs="+", choices=STATEMENTS, default=STATEMENTS)
    args = parser.parse_args()
    device = Device()
    seconds(device, STATEMENTS["memory"], 1)
    print(f"{'microseconds a statement':26}" + "".join(f"{size:10}" for size in args.sizes))
    for kind in args.kinds:
        costs = (seconds(device, STATEMENTS[kind], size) / size * 1e6 for size in args.sizes)
        print(f"{kind:26}" + "".join(f"{cost:10.0f}" for cost in costs), flush=True)


if __name__ == "__main__":
    main()
