"""Twenty minutes without seeds on each new tree: what is found, and what is covered how soon.

Arguments pick trees: redis, valkey.
"""

import sys

from fuzz_campaigns import NEW_TREES, compile_for, fresh_campaign, tree
from measure import debian, print_header, print_row


def soak(title: str, package: str, suite: str) -> None:
    compile_for(tree(package, suite))
    run = fresh_campaign(tree(package, suite), "--time", 1200)
    report, coverage = run.report, run.report["coverage"]
    peak = max(target["peak_megabytes"] for target in report["fuzz_targets"])
    print(f"{title}: {report['counts']} in {run.fuzzing_cpu:.0f} CPU s, {peak} MB at most.")
    for finding in report["findings"]:
        print(f"- {finding['id']}, on the real server: {finding['on_real_server']}")
    print(*report["notes"], *report["gaps"], "", sep="\n")
    print_header("seconds", "lines", "branches")
    last = None
    for sample in coverage["history"]:
        if (covered := (sample["lines"], sample["branches"])) != last:
            print_row([int(sample["seconds"]), *covered])
        last = covered
    print_row(["all", coverage["lines"]["total"], coverage["branches"]["total"]])
    source = (debian("upstream", package, suite) / "src/hyperloglog.c").read_text().splitlines()
    print("\nLines never run:")
    for number in coverage["lines"]["missed"]:
        print(f"{number:5} {source[number - 1].strip()}")


def main() -> None:
    for title, (package, suite) in NEW_TREES.items():
        if package in sys.argv[1:] or not sys.argv[1:]:
            soak(title, package, suite)


if __name__ == "__main__":
    main()
