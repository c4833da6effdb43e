"""A built copy of Debian's patched Redis source, whose HyperLogLog code can be swapped."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

from measure import ROOT, Build, Report, debian

MAKE = ["make", "--silent", "MALLOC=libc", "OPTIMIZATION=-O2", "DEBUG=", "WARN=-w"]
WORK_FLAG = (ROOT / "build/mutation", "the folder of the built tree and of saved results")


class RedisTree:
    def __init__(self, work: Path) -> None:
        pristine = debian("patched")
        self.root = work.resolve() / "tree"
        self.source = self.root / "src/hyperloglog.c"
        self.server = self.root / "src/redis-server"
        self.unchanged = work.resolve() / "redis-server"
        self.original = (pristine / "src/hyperloglog.c").read_text()
        if not self.unchanged.exists():
            shutil.copytree(pristine, self.root, dirs_exist_ok=True)
            self.make("redis-server", "redis-cli")
            shutil.copy(self.server, self.unchanged)

    def make(self, *goals: str, check: bool = True) -> bool:
        command = [*MAKE, f"-j{os.cpu_count()}", "-C", str(self.root / "src"), *goals]
        return subprocess.run(command, capture_output=True, check=check).returncode == 0

    def compiled(self, code: str) -> bytes | None:
        product = self.source.with_suffix(".o")
        if code != self.source.read_text() or not product.exists():
            product.unlink(missing_ok=True)
            self.source.write_text(code)
        return product.read_bytes() if self.make(product.name, check=False) else None

    def build(self, code: str) -> None:
        self.compiled(code)
        self.make("redis-server")

    def audit(self, build: Build, code: str, *options: object) -> Report:
        """Audits the unchanged server against one that has this code."""
        self.build(code)
        return build.report("audit", self.unchanged, self.server, *options)

    def passes_its_own_tests(self) -> bool:
        command = ["timeout", "400", "tclsh", "tests/test_helper.tcl", "--clients", "1"]
        command += ["--single", "unit/hyperloglog", "--timeout", "200"]
        with subprocess.Popen(
            command,
            cwd=self.root,
            env={**os.environ, "TERM": "dumb"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as tests:
            for line in tests.stdout or ():
                if line.startswith((b"[err]", b"[exception]", b"[TIMEOUT]")):
                    os.killpg(tests.pid, signal.SIGKILL)
                    break
        return tests.returncode == 0
