"""The generic profile: mutants of examples/generic, and false alarms. Run it again to resume."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from measure import ROOT, Build, Options, SavedResults, print_header, print_row, run_benchmark
from mutants import Mutant, distinct_mutants

EXAMPLE = ROOT / "examples/generic"
ORIGINAL = (EXAMPLE / "own_hll.c").read_text()
TARGET = "library:glue.c own_hll.c"
PRECISION = 11
# The default run, in the order in which a failure is likeliest to come early.
STAGES = ("law.answers,law.empty,law.load-keeps-count", "laws", "accuracy")


def object_code(source: str) -> bytes | None:
    """Nothing if it does not compile."""
    command = ["clang", "-O2", "-w", "-I", str(EXAMPLE), "-x", "c", "-c", "-", "-o", "-"]
    done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else None


@contextmanager
def example_with(source: str) -> Iterator[Path]:
    """A copy of the example that has this source."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(EXAMPLE, name, dirs_exist_ok=True))
        (folder / "own_hll.c").write_text(source)
        yield folder


def catches(build: Build, source: str, seconds: int) -> dict[str, list[str]]:
    def findings(command: str, *options: object) -> list[str]:
        call = (command, TARGET, "--profile", "generic", "--precision", PRECISION, *options)
        return [finding["id"] for finding in build.report(*call, cwd=folder)["findings"]]

    with example_with(source) as folder:
        stages = (findings("conform", "--only", stage) for stage in STAGES)
        return {
            "conform": next((found for found in stages if found), []),
            "fuzz": findings("fuzz", "--time", seconds, "--jobs", 1, "--fail-fast"),
        }


def print_mutants(mutants: list[Mutant], results: SavedResults) -> None:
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


def print_sound_runs(build: Build, seeds: int) -> None:
    """The example as it is, and with other numbers of registers."""
    print_header("precision", "runs", "false alarms", "seconds, at most")
    for precision in (6, 8, PRECISION, 14, 16):
        source = ORIGINAL.replace(f"INDEX_BITS = {PRECISION}", f"INDEX_BITS = {precision}")
        with example_with(source) as folder:
            call = ("conform", f"library:{folder}/*.c", "--profile", "generic", "--precision")
            reports = [build.report(*call, precision, "--seed", n + 1) for n in range(seeds)]
        slowest = max(report["seconds"] for report in reports)
        print_row([precision, seeds, sum(one["status"] for one in reports), f"{slowest:.1f}"])


def main(build: Build, options: Options) -> None:
    if options.seeds > 0:
        print_sound_runs(build, options.seeds)
        print()
    results = SavedResults(options.work, build)
    if not results and any(catches(build, ORIGINAL, options.seconds).values()):
        raise SystemExit("the unchanged library fails, so every mutant would count")
    mutants = list(islice(distinct_mutants(ORIGINAL, object_code), options.mutants))
    for mutant in mutants:
        if mutant.name not in results:
            results[mutant.name] = catches(build, mutant.applied_to(ORIGINAL), options.seconds)
            results.save()
    print_mutants(mutants, results)


if __name__ == "__main__":
    run_benchmark(
        main,
        mutants=(12, "how many to draw"),
        seconds=(6, "of fuzzing, for each mutant"),
        seeds=(1, "for each sound library"),
        work=(ROOT / "build/generic-mutants.json", "where results are saved"),
    )
