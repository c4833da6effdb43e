"""How many mutants of Redis's HyperLogLog code each check catches. Run it again to resume."""

import argparse
import hashlib
import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from measure import HLLCHECK, ROOT, print_header, print_row, report_of
from mutants import Mutant, mutants_of
from redis_tree import RedisTree

Results = dict[str, dict[str, Any]]
# The default run, in the order in which a failure is likeliest to come early.
LEVELS = ("commands", "bytes", "format", "robustness", "estimates", "server", "accuracy")


def status_of(*arguments: object) -> int:
    command = [str(HLLCHECK), *map(str, arguments), "--quiet"]
    return subprocess.run(command, capture_output=True, check=False).returncode


def audit_findings(original: Path, mutant: Path) -> list[str]:
    """The ids to act on. --fail-fast runs the default cases in their order."""
    default = [str(HLLCHECK), "audit", str(original), str(mutant), "-q", "--json", "-"]
    for command in ([*default, "--fail-fast"], default):
        done = subprocess.run(command, capture_output=True, check=False)
        if done.returncode == 1:
            return [one["id"] for one in json.loads(done.stdout)["findings"]] or ["an advisory"]
        if done.returncode == 0:
            break
    return []


def conform_catches(mutant: Path, baseline: Path) -> bool:
    options = ("--baseline", baseline)
    return any(status_of("conform", mutant, "--only", level, *options) == 1 for level in LEVELS)


def fuzz_catches(tree: RedisTree) -> bool:
    """It is stopped at its first lead, which must then be confirmed."""
    with tempfile.TemporaryDirectory() as out:
        options = [f"source:{tree.root}", "--out", out, "--jobs", "1", "--quiet"]
        options += ["--baseline", str(ROOT / "corpus/baseline.txt")]
        command = [str(HLLCHECK), "fuzz", *options, "--time", "60"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as campaign:
            while campaign.poll() is None:
                leads = Path(out).glob("pending/*.*.*.case")
                if lead := next((one for one in leads if "float-cast" not in one.name), None):
                    campaign.kill()
                    campaign.wait()
                    if status_of("replay", lead, tree.server, "--profile", "ertl-2025") == 1:
                        return True
                    return status_of("fuzz", *options, "--time", 0) == 1
                time.sleep(0.2)
        return campaign.returncode == 1


def live_mutants(tree: RedisTree, results: Results, count: int) -> Iterator[Mutant]:
    """In a seeded order. Those that do not compile, or that compile to known code, do not count."""
    candidates = mutants_of(tree.original, left_out="pfselftestCommand")
    random.Random(1).shuffle(candidates)
    seen = {hashlib.sha256(tree.compiled(tree.original) or b"").hexdigest()}
    for mutant in candidates:
        result = results.setdefault(mutant.name, {})
        if "code" not in result:
            code = tree.compiled(mutant.applied_to(tree.original))
            result["code"] = code and hashlib.sha256(code).hexdigest()
        if result["code"] and result["code"] not in seen:
            seen.add(result["code"])
            yield mutant
        if len(seen) > count:
            return


def run_checks(result: dict[str, Any], checks: dict[str, Callable[[], object]]) -> None:
    with ThreadPoolExecutor(2) as pool:
        outcomes = {name: pool.submit(check) for name, check in checks.items()}
    result.update({name: outcome.result() for name, outcome in outcomes.items()})


def print_results(mutants: list[Mutant], results: Results, sample: int) -> None:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=100)
    parser.add_argument("--sample", type=int, default=0)
    parser.add_argument("--work", type=Path, default=ROOT / "build/mutation")
    parser.add_argument("--retry-survivors", action="store_true")
    options = parser.parse_args()

    tree = RedisTree(options.work)
    saved = options.work / "results.json"
    results: Results = json.loads(saved.read_text()) if saved.exists() else {}
    baseline = options.work / "baseline.txt"
    if not baseline.exists():
        if audit_findings(tree.unchanged, tree.unchanged):
            raise SystemExit("the audit fails the unchanged server, so every mutant would count")
        report_of("conform", tree.unchanged, "--write-baseline", baseline)
        baseline.write_text(baseline.read_text().replace(str(tree.unchanged), "*"))

    checks: dict[str, Callable[[], object]] = {
        "hyperloglog.tcl": lambda: not tree.passes_its_own_tests(),
        "audit": lambda: audit_findings(tree.unchanged, tree.server),
        "conform": lambda: conform_catches(tree.server, baseline),
        "fuzz": lambda: fuzz_catches(tree),
    }
    mutants: list[Mutant] = []
    for mutant in live_mutants(tree, results, options.mutants):
        result = results[mutant.name]
        if options.retry_survivors and not result.get("audit"):
            result.pop("audit", None)
        wanted = checks if len(mutants) < options.sample else ["audit"]
        if missing := {name: checks[name] for name in wanted if name not in result}:
            tree.build(mutant.applied_to(tree.original))
            run_checks(result, missing)
            saved.with_suffix(".part").write_text(json.dumps(results, indent=1))
            saved.with_suffix(".part").replace(saved)
        mutants.append(mutant)
    print_results(mutants, results, options.sample)


if __name__ == "__main__":
    main()
