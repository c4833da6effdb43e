"""A comparison of two servers beside a scan of one, and its memory with ten million keys."""

from data_sets import ALL_SPARSE, MIXED, print_fastest, send
from measure import Build, Options, print_header, run_benchmark, running


def main(build: Build, _: Options) -> None:
    programs = build.installed("8.8.0")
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
            compare = build.command("compare", f"unix://{old}", f"unix://{new}", "--json", "-")
            scan = build.command("scan", f"unix://{old}")
            times, commands = (3, [compare, scan]) if keys == 1_000_000 else (1, [compare])
            print_fastest(what, lambda report: report["counts"]["identical"], times, *commands)


if __name__ == "__main__":
    run_benchmark(main)
