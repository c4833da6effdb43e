"""Inputs a second in process, with --live and in a plain harness, and the wait after an edit.

--full runs longer.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from fuzz_campaigns import (
    CORE,
    FULL,
    NEW_TREES,
    campaign,
    compile_for,
    edited_copy,
    fresh_campaign,
    tree,
)
from measure import debian, print_header, print_row

SECONDS = 120 if FULL else 30


class Rate(NamedTuple):
    """Of inputs that were run, not skipped, over all of the fuzzing."""

    a_second: float
    # The lines of hyperloglog.c that they covered.
    lines: int | None


def rate(target: str, *options: str) -> Rate:
    run = fresh_campaign(target, *options, "--time", SECONDS)
    inputs: int = run.report["counts"]["inputs"] - run.report["counts"]["skipped"]
    lines = run.report.get("coverage", {}).get("lines", {}).get("covered")
    return Rate(inputs / run.fuzzing_seconds, lines)


def plain_rate(source: Path) -> Rate:
    """With the same sanitizers and the same core as a campaign, and libFuzzer's defaults."""
    version = max(int(one.name[6:]) for one in Path("/usr/bin").glob("clang-[0-9]*"))
    folders = [source / "src", source / "deps/lua/src", *(source / "deps").iterdir()]
    files = [Path(__file__).with_name("plain_harness.c"), source / "src/sds.c"]
    build = [f"clang-{version}", "-O2", "-w", *files, source / "src/zmalloc.c", "-lm"]
    # The harness calls nothing else of the server.
    build += [*(f"-I{one}" for one in folders), "-Wl,--unresolved-symbols=ignore-all", "-no-pie"]
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: object) -> subprocess.CompletedProcess[str]:
            words = list(map(str, command))
            return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=True)

        Path(folder, "corpus").mkdir()
        run(*build, "-fsanitize=fuzzer,address,undefined", "-o", "fuzzer")
        log = run("taskset", "-c", CORE, "./fuzzer", "corpus", f"-max_total_time={SECONDS}").stderr
        ((inputs, seconds),) = re.findall(r"Done (\d+) runs in (\d+) second", log)
        run(*build, "-fsanitize=fuzzer", "-fprofile-instr-generate", "-fcoverage-mapping")
        run("./a.out", "corpus", "-runs=0")
        run(f"llvm-profdata-{version}", "merge", "-o", "profile", "default.profraw")
        export = [f"llvm-cov-{version}", "export", "a.out", "-instr-profile=profile"]
        (totals,) = json.loads(run(*export, source / "src/hyperloglog.c").stdout)["data"]
    return Rate(int(inputs) / int(seconds), totals["totals"]["lines"]["covered"])


def wait_after_an_edit(package: str, suite: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        copy, out = Path(folder, "tree"), Path(folder, "out")
        line = "void pfaddCommand(client *c) {"
        edit = f"{line} /* {folder} */"
        edited_copy(debian("upstream", package, suite), copy, "src/hyperloglog.c", line, edit)
        return campaign(out, f"source:{copy}", until=lambda: any(out.glob("work/*"))).cpu


def main() -> None:
    for title, origin in NEW_TREES.items():
        target = tree(*origin)
        compile_for(target)
        compile_for(target, "--live")
        rates = {"a default campaign": rate(target), "--live": rate(target, "--live")}
        if origin[0] == "redis":  # the harness uses Redis's names
            rates["--only sparse"] = rate(target, "--only", "sparse")
            rates["a plain libFuzzer harness"] = plain_rate(debian("upstream", *origin))
        print_header(title, "inputs a second", "the default's ratio to it", "lines covered")
        default = rates["a default campaign"].a_second
        for name, one in rates.items():
            print_row([name, round(one.a_second), f"{default / one.a_second:.2f}", one.lines or ""])
        print(f"\nFrom an edit to the first input: {wait_after_an_edit(*origin):.0f} s of CPU\n")


if __name__ == "__main__":
    main()
