"""What the benchmarks share."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
HLLCHECK = ROOT / "build/bin/hllcheck"

Report = dict[str, Any]


def report_of(*arguments: object) -> Report:
    command = [str(HLLCHECK), *map(str, arguments), "--json", "-", "--quiet"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode > 1:
        raise SystemExit(f"{command} exited with {done.returncode}")
    report: Report = json.loads(done.stdout)
    return report


def debian(*arguments: str) -> Path:
    return Path(subprocess.check_output([ROOT / "ci/debian", *arguments], text=True).strip())


def print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row("---" for _ in titles)
