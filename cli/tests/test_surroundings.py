"""What goes wrong around a server is never blamed on it, and never excuses it."""

import contextlib
import json
import os
import random
import shlex
import shutil
import signal
import socket
import subprocess

import pytest
from link import Link
from servers import Client, free_port, listening, wait_until
from support import RELEASE, debian, environment, ids, report_of, results, script, with_fault
from test_library import TARGET, example

# Debian's binary passes all of these, and its build of the upstream source fails the first.
OWN = "refusal.surplus-val,pfmerge.twice,storage.rdb,storage.aof,replicas.writes,clients.events"
CIRCUMSTANCES = ["replicated", "reloaded", "replayed", "script", "saving", "tracked", "promoted"]
HELPERS = ["CONFIG", "INFO", "ECHO", "PING", "DEBUG", "CLIENT", "SLAVEOF", "SAVE", "TYPE", "EXISTS"]
HELPERS += ["EVAL", "PUBLISH", "EXPIRE", "MULTI", "COPY", "BGSAVE", "GETRANGE"]
RUNNING = "estimate.decimal-strings,pfadd,pfmerge.twice,format.reads-sparse,keyspace.shards"
RUNNING += ",parallel.same-element,protocol"


def trouble_of_a_start(chance, folder):
    """A line that runs before the server, and more flags for it."""
    helpers = chance.sample(HELPERS, 3)
    denials = " ".join(f"-{name}" for name in helpers)
    count = f"echo >> {folder}/starts; [ $(wc -l < {folder}/starts) -gt {chance.randint(3, 15)} ]"
    return {
        "a slow start": (f"sleep {chance.uniform(0.02, 0.2):.2f}", ""),
        "a full disk": (f"trap '' XFSZ; ulimit -f {chance.choice([0, 1, 20, 60])}", ""),
        "little memory": (f"ulimit -d {chance.randint(36_000, 60_000)}", ""),
        "a low maxmemory": ("", f"--maxmemory {chance.randint(900, 3000)}kb"),
        "missing commands": ("", " ".join(f"--rename-command {name} ''" for name in helpers)),
        "refused commands": ("", f"--user default on nopass '~*' '&*' +@all {denials}"),
        "no restart": (f"{count} && exit 1", ""),
    }


def own_runs(seed, redis, folder):
    """The trouble, and the reports on a sound and on a faulty server."""
    reports = []
    for server in (redis, debian("built")):
        chance, own = random.Random(seed), folder / f"{seed}-{len(reports)}"
        own.mkdir()
        troubles = trouble_of_a_start(chance, own)
        trouble = list(troubles)[seed % len(troubles)]
        before, flags = troubles[trouble]
        wrapper = script(own / "server", f'{before}\nexec {server} "$@" {flags}')
        only = [OWN] + [f"circumstances.{name}" for name in chance.sample(CIRCUMSTANCES, 2)]
        # That wrapper counts its starts in a file, which the sandbox would not let it write.
        options = ("--only", ",".join(only), *(["--unsafe"] if trouble == "no restart" else []))
        reports.append(report_of("conform", wrapper, *options, program=RELEASE))
    return trouble, *reports


