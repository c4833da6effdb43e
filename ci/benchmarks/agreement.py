"""The oracle against released servers, on generated commands."""

import argparse

from measure import print_header, print_row, report_of

# An audit judges both of its servers against the oracle, as well as against each other.
PAIRS = [
    ("redis@6.2.5", "redis@7.0.12"),
    ("redis@7.2.8", "redis@7.2.8"),
    ("redis@7.4.7", "redis@8.8.0"),
    ("redis@8.8.0", "valkey@9.1.0"),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=12_000)
    cases = parser.parse_args().cases
    print_header("servers", "commands on each", "counts", "stored values", "mismatches")
    mismatches = []
    for pair in PAIRS:
        report = report_of("audit", *pair, "--cases", cases, "--seed", 2)
        found = [
            one["id"]
            for one in report["findings"] + report["quirks"]
            # Deaths and scenarios need no oracle to be faults.
            if "case" in one and one["kind"] not in ("crash", "protocol")
        ]
        found += [note for note in report["notes"] if "not again" in note]
        counts = [
            report["counts"][key] for key in ("commands", "counts_compared", "values_compared")
        ]
        print_row([", ".join(dict.fromkeys(pair)), *counts, len(found)])
        mismatches += found
    print(*mismatches, sep="\n")
    return 1 if mismatches else 0


if __name__ == "__main__":
    raise SystemExit(main())
