"""The time and the memory that a capture adds to an audit, beside redis-cli --pipe."""

import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import Build, Options, print_header, print_ratio, run_benchmark, seconds_to_pipe

VERSIONS = ("7.2.8", "7.2.11")


def commands(count: int) -> Iterator[list[str]]:
    """A site's visitors: a few pages are hot, and most commands add one person."""
    chance = random.Random(1)
    for _ in range(count):
        page, kind = f"uv:{int(chance.paretovariate(0.5)) % 5000}", chance.random()
        person = f"user-{chance.randrange(10**7)}"
        if kind < 0.7:
            yield ["PFADD", page, person]
        elif kind < 0.72:
            yield ["PFCOUNT", page]
        elif kind < 0.721:
            yield ["PFMERGE", "uv:all", page]
        elif kind < 0.8:
            yield ["EXPIRE", page, "86400"]
        else:
            yield chance.choice([["GET", f"session:{page}"], ["SET", f"session:{page}", person]])


def write_capture(file: Path, count: int) -> None:
    with file.open("w") as capture:
        capture.write("OK\n")
        for words in commands(count):
            capture.write('1700000000.000001 [0 10.0.0.7:50412] "{}"\n'.format('" "'.join(words)))


def write_protocol(file: Path, count: int) -> None:
    with file.open("w", newline="") as wire:
        for words in commands(count):
            wire.write(f"*{len(words)}\r\n" + "".join(f"${len(w)}\r\n{w}\r\n" for w in words))


def main(build: Build, options: Options) -> None:
    def pipe(file: Path) -> float:
        return sum(seconds_to_pipe(at / "redis-server", at / "redis-cli", file) for at in programs)

    count, programs = options.commands, [build.installed(one) for one in VERSIONS]
    audit = ("audit", *(f"redis@{one}" for one in VERSIONS), "--json", "-")
    with tempfile.TemporaryDirectory() as folder:
        capture, wire = Path(folder, "capture"), Path(folder, "wire")
        write_capture(capture, count)
        write_protocol(wire, count)
        rounds = [
            (pipe(wire), build.cost(*audit), build.cost(*audit, "--workload", capture))
            for _ in range(3)
        ]
        write_capture(capture, 10 * count)
        tenfold = build.cost(*audit, "--workload", capture)
    for run, total in ((rounds[0][2], count), (tenfold, 10 * count)):
        report = json.loads(run.output)
        done = report["counts"]["workload_commands"]
        if report["verdict"]["workload"] != "unchanged" or done != total:
            raise SystemExit("the workload was not run in full")
    piped = min(one[0] for one in rounds)
    added = min(one[2].seconds for one in rounds) - min(one[1].seconds for one in rounds)
    megabytes = max(one[2].megabytes for one in rounds)
    print_header("what", "hllcheck", "yardstick", "ratio")
    what = f"seconds: added by {count:,} commands, redis-cli --pipe on both servers"
    print_ratio(what, added, piped)
    print_ratio(f"MB: {10 * count:,} commands, {count:,}", tenfold.megabytes, megabytes)


if __name__ == "__main__":
    run_benchmark(main, commands=(1_000_000, "in the capture; a second has ten times as many"))
