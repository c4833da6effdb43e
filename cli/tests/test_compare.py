"""compare: what a move lost is found, and nothing else raises an alarm."""

import json
import socket
import subprocess
import threading
import time
from itertools import permutations

import pytest
from faulty_server import wire_of
from servers import Client, cluster, free_port, installed, wait_until
from support import HEADER, hllcheck, report_of
from values import ABC, HOSTILE, READS, SURPLUS, WRAPPING, gaps, problems

LOST = {
    b"missing": "compare.missing",
    HOSTILE: "compare.missing",
    b"other-database": "compare.missing",
    b"shrunk": "compare.registers-lost",
    b"swapped": "compare.registers-lost",
    b"text": "compare.damaged",
    b"dangerous": "compare.damaged",
    b"retyped": "compare.damaged",
    b"emptied": "compare.damaged",
    b"forever": "compare.expiry-lost",
    b"sooner": "compare.expiry-changed",
    b"mortal": "compare.expiry-changed",
}


@pytest.fixture
def move(start):
    """Two servers that differ only in ways that are harmless."""
    old, new = start(), start()
    for server in (old, new):
        for key in ("same", "counted", "dense", "grown"):
            server.ask("SET", key, ABC)
        server.ask("SET", "bad", SURPLUS)
        server.ask("EXPIRE", "same", 1000)
    new.ask("PFCOUNT", "counted")
    new.ask("PFDEBUG", "TODENSE", "dense")
    new.ask("PFADD", "grown", "d")
    new.ask("PFADD", "fresh", "d")
    old.ask("SET", "no value", "text")
    return old, new


def spoil(old, new):
    for key in LOST:
        old.ask("SET", key, ABC)
    old.ask("EXPIRE", "forever", 1000)
    old.ask("EXPIRE", "sooner", 1000)
    new.ask("PFADD", "shrunk", "a")
    new.ask("PFADD", "swapped", "a", "b", "d", "e")
    new.ask("MSET", "text", ABC.decode("latin-1").encode(), "dangerous", WRAPPING, "emptied", "")
    new.ask("RPUSH", "retyped", ABC)
    new.ask("MSET", "forever", ABC, "other-database", ABC)
    new.ask("MOVE", "other-database", 4)
    new.ask("SET", "sooner", ABC, "EX", 500)
    new.ask("SET", "mortal", ABC, "EX", 500)


def source_of(server, kind):
    server.ask("SAVE")
    return server.url if kind == "server" else server.folder / "dump.rdb"


@pytest.mark.parametrize("old_kind", ["server", "backup"])
@pytest.mark.parametrize("new_kind", ["server", "backup"])
def test_each_loss_is_found_and_the_rest_is_only_counted(move, old_kind, new_kind):
    old, new = move
    report = report_of("compare", source_of(old, old_kind), source_of(new, new_kind))
    harmless = {"identical": 1, "respelled": 2, "grew": 1, "new": 1, "damaged_before": 1}
    assert (report["status"], report["findings"]) == (0, [])
    assert report["counts"].items() >= harmless.items()

    spoil(old, new)
    sources = source_of(old, old_kind), source_of(new, new_kind)
    new.ask("CONFIG", "RESETSTAT")
    report = report_of("compare", *sources)
    assert (report["status"], problems(report), report["gaps"]) == (1, LOST, [])
    by_key = {one["key"]: one for one in report["findings"]}
    assert (by_key["shrunk"]["old_count"], by_key["shrunk"]["new_count"]) == (3, 1)
    assert by_key["dangerous"]["severity"] == "critical"
    assert "Latin-1" in by_key["text"]["actual"]["what"]
    assert "database 4" in by_key["other-database"]["actual"]["what"]
    assert ABC[16:].hex() not in json.dumps(report)
    assert new.ask.commands_seen() <= READS | {"pfcount"}


def test_a_key_that_has_expired_since_the_backup_is_no_loss(move):
    old, new = move
    old.ask("SET", "brief", ABC, "PX", 500)
    report = report_of("compare", source_of(old, "backup"), new.url)
    assert (report["status"], report["counts"]["expired"]) == (0, 1)


def test_a_copy_that_lags_behind_live_writes_raises_no_alarm(start):
    old, new = start(), start()
    stop = threading.Event()

    def write():
        ask_old, ask_new = Client(old.path), Client(new.path)
        commands = []
        while not stop.is_set():
            turn = len(commands)
            commands.append(("PFADD", "hot" if turn % 2 else f"k{turn}", turn))
            ask_old(*commands[-1])
            if turn >= 50:
                ask_new(*commands[turn - 50])
            time.sleep(0.004)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait_until(lambda: new.ask("DBSIZE") > 5)
        report = report_of("compare", old.url, new.url)
    finally:
        stop.set()
        writer.join()
    assert (report["status"], report["findings"]) == (0, [])
    assert report_of("compare", old.url, new.url)["status"] == 1


