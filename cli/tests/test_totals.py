"""No pass without totals that add up, and without two sides that are really two."""

import contextlib
import gzip
import random
import shutil
import socket
import socketserver
import subprocess
import threading

import pytest
from faulty_server import read_message, wire_of
from servers import Client, cluster, free_port, installed, listening, wait_until
from support import RELEASE, hllcheck, ids, report_of
from values import ABC, SURPLUS, gaps, problems, proxy_for, routed

FAST_SYNC = ("--repl-diskless-sync-delay", 0)


def fill(server, count=50):
    server.ask("MSET", *(word for number in range(count) for word in (f"{{b}}{number}", ABC)))


@contextlib.contextmanager
def tampered(server, tamper):
    """The address of `server`, behind a relay that passes each reply through `tamper`."""

    class Relay(socketserver.StreamRequestHandler):
        def handle(self):
            inner = Client(server.path)
            with contextlib.suppress(EOFError, OSError), inner.socket:
                while command := read_message(self.rfile)[1]:
                    self.wfile.write(tamper(command, *inner.raw(*command)))

    path = server.folder / "relay"
    with socketserver.ThreadingUnixStreamServer(str(path), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield f"unix://{path}"
        finally:
            relay.shutdown()
            path.unlink()


def refused_as_one(*sides):
    run = hllcheck("compare", *sides)
    return run.status == 2 and ("same server" in run.err or "both sides" in run.err)


def test_one_server_is_never_two_sides(start, request, tmp_path):
    server, other = listening(start), listening(start)
    for one in (server, other):
        fill(one)
        one.ask("ACL", "SETUSER", "u", "on", ">p", "~*", "+@read")
    login = "?db=0&user=u&password=p"
    proxy = proxy_for([server, listening(start)], request, tmp_path)
    for new in (server.tcp, server.url + "?db=0", server.tcp + login, proxy.tcp):
        assert refused_as_one(server.url, new), new
    assert refused_as_one(server.url + login, server.tcp + login)
    assert refused_as_one(server.url, other.url, server.tcp)
    assert hllcheck("compare", server.url + login, other.url + login).status == 0
    server.ask("ACL", "SETUSER", "default", "resetkeys", "~k*", "~[0-9]*")
    assert refused_as_one(server.url, proxy.tcp)
    server.ask("ACL", "SETUSER", "default", "allkeys")
    assert hllcheck("compare", server.tcp + "/0", server.tcp + "/1").status == 1
    assert report_of("scan", server.url, server.tcp + "/0", server.tcp)["hll_keys"] == 50

    server.ask("SAVE")
    dump = server.folder / "dump.rdb"
    (tmp_path / "link").symlink_to(dump)
    assert refused_as_one(dump, tmp_path / "link")
    assert refused_as_one(server.folder, dump)
    assert report_of("scan", server.folder, dump)["hll_keys"] == 50


def test_a_replica_is_read_itself_and_two_nodes_are_one_side(start):
    first, second, replica = cluster(start, *FAST_SYNC, spares=1)
    fill(first)
    second.ask("SET", "a", ABC)
    assert refused_as_one(first.tcp, second.tcp)
    replica.ask("CONFIG", "SET", "masterauth", "wrong")
    replica.ask("CLUSTER", "REPLICATE", first.id)
    report = report_of("compare", first.tcp, replica.tcp)
    assert (report["status"], report["counts"]["missing"]) == (1, 50)
    assert refused_as_one(second.tcp, replica.tcp)

    replica.ask("CONFIG", "SET", "masterauth", "")
    wait_until(lambda: replica.ask.info("master_link_status") == "up")
    for sides in [(first.tcp, replica.tcp), (replica.url, first.tcp)]:
        report = report_of("compare", *sides)
        assert (report["status"], report["counts"]["identical"]) == (0, 50)
        roles = {side["nodes"][0]["role"] for side in report["totals"].values()}
        assert roles == {"primary", "replica"}


@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize("endpoint", ["hostname", "unknown-endpoint"])
def test_nodes_that_share_a_port_and_announce_no_endpoint(start, redis, endpoint):
    port, bus, nodes = free_port(), free_port(), []
    for number, program in enumerate([redis, redis, installed("redis@7.2.11")]):
        host = f"127.0.0.{number + 1}"
        flags = ("--port", port, "--bind", host, "--bind-source-addr", host, "--cluster-port", bus)
        own = ("--cluster-announce-ip", host, "--cluster-preferred-endpoint-type", endpoint)
        nodes.append(start("--cluster-enabled", "yes", *flags, *own, program=program))
        nodes[-1].ask("CLUSTER", "ADDSLOTSRANGE", 5462 * number, min(5462 * number + 5461, 16383))
        for earlier in range(number):
            nodes[-1].ask("CLUSTER", "MEET", f"127.0.0.{earlier + 1}", port, bus)
    wait_until(lambda: all(b"state:ok" in node.ask("CLUSTER", "INFO") for node in nodes))
    for key in "abc":
        routed(nodes)("SET", key, SURPLUS)
    report = report_of("scan", f"redis://127.0.0.1:{port}")
    assert (len(problems(report)), report["gaps"]) == (3, [])
    read = {one["id"]: one["version"] for one in report["totals"]["nodes"]}
    assert read == {
        node.ask("CLUSTER", "MYID").decode(): "redis " + node.ask.info("redis_version")
        for node in nodes
    }
    assert "7.2.11" in report["targets"][0]["version"]
    for node in nodes:
        node.ask("ACL", "SETUSER", "u", "on", ">p", "~*", "+@read")
    assert "slots of the cluster" in gaps(report_of("scan", f"redis://u:p@127.0.0.1:{port}"))


@pytest.mark.parametrize(("copied", "how"), [(0, "FLUSHALL"), (498, "FLUSHALL"), (250, "DEL")])
def test_a_side_that_is_emptied_meanwhile_never_passes(start, copied, how):
    old, new = start(), start()
    fill(old, 500)
    for number in range(copied):
        new.ask("SET", f"{{b}}{number}", ABC)
    names = []

    def empty_once_scanned(command, wire, _value):
        names.append(command[0])
        if names.count(b"DBSIZE") == 2 and command[0] == b"GETRANGE" and old.ask("DBSIZE"):
            old.ask(how, *(old.ask("KEYS", "*") if how == "DEL" else []))
        return wire

    with tampered(old, empty_once_scanned) as address:
        report = report_of("compare", address, new.url, program=RELEASE)
    assert (report["status"], "deleted from OLD during the comparison" in gaps(report)) == (3, True)


def test_a_server_whose_replies_do_not_add_up(start):
    server = start()
    fill(server)

    def on_scan(change):
        def tamper(command, wire, value):
            if command[0] != b"SCAN":
                return wire
            return b"*2\r\n$1\r\n0\r\n" + wire_of(change(value[1]))

        return tamper

    def refusing(name, error):
        return lambda command, wire, _: error if command[0] == name else wire

    def flushing(command, wire, _value):
        if command[0] == b"DBSIZE":
            server.ask("SWAPDB", 0, 0)
        return wire

    for tamper, words in [
        (on_scan(lambda keys: keys[1:]), "found 49 keys, but the server reports 50"),
        (on_scan(lambda keys: keys[1:] + keys[-1:]), "found 49 keys, but the server reports 50"),
        (refusing(b"DBSIZE", b":7\r\n"), "found 50 keys, but the server reports 7"),
        (refusing(b"GETRANGE", b"-WRONGTYPE no\r\n"), "TYPE reports a string"),
        (refusing(b"GETRANGE", b"$-1\r\n"), "replies to GETRANGE with"),
        (flushing, "SWAPDB ran on the server while hllcheck was reading it"),
    ]:
        with tampered(server, tamper) as address:
            report = report_of("scan", address)
        assert (report["status"], words in gaps(report)) == (3, True), gaps(report)


def test_new_must_count_what_it_holds_and_nothing_is_written(start):
    old, new = start(), start()
    for server in (old, new):
        fill(server)
    writes = new.ask.info("rdb_changes_since_last_save")
    assert report_of("compare", old.url, new.url)["counts"]["counted_by_server"] > 0
    assert new.ask.info("rdb_changes_since_last_save") == writes
    for reply, status in [(b":0\r\n", 1), (b"-WRONGTYPE no\r\n", 1), (b"-NOPERM no\r\n", 3)]:
        with tampered(
            new, lambda command, wire, _, reply=reply: reply if command[0] == b"PFCOUNT" else wire
        ) as address:
            report = report_of("compare", old.url, address)
        assert (report["status"], len(report["findings"])) == (status, 50 if status == 1 else 0)


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_values_that_are_copied_into_kvrocks_are_refused_there_and_its_own_are_counted(
    start, tmp_path
):
    old, port = start(), free_port()
    old.ask("SET", "k", ABC)
    flags = ["--bind", "127.0.0.1", "--port", str(port), "--dir", tmp_path, "--workers", "1"]
    with subprocess.Popen([installed("kvrocks@2.14.0"), *flags], stdout=subprocess.DEVNULL) as new:
        try:
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(wire_of([b"SET", b"k", ABC]))
                client.recv(10)
            address = f"redis://127.0.0.1:{port}"
            assert ids(report_of("compare", old.url, address)["findings"]) == {
                "compare.not-counted"
            }
            assert ids(report_of("scan", address)["findings"]) == {"data.not-counted"}
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(
                    wire_of([b"DEL", b"k"]) + wire_of([b"PFADD", b"k", b"a", b"b", b"c"])
                )
                replies = client.makefile("rb")
                assert [replies.readline(), replies.readline()] == [b":1\r\n"] * 2
            report = report_of("compare", old.url, address)
            assert (report["status"], report["counts"]["same_count"]) == (0, 1)
            assert "only counts were compared" in report["verdict"]["summary"]
            old.ask("PFADD", "k", *"defghij")
            report = report_of("compare", old.url, address)
            assert ids(report["findings"]) == {"compare.count-fell"}
        finally:
            new.kill()


def test_each_file_is_read_or_is_plainly_no_backup(start, tmp_path):
    server, folder = start("--rdbchecksum", "no"), tmp_path / "backups"
    fill(server, 3)
    server.ask("SAVE")
    folder.mkdir()
    content = shutil.copy(server.folder / "dump.rdb", folder / "one.rdb").read_bytes()
    for name in ("README", "redis.log.1", "one.rdb.sha256", "nodes.conf"):
        (folder / name).write_text("text\n")
    (folder / "._one.rdb").write_bytes(b"\0\5\x16\7" + bytes(30))
    report = report_of("scan", folder)
    assert (
        report["status"],
        report["totals"]["files_read"],
        report["totals"]["files_left_out"],
    ) == (0, 1, 5)
    for name, other in [
        ("two.rdb.gz", b""),
        ("two.aof", b""),
        ("shard-2", b""),
        ("two.rdb.gz", gzip.compress(b"")),
        ("two.tar.gz", b"<html>403 Forbidden</html>"),
        ("shard-2", b"Access denied\n"),
        ("temp-4711.rdb", content[:-12]),
        ("miscounted.rdb", content.replace(b"\xfb\3\0", b"\xfb\4\0")),
    ]:
        (folder / name).write_bytes(other)
        for source in (folder, shutil.make_archive(tmp_path / "all", "tar", folder)):
            report = report_of("scan", source)
            assert (report["status"], name in gaps(report)) == (3, True), name
        (folder / name).unlink()
    (folder / "temp-4711.rdb").write_bytes(content)
    assert report_of("scan", folder)["hll_keys"] == 6


def test_a_pattern_means_what_it_does_to_a_server_and_must_match(start):
    server, chance = start(), random.Random(1)

    def word(letters, most):
        return bytes(chance.choices(letters, k=chance.randrange(most)))

    for _ in range(150):
        server.ask("SET", word(b"abz!^-]\\\0\xe9", 4), SURPLUS)
    server.ask("SAVE")
    patterns = [b"[!a]*", b"[^a]*", b"[z-a]", b"[[:alpha:]]", b"**", b"*", b"[a-]*", b"[a"]
    for pattern in patterns + [
        b"*" * (n % 2) + word(b"ab*?[[]]^-\\!", 6) + b"?" for n in range(40)
    ]:
        wanted = set(server.ask("SCAN", 0, "COUNT", 1000, "MATCH", pattern)[1])
        for source in (server.url, server.folder / "dump.rdb"):
            report = report_of("scan", source, f"--match={pattern.decode()}", program=RELEASE)
            assert (set(problems(report)), report["status"]) == (wanted, 1 if wanted else 3), (
                pattern
            )
