"""A long campaign without seeds on each new tree: what is found, and what is covered how soon.

The campaign is stopped early and resumed, so that there is a whole report of both times. Arguments
pick trees: redis, valkey. With --full, each tree gets twenty minutes.
"""

import tempfile
from pathlib import Path

from fuzz_campaigns import FULL, NEW_TREES, PARTS, Run, campaign, compile_for, tree
from measure import debian, print_header, print_row

STAGES = (120, 1080) if FULL else (30, 90)


def print_stage(seconds: int, run: Run) -> None:
    counts, coverage = run.report["counts"], run.report["coverage"]
    shares = [
        f"{one['covered']} of {one['total']}" for one in (coverage["lines"], coverage["branches"])
    ]
    peak = max(target["peak_megabytes"] for target in run.report["fuzz_targets"])
    cpu = round(run.fuzzing_cpu)
    print_row([seconds, cpu, counts["inputs"], counts["skipped"], *shares, peak, run.megabytes])


def soak(title: str, package: str, suite: str) -> None:
    compile_for(tree(package, suite))
    print(f"\n{title}\n")
    print_header("s", "CPU s", "inputs", "skipped", "lines", "branches", "fuzzer's MB", "all MB")
    runs = []
    with tempfile.TemporaryDirectory() as out:
        for seconds in STAGES:
            runs.append(campaign(Path(out), tree(package, suite), "--time", seconds))
            print_stage(seconds, runs[-1])
    last = runs[-1].report
    for finding in last["findings"]:
        print(f"- {finding['id']}, on the real server: {finding['on_real_server']}")
    print(*last["notes"], *last["gaps"], "", sep="\n")

    source = (debian("upstream", package, suite) / "src/hyperloglog.c").read_text().splitlines()
    early, late = (set(run.report["coverage"]["lines"]["missed"]) for run in runs)
    for heading, numbers in ((f"Run only after {STAGES[0]} s", early - late), ("Never run", late)):
        print(f"{heading}: {len(numbers)} lines")
        for number in sorted(numbers):
            print(f"{number:5} {source[number - 1].strip()}")


def main() -> None:
    for title, (package, suite) in NEW_TREES.items():
        if package in PARTS or not PARTS:
            soak(title, package, suite)


if __name__ == "__main__":
    main()