def is_listening(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


@contextlib.contextmanager
def running_relay(redis, fault, path):
    relay = shlex.split(with_fault(redis, fault).removeprefix("cmd:"))
    relay[relay.index("{socket}")] = path
    with subprocess.Popen(relay, stdout=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            wait_until(lambda: is_listening(path))
            yield
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def running_runs(seed, redis, folder):
    chance = random.Random(seed)
    troubles = {
        "an outage": {"outage_at": chance.randint(30, 600), "outage": chance.uniform(0.3, 1.5)},
        "a link that is cut": {"cut_chance": chance.choice([0.0005, 0.002, 0.01])},
        "a slow link": {"delay": chance.uniform(0.0005, 0.002), "outage_at": 100},
    }
    trouble = list(troubles)[seed % len(troubles)]
    reports = []
    for fault in ("none", "count-too-high"):
        path = folder / f"{seed}-{fault}"
        with running_relay(redis, fault, path), Link(path, seed, **troubles[trouble]) as link:
            ask = Client(path)
            ask("MSET", "k", "theirs", "d", "theirs too")
            reports.append(report_of("conform", link.url, "--only", RUNNING, program=RELEASE))
            assert ask("MGET", "k", "d") == [b"theirs", b"theirs too"]
            assert link.cuts > 0
    return trouble, *reports


@pytest.mark.parametrize(
    ("runs", "seeds"),
    [
        (own_runs, range(1, 6, 2)),
        (running_runs, range(1)),
        pytest.param(own_runs, range(70), marks=pytest.mark.slow),
        pytest.param(running_runs, range(20), marks=pytest.mark.slow),
    ],
)
def test_a_sound_server_never_fails_and_a_faulty_one_never_passes(redis, scratch, runs, seeds):
    judged = 0
    for seed in seeds:
        trouble, sound, faulty = runs(seed, redis, scratch)
        assert sound["findings"] == [], (seed, trouble)
        assert faulty["status"] != 0, (seed, trouble)
        judged += sound["counts"].get("passed", 0) > 0 and faulty["status"] == 1
    assert judged >= len(seeds) / 2


@pytest.mark.parametrize(("denied", "circumstance"), [("del", "resp3"), ("getrange", "tracked")])
def test_a_refused_helper_command_is_no_finding(redis, tmp_path, denied, circumstance):
    user = f"--user default on nopass '~*' '&*' +@all -{denied}"
    wrapper = script(tmp_path / "server", f'exec {redis} "$@" {user}')
    only = ("--only", f"circumstances.{circumstance}")
    report = report_of("conform", wrapper, *only, program=RELEASE)
    assert (report["findings"], report["counts"].get("passed")) == ([], 1)


def test_an_error_that_a_circumstance_expects_does_not_start_new_servers(redis, tmp_path):
    wrapper = script(tmp_path / "server", f'echo >> {tmp_path}/starts\nexec {redis} "$@"')
    only = ("--only", "circumstances.importing")
    report = report_of("conform", wrapper, *only, "--unsafe", program=RELEASE)
    assert report["counts"].get("passed") == 1
    assert len((tmp_path / "starts").read_text()) < 10  # new nodes for each case would be over 50


@pytest.mark.parametrize(("starts_again", "status"), [(True, 1), (False, 3)])
def test_a_failed_start_is_blamed_on_the_files_only_if_the_server_starts_without_them(
    redis, tmp_path, starts_again, status
):
    lines = [f"[ -e dump.rdb ] && touch {tmp_path}/refused && exit 1"]
    lines += [] if starts_again else [f"[ -e {tmp_path}/refused ] && exit 1"]
    wrapper = script(tmp_path / "server", "\n".join([*lines, f'exec {redis} "$@"']))
    report = report_of("conform", wrapper, "--only", "storage.rdb", "--unsafe", program=RELEASE)
    assert (tmp_path / "refused").exists()
    assert (report["status"], len(report["findings"])) == (status, int(starts_again))


def test_an_outage_is_waited_out(start):
    with Link(start().path, outage_at=60) as link:
        report = report_of("conform", link.url, "--only", "pfadd,pfmerge")
    assert (report["status"], link.cuts > 0) == (0, True)


@pytest.mark.parametrize(("fault", "kind"), [("hang-up", "protocol"), ("crash", None)])
def test_a_running_server_is_blamed_only_for_what_it_is_seen_to_do(redis, scratch, fault, kind):
    with running_relay(redis, fault, scratch / "s"):
        report = report_of("replay", "-", f"unix://{scratch}/s", stdin="PFADD k a\nPFMERGE d k")
    assert [one["kind"] for one in report["findings"]] == ([kind] if kind else [])
    assert report["status"] == (1 if kind else 3)


def test_a_running_server_that_is_started_again_has_crashed(scratch):
    loop = f"while :; do {debian('built')} --port 0 --unixsocket {scratch}/s --save '' "
    loop += "--crash-log-enabled no; done"
    case = "SET k x'48594c4c010000000000000000000080'+x'7fff'*147456+x'80'\nPFMERGE d k"
    options = {"stdout": subprocess.DEVNULL, "start_new_session": True, "cwd": scratch}
    with subprocess.Popen(["sh", "-c", loop], **options) as keeper:
        try:
            wait_until((scratch / "s").exists)
            call = ("replay", "-", f"unix://{scratch}/s", "--unsafe", "--profile", "ertl-2025")
            report = report_of(*call, stdin=case)
        finally:
            os.killpg(keeper.pid, signal.SIGKILL)
    assert ids(report["findings"]) == {"crash.pfmerge.wrapping-total"}


def test_a_fault_whose_server_does_not_restart_is_not_said_to_be_gone(redis, tmp_path):
    relay = with_fault(redis, "crash").removeprefix("cmd:").replace("'{socket}'", "$1")
    once = f"[ -e {tmp_path}/died ] && exit 1\n{relay} || touch {tmp_path}/died"
    target = f"cmd:{script(tmp_path / 'server', once)} {{socket}}"
    call = ("replay", "-", target, "--profile", "ertl-2025", "--unsafe")
    out = subprocess.run([RELEASE, *call], input="PFMERGE d", text=True, capture_output=True).stdout
    assert "could not try to reproduce it" in out
    assert "did not reproduce" not in out
    assert "An attempt to reproduce" in out


@pytest.mark.slow
@pytest.mark.parametrize("size", ["100k", "600k", "1200k", "3m"])
def test_a_disk_that_really_fills_does_not_hold_a_binary_against_itself(redis, scratch, size):
    audit = shlex.join(
        map(str, [RELEASE, "audit", redis, redis, "--cases", 0, "-q", "--json", "-"])
    )
    steps = f"mount -t tmpfs -o size={size} none {scratch} && exec {audit}"
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", steps], env=environment(TMPDIR=scratch), capture_output=True
    )
    report = json.loads(done.stdout)
    assert report["status"] in (0, 3), report["findings"]
    assert report.get("decision", {}).get("advice") != "hold"


@pytest.mark.parametrize(
    "limits", [range(10, 44, 2), pytest.param(range(3, 70), marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("is_silent", [False, True])
def test_too_few_processes_are_a_gap_and_no_finding(redis, scratch, limits, is_silent):
    """The limit counts all of a user's processes, and does not bind root."""
    scratch.chmod(0o777)
    program, server = (shutil.copy(file, scratch) for file in (RELEASE, redis))
    if is_silent:
        server = script(scratch / "silent", f'exec {server} "$@" >/dev/null 2>&1')
    only = "replicas,storage,circumstances.saving,circumstances.replicated"
    command = [program, "conform", server, "--only", only, "--timeout", "1", "-q", "--json", "-"]
    statuses = set()
    for limit in limits:
        limited = ["prlimit", f"--nproc={limit}", *command]
        done = subprocess.run(
            limited if os.geteuid() == 0 else ["unshare", "--map-current-user", *limited],
            user=54321 if os.geteuid() == 0 else None,
            env=environment(TMPDIR=scratch),
            cwd=scratch,
            capture_output=True,
        )
        assert json.loads(done.stdout)["findings"] == [], limit
        statuses.add(done.returncode)
    assert statuses - {0} == {3}


@pytest.mark.parametrize("limit", [0, 500, 2999, 3001, 100_000])
def test_a_hidden_sparse_limit_is_found(start, limit):
    server = start("--hll-sparse-max-bytes", limit, "--rename-command", "CONFIG", "")
    report = report_of("conform", server.url, "--only", "sparse,merging", program=RELEASE)
    assert (report["status"], report["counts"]["passed"] > 3) == (0, True)


@contextlib.contextmanager
def proxy_over(servers, folder):
    port = free_port()
    lines = ["pool:", f"  listen: 127.0.0.1:{port}", "  redis: true", "  hash: md5"]
    lines += ['  hash_tag: "{}"', "  servers:"]
    lines += [f"   - 127.0.0.1:{one.port}:1 s{at}" for at, one in enumerate(servers)]
    (folder / "proxy.yml").write_text("\n".join(lines) + "\n")
    stats = ["-a", "127.0.0.1", "-s", str(free_port())]
    command = ["/usr/sbin/nutcracker", "-c", folder / "proxy.yml", *stats]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as proxy:
        try:
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            yield f"redis://127.0.0.1:{port}"
        finally:
            proxy.kill()


@pytest.mark.parametrize("shards", [1, 2])
def test_a_proxy_fails_only_for_its_union_across_shards(start, tmp_path, shards):
    servers = [listening(start) for _ in range(shards)]
    with proxy_over(servers, tmp_path) as url:
        only = "commands,format.reads-sparse,keyspace,parallel.adds"
        report = report_of("conform", url, "--only", only, program=RELEASE)
    assert (ids(report["findings"]), report["gaps"]) == (
        {"keyspace.shards"} if shards > 1 else set(),
        [],
    )
    assert results(report)["pfmerge.twice"] == "passed"
    assert [one.ask("DBSIZE") for one in servers] == [0] * shards


@pytest.mark.slow
def test_a_library_that_is_slow_at_each_add_does_not_hang(tmp_path):
    wait = "for (volatile int turn = 0; turn < 400; ++turn) {}"
    example(
        tmp_path, ("library.c", "  return small_hll_add(", f"  {wait}\n  return small_hll_add(")
    )
    call = ("conform", TARGET, "--only", "accuracy.five-million", "--timeout", 1)
    assert report_of(*call, program=RELEASE, cwd=tmp_path)["counts"]["passed"] == 1
