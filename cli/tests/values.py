"""Stored values for the tests of scan, compare and explain, and what their reports say of keys."""

import base64
import socket
import subprocess
from types import SimpleNamespace

from servers import Client, free_port, installed, wait_until
from support import HEADER

HOSTILE = b"<script>document.title='owned'</script>\x1b[2J\xff\n"
DENSE = b"HYLL" + bytes(11) + b"\x80"
# The elements a, b and c.
ABC = HEADER + bytes.fromhex("60f38050b1844bfb80425a")
SURPLUS = HEADER + b"\x7f\xff\x80"
WRAPPING = HEADER + b"\x7f\xff" * 147456 + b"\x80"
FAULTY = {
    b"surplus": (SURPLUS, "data.damaged"),
    b"cut": (HEADER[:9], "data.damaged"),
    HOSTILE: (DENSE + bytes(100), "data.damaged"),
    b"wraps": (WRAPPING, "data.can-crash"),
    b"wraps-as-text": (WRAPPING + b"\xef\xbf\xbd", "data.can-crash"),
    b"cache": (HEADER[:8] + b"\x09" + bytes(7) + ABC[16:], "data.wrong-cached-count"),
    b"forged": (DENSE + b"\x3f" + bytes(12287), "data.impossible-registers"),
    b"saturated": (DENSE + b"\xb2\x2c\xcb" * 4096, "data.saturated"),
    b"latin": (ABC.decode("latin-1").encode(), "data.passed-through-text"),
    b"lossy": (ABC.decode(errors="replace").encode(), "data.passed-through-text"),
    b"base64": (base64.b64encode(ABC), "data.passed-through-text"),
}
EXPECTED = {key: problem for key, (_, problem) in FAULTY.items()}
# What a server's statistics may show after it was read. TYPE is sent only now and then, as when
# the server grows its table during a scan. CONFIG RESETSTAT is the test's own.
READS = {"scan", "getrange", "strlen", "ttl", "type", "dbsize", "select", "ping", "info"}
READS |= {"config|get", "cluster|slots", "config|resetstat"}


def store_faulty(ask):
    for key, (value, _) in FAULTY.items():
        ask("SET", key, value)


def problems(report):
    return {bytes.fromhex(one["key_hex"]): one["id"] for one in report["findings"]}


def run_script(script, *where):
    client = installed("redis@8.8.0").with_name("redis-cli")
    with script.open() as lines:
        output = subprocess.check_output([client, *map(str, where)], stdin=lines)
    assert b"\x1b" not in output
    return output.decode()


def routed(nodes):
    """Sends a command to the first node that does not redirect it, and gives the reply's bytes."""

    def ask(*words):
        wires = (node.ask.raw(*words)[0] for node in nodes)
        return next(wire for wire in wires if not wire.startswith(b"-MOVED"))

    return ask


def proxy_for(servers, request, folder):
    """twemproxy, for as long as the test lasts. It hangs up on SCAN, INFO and SELECT."""
    port, path, settings = free_port(), folder / "proxy", folder / "proxy.yml"
    shards = "".join(f"   - 127.0.0.1:{server.port}:1\n" for server in servers)
    pool = "{}:\n  listen: {}\n  redis: true\n  servers:\n" + shards
    settings.write_text(pool.format("port", f"127.0.0.1:{port}") + pool.format("path", path))
    statistics = ["-a", "127.0.0.1", "-s", str(free_port())]
    process = subprocess.Popen(
        ["/usr/sbin/nutcracker", "-c", settings, "-o", "/dev/null", *statistics]
    )
    request.addfinalizer(process.wait)
    request.addfinalizer(process.kill)

    def listens():
        with socket.socket() as probe:
            return path.exists() and probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(listens)
    return SimpleNamespace(port=port, tcp=f"redis://127.0.0.1:{port}", ask=Client(path))


def gaps(report):
    return "\n".join(f"{gap['what']}: {gap['why']}" for gap in report["gaps"])
