"""A user's own traffic, captured from a real server, on both sides of an audit."""

import contextlib
import gzip
import hashlib
import random
import socket

import pytest
from leaks import MARK, everything_from
from servers import Client, free_port, wait_until
from support import RELEASE, hllcheck, report_of, with_fault
from test_data_harm import KEYS, SOUND, fill, leave_room

VISIT = "redis.call('pfadd', KEYS[1], ARGV[1]); return redis.call('pfcount', KEYS[1])"
NOISY = [
    "redis.call('pfadd', KEYS[1], ARGV[1]); return redis.call('time')[2]",
    "redis.call('pfadd', KEYS[1], ARGV[1]); return redis.call('time')[2] % 2",
    "redis.call('pfadd', KEYS[1], ARGV[1]); return redis.call('pttl', KEYS[1])",
    "return redis.call('pfadd', KEYS[1] .. ':odd', redis.call('time')[2] % 3)",
]


def audit(*arguments):
    return report_of("audit", *arguments, "--cases", 0, program=RELEASE)


def of_workload(report):
    return {one["id"]: one for one in report["findings"] if one["id"].startswith("workload.")}


@contextlib.contextmanager
def monitored(server, file, login=()):
    """Writes what redis-cli MONITOR would."""
    monitor = Client(server.path)
    if login:
        monitor("AUTH", *login)
    lines = [monitor("MONITOR")]
    yield
    server.ask("ECHO", "the-end")
    while b"the-end" not in lines[-1]:
        lines.append(monitor.replies.readline()[1:-2])
    monitor.socket.close()
    file.write_bytes(b"\n".join(lines) + b"\n")


def random_traffic(server, seed, steps):
    """Gives the number of its commands that use HyperLogLogs."""
    chance = random.Random(seed)
    clients = [Client(server.path) for _ in range(3)]
    for client, database in zip(clients, (0, 0, 20), strict=True):
        client("SELECT", database)
    digest = clients[0]("SCRIPT", "LOAD", VISIT)
    uses = 0
    for _ in range(steps):
        key, other = (f"uv:{chance.randrange(8)}" for _ in range(2))
        person = f"person-{chance.randrange(10**6)}"
        counted, commands = chance.choice(
            [
                (1, [("PFADD", key, person, chance.randbytes(5))]),
                (1, [("PFCOUNT", key, other)]),
                (1, [("PFMERGE", key, other)]),
                (1, [("EVALSHA", digest, 1, key, person)]),
                (1, [("EVAL", chance.choice(NOISY), 1, key, person)]),
                (1, [("MULTI",), ("PFADD", key, person), ("PTTL", key), ("EXEC",)]),
                (0, [("PEXPIRE", key, chance.randint(1, 50)), ("TTL", key), ("TIME",)]),
                (0, [("SADD", "set", person), ("SPOP", "set"), ("RANDOMKEY",)]),
                (0, [("RPUSH", "list", 1), ("BLPOP", "list", 0)]),
            ]
        )
        client = chance.choice(clients)
        for command in commands:
            client(*command)
        uses += counted
    for client in clients:
        client.socket.close()
    return uses


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 12))]
)
def test_times_and_chance_are_no_difference_and_nothing_is_harmed(redis, start, tmp_path, seed):
    """The traffic reaches no peer, and reading the data evicts no key."""
    server, port, nearly_full = start("--databases", 32), free_port(), start()
    fill(nearly_full, SOUND)
    leave_room(nearly_full, 500)
    with monitored(server, tmp_path / "capture"):
        uses = random_traffic(server, seed, 3000)
        server.ask("PFADD", "moved", "a")
        server.ask.raw("MIGRATE", "127.0.0.1", port, "moved", 0, 100)
        script = f"return redis.call('migrate', '127.0.0.1', {port}, 'moved', 0, 100)"
        server.ask.raw("EVAL", script, 0)
    with socket.create_server(("127.0.0.1", port)) as peer:
        report = audit(redis, redis, "--workload", tmp_path / "capture", "--data", nearly_full.url)
        peer.setblocking(False)
        with pytest.raises(BlockingIOError):
            peer.accept()
    assert (report["status"], report["verdict"]["workload"]) == (0, "unchanged"), of_workload(
        report
    )
    assert report["counts"]["workload_commands_compared"] == uses + 1
    assert report["counts"]["workload_values_compared"] > 8
    assert any("two runs on the same version" in line for line in report["not_tested"])
    assert (report["counts"]["hll_keys"], nearly_full.ask.info("evicted_keys")) == (KEYS, "0")
    assert "Replicating your traffic" in {cost["what"] for cost in report["costs"]}


# The first word of a script's error changed in Redis 7, so each of these differs on a string.
MARKED_SCRIPTS = [
    f"return redis.call('pfadd', KEYS[1], [[{MARK}]])",
    f"redis.call('pfadd', KEYS[1], 'it\\'s {MARK}', ARGV[1]) -- {MARK}",
    f"local {MARK} = ARGV[1]; return redis.call('pfcount', KEYS[1])",
]


