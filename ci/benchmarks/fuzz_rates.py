"""Inputs a second in process and with --live, and the wait after an edit. --full runs longer."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from fuzz_campaigns import FULL, NEW_TREES, campaign, compile_for, edited_copy, fresh_campaign, tree
from measure import debian, print_header, print_row

SECONDS = 120 if FULL else 30


class Rate(NamedTuple):
    """Inputs that were run, not skipped, over the whole campaign's fuzzing."""

    a_second: float
    a_cpu_second: float


def rate(*arguments: object) -> Rate:
    compile_for(*arguments)
    run = fresh_campaign(*arguments, "--time", SECONDS)
    inputs: int = run.report["counts"]["inputs"] - run.report["counts"]["skipped"]
    return Rate(inputs / run.fuzzing_seconds, inputs / run.fuzzing_cpu)


def print_rates(title: str, inside: Rate, live: Rate, *more: str) -> None:
    ratios = [f"{ours / theirs:.1f}" for ours, theirs in zip(inside, live, strict=True)]
    print_row([title, round(inside.a_second), round(live.a_second), *ratios, *more])


def wait_after_an_edit(package: str, suite: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        copy, out = Path(folder, "tree"), Path(folder, "out")
        line = "void pfaddCommand(client *c) {"
        edit = f"{line} /* {folder} */"
        edited_copy(debian("upstream", package, suite), copy, "src/hyperloglog.c", line, edit)
        return campaign(out, f"source:{copy}", until=lambda: any(out.glob("work/*"))).cpu


def main() -> None:
    print_header(
        "tree", "in process", "`--live`", "ratio", "by CPU time", "CPU s from an edit to an input"
    )
    for title, origin in NEW_TREES.items():
        inside, live = rate(tree(*origin)), rate(tree(*origin), "--live")
        print_rates(title, inside, live, f"{wait_after_an_edit(*origin):.0f}")


if __name__ == "__main__":
    main()
