"""The oracle against released servers, on generated commands."""

from measure import Build, Options, print_header, print_row, run_benchmark

# An audit judges both of its servers against the oracle, as well as against each other.
PAIRS = [
    ("redis@6.2.5", "redis@7.0.12"),
    ("redis@7.2.8", "redis@7.2.8"),
    ("redis@7.4.7", "redis@8.8.0"),
    ("redis@8.8.0", "valkey@9.1.0"),
]


def main(build: Build, options: Options) -> int:
    print_header("servers", "commands on each", "counts", "stored values", "mismatches")
    mismatches = []
    for pair in PAIRS:
        report = build.report("audit", *pair, "--cases", options.cases, "--seed", 2)
        found = [
            one["id"]
            for one in report["findings"] + report["quirks"]
            # Crashes and failed scenarios are bugs whatever the oracle says.
            if "case" in one and one["kind"] not in ("crash", "protocol")
        ]
        found += [
            note for note in report["notes"] if "did not reproduce" in note or "failed once" in note
        ]
        counts = [
            report["counts"][key] for key in ("commands", "counts_compared", "values_compared")
        ]
        print_row([", ".join(dict.fromkeys(pair)), *counts, len(found)])
        mismatches += found
    print(*mismatches, sep="\n")
    return 1 if mismatches else 0


if __name__ == "__main__":
    run_benchmark(main, cases=(12_000, "random cases in each audit"))
