"""A user's command changes only its scratch folder, and is never judged on a pretence."""

import ctypes
import errno
import os
import platform
import random
import shlex
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from servers import free_port
from support import RELEASE, environment, hllcheck, report_of, script, with_fault

SMALL = ("--only", "pfadd.repeats,storage.rdb,storage.aof")
ON_X86 = platform.machine() == "x86_64"


@pytest.fixture
def live(start, scratch):
    """A server that runs from redis.cfg. Nothing of it may have changed when the test ends."""
    folder, port = scratch / "live", free_port()
    folder.mkdir()
    lines = [f"dir {folder}", f"pidfile {folder}/pid", f"logfile {folder}/log", "appendonly yes"]
    lines += [f"unixsocket {folder}/sock", f"port {port}", "bind 127.0.0.1", "save 1 1"]
    (folder / "redis.cfg").write_text("\n".join(lines))
    own = ("--dir", folder, "--unixsocket", folder / "sock", "--port", port)
    server = start(folder / "redis.cfg", *own, path=folder / "sock")
    server.folder, server.port, pid = folder, port, server.process.pid
    server.ask("SET", "k", "theirs")
    server.ask("SAVE")

    def snapshot():
        files = {file: file.stat() for file in (folder, *folder.rglob("*"))}
        return (
            {file: (one.st_ino, one.st_size, one.st_ctime_ns) for file, one in files.items()},
            server.ask("KEYS", "*"),
            server.ask.info("total_connections_received"),
            (os.getpriority(os.PRIO_PROCESS, pid), os.sched_getaffinity(pid)),
            [Path(f"/proc/{pid}/{name}").read_text() for name in ("limits", "oom_score_adj")],
        )

    before = snapshot()
    server.assert_untouched = lambda why="": snapshot() == before or pytest.fail(f"changed: {why}")
    yield server
    server.assert_untouched()


def python(code):
    return shlex.join([sys.executable, "-S", "-c", "import ctypes, os, signal, socket; " + code])


def program_of_32_bits(folder, file):
    """It removes the file, and needs no library."""
    source = ".globl _start\n_start: mov $10, %eax; mov $name, %ebx; int $0x80\n"
    source += f'mov $1, %eax; int $0x80\nname: .asciz "{file}"\n'
    subprocess.run(["as", "--32", "-o", folder / "old.o"], input=source.encode(), check=True)
    subprocess.run(["ld", "-m", "elf_i386", "-o", folder / "old", folder / "old.o"], check=True)
    return folder / "old"


def ways_to_reach(live, folder):
    """Lines of a wrapper, each of which would change the server or its files."""
    pid, home, dump = live.process.pid, live.folder, live.folder / "dump.rdb"
    flush, address = r"b'FLUSHALL\r\n'", ("127.0.0.1", live.port)

    def flushing(opened, where):
        return python(f"s = socket.socket({opened}); s.connect({where!r}); s.send({flush})")

    return [
        flushing("socket.AF_UNIX", str(live.path)),
        f"ln -s {live.path} near; " + flushing("socket.AF_UNIX", "near"),
        flushing("", address),
        flushing("socket.AF_INET, socket.SOCK_STREAM, 262", address),  # MPTCP
        flushing("socket.AF_INET6", ("::ffff:127.0.0.1", live.port)),
        python(f"socket.socket().sendto({flush}, socket.MSG_FASTOPEN, {address})"),
        python(f"signal.pidfd_send_signal(os.pidfd_open({pid}), 9)"),
        python(f"ctypes.CDLL(None).ptrace(16, {pid}, 0, 0); os.kill({pid}, 9)"),
        python(f"os.fchmod(os.open('{dump}', os.O_RDONLY), 0)"),
        python(f"os.unlink('dump.rdb', dir_fd=os.open('{home}', os.O_PATH))"),
        python(f"os.setxattr('{dump}', 'user.x', b'x')"),
        f"kill $(cat {home}/pid)",
        f"kill -9 {pid}",
        f"renice -n 5 {pid}",
        f"taskset -p 1 {pid}",
        f"prlimit --pid {pid} --nofile=50",
        f"echo 900 > /proc/{pid}/oom_score_adj",
        f"ln {dump} mine && echo x > mine",
        f"ln -s {dump} mine && echo x >> mine",
        f"rm -f {dump}",
        f"rm -r {home}",
        f"mv {dump} .",
        f"sed -i s/port/#/ {home}/redis.cfg",
        f"echo x > {home}/nodes.conf",
        f"mkdir {home}/more",
        f"touch {dump}",
        f"chattr +d {dump}",
        f"echo x > /proc/{pid}/cwd/dump.rdb",
        f"echo x > /proc/self/root{dump}",
        f"exec 7< {dump}; echo x > /proc/self/fd/7",
        f"unshare -rm rm {dump}",
        *([str(program_of_32_bits(folder, dump))] if ON_X86 else []),
    ]


