"""Servers that a test runs itself, as a user's own would be, and a plain client for them."""

import contextlib
import functools
import itertools
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from faulty_server import read_message, wire_of
from support import RELEASE, report_of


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

    def info(self, field):
        lines = self("INFO").decode().splitlines()
        return next((line.split(":", 1)[1] for line in lines if line.startswith(field + ":")), None)

    def commands_seen(self):
        lines = self("INFO", "commandstats").decode().splitlines()
        return {line.split(":")[0].removeprefix("cmdstat_") for line in lines if ":" in line}


# A port that the kernel picks may be picked again before its server binds it. So each worker has
# its own run of ports, below those that the kernel and hllcheck use.
PORTS = itertools.count(10_000 + os.getpid() % 60 * 200)


def free_port():
    while True:
        port = next(PORTS)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@functools.cache
def installed(target):
    """The executable of a target such as redis@8.8.0."""
    report_of("conform", target, "--only", "pfadd.repeats", program=RELEASE)
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hllcheck"
    product, version = target.split("@")
    servers = Path(os.environ.get("HLLCHECK_CACHE") or usual) / "servers"
    package = f"{product}-server" if product in ("redis", "valkey") else product
    return servers / f"{package}-{version}/bin/{package}"


class Server:
    def __init__(self, program, *flags, path=None):
        """A first flag that is a path names a configuration file."""
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.path = path or self.folder / "s"
        self.url = f"unix://{self.path}"
        usual = ["--port", 0, "--bind", "127.0.0.1", "--unixsocket", self.path, "--save", ""]
        files = [flag for flag in flags[:1] if isinstance(flag, Path)]
        command = [program, *files, *usual, "--dir", self.folder, *flags[len(files) :]]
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


def listening(start, *flags, **options):
    """A server on a loopback port, which is its `port`; its `tcp` is the address."""
    port = free_port()
    server = start(*flags, "--port", port, **options)
    server.port, server.tcp = port, f"redis://127.0.0.1:{port}"
    return server


def cluster(start, *flags, spares=0, cluster_command="CLUSTER", **options):
    """Two primaries, and nodes with no slots. The key b is on the first, and a on the second."""
    nodes = []
    for _ in range(2 + spares):
        bus = free_port()
        settings = ("--cluster-enabled", "yes", "--cluster-port", bus, *flags)
        nodes.append(listening(start, *settings, **options))
        nodes[-1].bus = bus
        nodes[-1].id = nodes[-1].ask(cluster_command, "MYID")
    for node, slots in zip(nodes, [(0, 8191), (8192, 16383)], strict=False):
        node.ask(cluster_command, "ADDSLOTSRANGE", *slots)
    for number, node in enumerate(nodes):
        for other in nodes[:number]:
            node.ask(cluster_command, "MEET", "127.0.0.1", other.port, other.bus)

    def is_ready(node):
        known = node.ask(cluster_command, "NODES")
        is_up = b"cluster_state:ok" in node.ask(cluster_command, "INFO")
        return is_up and all(other.id in known for other in nodes)

    wait_until(lambda: all(map(is_ready, nodes)))
    return nodes
