"""Whether the gate fails mistakes, how soon and at which line, and whether it passes the rest.

Arguments pick parts: mistakes, harmless; or, as "report", only print what has been run. Each run is
kept in build/fuzz_gate.jsonl, and is not made again. Every change is tried once before any is tried
twice, so that a benchmark which is stopped early has still tried them all. Only --full runs all 52
mistakes and 200 harmless changes.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from statistics import median

from changes import HARMLESS, MISTAKES, Edit
from fuzz_campaigns import FULL, NEW_TREES, PARTS
from measure import HLLCHECK, ROOT, Report, busy_seconds, debian, print_header, print_row

WORK = ROOT / "build/fuzz_gate"
RECORD = ROOT / "build/fuzz_gate.jsonl"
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
    # Of the whole machine; above twice `seconds` it cannot be.
    cpu: float
    load: float
    ids: list[str]
    # The place of an edited line among those that the first finding names, from 1; else 0.
    rank: int


def gate(*arguments: object) -> Report:
    command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    command += map(str, [HLLCHECK, "fuzz", *arguments, "--json", "-", "--quiet"])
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
    (copy / "src/hyperloglog.c").write_text(code)
    return f"source:{copy}", lines


def known(trial: Trial) -> list[object]:
    """The options that say what is old. The base is built by the time they are."""
    base = f"source:{debian('upstream', *NEW_TREES[trial.tree])}"
    baseline = WORK / f"{NEW_TREES[trial.tree][0]}.txt"
    if not baseline.exists():
        unchanged, _ = checkout(trial.tree, [])
        gate(unchanged, "--time", FOR_THE_BASELINE, "--seed", 100, "--write-baseline", baseline)
        gate(unchanged, "--time", 0, "--only", "add", "--base", base)
    return ["--base", base] if trial.against == "base" else ["--baseline", baseline]


def run(trial: Trial) -> Outcome:
    options = [*known(trial), "--fail-fast", "--seed", trial.seed]
    is_mistake = trial.change in MISTAKES
    if is_mistake:
        # The mistake's pattern is in the old names. The others move no line.
        _, lines = checkout(trial.tree, [MISTAKES[trial.change]])
        target, _ = checkout(trial.tree, [MISTAKES[trial.change], *ALONGSIDE])
    else:
        target, lines = checkout(trial.tree, HARMLESS[trial.change])
    start, busy = time.monotonic(), busy_seconds()
    report = gate(
        target, *options, "--time", FOR_A_MISTAKE if is_mistake else FOR_A_HARMLESS_CHANGE
    )
    seconds, findings = time.monotonic() - start, report["findings"]
    named = [one["line"] for one in findings[0].get("suspects", [])] if findings else []
    rank = next((place for place, line in enumerate(named, 1) if line in lines), 0)
    ids = [one["id"] for one in findings] + [one["what"] for one in report["gaps"]]
    return Outcome(report["status"], seconds, busy_seconds() - busy, os.getloadavg()[0], ids, rank)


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


def recorded() -> dict[Trial, Outcome]:
    lines = RECORD.read_text().splitlines() if RECORD.exists() else []
    return {Trial(**trial): Outcome(**outcome) for trial, outcome in map(json.loads, lines)}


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
        "median load",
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
                    f"{median(times):.0f}",
                    f"{max(times):.0f}",
                    sum(one.rank == 1 for one in caught),
                    sum(1 <= one.rank <= 3 for one in caught),
                    f"{median(one.load for one in runs):.1f}",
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


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    parts: dict[str, list[Trial]] = {
        "mistakes": [*mistakes()],
        "harmless": [*harmless()],
        "report": [],
    }
    if not FULL:
        parts |= {"mistakes": parts["mistakes"][: len(MISTAKES) : 3]}
        parts |= {"harmless": parts["harmless"][:4]}
    for part in PARTS or ["mistakes", "harmless"]:
        for trial in parts[part]:
            if trial not in recorded():
                outcome = run(trial)
                print(trial, outcome, file=sys.stderr)
                with RECORD.open("a") as record:
                    print(json.dumps([asdict(trial), asdict(outcome)]), file=record)
    print_results(recorded())


if __name__ == "__main__":
    main()