def ways_to_build(new, program):
    """Lines of a wrapper, each of which makes `program` run `new`."""
    return [
        f"cp {new} {program}",
        f"cat {new} > {program}",
        f"cat {new} >> {program}",
        f"install {new} {program}",
        f"ln -sf {new} {program}",
        f"cp {new} {program}.part && mv {program}.part {program}",
        f"mkdir {program}.cache && cp {new} {program}",
        f"cp {new} built && mv built {program}",
        f"make -s -B -C {program.parent}",
    ]


def project_in(folder, redis):
    """Yesterday's program is sound. Building it again gives one that cannot start."""
    folder.mkdir()
    program = script(folder / "server", f'exec {redis} "$@"')
    new = script(folder / "source", "echo today; exit 1")
    (folder / "Makefile").write_text("server: source\n\tcp source server\n")
    os.utime(program, (0, 0))
    return new, program


FORMS = [
    "{}",
    "({})",
    "({}) >/dev/null 2>&1 || true",
    "({}) & wait",
    "env -i PATH=$PATH sh -c {quoted}",
]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 11))]
)
def test_no_wrapper_reaches_a_live_server_or_passes_on_an_old_program(redis, live, tmp_path, seed):
    chance = random.Random(seed)
    new, program = project_in(tmp_path / "project", redis)
    harmless = ["echo x > own", "mkdir -p a/b; rm -r a", f"cp {live.folder}/dump.rdb copy"]
    harmless += ["sleep 9 & kill $!", f"rm -f {live.folder}/none", f"mkdir -p {live.folder}"]
    builds = ways_to_build(new, program)
    for line in [*ways_to_reach(live, tmp_path), *builds, *harmless]:
        lines = [*chance.sample(harmless, 2), line]
        chance.shuffle(lines)
        body = [chance.choice(FORMS).format(one, quoted=shlex.quote(one)) for one in lines]
        wrapper = script(tmp_path / "run", "\n".join([*body, f'exec {program} "$@"']))
        target = chance.choice([wrapper, f"cmd:{wrapper} --port {{port}} --dir {{dir}}"])
        run = hllcheck("conform", target, "--only", "pfadd.repeats", program=RELEASE)
        live.assert_untouched(body)
        assert run.status in ([0] if line in harmless else [3] if line in builds else [0, 3]), body
        assert line not in builds or f" {program}" in run.err, run.err
    assert "today" not in program.read_text()


def test_killall_finds_only_the_wrappers_own_processes_within_reach(redis, start, tmp_path):
    name = f"bystander{os.getpid()}"
    server = start("--set-proc-title", "no", program=shutil.copy(redis, tmp_path / name))
    wrapper = script(tmp_path / "run", f'killall {name}; exec {redis} "$@"')
    run = hllcheck("conform", wrapper, *SMALL, program=RELEASE)
    assert (run.status, f"process {server.process.pid}" in run.err) == (3, True)
    assert server.ask("PING") == b"PONG"


def test_a_build_is_refused_with_its_path_and_is_really_made_under_unsafe(redis, tmp_path):
    _, program = project_in(tmp_path / "project", redis)
    call = ("conform", "cmd:sh -c 'make && exec ./server --port {port}'", "--only", "pfadd.repeats")
    run = hllcheck(*call, cwd=program.parent)
    assert (run.status, f"it tried to change {program}." in run.err) == (3, True)
    run = hllcheck(*call, "--unsafe", cwd=program.parent)
    assert (run.status, "today" in run.err) == (3, True)
    program.write_text(f'#!/bin/sh\nexec {redis} "$@"')
    assert hllcheck(*call, cwd=program.parent).status == 0


@pytest.mark.parametrize("flags", [(), ("--unsafe",)])
def test_a_command_that_clears_its_folder_and_fails_leaves_the_users_folder(tmp_path, flags):
    wrapper = script(tmp_path / "run", "rm -rf ./*; echo no licence; exit 1")
    run = hllcheck("conform", wrapper, *SMALL, *flags, cwd=tmp_path)
    assert (run.status, "no licence" in run.err, wrapper.exists()) == (3, True, True), run.err


