"""What the benchmarks share."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
HLLCHECK = ROOT / "build/bin/hllcheck"
RELEASE = "c3cb672"

Report = dict[str, Any]


def report_of(*arguments: object) -> Report:
    command = [str(HLLCHECK), *map(str, arguments), "--json", "-", "--quiet"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode > 1:
        raise SystemExit(f"{command} exited with {done.returncode}")
    report: Report = json.loads(done.stdout)
    return report


@dataclass
class Cost:
    seconds: float
    # Of the program itself: hllcheck's servers are not its children.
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


def installed(version: str) -> Path:
    """The folder of the programs of redis@VERSION."""
    report_of("conform", f"redis@{version}", "--only", "pfadd.repeats")
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hllcheck"
    return Path(os.environ.get("HLLCHECK_CACHE") or usual) / f"servers/redis-server-{version}/bin"


def released_program() -> Path:
    """The yardstick's program: $HLLCHECK_RELEASE, or else a build of it."""
    if named := os.environ.get("HLLCHECK_RELEASE"):
        return Path(named)
    folder = ROOT / "build" / RELEASE
    if not folder.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
        subprocess.run(["git", "-C", folder, "checkout", "--quiet", RELEASE], check=True)
    subprocess.run([folder / "ci/build"], check=True)
    return folder / "build/bin/hllcheck"


def debian(*arguments: str) -> Path:
    return Path(subprocess.check_output([ROOT / "ci/debian", *arguments], text=True).strip())


def print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row("---" for _ in titles)
