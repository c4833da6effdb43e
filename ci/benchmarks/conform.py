"""The conformance suite on the versions that conda-forge has, on two clones, and on the example."""

import sys

from measure import ROOT, Build, Options, print_header, print_row, run_benchmark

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
# One Redis for each profile, and Valkey.
DEFAULT_TARGETS = ["redis@6.2.6", "redis@7.0.0", "redis@7.2.8", "redis@8.8.0", "valkey@9.1.0"]


def main(build: Build, options: Options) -> None:
    words = [""] if options.all else options.words or DEFAULT_TARGETS
    totals = ("passed", "failed", "not_supported", "not_tested")
    print_header("target", "profile", *totals, "seconds", "failures")
    for profile, targets in PROFILES.items():
        for target in (one for one in targets if any(word in one for word in words)):
            report = build.report("conform", target, "--profile", profile)
            failures = " ".join(one["id"] for one in report["findings"])
            counts = (report["counts"][total] for total in totals)
            print_row([target, profile, *counts, f"{report['seconds']:.0f}", failures])


if __name__ == "__main__":
    run_benchmark(main, words=([], "targets whose names hold one"), all=(False, "every target"))
