"""Inputs a second in process and with --live, and the wait after an edit."""

import tempfile
from pathlib import Path

from fuzz_campaigns import NEW_TREES, campaign, compile_for, edited_copy, fresh_campaign, tree
from measure import HLLCHECK, RELEASE, debian, print_header, print_row, released_program

SECONDS = 36


def rate(*arguments: object, program: Path = HLLCHECK) -> int:
    """Inputs that were run, not skipped, for each CPU second of the whole campaign's fuzzing."""
    compile_for(*arguments, program=program)
    run = fresh_campaign(*arguments, "--time", SECONDS, program=program)
    counts: dict[str, int] = run.report["counts"]
    return round((counts["inputs"] - counts["skipped"]) / run.fuzzing_cpu)


def wait_after_an_edit(package: str, suite: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        copy, out = Path(folder, "tree"), Path(folder, "out")
        line = "void pfaddCommand(client *c) {"
        edit = f"{line} /* {folder} */"
        edited_copy(debian("upstream", package, suite), copy, "src/hyperloglog.c", line, edit)
        return campaign(out, f"source:{copy}", until=lambda: any(out.glob("work/*"))).cpu


def main() -> None:
    print_header("tree", "in process", "`--live`", "ratio", "CPU s from an edit to the first input")
    for title, origin in NEW_TREES.items():
        inside, live = rate(tree(*origin)), rate(tree(*origin), "--live")
        wait = wait_after_an_edit(*origin)
        print_row([title, inside, live, f"{inside / live:.1f}", f"{wait:.0f}"])
    # That release cannot build the other tree.
    valkey = tree(*NEW_TREES["Valkey 9.1.2"])
    inside, live = rate(valkey), rate(valkey, "--live", program=released_program())
    print_row(
        [f"Valkey 9.1.2, with `--live` of {RELEASE}", inside, live, f"{inside / live:.1f}", ""]
    )


if __name__ == "__main__":
    main()
