"""Looks for a marker, which a test has planted in an input, in all that hllcheck writes."""

from dataclasses import dataclass
from pathlib import Path

from support import RELEASE, Run, hllcheck

MARK = "zq7xmark"
FORMATS = ("json", "html", "markdown", "junit", "sarif", "write-baseline")


@dataclass
class Output:
    status: int
    # The terminal's text, and that of each report and each other file.
    text: str
    folder: Path

    @property
    def report(self):
        return Run(self.status, (self.folder / "json").read_text(), "").report


def everything_from(folder, command, *arguments, **options):
    """Runs the command with every kind of output, and requires that none shows the marker."""
    out = folder / f"out-{len(list(folder.iterdir()))}"
    out.mkdir()
    forms = ("json",) if command == "replay" else FORMATS
    files = [word for form in forms for word in (f"--{form}", out / form)]
    files += ["--out", out / "cases"] if command in ("audit", "conform", "fuzz") else []
    files += ["--verbose"] if command == "audit" else []
    run = hllcheck(command, *arguments, *files, program=RELEASE, **options)
    text = run.out + run.err
    for file in out.rglob("*"):
        text += file.read_text(errors="replace") if file.is_file() else ""
    for form in (MARK, MARK.encode().hex()):
        assert form not in text.lower(), [one for one in text.splitlines() if form in one.lower()]
    return Output(run.status, text, out)
