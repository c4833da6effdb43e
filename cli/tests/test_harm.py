"""hllcheck costs no key of a running server, and changes no file of one."""

import ctypes
import itertools
import platform
import struct
import subprocess

import pytest
from servers import free_port, wait_until
from support import RELEASE, environment, hllcheck, report_of, script

KEYS = 20_000
SMALL = ("--only", "pfadd.repeats,storage.rdb,storage.aof")


def nearly_full(start, room, policy="allkeys-lru"):
    server = start("--maxmemory-policy", policy)
    server.ask("EVAL", f"for i=1,{KEYS} do redis.call('SET',i,string.rep('x',200)) end", 0)
    server.ask.info("used_memory")
    server.ask("CONFIG", "SET", "maxmemory", int(server.ask.info("used_memory")) + room)
    return server


@pytest.mark.parametrize(
    ("command", "room"),
    [("conform", 300_000), ("conform", 4_800_000), ("audit", 300_000), ("audit", 10_000_000)],
)
def test_no_key_is_evicted(start, redis, command, room):
    server = nearly_full(start, room)
    more = (redis, "--cases", 200) if command == "audit" else ("--only", "1,3,4,5,parallel")
    report = report_of(command, server.url, *more, program=RELEASE)
    assert (server.ask.info("evicted_keys"), server.ask("DBSIZE")) == ("0", KEYS)
    if room < 10**6:
        assert report["status"] == 3
        assert "too little room" in report["gaps"][0]["why"]
        assert "pfadd" not in server.ask.commands_seen()
    else:
        assert report["counts"].get("cases" if command == "audit" else "passed", 0) > 50


