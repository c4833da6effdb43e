"""How scan and compare grow with named files, baseline entries and the keys of a report."""

import tempfile
from pathlib import Path

from measure import Build, Cost, Options, print_header, print_row, run_benchmark

HEADER = b"HYLL\1" + bytes(10) + b"\x80"
VALID = HEADER + bytes.fromhex("60f38050b1844bfb80425a")
EMPTY = HEADER + b"\x7f\xff"
DAMAGED = EMPTY + b"\x80"


def backup(path: Path, keys: int, value: bytes) -> Path:
    names = (b"visits:2026-11-05:%d" % number for number in range(keys))
    records = (bytes([0, len(name)]) + name + bytes([len(value)]) + value for name in names)
    path.write_bytes(b"REDIS0009" + b"".join(records) + b"\xff" + bytes(8))
    return path


def print_growth(what: str, costs: dict[int, Cost]) -> None:
    for size, cost in costs.items():
        print_row([what, size, f"{cost.cpu:.2f}", f"{1e6 * cost.cpu / size:.0f}", cost.megabytes])


def measure_growth(build: Build, folder: Path) -> None:
    def scan(*arguments: object) -> Cost:
        return min((build.cost("scan", *arguments) for _ in range(3)), key=lambda cost: cost.cpu)

    print_header("what", "how many", "CPU seconds", "µs for each", "MB")
    files = [backup(folder / f"{number}.rdb", 1, VALID) for number in range(16_000)]
    print_growth("named files", {n: scan(*files[:n]) for n in (2000, 4000, 16_000)})
    costs = {}
    for entries in (20_000, 80_000, 320_000):
        file, baseline = backup(folder / "bad.rdb", entries, DAMAGED), folder / f"{entries}.txt"
        build.cost("scan", file, "--write-baseline", baseline)
        costs[entries] = scan(file, "--baseline", baseline)
        if b"no new problem" not in costs[entries].output:
            raise SystemExit("the baseline does not cover its keys")
    print_growth("baseline entries", costs)


def measure_reports(build: Build, folder: Path) -> None:
    keys = 100_000
    print_header("a report of 100,000 keys, in all five forms", "CPU seconds", "MB")
    forms = ("json", "junit", "html", "sarif", "markdown")
    options = [word for form in forms for word in (f"--{form}", folder / form)]
    bad = backup(folder / "bad.rdb", keys, DAMAGED)
    old, new = backup(folder / "old.rdb", keys, VALID), backup(folder / "new.rdb", keys, EMPTY)
    for call in (["scan", bad], ["compare", old, new]):
        cost = build.cost(*call, "--max-keys", keys, *options)
        if (folder / "json").read_bytes().count(b'"key_hex"') != keys:
            raise SystemExit("the report does not list every key")
        print_row([call[0], f"{cost.cpu:.1f}", cost.megabytes])


def main(build: Build, _: Options) -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure_growth(build, Path(folder))
        print()
        measure_reports(build, Path(folder))


if __name__ == "__main__":
    run_benchmark(main)
