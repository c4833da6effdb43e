"""Whether the gate fails mistakes, how soon and at which line, and whether it passes the rest.

Run it again to resume. Every change is tried once before any is tried twice, so that a benchmark
which is stopped early has still tried them all.
"""

import functools
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from statistics import median

from changes import HARMLESS, MISTAKES, Edit
from fuzz_campaigns import NEW_TREES
from measure import (
    ROOT,
    Build,
    Options,
    Report,
    SavedResults,
    debian,
    print_header,
    print_row,
    run_benchmark,
)

WORK = ROOT / "build/fuzz_gate"
# The seconds of fuzzing. A mistake ends its run as soon as it is found.
FOR_A_MISTAKE, FOR_A_HARMLESS_CHANGE, FOR_THE_BASELINE = 30, 4, 30
SEEDS = 5
LIMIT = 60
# Each mistake comes with these, or the only changed line could not but be named first.
ALONGSIDE = [
    *HARMLESS["rename-variables"],
    *HARMLESS["rename-counter"],
    *HARMLESS["square-without-pow"],
]


@dataclass(frozen=True)
class Trial:
    tree: str
    change: str
    # "base" or "baseline"
    against: str = "base"
    seed: int = 1


@dataclass
class Outcome:
    status: int
    seconds: float
    ids: list[str]
    # The place of an edited line among those that the first finding names, from 1; else 0.
    rank: int


def gate(build: Build, *arguments: object) -> Report:
    command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    command += build.command("fuzz", *arguments, "--json", "-")
    report: Report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    return report


def checkout(tree: str, edits: list[Edit]) -> tuple[str, range]:
    """The target, and the lines of the last edit."""
    original, copy = debian("upstream", *NEW_TREES[tree]), WORK / NEW_TREES[tree][0]
    if not copy.exists():
        shutil.copytree(original, copy, ignore=shutil.ignore_patterns("jemalloc", "tests"))
    code, lines = (original / "src/hyperloglog.c").read_text(), range(0)
    for edit in edits:
        code, lines = edit.apply(code)
    # The comment makes it a new file, so that no run finds it compiled already.
    (copy / "src/hyperloglog.c").write_text(f"{code}/* {uuid.uuid4()} */\n")
    return f"source:{copy}", lines


@functools.cache
def known(build: Build, tree: str, against: str) -> list[object]:
    """The options that say what is old. All but the change is built by the time they are."""
    base = f"source:{debian('upstream', *NEW_TREES[tree])}"
    unchanged, _ = checkout(tree, [])
    if against == "base":
        gate(build, unchanged, "--time", 0, "--only", "add", "--base", base)
        return ["--base", base]
    baseline = WORK / f"{NEW_TREES[tree][0]}.txt"
    baseline.unlink(missing_ok=True)
    gate(build, unchanged, "--time", FOR_THE_BASELINE, "--seed", 100, "--write-baseline", baseline)
    return ["--baseline", baseline]


def run(build: Build, trial: Trial) -> Outcome:
    options = [*known(build, trial.tree, trial.against), "--fail-fast", "--seed", trial.seed]
    is_mistake = trial.change in MISTAKES
    if is_mistake:
        # The mistake's pattern is in the old names. The others move no line.
        _, lines = checkout(trial.tree, [MISTAKES[trial.change]])
        target, _ = checkout(trial.tree, [MISTAKES[trial.change], *ALONGSIDE])
    else:
        target, lines = checkout(trial.tree, HARMLESS[trial.change])
    start, limit = time.monotonic(), FOR_A_MISTAKE if is_mistake else FOR_A_HARMLESS_CHANGE
    report = gate(build, target, *options, "--time", limit)
    seconds, findings = time.monotonic() - start, report["findings"]
    named = [one["line"] for one in findings[0].get("suspects", [])] if findings else []
    rank = next((place for place, line in enumerate(named, 1) if line in lines), 0)
    ids = [one["id"] for one in findings] + [one["what"] for one in report["gaps"]]
    return Outcome(report["status"], seconds, ids, rank)


def mistakes() -> Iterator[Trial]:
    trees = list(NEW_TREES)
    for turn in range(len(trees)):
        for place, change in enumerate(MISTAKES):
            yield Trial(trees[(place + turn) % len(trees)], change)


def harmless() -> Iterator[Trial]:
    ways = [(tree, against) for tree in NEW_TREES for against in ("base", "baseline")]
    for turn in range(len(ways) * SEEDS):
        for place, change in enumerate(HARMLESS):
            tree, against = ways[(place + turn) % len(ways)]
            yield Trial(tree, change, against, 1 + (place + turn // len(ways)) % SEEDS)


def print_results(done: dict[Trial, Outcome]) -> None:
    print_header(
        "tree",
        "mistakes run",
        "failed the gate",
        f"within {LIMIT} s",
        "median s",
        "slowest s",
        "line first",
        "in the first three",
    )
    for tree in NEW_TREES:
        runs = [done[one] for one in mistakes() if one.tree == tree and one in done]
        if caught := [one for one in runs if one.status == 1]:
            times = [one.seconds for one in caught]
            print_row(
                [
                    tree,
                    f"{len(runs)} of {len(MISTAKES)}",
                    len(caught),
                    sum(one <= LIMIT for one in times),
                    f"{median(times):.1f}",
                    f"{max(times):.0f}",
                    sum(one.rank == 1 for one in caught),
                    sum(1 <= one.rank <= 3 for one in caught),
                ]
            )
    print()
    print_header("tree", "against", "harmless runs", "passed")
    for tree, against in sorted({(one.tree, one.against) for one in harmless()}):
        planned = [one for one in harmless() if (one.tree, one.against) == (tree, against)]
        statuses = [done[one].status for one in planned if one in done]
        print_row([tree, against, f"{len(statuses)} of {len(planned)}", statuses.count(0)])
    for trial, outcome in done.items():
        if outcome.status != (trial.change in MISTAKES):
            print(f"- {trial} gave status {outcome.status}: {outcome.ids}")


def main(build: Build, options: Options) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    parts = {"mistakes": [*mistakes()], "harmless": [*harmless()]}
    if not options.full:
        parts = {"mistakes": parts["mistakes"][: len(MISTAKES)], "harmless": parts["harmless"][:4]}
    results = SavedResults(WORK / "results.json", build)
    trials = [trial for part in options.parts or parts for trial in parts[part]]
    trials = [trial for trial in trials if options.only in trial.change]
    for trial in trials:
        if repr(trial) not in results:
            results[repr(trial)] = asdict(run(build, trial))
            print(trial, results[repr(trial)], file=sys.stderr)
            results.save()
    print_results({trial: Outcome(**results[repr(trial)]) for trial in trials})


if __name__ == "__main__":
    run_benchmark(
        main,
        parts=([], "mistakes, harmless, or by default both"),
        full=(False, "all 52 mistakes and 200 harmless changes"),
        only=("", "the changes whose names hold this"),
    )