@pytest.mark.usefixtures("_conda")
def test_differences_are_grouped_and_shrunk_and_show_no_secret(start, tmp_path):
    server, text = start(), f"{MARK}:{MARK}"
    known, unknown = (server.ask("SCRIPT", "LOAD", body) for body in (VISIT, VISIT + " -- other"))
    (tmp_path / "visit.lua").write_bytes(b"\xef\xbb\xbf" + VISIT.encode() + b"\r\n")
    server.ask("SET", text, MARK)
    server.ask("PFADD", f"uv:{MARK}-old", MARK)
    server.ask("SAVE")
    with monitored(server, tmp_path / "capture"):
        for number in range(1500):
            server.ask("PFADD", f"uv:{MARK}-{number % 5}", f"{MARK}-{number}", f"HYLL{MARK}")
        for number in range(7):
            server.ask("EXPIRE", f"uv:{MARK}-{number % 5}", 1000, "NX")  # new in Redis 7
            server.ask("SET", text, MARK)
            server.ask.raw("EVALSHA", known, 1, text, f"{MARK}-{number}")
        for body in MARKED_SCRIPTS[:2]:
            server.ask.raw("EVAL", body, 1, text, f"HYLL{MARK}")
        server.ask.raw("EVALSHA", server.ask("SCRIPT", "LOAD", MARKED_SCRIPTS[2]), 1, text, MARK)
        server.ask.raw("EVALSHA", MARK, 0)
        server.ask("EVALSHA", unknown, 1, f"uv:{MARK}-0", MARK)
        server.ask("PFCOUNT", f"uv:{MARK}-old")
    (tmp_path / "capture.gz").write_bytes(gzip.compress((tmp_path / "capture").read_bytes()))
    inputs = ("--workload", tmp_path / "capture.gz", "--workload", tmp_path / "visit.lua")
    inputs += ("--data", server.folder / "dump.rdb", "--cases", 0)
    run = everything_from(tmp_path, "audit", "redis@6.2.6", "redis@7.2.11", *inputs)

    report, script = run.report, f"workload.reply.script-{known[:12].decode()}"
    digests = [hashlib.sha1(body.encode()).hexdigest() for body in MARKED_SCRIPTS]
    found = of_workload(report)
    assert {name: one["occurrences"] for name, one in found.items()} == {
        "workload.reply.expire": 7,
        script: 7,
        **{f"workload.reply.script-{digest[:12]}": 1 for digest in digests},
    }
    assert "visit.lua" in found[script]["title"]
    assert len(found["workload.reply.expire"]["case"].splitlines()) < 8
    assert "case" not in found[script]
    # The marker is no digest, so the script that it called is named by the marker's own digest.
    missing = [hashlib.sha1(MARK.encode()).hexdigest(), unknown.decode()]
    assert [gap["what"].split()[5] for gap in report["gaps"]] == missing
    assert report["counts"]["workload_values_compared"] == 6

    lines = (tmp_path / "capture").read_text().splitlines()
    calls = [n for n, line in enumerate(lines, 1) if '] "EVAL' in line][7:]
    for digest, line in zip(digests, calls, strict=False):
        assert f"the script {digest} at line {line} of" in run.text
    assert "redis.call" not in run.text
    case = run.folder / "cases/workload.reply.expire.case"
    assert report_of("replay", case, "redis@6.2.6", "redis@7.2.11")["status"] == 1


@pytest.mark.slow
def test_an_append_only_file_runs_from_its_base(redis, start, tmp_path):
    server = start("--appendonly", "yes", "--appendfsync", "always")
    server.ask("PFADD", "large", *(f"person-{number}" for number in range(150_000)))
    server.ask("BGREWRITEAOF")
    wait_until(lambda: server.ask.info("aof_rewrite_in_progress") == "0")
    server.ask("PFADD", "large", *(f"person-new-{number}" for number in range(200)))
    server.ask("PFCOUNT", "large")
    faulty = with_fault(redis, "count-too-high")
    report = audit(redis, faulty, "--workload", server.folder / "appendonlydir")
    (found,) = of_workload(report).values()
    assert (found["id"], "case" in found) == ("workload.reply.pfcount", True)
    assert "person" not in str(report)


@pytest.mark.slow
def test_a_death_in_the_traffic_holds_the_move(redis, start, tmp_path):
    server = start()
    with monitored(server, tmp_path / "capture"):
        for number in range(2000):
            server.ask("PFADD", "uv:alice", f"alice-{number}")
        server.ask("PFMERGE", "uv:all", "uv:alice")
    report = audit(redis, with_fault(redis, "crash"), "--workload", tmp_path / "capture")
    death = of_workload(report)["workload.crash.pfmerge"]
    assert (death["change"], report["decision"]["advice"]) == ("breaks", "hold")
    assert "alice" not in str(report)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("empty", "", "requires the output of MONITOR"),
        ("notes.txt", "alice\nbob\n", "requires the output of MONITOR"),
        ("quiet", "OK\n", "contains no commands to run"),
        ("alone.lua", VISIT, "contains no commands to run"),
    ],
)
def test_a_file_that_is_no_workload_is_refused_at_once(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    run = hllcheck("audit", "x", "y", "--workload", tmp_path / name)
    assert (run.status, message in run.err, "alice" in run.err) == (2, True, False), run.err
