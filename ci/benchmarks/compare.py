"""A comparison of two servers beside a scan of one, and its memory with ten million keys."""

import json

from data_sets import ALL_SPARSE, MIXED, fastest_in_turns, send
from measure import HLLCHECK, cost_of, installed, print_header, print_row, running


def main() -> None:
    programs = installed("8.8.0")
    print_header(
        "data", "HyperLogLogs", "seconds", "one scan, seconds", "ratio", "of CPU time", "MB"
    )
    with running(programs / "redis-server") as old, running(programs / "redis-server") as new:
        for what, fill, keys in [
            ("a million keys", MIXED, 1_000_000),
            ("a million keys, all sparse", ALL_SPARSE, 1_000_000),
            ("ten million keys, all sparse", ALL_SPARSE, 10_000_000),
        ]:
            for socket in (old, new):
                send(programs, socket, "FLUSHALL")
                send(programs, socket, "EVAL", fill, 0, 1, keys)
            command = [HLLCHECK, "compare", f"unix://{old}", f"unix://{new}", "-q", "--json", "-"]
            figures = ["", "", ""]
            if keys == 1_000_000:
                ours, scan = fastest_in_turns(3, command, [HLLCHECK, "scan", f"unix://{old}", "-q"])
                ratios = ours.seconds / scan.seconds, ours.cpu / scan.cpu
                figures = [f"{figure:.2f}" for figure in (scan.seconds, *ratios)]
            else:
                ours = cost_of(*command)
            identical = json.loads(ours.output)["counts"]["identical"]
            print_row([what, identical, f"{ours.seconds:.1f}", *figures, ours.megabytes])


if __name__ == "__main__":
    main()
