"""Inputs a second for each fuzz target, with and without the judge."""

from measure import Report, debian, print_header, print_row, report_of


def run(*arguments: object) -> Report:
    report = report_of("fuzz", *arguments, "--jobs", 1, "--time", 10)
    first: Report = report["fuzz_targets"][0]
    return first


def main() -> None:
    tree = f"source:{debian('patched', 'redis', 'bookworm')}"
    print_header(
        "target", "judged", "crashes only", "judged ÷ crashes only", "÷ byte-level", "peak MB"
    )
    yardstick = run(tree, "--only", "byte-level", "--crashes-only")["inputs_per_second"]
    print_row(["byte-level", "", yardstick, "", "", ""])
    for name in ("sparse", "add", "merge", "dense", "commands"):
        judged = run(tree, "--only", name)
        rate = judged["inputs_per_second"]
        unjudged = run(tree, "--only", name, "--crashes-only")["inputs_per_second"]
        ratios = (f"{rate / unjudged:.2f}", f"{rate / yardstick:.2f}")
        print_row([name, rate, unjudged, *ratios, judged["peak_megabytes"]])
    for name in ("case-text", "explain-input", "baseline-text"):
        reader = run("--only", name)
        print_row([name, reader["inputs_per_second"], "", "", "", reader["peak_megabytes"]])


if __name__ == "__main__":
    main()