def test_a_move_into_a_cluster_and_between_databases(start):
    old = start()
    first, second = cluster(start)
    old.ask("SELECT", 3)
    old.ask("MSET", "a", ABC, "b", ABC)
    first.ask("SET", "b", ABC)
    second.ask("SET", "a", HEADER + b"\x7f\xff")
    report = report_of("compare", old.url + "?db=3", first.tcp + "/0")
    assert [(one["key"], one["node"]) for one in report["findings"]] == [("a", second.tcp)]
    old.ask("MOVE", "b", 5)
    report = report_of("compare", old.url, first.tcp + "/0")
    assert [(one["key"], one["old_database"]) for one in report["findings"]] == [("a", 3)]
    assert (report["counts"]["arrived"], report["gaps"]) == (1, [])


def test_what_cannot_be_seen_is_a_gap_and_never_a_pass(move, start, tmp_path):
    old, new = move
    for rules, words in [
        (["~same", "+@all"], "no permission"),
        (["~*", "+@all", "-ttl"], "expiry"),
    ]:
        new.ask("ACL", "SETUSER", "u", "reset", "on", ">p", *rules)
        report = report_of("compare", old.url, new.url + "?user=u&password=p")
        assert (report["status"], words in gaps(report)) == (3, True)
    (tmp_path / "unknown.rdb").write_bytes(b"REDIS0012\x63")
    assert report_of("compare", old.url, tmp_path / "unknown.rdb")["status"] == 3
    assert "nothing to compare" in gaps(report_of("compare", start().url, new.url))
    assert report_of("compare", old.url, f"unix://{tmp_path}/none")["status"] == 3
    assert hllcheck("compare", "-", "-").status == 2


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_a_side_that_hides_its_bytes_is_a_gap(start):
    old, port = start(), free_port()
    python = installed("fakeredis@2.34.1").with_name("python")
    program = f"import fakeredis; fakeredis.TcpFakeServer(('127.0.0.1', {port})).serve_forever()"
    with subprocess.Popen([python, "-c", program]) as fake:
        try:
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(wire_of([b"PFADD", b"k", b"a"]))
                client.recv(10)
            old.ask("PFADD", "k", "a")
            for sides in permutations([old.url, f"redis://127.0.0.1:{port}"]):
                report = report_of("compare", *sides)
                assert (report["status"], report["findings"]) == (3, [])
        finally:
            fake.kill()


def test_expiries_growth_and_what_a_backup_cannot_show(start):
    old, new = start(), start()
    for key, seconds in [("renewed", 9000), ("sooner", 970), *((key, 1000) for key in range(20))]:
        old.ask("SET", key, ABC, "EX", 1000)
        new.ask("SET", key, ABC, "EX", seconds)
        new.ask("PFDEBUG", "TODENSE", key)
    sides = source_of(old, "backup"), source_of(new, "backup")
    report = report_of("compare", *sides)
    assert problems(report) == {b"sooner": "compare.expiry-changed"}
    assert "22 of 22 HyperLogLogs kept all of their elements" in report["verdict"]["summary"]
    report = report_of("compare", *sides, "--expiry-tolerance", 40)
    sizes = {"expiry_renewed": 1, "old_bytes": 22 * len(ABC), "new_bytes": 22 * 12304}
    assert (report["status"], report["counts"].items() >= sizes.items()) == (0, True)
    assert [one["id"] for one in report["warnings"]] == ["compare.growth"]
    assert "Writes to OLD after its backup was saved" in str(report["not_tested"])


@pytest.mark.parametrize(("before", "after"), [("old:", "world:"), ("", "app:"), ("a b:", "it's=")])
def test_the_rename_that_is_suggested_works_in_a_shell(start, before, after):
    old, new = start(), start()
    for number in range(40):
        old.ask("PFADD", f"{before}day:{number}", number)
        new.ask("PFADD", f"{after}day:{number}", number)
    sides = source_of(old, "backup"), source_of(new, "backup")
    typed = report_of("compare", *sides)["verdict"]["summary"].split("add ")[1]
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {typed}"], text=True)
    report = report_of("compare", *words.splitlines(), *sides, "--match", f"{before}day:1*")
    assert (report["status"], report["counts"]["identical"], report["counts"]["new"]) == (0, 11, 0)
    assert hllcheck("compare", *sides, "--rename", "a=b=c").status == 2


def test_one_database_of_a_backup(start):
    old, new = start(), start()
    for server, database in [(old, 1), (old, 2), (new, 7)]:
        server.ask("SELECT", database)
        server.ask("SET", "k", ABC)
    backup = source_of(old, "backup")
    assert report_of("compare", backup, new.url + "?db=7")["counts"]["identical"] == 2
    assert report_of("compare", f"{backup}?db=2", new.url + "?db=7")["status"] == 0


def test_a_dangerous_value_is_never_copied_back(move, tmp_path):
    old, new = move
    old.ask("MSET", "set-aside", WRAPPING, "broken", SURPLUS)
    script = tmp_path / "back.redis"
    report = report_of(
        "compare", source_of(old, "backup"), source_of(new, "backup"), "--repair", script
    )
    assert (problems(report), report["counts"]["repair_leaves"]) == (
        {b"broken": "compare.missing"},
        1,
    )
    assert "EVAL" not in script.read_text()
