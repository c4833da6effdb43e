"""Campaigns on one core, timed by the seconds for which it is busy. Run nothing else on it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import HLLCHECK, Report, debian

# Without --full, each benchmark has a size that takes at most ten minutes on two cores.
FULL = "--full" in sys.argv
PARTS = [word for word in sys.argv[1:] if word != "--full"]
CORES = os.sched_getaffinity(0)
CORE = max(CORES)
NEW_TREES = {"Redis 8.6.3": ("redis", "experimental"), "Valkey 9.1.2": ("valkey", "sid")}


def tree(package: str, suite: str) -> str:
    return f"source:{debian('upstream', package, suite)}"


def edited_copy(original: Path, copy: Path, file: str, old: str, new: str) -> None:
    shutil.copytree(original, copy, ignore=shutil.ignore_patterns("jemalloc"))
    text = (copy / file).read_text()
    if old not in text:
        raise SystemExit(f"{file} no longer holds {old}")
    (copy / file).write_text(text.replace(old, new, 1))


def busy_seconds() -> float:
    """Of the campaign's core. Many servers end too soon for a list of processes to show them."""
    lines = Path("/proc/stat").read_text().splitlines()
    fields = next(line.split() for line in lines if line.startswith(f"cpu{CORE} "))
    user, nice, system, _idle, _waiting, interrupts, deferred = map(int, fields[1:8])
    return (user + nice + system + interrupts + deferred) / os.sysconf("SC_CLK_TCK")


def megabytes_held(root: int) -> int:
    """By a process of ours and all its descendants."""
    children = defaultdict(list)
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            continue
        children[int(fields[1])].append((int(name), int(fields[21])))
    family = [one for one in children[os.getpid()] if one[0] == root]
    for process, _ in family:
        family += children[process]
    return sum(pages for _, pages in family) * os.sysconf("SC_PAGE_SIZE") >> 20


@dataclass
class Run:
    # Both from the start of hllcheck; the report is empty if the campaign was stopped.
    seconds: float
    cpu: float
    # Both from the first input to the last.
    fuzzing_seconds: float
    fuzzing_cpu: float
    # The most that all its processes held at once.
    megabytes: int
    report: Report


def campaign(out: Path, *arguments: object, until: Callable[[], bool] = bool) -> Run:
    """Runs without seeds, to its end or until `until` holds."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = ["taskset", "-c", CORE, HLLCHECK, "fuzz", *arguments, "--no-seeds", "--jobs", 1]
        command += ["--out", out, "--json", report, "-q"]
        os.sched_setaffinity(0, CORES - {CORE} or CORES)
        start, busy_before = time.monotonic(), busy_seconds()
        while_fuzzing, megabytes = [], 0
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not until():
                megabytes = max(megabytes, megabytes_held(process.pid))
                if any(out.glob("work/*")):
                    while_fuzzing.append((time.monotonic(), busy_seconds()))
                time.sleep(0.1)
            run = Run(time.monotonic() - start, busy_seconds() - busy_before, 0, 0, megabytes, {})
            process.kill()
        os.sched_setaffinity(0, CORES)
        if process.returncode in (2, 3):
            raise SystemExit(f"{command} exited with {process.returncode}")
        if while_fuzzing:
            run.fuzzing_seconds = while_fuzzing[-1][0] - while_fuzzing[0][0]
            run.fuzzing_cpu = while_fuzzing[-1][1] - while_fuzzing[0][1]
        run.report = json.loads(report.read_text()) if report.exists() else {}
        return run


def fresh_campaign(*arguments: object) -> Run:
    with tempfile.TemporaryDirectory() as out:
        return campaign(Path(out), *arguments)


def compile_for(*arguments: object) -> None:
    """Fills the cache, so that no later run is timed with its compiler."""
    names = "sparse,add,merge,dense,commands"
    fresh_campaign(*arguments, "--only", names, "--time", 1)
