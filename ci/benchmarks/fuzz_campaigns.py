"""Campaigns on one core, timed by the CPU seconds of all their processes.

Those change far less than the time on the clock when the machine is busy.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import HLLCHECK, Report, debian

CORE = str(max(os.sched_getaffinity(0)))
NEW_TREES = {"Redis 8.6.3": ("redis", "experimental"), "Valkey 9.1.2": ("valkey", "sid")}


def tree(package: str, suite: str) -> str:
    return f"source:{debian('upstream', package, suite)}"


def edited_copy(original: Path, copy: Path, file: str, old: str, new: str) -> None:
    shutil.copytree(original, copy, ignore=shutil.ignore_patterns("jemalloc"))
    text = (copy / file).read_text()
    if old not in text:
        raise SystemExit(f"{file} no longer holds {old}")
    (copy / file).write_text(text.replace(old, new, 1))


class Meter:
    """hllcheck waits for none of the programs that it starts, so they are sampled as they run."""

    def __init__(self, root: int) -> None:
        self.root = root
        self.ticks: dict[int, int] = {}
        # The most that all of them held at once.
        self.megabytes = 0

    def seconds(self) -> float:
        children = defaultdict(list)
        for name in filter(str.isdigit, os.listdir("/proc")):
            try:
                fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
            except OSError:
                continue
            ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
            children[int(fields[1])].append((int(name), ticks, pages))
        family = [one for one in children[os.getpid()] if one[0] == self.root]
        for process, ticks, _ in family:
            self.ticks[process] = ticks
            family += children[process]
        held = sum(pages for _, _, pages in family) * os.sysconf("SC_PAGE_SIZE")
        self.megabytes = max(self.megabytes, held >> 20)
        return sum(self.ticks.values()) / os.sysconf("SC_CLK_TCK")


@dataclass
class Run:
    # Both from the start of hllcheck; the report is empty if the campaign was stopped.
    seconds: float
    cpu: float
    # From the first input to the last.
    fuzzing_cpu: float
    megabytes: int
    report: Report


def campaign(
    out: Path, *arguments: object, program: Path = HLLCHECK, until: Callable[[], bool] = bool
) -> Run:
    """Runs without seeds, to its end or until `until` holds."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        command = ["taskset", "-c", CORE, program, "fuzz", *arguments, "--no-seeds", "--jobs", 1]
        command += ["--out", out, "--json", report, "-q"]
        start = time.monotonic()
        while_fuzzing = []
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
            meter = Meter(process.pid)
            while process.poll() is None and not until():
                cpu = meter.seconds()
                if any(out.glob("work/*")):
                    while_fuzzing.append(cpu)
                time.sleep(0.1)
            run = Run(time.monotonic() - start, meter.seconds(), 0, meter.megabytes, {})
            process.kill()
        if process.returncode in (2, 3):
            raise SystemExit(f"{command} exited with {process.returncode}")
        run.fuzzing_cpu = while_fuzzing[-1] - while_fuzzing[0] if while_fuzzing else 0
        run.report = json.loads(report.read_text()) if report.exists() else {}
        return run


def fresh_campaign(*arguments: object, program: Path = HLLCHECK) -> Run:
    with tempfile.TemporaryDirectory() as out:
        return campaign(Path(out), *arguments, program=program)


def compile_for(*arguments: object, program: Path = HLLCHECK) -> None:
    """Fills the cache, so that no later run is timed with its compiler."""
    names = "sparse,add,merge,dense,commands"
    fresh_campaign(*arguments, "--only", names, "--time", 1, program=program)
