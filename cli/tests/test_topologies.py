"""Clusters, replicas, Sentinels and restricted users: a bad key is found, or there is a gap."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from servers import cluster, free_port, installed, listening, wait_until
from support import RELEASE, hllcheck, report_of
from values import ABC, SURPLUS, gaps, problems

FAST = ("--repl-diskless-sync-delay", 0, "--cluster-node-timeout", 1000)


def as_user(nodes, *rules):
    """The address of the first node, for a user with these rules."""
    for node in nodes:
        node.ask("ACL", "SETUSER", "u", "reset", "on", ">p", *rules)
    return nodes[0].tcp.replace("//", "//u:p@")


def found(report):
    assert report["gaps"] == []
    return {one["key"]: one["node"] for one in report["findings"]}


def start_migration(key, source, target):
    slot = source.ask("CLUSTER", "KEYSLOT", key)
    target.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id)
    source.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id)
    source.ask("MIGRATE", "127.0.0.1", target.port, key, 0, 5000)
    return slot


@contextmanager
def slow_scan(address, busy_node):
    """Gives a report that is filled in at the end. Meanwhile the scan is busy with that node."""
    busy_node.ask("CONFIG", "RESETSTAT")
    report = {}
    command = [RELEASE, "scan", address, "-q", "--rate", "100", "--timeout", "30", "--json", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        wait_until(lambda: "getrange" in busy_node.ask.commands_seen())
        yield report
        report.update(json.load(run.stdout))


def test_a_cluster_is_read_whole_by_any_user_who_may_read_its_keys(start):
    nodes = cluster(start, spares=1)
    first, second, spare = nodes
    first.ask("PFADD", "app:{b}", "x")
    second.ask("SET", "app:{a}", SURPLUS)
    valkey = first.tcp.replace("redis", "valkey")
    assert found(report_of("scan", valkey)) == {"app:{a}": second.tcp}
    for keys in ("~*", "~app:*"):
        assert found(report_of("scan", as_user(nodes, keys, "+@read"))) == {"app:{a}": second.tcp}
    no_key_here = as_user([spare], "~app:*", "+@read")
    assert "other nodes" in gaps(report_of("scan", no_key_here))
    assert hllcheck("conform", second.tcp, "--only", "pfmerge").status == 0

    start_migration("app:{a}", second, spare)
    assert found(report_of("scan", first.tcp)) == {"app:{a}": spare.tcp}
    asking = as_user(nodes, "~*", "+@read", "+asking")
    assert found(report_of("scan", asking)) == {"app:{a}": spare.tcp}
    report = report_of("scan", as_user(nodes, "~*", "+@read"))
    assert (report["status"], "asking" in gaps(report)) == (3, True)


def test_a_cluster_whose_commands_are_renamed(start):
    renamed = ("--rename-command", "CLUSTER", "HIDDEN", "--rename-command", "INFO", "")
    first, second = cluster(start, *renamed, cluster_command="HIDDEN")
    second.ask("SET", "a", SURPLUS)
    assert found(report_of("scan", first.tcp)) == {"a": second.tcp}
    second.process.kill()
    assert f"The keys of {second.tcp}" in gaps(report_of("scan", first.tcp))


def test_a_slot_that_moves_to_a_node_that_was_read_already(start):
    first, second = cluster(start)
    second.ask("MSET", *(f"{{d}}{number // 2}" for number in range(300)))
    second.ask("SET", "a", ABC)
    with slow_scan(first.tcp, second) as report:
        slot = start_migration("a", second, first)
        for node in (first, second):
            node.ask("CLUSTER", "SETSLOT", slot, "NODE", first.id)
    assert (report["hll_keys"], report["gaps"]) == (1, [])


@pytest.mark.parametrize("how", ["planned", "death"])
def test_a_failover_during_the_scan(start, how):
    first, second, replica = cluster(start, *FAST, spares=1)
    replica.ask("CLUSTER", "REPLICATE", second.id)
    for number in range(150):
        second.ask("SET", f"{{a}}{number}", SURPLUS)
    wait_until(lambda: replica.ask("DBSIZE") == 150)
    with slow_scan(first.tcp, second) as report:
        if how == "death":
            second.process.kill()
        replica.ask("CLUSTER", "FAILOVER", "TAKEOVER")
    assert (len(found(report)), report["hll_keys"]) == (150, 150)


@pytest.mark.usefixtures("_conda")
def test_a_valkey_cluster_with_several_databases(start):
    nodes = cluster(start, "--cluster-databases", 16, program=installed("valkey@9.1.0"))
    nodes[1].ask("SELECT", 5)
    nodes[1].ask("SET", "a", SURPLUS)
    for address in (nodes[0].tcp, as_user(nodes, "~*", "+@read", "+select")):
        assert [one["database"] for one in report_of("scan", address)["findings"]] == [5]
    for rules in (["+@read"], ["+@all", "db=0"]):
        assert report_of("scan", as_user(nodes, "~*", *rules))["status"] == 3


def test_databases_that_the_user_may_not_select(start):
    server = listening(start)
    server.ask("SELECT", 3)
    server.ask("SET", "k", SURPLUS)
    for rules, status in [
        ([], 3),
        (["+info"], 3),
        (["+select|0", "+select|1"], 3),
        (["+select|3"], 1),
        (["+select"], 1),
    ]:
        assert report_of("scan", as_user([server], "~*", "+@read", *rules))["status"] == status
    assert report_of("scan", as_user([server], "~*", "+@read") + "/0")["status"] == 0


def test_a_replica_counts_only_while_it_is_in_step(start):
    primary = listening(start, *FAST, "--requirepass", "secret")
    primary.ask("AUTH", "secret")
    primary.ask("SET", "k", ABC)
    replica = listening(start, "--replicaof", "127.0.0.1", primary.port)
    assert "never synced" in gaps(report_of("scan", replica.url))
    assert "is a replica" in gaps(report_of("scan", as_user([replica], "~*", "+@read") + "/0"))
    replica.ask("CONFIG", "SET", "masterauth", "secret")
    wait_until(lambda: replica.ask.info("master_link_status") == "up")
    report = report_of("scan", replica.url)
    assert (report["status"], report["hll_keys"]) == (0, 1)
    primary.process.kill()
    wait_until(lambda: replica.ask.info("master_link_status") == "down")
    assert "lost its link" in gaps(report_of("scan", replica.url))


def test_a_sentinel_leads_to_its_primaries(start, tmp_path):
    primaries = {name: listening(start, "--requirepass", "secret") for name in ("one", "two")}
    settings = tmp_path / "sentinel.conf"
    with settings.open("w") as lines:
        for name, server in primaries.items():
            server.ask("AUTH", "secret")
            server.ask("SELECT", 2)
            server.ask("SET", name, SURPLUS)
            print(f"sentinel monitor {name} 127.0.0.1 {server.port} 1", file=lines)
    sentinel = listening(start, settings, "--sentinel").tcp
    login = {"env": {"HLLCHECK_PASSWORD": "secret"}}
    everywhere = {name: server.tcp for name, server in primaries.items()}
    assert found(report_of("scan", sentinel, **login)) == everywhere
    assert problems(report_of("scan", sentinel + "/2?primary=two", **login)).keys() == {b"two"}
    for arguments in (["scan", sentinel + "?primary=three"], ["compare", sentinel, sentinel]):
        assert hllcheck(*arguments, **login).status == 2


def test_a_sentinel_failover_during_the_scan(start, tmp_path):
    primary = listening(start, *FAST)
    replica = listening(start, "--replicaof", "127.0.0.1", primary.port)
    primary.ask("MSET", *(word for number in range(150) for word in (number, SURPLUS)))
    wait_until(lambda: replica.ask("DBSIZE") == 150)
    settings = tmp_path / "sentinel.conf"
    settings.write_text(f"sentinel monitor one 127.0.0.1 {primary.port} 1\n")
    sentinel = listening(start, settings, "--sentinel")
    wait_until(lambda: b"runid\r\n$40" in sentinel.ask.raw("SENTINEL", "REPLICAS", "one")[0])
    with slow_scan(sentinel.tcp, primary) as report:
        primary.process.kill()
        wait_until(lambda: sentinel.ask.raw("SENTINEL", "FAILOVER", "one")[1] == b"OK")
    assert (len(found(report)), report["hll_keys"]) == (150, 150)


def test_each_tls_node_is_verified_under_its_own_name(start, tmp_path):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    authority, names, ports = tmp_path / "all.pem", ["localhost", "second.test"], []
    for name in names:
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        identity = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
        subprocess.run([*request.split(), *identity, *files], check=True)
    authority.write_text("".join((tmp_path / f"{name}.pem").read_text() for name in names))

    def identity_of(name):
        return "tls-cert-file", tmp_path / f"{name}.pem", "tls-key-file", tmp_path / f"{name}.key"

    def start_with_tls(*flags):
        name = names[len(ports)]
        ports.append(free_port())
        _, certificate, _, key = identity_of(name)
        tls = ("--tls-port", ports[-1], "--tls-cert-file", certificate, "--tls-key-file", key)
        peers = (
            "--tls-cluster",
            "yes",
            "--tls-ca-cert-file",
            authority,
            "--tls-auth-clients",
            "no",
        )
        return start(*flags, *tls, *peers, "--cluster-announce-hostname", name)

    first, second = cluster(start_with_tls)
    wait_until(lambda: b"second.test" in first.ask("CLUSTER", "NODES"))
    second.ask("SET", "a", SURPLUS)
    arguments = ("scan", f"valkeys://localhost:{ports[0]}", "--cacert", authority)
    assert found(report_of(*arguments)) == {"a": f"rediss://127.0.0.1:{ports[1]}"}
    second.ask("CONFIG", "SET", *identity_of("localhost"))
    assert "not trusted for second.test" in gaps(report_of(*arguments))
