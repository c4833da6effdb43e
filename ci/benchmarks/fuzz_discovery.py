"""How soon a campaign without seeds meets known faults, beside a byte-level fuzzer."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from measure import HLLCHECK, debian, print_header, print_row, report_of

WRAPPING_TOTAL = ("wrapping-total",)
VALID_DATA = ("missing-key", "sparse", "promotion", "over-limit")


def seconds_to_crash(inputs: tuple[str, ...], limit: int, *arguments: object) -> float | None:
    """From the start of hllcheck until it has a case, which must then be confirmed."""
    with tempfile.TemporaryDirectory() as out:
        options = [*map(str, arguments), "--no-seeds", "--jobs", "1", "--out", out]
        command = [
            "taskset",
            "-c",
            "0",
            str(HLLCHECK),
            "fuzz",
            *options,
            "--time",
            str(limit),
            "-q",
        ]
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as campaign:
            while not any(
                len(parts := case.name.split(".")) == 5 and parts[2] in inputs
                for case in Path(out).glob("pending/crash.*.case")
            ):
                if campaign.poll() is not None:
                    return None
                time.sleep(0.1)
            seconds = time.monotonic() - start
            campaign.kill()
        findings = report_of("fuzz", *options, "--time", 0)["findings"]
        confirmed = any(
            one["severity"] == "critical" and one["input"] in inputs for one in findings
        )
        return seconds if confirmed else None


def measure(title: str, inputs: tuple[str, ...], seeds: int, limit: int, *arguments: str) -> None:
    report_of("fuzz", *arguments, "--time", 1, "--no-seeds")  # compiles what the runs need
    runs = [
        seconds_to_crash(inputs, limit, *arguments, "--seed", seed + 1) for seed in range(seeds)
    ]
    found = [seconds for seconds in runs if seconds is not None]
    times = [f"{median(found):.0f}", f"{max(found):.0f}"] if found else ["-", "-"]
    print_row([title, f"{len(found)} of {seeds}", *times, limit])


def main() -> None:
    old = f"source:{debian('upstream', 'redis', 'bookworm')}"
    new = f"source:{debian('upstream', 'redis', 'trixie')}"
    print_header("fault and fuzzer, on one core", "found", "median s", "slowest s", "limit s")
    cve = "CVE-2025-32023 in 7.0.15"
    measure(f"{cve}, libFuzzer", WRAPPING_TOTAL, 10, 120, old)
    measure(f"{cve}, AFL++", WRAPPING_TOTAL, 3, 120, old, "--engine", "afl")
    measure(f"{cve}, byte-level libFuzzer", WRAPPING_TOTAL, 1, 120, old, "--only", "byte-level")
    abort = "an abort on valid data"
    for server in ("redis@8.8.0", "valkey@9.1.0"):
        measure(f"{abort}, {server} live", VALID_DATA, 3, 120, server)
    measure(f"{abort}, 8.0.2 in process", VALID_DATA, 3, 120, new)


if __name__ == "__main__":
    main()
