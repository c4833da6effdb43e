"""What the benchmarks share."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
HLLCHECK = Path(os.environ.get("HLLCHECK_PROGRAM") or ROOT / "build/bin/hllcheck").resolve()

Report = dict[str, Any]
Options = argparse.Namespace


@dataclass
class Cost:
    seconds: float
    # The CPU time of the program alone: hllcheck's servers are not its children.
    cpu: float
    machine_cpu: float
    megabytes: int
    output: bytes


def busy_seconds() -> float:
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")


def cost_of(*command: object) -> Cost:
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["time", "--quiet", "-o", usage.name, "-f", "%e %U %S %M", *map(str, command)]
        before = busy_seconds()
        output = subprocess.run(timed, stdout=subprocess.PIPE, check=False).stdout
        seconds, user, system, kilobytes = map(float, usage.read().split())
    return Cost(seconds, user + system, busy_seconds() - before, int(kilobytes) // 1024, output)


@contextmanager
def running(server: Path) -> Iterator[Path]:
    """The socket of a new server."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder) / "s"
        flags = ["--port", "0", "--unixsocket", str(socket), "--save", ""]
        flags += ["--enable-debug-command", "local"]
        with subprocess.Popen([server, *flags], cwd=folder, stdout=subprocess.DEVNULL) as process:
            try:
                while not socket.exists() and process.poll() is None:
                    time.sleep(0.002)
                yield socket
            finally:
                process.kill()


def seconds_to_pipe(server: Path, client: Path, file: Path, check: bool = True) -> float:
    """How long redis-cli --pipe takes to send a file to a new server."""
    with running(server) as socket, file.open("rb") as stream:
        start = time.monotonic()
        command = [str(client), "-s", str(socket), "--pipe"]
        subprocess.run(command, stdin=stream, capture_output=True, check=check)
        return time.monotonic() - start


@dataclass(frozen=True)
class Build:
    """A build of hllcheck that is being measured."""

    program: Path

    def command(self, *arguments: object) -> list[str]:
        return [str(self.program), *map(str, arguments), "--quiet"]

    def run(self, *arguments: object, cwd: Path | None = None) -> tuple[int, Report]:
        """The exit status and the report, which is empty if the status is above 1."""
        command = self.command(*arguments, "--json", "-")
        done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, check=False)
        return done.returncode, json.loads(done.stdout) if done.returncode in (0, 1) else {}

    def report(self, *arguments: object, cwd: Path | None = None) -> Report:
        status, report = self.run(*arguments, cwd=cwd)
        if not report:
            raise SystemExit(f"{self.command(*arguments)} exited with {status}")
        return report

    def cost(self, *arguments: object) -> Cost:
        return cost_of(*self.command(*arguments))

    def installed(self, version: str) -> Path:
        """The folder of the programs of redis@VERSION."""
        self.report("conform", f"redis@{version}", "--only", "pfadd.repeats")
        usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hllcheck"
        cache = Path(os.environ.get("HLLCHECK_CACHE") or usual)
        return cache / f"servers/redis-server-{version}/bin"


class SavedResults(dict[str, Any]):
    """Results in a file, so that a run can be resumed. Each build has its own file."""

    def __init__(self, file: Path, build: Build) -> None:
        digest = hashlib.sha256(build.program.read_bytes()).hexdigest()[:8]
        self.file = file.with_suffix(f".{digest}.json")
        super().__init__(json.loads(self.file.read_text()) if self.file.exists() else {})

    def save(self) -> None:
        self.file.with_suffix(".part").write_text(json.dumps(self, indent=1))
        self.file.with_suffix(".part").replace(self.file)


def run_benchmark(main: Callable[[Build, Options], int | None], **flags: tuple[Any, str]) -> None:
    """Calls `main` for each --program, and exits with the highest status that it returned.

    Each flag is a default and a help text. False makes a switch, and a list positional words.
    """
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--program", type=Path, action="append", help="a build; repeat to compare")
    for name, (default, text) in flags.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(default, list):
            parser.add_argument(name, nargs="*", help=text)
        elif default is False:
            parser.add_argument(flag, action="store_true", help=text)
        else:
            parser.add_argument(flag, type=type(default), default=default, help=text)
    options = parser.parse_args()
    statuses = []
    for program in options.program or [HLLCHECK]:
        if options.program:
            print(f"\n### {program}\n")
        statuses.append(main(Build(program.resolve()), options) or 0)
    raise SystemExit(max(statuses))


def debian(*arguments: str) -> Path:
    return Path(subprocess.check_output([ROOT / "ci/debian", *arguments], text=True).strip())


def print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row("---" for _ in titles)


def print_ratio(what: str, ours: float, yardstick: float) -> None:
    print_row([what, f"{ours:,.1f}", f"{yardstick:,.1f}", f"{ours / yardstick:.2f}"])
