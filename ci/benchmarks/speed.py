"""An audit's speed and memory, each beside a yardstick from the same run."""

import argparse
import hashlib
import json
import shlex
import subprocess
import sys
import tempfile
import time
from operator import attrgetter
from pathlib import Path

from measure import HLLCHECK, ROOT, Cost, cost_of, installed, print_header, print_row, running
from redis_tree import RedisTree

DEFAULT_CASES = 6000
CANDIDATES = ("7.2.11", "7.4.7", "8.8.0")
DENSE = "x'48594c4c000000000000000000000080'+x'{}'*4096"


def audit(first: object, second: object, cases: int = DEFAULT_CASES) -> Cost:
    return cost_of(HLLCHECK, "audit", first, second, "--cases", cases, "-q", "--json", "-")


def recorded_streams(server: Path, cases: int, folder: Path) -> dict[bytes, Path]:
    """What each of FROM's servers is sent in an audit, by its digest."""
    folder.mkdir()
    recorder = [sys.executable, "-S", str(Path(__file__).with_name("recorder.py")), str(server)]
    target = "cmd:" + shlex.join([*recorder, "{socket}", str(folder)])
    # The sandbox would not let the recorder write to that folder.
    cost_of(HLLCHECK, "audit", target, server, "--cases", cases, "--unsafe", "-q", "--json", "-")
    return {hashlib.sha256(file.read_bytes()).digest(): file for file in folder.iterdir()}


def seconds_to_pipe(server: Path, client: Path, cases: int) -> float:
    """For the random cases alone, on one server. A stream may hold fixed cases too."""
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        fixed = recorded_streams(server, 0, Path(folder) / "fixed")
        whole = recorded_streams(server, cases, Path(folder) / "whole")
        for digest in fixed.keys() ^ whole.keys():
            file, sign = (whole[digest], 1) if digest in whole else (fixed[digest], -1)
            if file.stat().st_size > 100_000:
                with running(server) as socket, file.open("rb") as stream:
                    start = time.monotonic()
                    command = [str(client), "-s", str(socket), "--pipe"]
                    subprocess.run(command, stdin=stream, capture_output=True, check=False)
                    seconds += sign * (time.monotonic() - start)
    return seconds


def dense_run(server: str) -> Cost:
    steps = [f"SET a {DENSE.format('813010')}", f"SET b {DENSE.format('455114')}"]
    for index in range(2000):
        steps += [f"PFADD a element({index},9)", "PFMERGE d a b", "PFCOUNT d", "PFCOUNT a b"]
    with tempfile.NamedTemporaryFile("w") as case:
        print(*steps, sep="\n", file=case, flush=True)
        return cost_of(HLLCHECK, "replay", case.name, server, "--profile", "ertl-2025", "-q")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "build/mutation")
    tree = RedisTree(parser.parse_args().work)
    server, newest = tree.unchanged, installed("8.8.0")
    print_header("what", "hllcheck", "yardstick", "ratio")

    def compare(what: str, ours: float, yardstick: float) -> None:
        print_row([what, f"{ours:,.1f}", f"{yardstick:,.1f}", f"{ours / yardstick:.2f}"])

    tree.build(tree.original)
    start = time.monotonic()
    if not tree.passes_its_own_tests():
        raise SystemExit("Redis fails its own tests")
    own_tests = time.monotonic() - start
    default = min((audit(server, server) for _ in range(3)), key=attrgetter("seconds"))
    fixed, tenfold = (audit(server, server, n * DEFAULT_CASES) for n in (0, 10))
    compare("seconds: default audit, hyperloglog.tcl", default.seconds, own_tests)
    compare("seconds: ten times the cases, the default", tenfold.seconds, default.seconds)
    compare("MB: ten times the cases, the default", tenfold.megabytes, default.megabytes)
    piped = 2 * 10 * seconds_to_pipe(server, newest / "redis-cli", DEFAULT_CASES)
    commands = [json.loads(one.output)["counts"]["commands"] for one in (fixed, tenfold)]
    steps = 2 * (commands[1] - commands[0])
    rate = steps / (tenfold.seconds - fixed.seconds)
    compare("steps a second: random cases, redis-cli --pipe", rate, steps / piped)

    on_newest = audit("redis@8.8.0", "redis@8.8.0", 5 * DEFAULT_CASES)
    for what, cost in [
        ("audit of 7.0.15", tenfold),
        ("audit of 8.8.0", on_newest),
        ("dense values on 7.0.15", dense_run(str(server))),
        ("dense values on 8.8.0", dense_run("redis@8.8.0")),
    ]:
        compare(f"CPU seconds: {what}, its servers", cost.cpu, cost.machine_cpu - cost.cpu)

    print()
    print_header("default audit", "seconds", "ratio", "same ids in two runs")
    runs = [audit("redis@7.2.8", "redis@7.2.11") for _ in range(2)]
    found = [json.loads(run.output)["findings"] for run in runs]
    ids = [{one["id"] for one in run if "wrapping" not in one["id"]} for run in found]
    one = min(run.seconds for run in runs)
    print_row(["7.2.8 to 7.2.11", f"{one:.1f}", "", "yes" if ids[0] == ids[1] else "no"])
    for version in CANDIDATES:
        installed(version)
    targets = [f"redis@{version}" for version in ("7.2.8", *CANDIDATES)]
    three = min(cost_of(HLLCHECK, "audit", *targets, "-q").seconds for _ in runs)
    print_row([f"7.2.8 to {', '.join(CANDIDATES)}", f"{three:.1f}", f"{three / one:.2f}", ""])


if __name__ == "__main__":
    main()
