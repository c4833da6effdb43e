"""Servers that a test runs itself, as a user's own would be, and a plain client for them."""

import socket
import subprocess
import tempfile
import time
from pathlib import Path

from faulty_server import read_message, wire_of


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.replies = self.socket.makefile("rb")

    def raw(self, *words):
        """The reply's bytes, and its value."""
        parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
        self.socket.sendall(wire_of(parts))
        return read_message(self.replies)

    def __call__(self, *words):
        wire, value = self.raw(*words)
        assert not wire.startswith(b"-"), (words, value)
        return None if wire == b"$-1\r\n" else value

    def commands_seen(self):
        lines = self("INFO", "commandstats").decode().splitlines()
        return {line.split(":")[0].removeprefix("cmdstat_") for line in lines if ":" in line}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, program, *flags):
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.path = self.folder / "s"
        self.url = f"unix://{self.path}"
        usual = ["--port", 0, "--bind", "127.0.0.1", "--unixsocket", self.path, "--save", ""]
        command = [program, *usual, "--dir", self.folder, *flags]
        self.process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        while True:
            try:
                self.ask = Client(self.path)
                return
            except OSError:
                assert self.process.poll() is None
                time.sleep(0.01)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.ask.socket.close()
        self.scratch.cleanup()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
