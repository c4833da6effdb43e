"""The conformance suite on each version that conda-forge has, on two clones, and on the example."""

import argparse
import sys

from measure import ROOT, print_header, print_row, report_of

PROFILES = {
    "ertl-2019-6.2": ["redis@6.2.5", "redis@6.2.6"],
    "ertl-2019-7.0.0": ["redis@7.0.0"],
    "ertl-2019": [
        *(f"redis@7.0.{patch}" for patch in (4, 10, 11, 12)),
        *(f"redis@7.2.{patch}" for patch in (0, 1, 2, 3, 4, 5, 7, 8)),
        "redis@7.4.0",
    ],
    "ertl-2025": [
        *("redis@7.2.11", "redis@7.4.7", "redis@8.6.0", "redis@8.6.1", "redis@8.6.2"),
        *("redis@8.8.0", "valkey@9.0.3", "valkey@9.1.0", "kvrocks@2.14.0", "fakeredis@2.34.1"),
        f"adapter:{sys.executable} {ROOT}/examples/adapter.py",
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only targets whose names hold one of these")
    words = parser.parse_args().words or [""]
    totals = ("passed", "failed", "not_supported", "not_tested")
    print_header("target", "profile", *totals, "seconds", "failures")
    for profile, targets in PROFILES.items():
        for target in (one for one in targets if any(word in one for word in words)):
            report = report_of("conform", target, "--profile", profile)
            failures = " ".join(one["id"] for one in report["findings"])
            counts = (report["counts"][total] for total in totals)
            print_row([target, profile, *counts, f"{report['seconds']:.0f}", failures])


if __name__ == "__main__":
    main()
