"""How long a default audit takes, and whether one seed gives one set of ids."""

from statistics import median

from measure import print_header, print_row, report_of

PAIRS = [("redis@7.2.8", "redis@7.2.11"), ("redis@7.0.12", "valkey@9.1.0")]


def main() -> None:
    print_header("audit", "commands on each", "median of 3, seconds", "same ids each time")
    for pair in PAIRS:
        reports = [report_of("audit", *pair) for _ in range(3)]
        ids = {
            frozenset(one["id"] for one in report["findings"] if one["input"] != "wrapping-total")
            for report in reports
        }
        seconds = median(report["seconds"] for report in reports)
        same = "yes" if len(ids) == 1 else "no"
        print_row([" to ".join(pair), reports[0]["counts"]["commands"], f"{seconds:.1f}", same])


if __name__ == "__main__":
    main()
