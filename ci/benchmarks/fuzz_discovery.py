"""How soon a campaign without seeds finds known and planted bugs.

Arguments pick parts: cve, abort, planted. --full has more seeds and time.
"""

import tempfile
from fnmatch import fnmatch
from pathlib import Path
from statistics import median

from fuzz_campaigns import FULL, NEW_TREES, PARTS, Run, campaign, compile_for, edited_copy, tree
from measure import ROOT, debian, print_header, print_row

SEEDS, LIMIT = (10, 120) if FULL else (2, 25)
WRAPPING_TOTAL = ["crash.*.wrapping-total"]
VALID_DATA = [f"crash.*.{name}" for name in ("missing-key", "sparse", "promotion", "over-limit")]
WRONG_COUNT = ["estimate.*"]
FOUR_COMPARISONS = "{0}[100] == 7 && {0}[101] == 40 && {0}[9999] == 21 && {0}[16000] == 3"


def run_until_seen(patterns: list[str], *arguments: object) -> Run | None:
    """A pending case is named ID.DIGEST.case once it has shown that id on a fresh server."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)

        def is_seen() -> bool:
            names = [case.name.rsplit(".", 2)[0] for case in out.glob("pending/*.case")]
            names += [case.stem for case in out.glob("findings/*.case")]
            return any(fnmatch(name, pattern) for name in names for pattern in patterns)

        run = campaign(out, *arguments, "--time", LIMIT, until=is_seen)
        # One that ran to its end may have it from the advisories, which are no fuzzing.
        return None if run.report else run


def measure(title: str, patterns: list[str], *arguments: str) -> None:
    compile_for(*arguments)
    runs = [run_until_seen(patterns, *arguments, "--seed", n + 1) for n in range(SEEDS)]
    found = [run for run in runs if run is not None]
    cpu = [run.cpu for run in found]
    times = [median(cpu), max(cpu), median(run.seconds for run in found)] if found else []
    print_row([title, f"{len(found)} of {SEEDS}", *(f"{one:.1f}" for one in times)])


def measure_cve() -> None:
    old, cve = tree("redis", "bookworm"), "CVE-2025-32023 in 7.0.15"
    measure(f"{cve}, libFuzzer", WRAPPING_TOTAL, old)
    measure("the same, AFL++", WRAPPING_TOTAL, old, "--engine", "afl")


def measure_abort() -> None:
    for title, origin in NEW_TREES.items():
        measure(f"the abort on valid data, {title}", VALID_DATA, tree(*origin))


def measure_planted() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server, library = Path(folder, "tree"), Path(folder, "library")
        original = debian("upstream", *NEW_TREES["Redis 8.6.3"])
        line = "addReplyLongLong(c,hllCount(hdr,NULL));"
        bug = f"if ({FOUR_COMPARISONS.format('registers')}) memset(registers, 1, 16384);"
        edited_copy(original, server, "src/hyperloglog.c", line, bug + line)
        measure("four comparisons, in Redis 8.6.3", WRONG_COUNT, f"source:{server}")

        line = "int holding[64] = {0};"
        bug = f"if ({FOUR_COMPARISONS.format('hll->registers')}) return 1;"
        edited_copy(ROOT / "examples", library, "small_hll.c", line, line + bug)
        measure("the same, in the example library", WRONG_COUNT, f"library:{library}/*.c")


def main() -> None:
    parts = {"cve": measure_cve, "abort": measure_abort, "planted": measure_planted}
    print_header("bug", "found", "median CPU s", "slowest CPU s", "median s on the clock")
    for name in PARTS or parts:
        parts[name]()


if __name__ == "__main__":
    main()
