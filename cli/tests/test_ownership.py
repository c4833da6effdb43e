"""A server is hllcheck's own only if a process that hllcheck started holds its socket."""

import json
import re
import shlex
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from servers import listening, wait_until
from support import RELEASE, environment, hllcheck, processes_under, report_of, script
from test_sandbox import WITHOUT_SECCOMP, run_under


def ports_given_under(folder):
    """The ports in the arguments of the wrappers that are waiting there."""
    ports = set()
    for process in processes_under(folder):
        try:
            words = Path(f"/proc/{process}/cmdline").read_text().replace("\0", " ")
        except OSError:
            continue
        ports |= set(re.findall(r"/slow .*--port ([1-9]\d+)", words))
    return ports


def assert_got_nothing(server):
    assert server.ask.commands_seen() <= {"set", "info"}
    assert server.ask("GET", "k") == b"theirs"


@pytest.mark.parametrize(
    ("target", "only", "options", "spared"),
    [
        ("cmd:SLOW --port {port}", "pfadd.repeats", (), 0),
        ("cmd:SLOW --port {port}", "pfadd.repeats", ("--unsafe",), 0),
        ("cmd:SLOW --port {port}", "pfadd.repeats", (), 2),
        ("SLOW", "replicas.writes", (), 1),
        ("SLOW", "circumstances.cluster", (), 0),
    ],
    ids=["first start", "unsafe", "restart", "replica", "cluster node"],
)
def test_a_server_that_takes_the_port_gets_nothing_and_another_port_is_tried(
    redis, start, scratch, target, only, options, spared
):
    slow = script(
        scratch / "slow", f'case "$*" in *"--port "[1-9]*) sleep 0.7;; esac; {redis} "$@"'
    )
    command = [RELEASE, "conform", target.replace("SLOW", str(slow)), "--only", only, *options]
    with subprocess.Popen([*command, "--json", "-"], stdout=subprocess.PIPE) as run:
        seen = set()
        while len(seen) <= spared:
            assert run.poll() is None
            newest = ports_given_under(scratch) - seen
            seen |= newest
        thief = start("--port", newest.pop())
        thief.ask("SET", "k", "theirs")
        report = json.loads(run.communicate(timeout=100)[0])
    assert (report["status"], report["counts"]["passed"]) == (0, 1), report["gaps"]
    assert_got_nothing(thief)


@pytest.mark.parametrize("options", [(), ("--unsafe",)])
def test_a_socket_that_only_links_to_a_live_server_is_not_ours(start, tmp_path, options):
    server = start()
    server.ask("SET", "k", "theirs")
    wrapper = script(tmp_path / "run", f"ln -s {server.path} $1; exec sleep 100")
    run = hllcheck("conform", f"cmd:{wrapper} {{socket}}", *options, program=RELEASE)
    assert (run.status, "that hllcheck did not start" in run.err) == (3, True)
    assert_got_nothing(server)


# It answers PING itself, and calls its server only for the first command with a key.
PROXY = """
#include <arpa/inet.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>
int main(int count, char** words) {
  struct sockaddr_un own = {AF_UNIX}, by_path = {AF_UNIX, PATH};
  struct sockaddr_in by_port = {AF_INET, htons(PORT), {htonl(INADDR_LOOPBACK)}};
  strcpy(own.sun_path, words[4]);
  int listener = socket(AF_UNIX, SOCK_STREAM, 0), far = -1, size;
  char bytes[4096];
  bind(listener, (void*)&own, sizeof own);
  for (listen(listener, 9);;) {
    for (int near = accept(listener, 0, 0); (size = read(near, bytes, sizeof bytes)) > 0;) {
      if (memmem(bytes, size, "PING", 4)) { write(near, "+PONG\\r\\n", 7); continue; }
      if (far < 0) {
        far = socket(PORT ? AF_INET : AF_UNIX, SOCK_STREAM, 0);
        connect(far, PORT ? (void*)&by_port : (void*)&by_path, sizeof by_path);
      }
      write(far, bytes, size);
      write(near, bytes, read(far, bytes, sizeof bytes));
    }
  }
}
"""


@pytest.mark.parametrize("over", ["unix", "tcp"])
def test_a_proxy_for_a_live_server_is_not_run(start, tmp_path, over):
    server, proxy = listening(start), tmp_path / "proxy"
    server.ask("SET", "k", "theirs")
    settings = [f'-DPATH="{server.path}"', f"-DPORT={server.port if over == 'tcp' else 0}"]
    compiling = ["cc", "-w", "-D_GNU_SOURCE", *settings, "-o", proxy, "-x", "c", "-"]
    subprocess.run(compiling, input=PROXY.encode(), check=True)

    run = hllcheck("conform", f"cmd:{proxy} --port 0 --unixsocket {{socket}}")
    where = f"127.0.0.1:{server.port}" if over == "tcp" else server.path
    assert (run.status, f"stopped it when it tried to connect to {where}" in run.err) == (3, True)
    assert_got_nothing(server)

    run = run_under(WITHOUT_SECCOMP, proxy)
    assert (run.returncode, "appears to be connected to a server" in run.stderr) == (3, True)
    assert server.ask.commands_seen() == {"set", "get", "info", "exists"}


def test_under_unsafe_a_server_that_comes_and_goes_with_its_command_is_tested(redis, scratch):
    """As with a container, a daemon starts the server, and ends it when the command ends."""

    class Daemon(socketserver.StreamRequestHandler):
        def handle(self):
            command = [redis, "--port", self.rfile.readline().strip(), "--bind", "127.0.0.1"]
            with subprocess.Popen(command, cwd=scratch, stdout=subprocess.DEVNULL) as server:
                self.rfile.read()
                server.kill()

    client = f"import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect('{scratch}/d'); "
    client += r"s.send(sys.argv[1].encode() + b'\n'); s.recv(1)"
    call = ("conform", "cmd:" + shlex.join([sys.executable, "-S", "-c", client, "{port}"]))
    with socketserver.ThreadingUnixStreamServer(str(scratch / "d"), Daemon) as daemon:
        threading.Thread(target=daemon.serve_forever, daemon=True).start()
        statuses = [
            report_of(*call, "--only", "pfadd.repeats", *options)["status"]
            for options in ((), ("--unsafe",))
        ]
        daemon.shutdown()
    assert statuses == [3, 0]


def test_a_server_is_stopped_by_a_signal_and_never_by_a_command(redis, tmp_path):
    log = tmp_path / "log"
    wrapper = script(tmp_path / "run", f'exec {redis} "$@" --logfile {log}')
    assert hllcheck("conform", wrapper, "--only", "pfadd.repeats", "--unsafe").status == 0
    wait_until(lambda: "bye bye" in log.read_text())
    assert log.read_text().count("Received SIGTERM") == log.read_text().count("bye bye")


@pytest.mark.parametrize("rounds", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_eight_runs_at_once_on_tcp_have_no_gap_and_no_finding(redis, rounds):
    template = f"cmd:{redis} --port {{port}} --bind 127.0.0.1 --dir {{dir}} --save ''"
    only = "pfadd.repeats,pfmerge.twice,refusal.surplus-val,replicas.writes,circumstances.cluster"
    for _ in range(rounds):
        runs = [
            subprocess.Popen(
                [RELEASE, "conform", target, "--only", only, "-q", "--json", "-"],
                stdout=subprocess.PIPE,
                env=environment(),
            )
            for target in [template, redis] * 4
        ]
        for report in [json.loads(run.communicate(timeout=300)[0]) for run in runs]:
            assert (report["gaps"], report["findings"]) == ([], [])
            assert report["counts"]["passed"] >= 3
