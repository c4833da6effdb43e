"""The generic profile: mutants of examples/generic, and false alarms. Run it again to resume."""

import argparse
import hashlib
import json
import random
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import HLLCHECK, ROOT, print_header, print_row, report_of
from mutants import Mutant, mutants_of

EXAMPLE = ROOT / "examples/generic"
ORIGINAL = (EXAMPLE / "own_hll.c").read_text()
TARGET = "library:glue.c own_hll.c"
PRECISION = 11
# The default run, in the order in which a failure is likeliest to come early.
STAGES = ("law.answers,law.empty,law.load-keeps-count", "laws", "accuracy")


def object_code(source: str) -> str | None:
    """Nothing if it does not compile."""
    command = ["clang", "-O2", "-w", "-I", str(EXAMPLE), "-x", "c", "-c", "-", "-o", "-"]
    done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    return hashlib.sha256(done.stdout).hexdigest() if done.returncode == 0 else None


def live_mutants(count: int) -> Iterator[Mutant]:
    """In a seeded order. Those that do not compile, or that compile to known code, do not count."""
    candidates = mutants_of(ORIGINAL, left_out="")
    random.Random(1).shuffle(candidates)
    seen = {None, object_code(ORIGINAL)}
    for mutant in candidates:
        if count > 0 and (code := object_code(mutant.applied_to(ORIGINAL))) not in seen:
            seen.add(code)
            count -= 1
            yield mutant


def findings(folder: Path, command: str, *options: object) -> list[str]:
    call = [str(HLLCHECK), command, TARGET, "--profile", "generic", *map(str, options)]
    call += ["--precision", str(PRECISION), "--quiet", "--json", "-"]
    done = subprocess.run(call, cwd=folder, stdout=subprocess.PIPE, check=False)
    if done.returncode > 1:
        raise SystemExit(f"{call} exited with {done.returncode} in {folder}")
    return [finding["id"] for finding in json.loads(done.stdout)["findings"]]


def catches(source: str, seconds: int) -> dict[str, list[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(EXAMPLE, name, dirs_exist_ok=True))
        (folder / "own_hll.c").write_text(source)
        stages = (findings(folder, "conform", "--only", stage) for stage in STAGES)
        fuzzing = ("--time", seconds, "--jobs", 1, "--fail-fast")
        return {
            "conform": next((found for found in stages if found), []),
            "fuzz": findings(folder, "fuzz", *fuzzing),
        }


def print_mutants(mutants: list[Mutant], results: dict[str, Any]) -> None:
    print_header("kind of mutant", "mutants", "caught by conform", "by fuzz", "by either")
    for kind in [*sorted({one.kind for one in mutants}), "all"]:
        own = [results[one.name] for one in mutants if kind in (one.kind, "all")]
        caught = (sum(bool(one[command]) for one in own) for command in ("conform", "fuzz"))
        print_row([kind, len(own), *caught, sum(any(one.values()) for one in own)])
    print("\nSurvivors of both:")
    for mutant in sorted(mutants, key=lambda one: one.line):
        if not any(results[mutant.name].values()):
            line = mutant.applied_to(ORIGINAL).split("\n")[mutant.line - 1]
            print(f"- {mutant.name}: {line.strip()}")


def print_sound_runs(seeds: int) -> None:
    """The example as it is, and with other numbers of registers."""
    print_header("precision", "runs", "false alarms", "seconds, at most")
    for precision in (6, 8, PRECISION, 14, 16):
        source = ORIGINAL.replace(f"INDEX_BITS = {PRECISION}", f"INDEX_BITS = {precision}")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(shutil.copytree(EXAMPLE, name, dirs_exist_ok=True))
            (folder / "own_hll.c").write_text(source)
            call = ("conform", f"library:{folder}/*.c", "--profile", "generic", "--precision")
            reports = [report_of(*call, precision, "--seed", seed + 1) for seed in range(seeds)]
        slowest = max(report["seconds"] for report in reports)
        print_row([precision, seeds, sum(one["status"] for one in reports), f"{slowest:.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=80)
    parser.add_argument("--seconds", type=int, default=6, help="of fuzzing, for each mutant")
    parser.add_argument("--seeds", type=int, default=3, help="for each sound library")
    parser.add_argument("--work", type=Path, default=ROOT / "build/generic-mutants.json")
    options = parser.parse_args()

    if options.seeds > 0:
        print_sound_runs(options.seeds)
        print()
    results = json.loads(options.work.read_text()) if options.work.exists() else {}
    if not results and any(catches(ORIGINAL, options.seconds).values()):
        raise SystemExit("the unchanged library fails, so every mutant would count")
    mutants = []
    for mutant in live_mutants(options.mutants):
        if mutant.name not in results:
            results[mutant.name] = catches(mutant.applied_to(ORIGINAL), options.seconds)
            options.work.with_suffix(".part").write_text(json.dumps(results, indent=1))
            options.work.with_suffix(".part").replace(options.work)
        mutants.append(mutant)
    print_mutants(mutants, results)


if __name__ == "__main__":
    main()
