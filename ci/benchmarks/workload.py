"""The time and the memory that a capture adds to an audit, beside redis-cli --pipe."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import HLLCHECK, cost_of, installed, print_header, print_row, running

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


def seconds_to_pipe(file: Path) -> float:
    seconds = 0.0
    for programs in map(installed, VERSIONS):
        with running(programs / "redis-server") as socket, file.open("rb") as stream:
            start = time.monotonic()
            command = [str(programs / "redis-cli"), "-s", str(socket), "--pipe"]
            subprocess.run(command, stdin=stream, capture_output=True, check=True)
            seconds += time.monotonic() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=int, default=1_000_000)
    count = parser.parse_args().commands
    audit = (HLLCHECK, "audit", *(f"redis@{one}" for one in VERSIONS), "-q", "--json", "-")
    with tempfile.TemporaryDirectory() as folder:
        capture, wire = Path(folder, "capture"), Path(folder, "wire")
        write_capture(capture, count)
        write_protocol(wire, count)
        rounds = [
            (seconds_to_pipe(wire), cost_of(*audit), cost_of(*audit, "--workload", capture))
            for _ in range(3)
        ]
        write_capture(capture, 10 * count)
        tenfold = cost_of(*audit, "--workload", capture)
    for run, total in ((rounds[0][2], count), (tenfold, 10 * count)):
        report = json.loads(run.output)
        if (report["verdict"]["workload"], report["counts"]["workload_commands"]) != (
            "unchanged",
            total,
        ):
            raise SystemExit("the workload was not run in full")
    piped = min(one[0] for one in rounds)
    added = min(one[2].seconds for one in rounds) - min(one[1].seconds for one in rounds)
    megabytes = max(one[2].megabytes for one in rounds)
    print_header("what", "hllcheck", "yardstick", "ratio")
    for what, ours, yardstick in [
        (f"seconds: added by {count:,} commands, redis-cli --pipe on both servers", added, piped),
        (f"MB: {10 * count:,} commands, {count:,}", tenfold.megabytes, megabytes),
    ]:
        print_row([what, f"{ours:,.1f}", f"{yardstick:,.1f}", f"{ours / yardstick:.2f}"])


if __name__ == "__main__":
    main()
