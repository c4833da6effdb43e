"""A scan of a server beside redis-cli --bigkeys, and of its RDB file beside redis-check-rdb."""

import gzip
import tarfile
import tempfile
from operator import itemgetter
from pathlib import Path

from data_sets import ALL_SPARSE, MIXED, print_fastest, send
from measure import Build, Options, print_header, print_row, run_benchmark, running


def measure_refusals(build: Build) -> None:
    print_header("file", "seconds until it is refused", "MB")
    start, zeros = gzip.compress(b"REDIS0009"), gzip.compress(bytes(1 << 24))
    terabytes = b"REDIS0009\0\1k\x81" + (1 << 42).to_bytes(8, "big")
    gigabytes = b"REDIS0009\0\1k\x81" + (1 << 32).to_bytes(8, "big")
    member = tarfile.TarInfo("dump.rdb")
    member.size = 1 << 34
    for what, content in [
        ("16 GiB of zeros, in gzip", start + zeros * 1024),
        ("the same, as one string", gzip.compress(gigabytes) + zeros * 1024),
        ("the same, as a file in a tar", gzip.compress(member.tobuf()) + zeros * 1024),
        ("a string of 4 TiB", terabytes),
    ]:
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(content)
            cost = build.cost("scan", file.name)
        if cost.output:
            raise SystemExit(f"{what} was not refused")
        print_row([what, f"{cost.seconds:.2f}", cost.megabytes])


def main(build: Build, _: Options) -> None:
    def measure(what: str, source: object, *yardstick: list[object], times: int = 1) -> None:
        command = build.command("scan", source, "--json", "-")
        print_fastest(what, itemgetter("hll_keys"), times, command, *yardstick)

    programs = build.installed("8.8.0")
    print_header(
        "data", "HyperLogLogs", "seconds", "yardstick, seconds", "ratio", "of CPU time", "MB"
    )
    with running(programs / "redis-server") as socket:
        dump = socket.with_name("dump.rdb")
        bigkeys: list[object] = [programs / "redis-cli", "-s", socket, "--bigkeys"]

        def measure_file(what: str, times: int = 7) -> None:
            send(programs, socket, "SAVE")
            measure(f"file: {what}", dump, [programs / "redis-check-rdb", dump], times=times)

        send(programs, socket, "EVAL", ALL_SPARSE, 0, 1, 1_000_000)
        measure_file("a million keys, all sparse")
        send(programs, socket, "FLUSHALL")
        send(programs, socket, "EVAL", MIXED, 0, 1, 1_000_000)
        measure_file("a million keys")
        measure("server: a million keys", f"unix://{socket}", bigkeys)
        send(programs, socket, "PFADD", "huge")
        send(programs, socket, "SETRANGE", "huge", 2**29 - 1, "x")
        measure_file("and a 512 MB string that starts as a value does")
        measure("server: the same", f"unix://{socket}")
        send(programs, socket, "DEL", "huge")
        send(programs, socket, "EVAL", MIXED, 0, 1_000_001, 10_000_000)
        measure_file("ten million keys", times=1)
        measure("server: ten million keys", f"unix://{socket}")
    print()
    measure_refusals(build)


if __name__ == "__main__":
    run_benchmark(main)