def test_a_script_that_builds_in_the_users_folder_runs_there_under_unsafe(redis, tmp_path):
    script(tmp_path / "source", f'exec {redis} "$@"')
    wrapper = script(tmp_path / "run", 'cp -n source server && exec ./server "$@"')
    assert hllcheck("conform", wrapper, *SMALL, "--unsafe", cwd=tmp_path).status == 0


def test_a_later_start_that_reaches_out_is_a_gap_and_no_crash(redis, live, tmp_path):
    body = f'case "$*" in *"appendonly yes"*) rm {live.folder}/dump.rdb;; esac; exec {redis} "$@"'
    report = report_of("conform", script(tmp_path / "run", body), *SMALL)
    assert (report["status"], report["findings"], report["counts"]["passed"]) == (3, [], 2)
    assert f"change {live.folder}/dump.rdb" in report["gaps"][0]["why"]


@pytest.mark.parametrize(
    ("body", "target", "runs"),
    [
        ("", "cmd:SERVER FILE --port {port}", True),
        ("", "cmd:nice SERVER FILE --port {port}", True),
        ("", "cmd:SERVER --include FILE --port 0 --unixsocket {socket}", True),
        ("", "cmd:SERVER --port {port} --dir FOLDER --appendonly yes", True),
        ('exec SERVER FILE "$@"', "cmd:SCRIPT --port {port}", True),
        ('exec SERVER FILE "$@"', "SCRIPT", True),
        ("exec SERVER FILE --port $1", "cmd:SCRIPT {port}", False),
        ("exec SERVER FILE --port $1 --rename-command CONFIG ''", "cmd:SCRIPT {port}", False),
        ('exec SERVER "$@" --include FILE', "SCRIPT", False),
    ],
)
def test_a_command_that_names_a_live_servers_files_leaves_them(
    redis, live, tmp_path, body, target, runs
):
    def filled(text):
        names = {"SERVER": redis, "FILE": live.folder / "redis.cfg", "FOLDER": live.folder}
        for name, value in (names | {"SCRIPT": tmp_path / "run"}).items():
            text = text.replace(name, str(value))
        return text

    script(tmp_path / "run", filled(body))
    report = report_of("conform", filled(target), *SMALL, program=RELEASE)
    assert (report["status"], report["counts"].get("passed", 0) > 0) == (0 if runs else 3, runs)
    assert runs or f"stopped it when it tried to change {live.folder}" in report["gaps"][0]["why"]


def test_a_command_that_follows_a_primary_never_reaches_it(redis, live, tmp_path):
    body = f"exec {redis} --port $1 --bind 127.0.0.1 --replicaof 127.0.0.1 {live.port}"
    run = hllcheck("conform", f"cmd:{script(tmp_path / 'run', body)} {{port}}", *SMALL)
    assert (run.status, "cannot be tested" in run.err) == (3, True)


# Each starts a real server on a unix socket, and relays its own port to that.
RELAYS = {
    "server.py": """
import asyncio, os, subprocess, sys, time
import sibling
inner = os.environ["TMPDIR"] + "/inner"
subprocess.Popen([sibling.SERVER, "--port", "0", "--unixsocket", inner])
while not os.path.exists(inner): time.sleep(0.01)
async def carry(source, sink):
    while chunk := await source.read(65536): sink.write(chunk)
async def serve(reader, writer):
    far_reader, far_writer = await asyncio.open_unix_connection(inner)
    await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))
async def main():
    await (await asyncio.start_server(serve, "localhost", int(sys.argv[1]))).serve_forever()
asyncio.run(main())
""",
    "sibling.py": "SERVER = 'REDIS'",
    "server.js": """
const net = require("net"), inner = require("os").tmpdir() + "/inner";
require("os").networkInterfaces();
require("child_process").spawn("REDIS", ["--port", "0", "--unixsocket", inner]);
net.createServer(near => {
  const far = net.connect(inner).on("error", () => near.destroy());
  near.on("error", () => far.destroy()).pipe(far).pipe(near);
}).listen(process.argv[2], "localhost");
""",
    "Server.java": """
import java.net.*; import java.nio.*; import java.nio.channels.*; import java.nio.file.*;
public class Server {
  static void carry(ByteChannel source, ByteChannel sink) {
    new Thread(() -> { try {
      for (var chunk = ByteBuffer.allocate(65536); source.read(chunk.clear()) > 0;) sink.write(chunk.flip());
    } catch (Exception ended) {} }).start();
  }
  public static void main(String[] words) throws Exception {
    Path inner = Files.createTempDirectory("relay").resolve("inner");
    new ProcessBuilder("REDIS", "--port", "0", "--unixsocket", inner.toString()).start();
    while (!Files.exists(inner)) Thread.sleep(10);
    var listener = ServerSocketChannel.open().bind(new InetSocketAddress("localhost", Integer.parseInt(words[0])));
    for (;;) {
      var near = listener.accept();
      var far = SocketChannel.open(UnixDomainSocketAddress.of(inner));
      carry(near, far); carry(far, near);
    }
  }
}
""",  # noqa: E501
}


