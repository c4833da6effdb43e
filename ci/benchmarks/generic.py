"""The generic profile: mutants of examples/generic, and false alarms. Run it again to resume."""

import os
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
STAGES = ("law.answers,law.empty,law.load-keeps-count", "law", "accuracy")


def machine_seconds() -> float:
    """The CPU time of all processes, since hllcheck's servers are not its direct children."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")


def object_code(source: str) -> bytes | None:
    """Nothing if it does not compile."""
    command = ["clang", "-O2", "-w", "-I", str(EXAMPLE), "-x", "c", "-c", "-", "-o", "-"]
    done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else None


@contextmanager
def example_with(source: str, precision: int = PRECISION) -> Iterator[Path]:
    """A copy of the example that has this source, and this precision for its usual sketches."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(EXAMPLE, name, dirs_exist_ok=True))
        (folder / "own_hll.c").write_text(source)
        glue = (folder / "glue.c").read_text()
        (folder / "glue.c").write_text(glue.replace(f"_new({PRECISION})", f"_new({precision})"))
        yield folder


def catches(build: Build, source: str, seconds: int) -> dict[str, list[str]]:
    """Each command gets only the mutants that those before it miss."""

    def findings(command: str, *options: object) -> list[str]:
        call = (command, TARGET, "--profile", "generic", "--precision", PRECISION, *options)
        _, report = build.run(*call, cwd=folder)
        return [finding["id"] for finding in report.get("findings", [])]

    with example_with(source) as folder:
        for stage in STAGES:
            if found := findings("conform", "--only", stage):
                return {"conform": found}
        if found := findings("conform", "--only", "stored", "--base", f"library:{EXAMPLE}/*.c"):
            return {"base": found}
        return {"fuzz": findings("fuzz", "--time", seconds, "--fail-fast")}


def print_mutants(mutants: list[Mutant], results: SavedResults) -> None:
    print_header("kind of mutant", "mutants", "by conform", "with --base", "by fuzz", "survivors")
    for kind in [*sorted({one.kind for one in mutants}), "all"]:
        own = [results[one.name] for one in mutants if kind in (one.kind, "all")]
        caught = [
            sum(bool(one.get(command)) for one in own) for command in ("conform", "base", "fuzz")
        ]
        print_row([kind, len(own), *caught, len(own) - sum(caught)])
    print("\nSurvivors:")
    for mutant in sorted(mutants, key=lambda one: one.line):
        if not any(results[mutant.name].values()):
            line = mutant.applied_to(ORIGINAL).split("\n")[mutant.line - 1]
            print(f"- {mutant.name}: {line.strip()}")


def print_false_alarms(build: Build, seeds: int) -> None:
    """The example as it is, and with other numbers of registers."""
    print_header("precision", "runs", "false alarms", "seconds of CPU for each")
    for precision in (6, PRECISION, 14):
        with example_with(ORIGINAL, precision) as folder:
            call = ("conform", f"library:{folder}/*.c", "--profile", "generic", "--precision")
            before = machine_seconds()
            reports = [build.report(*call, precision, "--seed", n + 1) for n in range(seeds)]
        each = (machine_seconds() - before) / seeds
        print_row([precision, seeds, sum(one["status"] != 0 for one in reports), f"{each:.1f}"])


def main(build: Build, options: Options) -> None:
    if options.seeds > 0:
        print_false_alarms(build, options.seeds)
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
        mutants=(80, "how many to draw"),
        seconds=(6, "of fuzzing, for each mutant that conform misses"),
        seeds=(1, "for each precision of the unchanged library"),
        work=(ROOT / "build/generic-mutants.json", "where results are saved"),
    )
