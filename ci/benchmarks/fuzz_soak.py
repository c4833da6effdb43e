"""Twenty minutes without seeds on a fixed tree: what is found, and what is covered how soon."""

from measure import debian, print_header, print_row, report_of


def main() -> None:
    tree = debian("patched", "redis", "bookworm")
    report = report_of("fuzz", f"source:{tree}", "--no-seeds", "--jobs", 1, "--time", 1200)
    coverage = report["coverage"]
    peak = max(target["peak_megabytes"] for target in report["fuzz_targets"])
    print(f"{report['counts']['inputs']:,} inputs, {peak} MB at most. Findings:")
    for finding in report["findings"]:
        print(f"- {finding['id']}, on the real server: {finding['on_real_server']}")
    print(*report["notes"], "", sep="\n")
    print_header("seconds", "lines", "branches")
    last = None
    for sample in coverage["history"]:
        if (covered := (sample["lines"], sample["branches"])) != last:
            print_row([int(sample["seconds"]), *covered])
        last = covered
    print_row(["all", coverage["lines"]["total"], coverage["branches"]["total"]])
    source = (tree / "src/hyperloglog.c").read_text().splitlines()
    print("\nBranches never taken:")
    for number in coverage["branches"]["missed"]:
        print(f"{number:5} {source[number - 1].strip()}")


if __name__ == "__main__":
    main()