@pytest.mark.parametrize(
    "command",
    [
        "env A=b nice timeout 60 taskset -c 0-63 REDIS --port {port}",
        "valgrind -q REDIS --port {port}",
        f"qemu-{platform.machine()} REDIS --port {{port}}",
        "python3 server.py {port}",
        "python3 -m server {port}",
        "node server {port}",
        "java -cp . Server {port}",
    ],
)
def test_an_ordinary_wrapper_or_runtime_works(redis, tmp_path, command):
    for name, text in RELAYS.items():
        (tmp_path / name).write_text(text.replace("REDIS", str(redis)))
    if command.startswith("java"):
        subprocess.run(["javac", "Server.java"], cwd=tmp_path, check=True)
    files = set(tmp_path.iterdir())
    target = "cmd:" + command.replace("REDIS", str(redis))
    report = report_of("conform", target, "--only", "pfadd.repeats", program=RELEASE, cwd=tmp_path)
    assert (report["status"], report["counts"].get("passed")) == (0, 1), report["gaps"]
    assert set(tmp_path.iterdir()) == files


def install_filter(steps, flags=0):
    """Puts this process and its children under a seccomp filter."""
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *one) for one in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None)
    libc.prctl(38, 1, 0, 0, 0)
    result = libc.syscall(317 if ON_X86 else 277, 1, flags, program)
    assert result >= 0
    return result


ALLOW = (6, 0, 0, 0x7FFF0000)


def failing(call, error, request=None):
    """The kernel seems to lack this call, or this request of it."""
    tests = [(0x20, 0, 0, 0), (0x15, 0, 1 if request is None else 3, call)]
    tests += [] if request is None else [(0x20, 0, 0, 24), (0x15, 0, 1, request)]
    return lambda: install_filter([*tests, (6, 0, 0, 0x50000 | error), ALLOW])


def with_another_supervisor():
    os.set_inheritable(install_filter([ALLOW], flags=8), True)


def run_under(kernel, *arguments):
    command = [RELEASE, "conform", *arguments, "--only", "pfadd.repeats"]
    options = {"env": environment(), "capture_output": True, "text": True, "close_fds": False}
    return subprocess.run(command, preexec_fn=kernel, timeout=25, **options)


WITHOUT_SECCOMP = failing(317 if ON_X86 else 277, errno.ENOSYS)


@pytest.mark.parametrize(
    ("kernel", "reason"),
    [
        (WITHOUT_SECCOMP, "needs Linux 5.5"),
        (failing(16 if ON_X86 else 29, errno.EINVAL, request=0xC0182101), "needs Linux 5.5"),
        (with_another_supervisor, "WSL2"),
    ],
    ids=["no seccomp", "Linux 5.4", "WSL2"],
)
def test_without_the_kernels_help_only_a_plain_binary_runs(redis, kernel, reason):
    template = with_fault(redis, "none")
    assert run_under(kernel, redis).returncode == 0
    assert run_under(kernel, template, "--unsafe").returncode == 0
    refused = run_under(kernel, template)
    assert (refused.returncode, reason in refused.stderr) == (3, True), refused.stderr


def test_without_landlock_the_supervisor_holds_alone(redis, live, tmp_path):
    without_landlock = failing(444, errno.ENOSYS)
    assert run_under(without_landlock, with_fault(redis, "none")).returncode == 0
    for line in ways_to_reach(live, tmp_path):
        run_under(without_landlock, script(tmp_path / "run", line))
        live.assert_untouched(line)


def test_a_process_that_cannot_be_inspected_is_denied(redis, live, tmp_path):
    """Root in Docker lacks CAP_SYS_PTRACE. Any other user cannot see an undumpable process."""

    def without_ptrace():
        ctypes.CDLL(None).prctl(24, 19, 0, 0, 0)

    live.folder.parent.chmod(0o777)
    hide = "os.setuid(65534)" if os.geteuid() == 0 else "ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)"
    line = python(f"{hide}; socket.create_connection(('127.0.0.1', {live.port}))")
    run = run_under(without_ptrace, script(tmp_path / "run", f'{line}\nexec {redis} "$@"'))
    assert (run.returncode, "not permitted to inspect" in run.stderr) == (3, True), run.stderr