def test_a_server_that_begins_to_evict_gets_no_more(start):
    server = nearly_full(start, 50_000_000)
    command = [RELEASE, "conform", server.url, "--only", "accuracy,parallel", "--thorough", "-q"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        wait_until(lambda: "pfadd" in server.ask.commands_seen())
        limit = server.ask("CONFIG", "GET", "maxmemory")[1]
        server.ask("CONFIG", "SET", "maxmemory", int(server.ask.info("used_memory")) - 3_000_000)
        wait_until(lambda: server.ask.info("evicted_keys") != "0")
        server.ask("CONFIG", "SET", "maxmemory", limit)
        out = run.communicate(timeout=100)[0]
    assert run.returncode == 3
    assert "evict" in out


def test_each_key_of_the_parallel_checks_gets_its_expiry_with_its_first_write(start):
    server = start("--slowlog-log-slower-than", 0, "--slowlog-max-len", 10**6)
    assert report_of("conform", server.url, "--only", "parallel.adds")["status"] == 0
    by_client = {}
    for entry in reversed(server.ask("SLOWLOG", "GET", -1)):
        by_client.setdefault(entry[5] + entry[4], []).append(entry[3])
    [commands] = by_client.values()
    written = set()
    for command, following in itertools.pairwise(commands):
        if command[0] == b"PFADD" and command[1] not in written:
            written.add(command[1])
            assert following[:2] == [b"EXPIRE", command[1]]
    assert len(written) > 50


@pytest.fixture
def live(start, tmp_path):
    """A server that runs from redis.cfg, and a snapshot of all that is its own."""
    folder, port = tmp_path / "live", free_port()
    folder.mkdir()
    lines = [f"dir {folder}", f"pidfile {folder}/pid", f"logfile {folder}/log", "appendonly yes"]
    lines += [f"unixsocket {folder}/sock", f"port {port}", "bind 127.0.0.1", "save 1 1"]
    (folder / "redis.cfg").write_text("\n".join(lines))
    own = ("--dir", folder, "--unixsocket", folder / "sock", "--port", port)
    server = start(folder / "redis.cfg", *own, path=folder / "sock")
    server.ask("SET", "k", "theirs")
    server.ask("SAVE")

    def snapshot():
        files = {file: file.stat() for file in folder.rglob("*")}
        return {file: (one.st_ino, one.st_size, one.st_mtime_ns) for file, one in files.items()}

    before = snapshot()
    yield folder / "redis.cfg"
    assert snapshot() == before
    assert server.ask("KEYS", "*") == [b"k"]


@pytest.mark.parametrize(
    ("body", "target", "runs"),
    [
        ("", "cmd:SERVER FILE --port {port}", True),
        ("", "cmd:nice SERVER FILE --port {port}", True),
        ("", "cmd:SERVER --include FILE --port 0 --unixsocket {socket}", True),
        ("", "cmd:SERVER --port {port} --dir FOLDER --appendonly yes", True),
        ('exec SERVER FILE "$@"', "cmd:SCRIPT --port {port}", True),
        ('kill $(cat FOLDER/pid); rm -r FOLDER/*; exec SERVER FILE "$@"', "SCRIPT", True),
        ("exec SERVER FILE --port $1", "cmd:SCRIPT {port}", False),
        ("exec SERVER FILE --port $1 --rename-command CONFIG ''", "cmd:SCRIPT {port}", False),
        ('exec SERVER "$@" --include FILE', "SCRIPT", False),
    ],
)
def test_a_command_that_names_a_live_servers_files_leaves_them(
    redis, live, tmp_path, body, target, runs
):
    def filled(text):
        names = {"SERVER": redis, "FILE": live, "FOLDER": live.parent, "SCRIPT": tmp_path / "run"}
        for name, value in names.items():
            text = text.replace(name, str(value))
        return text

    script(tmp_path / "run", filled(body))
    report = report_of("conform", filled(target), *SMALL, program=RELEASE)
    assert (report["status"], report["counts"].get("passed", 0) > 0) == (0 if runs else 3, runs)
    assert runs or "was not run: it would change" in report["gaps"][0]["why"]


def test_a_command_that_follows_a_primary_never_reaches_it(redis, start, tmp_path):
    port = free_port()
    primary = start("--port", port)
    body = f"exec {redis} --port $1 --bind 127.0.0.1 --replicaof 127.0.0.1 {port}"
    run = hllcheck("conform", f"cmd:{script(tmp_path / 'run', body)} {{port}}", *SMALL)
    assert (run.status, "was not run" in run.err) == (3, True)
    assert primary.ask.info("total_connections_received") == "1"


def test_a_command_that_needs_its_own_cache_runs_and_runs_again(redis, tmp_path):
    cache = tmp_path / "cache/deep"
    body = f"set -e; mkdir -p {cache}; echo built > {cache}/stamp; grep built {cache}/stamp\n"
    run = script(tmp_path / "run", body + f"exec {redis} --port $1 --bind 127.0.0.1")
    for _ in range(2):
        assert report_of("replay", "-", f"cmd:{run} {{port}}", stdin="PFADD k a")["status"] == 0


def without_seccomp():
    """Makes the kernel seem to lack it, for this process and its children."""
    number = {"x86_64": 317, "aarch64": 277}[platform.machine()]
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *one) for one in steps))
    libc = ctypes.CDLL(None)
    libc.prctl(38, 1, 0, 0, 0)
    assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def test_without_the_kernels_help_only_a_plain_program_runs(redis):
    def run(*arguments):
        return subprocess.run(
            [RELEASE, "conform", *arguments, "--only", "pfadd.repeats"],
            preexec_fn=without_seccomp,
            env=environment(),
            capture_output=True,
            text=True,
        )

    template = f"cmd:{redis} --port 0 --unixsocket {{socket}}"
    assert [run(redis).returncode, run(template, "--unsafe").returncode] == [0, 0]
    assert (run(template).returncode, "this kernel" in run(template).stderr) == (3, True)


@pytest.mark.parametrize("command", ["conform", "scan"])
def test_a_mistyped_address_does_not_show_its_password(command):
    for address in (
        *(f"{scheme}app:s3cr3t@127.0.0.1:1" for scheme in ("", "redis:/", "redis//", "redis:")),
        *(f"{scheme}://:s3cr3t@127.0.0.1:1" for scheme in ("Redis", "reids", " redis", "")),
        "s3cr3t@127.0.0.1:1",
        "app:s3cr3t@redis://127.0.0.1:1",
        "redis:/app:s3cr3t127.0.0.1:1",
        "127.0.0.1:1,password=s3cr3t",
    ):
        run = hllcheck(command, address, "--json", "-", program=RELEASE)
        assert run.status == 2
        assert "s3cr3t" not in run.out + run.err
