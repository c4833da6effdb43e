"""How many mutants of Redis's HyperLogLog code each check catches. Run it again to resume."""

import hashlib
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from measure import ROOT, Build, Options, SavedResults, print_header, print_row, run_benchmark
from mutants import Mutant, distinct_mutants
from redis_tree import WORK_FLAG, RedisTree

# The default run, in the order in which a failure is likeliest to come early.
LEVELS = ("commands", "bytes", "format", "robustness", "estimates", "server", "accuracy")


def audit_findings(build: Build, original: Path, mutant: Path) -> list[str]:
    """The ids to act on. --fail-fast runs the default cases in their order."""
    status, report = build.run("audit", original, mutant, "--fail-fast")
    if status not in (0, 1):
        status, report = build.run("audit", original, mutant)
    return ([one["id"] for one in report["findings"]] or ["an advisory"]) if status == 1 else []


def conform_catches(build: Build, mutant: Path, baseline: Path) -> bool:
    call = ("conform", mutant, "--baseline", baseline, "--only")
    return any(build.run(*call, level)[0] == 1 for level in LEVELS)


def fuzz_catches(build: Build, tree: RedisTree) -> bool:
    """The campaign is stopped at its first pending case, which must then be confirmed."""
    with tempfile.TemporaryDirectory() as out:
        call = ["fuzz", f"source:{tree.root}", "--out", out, "--jobs", 1]
        call += ["--baseline", ROOT / "corpus/baseline.txt", "--time"]
        with subprocess.Popen(build.command(*call, 60), stdout=subprocess.DEVNULL) as campaign:
            while campaign.poll() is None:
                leads = Path(out).glob("pending/*.*.*.case")
                if lead := next((one for one in leads if "float-cast" not in one.name), None):
                    campaign.kill()
                    campaign.wait()
                    if build.run("replay", lead, tree.server, "--profile", "ertl-2025")[0] == 1:
                        return True
                    return build.run(*call, 0)[0] == 1
                time.sleep(0.2)
        return campaign.returncode == 1


def print_results(mutants: list[Mutant], results: SavedResults, sample: int) -> None:
    print_header("kind of mutant", "mutants", "caught by the default audit")
    caught = Counter(one.kind for one in mutants if results[one.name]["audit"])
    for kind, total in sorted(Counter(one.kind for one in mutants).items()):
        print_row([kind, total, caught[kind]])
    print_row(["all", len(mutants), caught.total()])
    if sample > 0:
        print()
        print_header("check", f"caught, of a random {sample}")
        for check in ("audit", "conform", "fuzz", "hyperloglog.tcl"):
            print_row([check, sum(bool(results[one.name][check]) for one in mutants[:sample])])
    print("\nSurvivors of the audit:")
    for mutant in sorted(mutants, key=lambda one: one.line):
        if not results[mutant.name]["audit"]:
            print("-", mutant.name)


def main(build: Build, options: Options) -> None:
    def compiled_digest(source: str) -> object:
        """It is saved, so that a resumed run does not compile the earlier mutants again."""
        if (key := hashlib.sha256(source.encode()).hexdigest()) not in results:
            code = tree.compiled(source)
            results[key] = code and hashlib.sha256(code).hexdigest()
        return results[key]

    tree = RedisTree(options.work)
    results = SavedResults(options.work / "results.json", build)
    if not results and audit_findings(build, tree.unchanged, tree.unchanged):
        raise SystemExit("the audit fails the unchanged server, so every mutant would count")
    baseline = results.file.with_suffix(".baseline")
    if options.sample > 0 and not baseline.exists():
        build.report("conform", tree.unchanged, "--write-baseline", baseline)
        baseline.write_text(baseline.read_text().replace(str(tree.unchanged), "*"))
    checks: dict[str, Callable[[], object]] = {
        "hyperloglog.tcl": lambda: not tree.passes_its_own_tests(),
        "audit": lambda: audit_findings(build, tree.unchanged, tree.server),
        "conform": lambda: conform_catches(build, tree.server, baseline),
        "fuzz": lambda: fuzz_catches(build, tree),
    }
    mutants: list[Mutant] = []
    for mutant in islice(distinct_mutants(tree.original, compiled_digest), options.mutants):
        result = results.setdefault(mutant.name, {})
        wanted = checks if len(mutants) < options.sample else ["audit"]
        if missing := [name for name in wanted if name not in result]:
            tree.build(mutant.applied_to(tree.original))
            with ThreadPoolExecutor(2) as pool:
                outcomes = {name: pool.submit(checks[name]) for name in missing}
            result.update({name: outcome.result() for name, outcome in outcomes.items()})
            results.save()
        mutants.append(mutant)
    print_results(mutants, results, options.sample)


if __name__ == "__main__":
    run_benchmark(
        main,
        mutants=(30, "how many to draw"),
        sample=(0, "how many of them conform, fuzz and Redis's own tests get too"),
        work=WORK_FLAG,
    )
