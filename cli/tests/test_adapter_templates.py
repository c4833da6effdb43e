"""Each template in examples/adapters passes with its own sketch, and shows a bug that is put in."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from support import RELEASE, ROOT, ids, report_of, results

LAWS = ["law.merge-equals-adding", "law.load-keeps-count"]


@dataclass
class Template:
    folder: str
    build: list[str]
    command: list[str]
    # A file, a text in it and its replacement, with which a merge skips 99 registers.
    bug: tuple[str, str, str]


JAVA = Template(
    "java",
    ["javac", "Adapter.java"],
    ["java", "-cp", ".", "Adapter"],
    ("Adapter.java", "int i = 0; i < registers.length", "int i = 99; i < registers.length"),
)
GO = Template(
    "go",
    ["go", "build", "-buildvcs=false"],
    ["./adapter"],
    ("tiny_hll.go", "rank > s.registers[i]", "rank > s.registers[i] && i >= 99"),
)
JAVASCRIPT = Template(
    "javascript",
    [],
    ["node", "adapter.mjs"],
    (
        "tiny_hll.mjs",
        "let i = 0; i < this.registers.length",
        "let i = 99; i < this.registers.length",
    ),
)
SQL = Template(
    "sql",
    [],
    [sys.executable, "sql_adapter.py"],
    ("sqlite_hll.py", "source, strict", "bytes(99) + source[99:], strict"),
)
each_template = pytest.mark.parametrize(
    "template", [JAVA, GO, JAVASCRIPT, SQL], ids=lambda one: one.folder
)


def copy(template: Template, folder: Path, *edits: tuple[str, str, str]) -> list[str]:
    """Builds an edited copy in `folder`, and returns the command that runs it there."""
    program = (template.build or template.command)[0]
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {program}")
    shutil.copytree(ROOT / "examples/adapters" / template.folder, folder, dirs_exist_ok=True)
    for name, old, new in edits:
        text = (folder / name).read_text()
        assert text.count(old) == 1
        (folder / name).write_text(text.replace(old, new))
    if template.build:
        subprocess.run(template.build, cwd=folder, check=True)
    return template.command


def conform(command: list[str], folder: Path, laws: list[str]) -> Any:
    options = ["--profile", "generic", "--only", ",".join(laws)]
    target = "adapter:" + shlex.join(command)
    return report_of("conform", target, *options, program=RELEASE, cwd=folder)


@each_template
def test_a_template_passes(template: Template, tmp_path: Path) -> None:
    report = conform(copy(template, tmp_path), tmp_path, LAWS)
    assert (report["status"], results(report)) == (0, dict.fromkeys(LAWS, "passed"))


@each_template
def test_a_bug_in_the_merge_is_found(template: Template, tmp_path: Path) -> None:
    report = conform(copy(template, tmp_path, template.bug), tmp_path, LAWS[:1])
    assert report["status"] == 1
    assert any(one.startswith(LAWS[0]) for one in ids(report["findings"]))


@each_template
def test_a_template_takes_precisions_and_hashes(template: Template, tmp_path: Path) -> None:
    # Each of 2^10 registers gets rank 40, which is a count of 0.7205 * 2^50.
    hashes = [f"{index << 54 | 1 << 14:016x}" for index in range(1 << 10)]
    requests = [
        {"op": "new", "id": 1, "precision": 10},
        {"op": "add_hash", "id": 1, "hashes": hashes},
        {"op": "new", "id": 2},
        {"op": "add", "id": 2, "elements": [str(n).encode().hex() for n in range(10_000)]},
        {"op": "new", "id": 3},
        {"op": "add", "id": 3, "elements": [""]},
        {"op": "add", "id": 3, "elements": []},
        {"op": "merge", "id": 1, "sources": [2]},
        {"op": "dump", "id": 1},
        {"op": "count", "id": 1},
        {"op": "count", "id": 3},
        {"op": "count_union", "ids": [2, 3]},
    ]
    lines = "".join(json.dumps(one) + "\n" for one in requests)
    out = subprocess.check_output(copy(template, tmp_path), cwd=tmp_path, input=lines, text=True)
    *before, mixed, dump, huge, one, union = map(json.loads, out.splitlines())
    assert ["error" in reply for reply in [*before, mixed]] == [False] * 7 + [True]
    assert dump == {"bytes": "28" * (1 << 10)}
    assert huge["count"] == pytest.approx(0.7205 * 2**50, rel=0.001)
    assert round(one["count"]) == 1
    assert union["count"] == pytest.approx(10_000, rel=0.03)


def test_an_engine_that_can_only_count_rows_claims_less(tmp_path: Path) -> None:
    command = copy(
        SQL,
        tmp_path,
        ("sql_adapter.py", '"precisions": [4, 18],', ""),
        ("sql_adapter.py", '["add_hash", "merge", "count_union", "dump", "load"]', "[]"),
        ("sqlite_hll.py", '"hll_build"', '"another_name"'),
    )
    report = conform(command, tmp_path, ["law.order", LAWS[0]])
    assert results(report) == {"law.order": "passed", LAWS[0]: "not supported"}
