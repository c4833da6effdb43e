"""What the end-to-end tests share: running hllcheck, and reading its reports."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
# HLLCHECK_PROGRAM tests another build, such as an installed one.
SANITIZED = Path(os.environ.get("HLLCHECK_PROGRAM", ROOT / "build/sanitize/bin/hllcheck"))
# For runs of many thousands of commands.
RELEASE = Path(os.environ.get("HLLCHECK_PROGRAM", ROOT / "build/bin/hllcheck"))
REPORT_SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())

HEADER = bytes.fromhex("48594c4c010000000000000000000080")
ADVISORY = "CVE-2025-32023"
# Distinct from every status of hllcheck, so that no test takes a sanitizer's report for a finding.
SANITIZER_STATUS = 99


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def report(self):
        report = json.loads(self.out)
        jsonschema.validate(report, REPORT_SCHEMA)
        assert report["status"] == self.status
        return report


def environment(**changes):
    options = f"exitcode={SANITIZER_STATUS}"
    defaults = {"ASAN_OPTIONS": options, "UBSAN_OPTIONS": options}
    return {**os.environ, **defaults, **{name: str(value) for name, value in changes.items()}}


def hllcheck(*arguments, program=SANITIZED, stdin=b"", env=None, cwd=None):
    done = subprocess.run(
        [program, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=environment(**(env or {})),
        cwd=cwd,
        timeout=400,
        check=False,
    )
    run = Run(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert run.status in (0, 1, 2, 3), run.err
    return run


def report_of(*arguments, **options):
    run = hllcheck(*arguments, "--json", "-", "-q", **options)
    assert run.out, run.err
    return run.report


def ids(findings):
    return {finding["id"] for finding in findings}


def debian(*arguments):
    """The path that ci/debian prints."""
    done = subprocess.run([ROOT / "ci/debian", *arguments], stdout=subprocess.PIPE, check=True)
    return Path(done.stdout.decode().strip())


def with_fault(server, fault):
    """A target that is `server`, but for one fault of faulty_server.py."""
    script = Path(__file__).with_name("faulty_server.py")
    return "cmd:" + shlex.join([sys.executable, "-S", str(script), str(server), "{socket}", fault])


def processes_under(folder):
    """The ids of living processes whose working folder or arguments lie under `folder`."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            marks = os.readlink(process / "cwd") + (process / "cmdline").read_text(errors="replace")
        except OSError:
            continue
        if str(folder) + "/" in marks:
            found.append(int(process.name))
    return found


def results(report):
    """The result of each requirement, for a report of one target."""
    return {check["id"]: check["result"] for check in report["requirements"]}


def script(path, body):
    path.write_text("#!/bin/sh\n" + body + "\n")
    path.chmod(0o755)
    return path
