"""An audit's speed and memory, each beside a yardstick from the same run."""

import hashlib
import json
import shlex
import sys
import tempfile
import time
from operator import attrgetter
from pathlib import Path

import measure
from measure import Build, Cost, Options, print_header, print_ratio, print_row, run_benchmark
from redis_tree import WORK_FLAG, RedisTree

DEFAULT_CASES = 6000
NEW_VERSIONS = ("7.2.11", "7.4.7", "8.8.0")
DENSE = "x'48594c4c000000000000000000000080'+x'{}'*4096"


def recorded_streams(build: Build, server: Path, cases: int, folder: Path) -> dict[bytes, Path]:
    """What each server of the old version is sent in an audit, by its digest."""
    folder.mkdir()
    recorder = [sys.executable, "-S", str(Path(__file__).with_name("recorder.py")), str(server)]
    target = "cmd:" + shlex.join([*recorder, "{socket}", str(folder)])
    # The sandbox would not let the recorder write to that folder.
    build.run("audit", target, server, "--cases", cases, "--unsafe")
    return {hashlib.sha256(file.read_bytes()).digest(): file for file in folder.iterdir()}


def seconds_to_pipe_cases(build: Build, server: Path, client: Path) -> float:
    """For the random cases alone, on one server. A stream may hold fixed cases too."""
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        fixed = recorded_streams(build, server, 0, Path(folder) / "fixed")
        whole = recorded_streams(build, server, DEFAULT_CASES, Path(folder) / "whole")
        for digest in fixed.keys() ^ whole.keys():
            file, sign = (whole[digest], 1) if digest in whole else (fixed[digest], -1)
            if file.stat().st_size > 100_000:
                seconds += sign * measure.seconds_to_pipe(server, client, file, check=False)
    return seconds


def dense_run(build: Build, server: str) -> Cost:
    steps = [f"SET a {DENSE.format('813010')}", f"SET b {DENSE.format('455114')}"]
    for index in range(2000):
        steps += [f"PFADD a element({index},9)", "PFMERGE d a b", "PFCOUNT d", "PFCOUNT a b"]
    with tempfile.NamedTemporaryFile("w") as case:
        print(*steps, sep="\n", file=case, flush=True)
        return build.cost("replay", case.name, server, "--profile", "ertl-2025")


def main(build: Build, options: Options) -> None:
    def audit(first: object, second: object, scale: float = 1) -> Cost:
        cases = int(scale * DEFAULT_CASES)
        return build.cost("audit", first, second, "--cases", cases, "--json", "-")

    tree = RedisTree(options.work)
    server, newest = tree.unchanged, build.installed("8.8.0")
    print_header("what", "hllcheck", "yardstick", "ratio")
    tree.build(tree.original)
    start = time.monotonic()
    if not tree.passes_its_own_tests():
        raise SystemExit("Redis fails its own tests")
    own_tests = time.monotonic() - start
    default = min((audit(server, server) for _ in range(options.rounds)), key=attrgetter("seconds"))
    fixed, large = (audit(server, server, scale) for scale in (0, options.scale))
    more = f"{options.scale} times the cases, the default"
    print_ratio("seconds: default audit, hyperloglog.tcl", default.seconds, own_tests)
    print_ratio(f"seconds: {more}", large.seconds, default.seconds)
    print_ratio(f"MB: {more}", large.megabytes, default.megabytes)
    piped = 2 * options.scale * seconds_to_pipe_cases(build, server, newest / "redis-cli")
    commands = [json.loads(one.output)["counts"]["commands"] for one in (fixed, large)]
    steps = 2 * (commands[1] - commands[0])
    rate = steps / (large.seconds - fixed.seconds)
    print_ratio("steps a second: random cases, redis-cli --pipe", rate, steps / piped)

    on_newest = audit("redis@8.8.0", "redis@8.8.0", options.scale / 2)
    for what, cost in [
        ("default audit of 7.0.15", default),
        ("audit of 7.0.15", large),
        ("audit of 8.8.0", on_newest),
        ("dense values on 7.0.15", dense_run(build, str(server))),
        ("dense values on 8.8.0", dense_run(build, "redis@8.8.0")),
    ]:
        print_ratio(f"CPU seconds: {what}, its servers", cost.cpu, cost.machine_cpu - cost.cpu)

    print()
    print_header("default audit", "seconds", "ratio", "same ids in two runs")
    runs = [audit("redis@7.2.8", "redis@7.2.11") for _ in range(2)]
    found = [json.loads(run.output)["findings"] for run in runs]
    ids = [{one["id"] for one in run if "wrapping" not in one["id"]} for run in found]
    one = min(run.seconds for run in runs)
    print_row(["7.2.8 to 7.2.11", f"{one:.1f}", "", "yes" if ids[0] == ids[1] else "no"])
    for version in NEW_VERSIONS:
        build.installed(version)
    targets = [f"redis@{version}" for version in ("7.2.8", *NEW_VERSIONS)]
    three = min(build.cost("audit", *targets).seconds for _ in runs[: options.rounds])
    print_row([f"7.2.8 to {', '.join(NEW_VERSIONS)}", f"{three:.1f}", f"{three / one:.2f}", ""])


if __name__ == "__main__":
    scale = (3, "the large audit has so many times the default cases")
    rounds = (1, "how often a default audit is timed; the fastest run counts")
    run_benchmark(main, work=WORK_FLAG, scale=scale, rounds=rounds)
