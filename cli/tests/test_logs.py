"""A scan of append-only files equals a scan of their server, whatever it was sent, or has a gap."""

import random

import pytest
from command_table import Drawer, write_commands
from faulty_server import wire_of
from servers import cluster, installed, wait_until
from support import RELEASE, report_of
from values import ABC, SURPLUS, gaps, problems

pytestmark = pytest.mark.usefixtures("_conda")

LINES = ["redis@6.2.6", "debian", "redis@7.2.11", "redis@7.4.7", "redis@8.8.0", "valkey@9.1.0"]
QUICK_AND_LONG = pytest.mark.parametrize("runs", [8, pytest.param(200, marks=pytest.mark.slow)])


def logging_flags(version):
    debug = () if version == "redis@6.2.6" else ("--enable-debug-command", "local")
    return ("--appendonly", "yes", "--appendfsync", "no", *debug)


def logs_of(nodes):
    return [next(node.folder.glob("appendonly*")) for node in nodes]


def rewrite(node, chance):
    node.ask("CONFIG", "SET", "aof-use-rdb-preamble", chance.choice(["yes", "yes", "no"]))
    node.ask("BGREWRITEAOF")
    wait_until(lambda: node.ask.info("aof_rewrite_in_progress") == "0")


def owner_of(key, nodes):
    return next(
        (node for node in nodes[1:] if node.ask.raw("EXISTS", key)[0][:1] != b"-"), nodes[0]
    )


def send(nodes, drawer, succeeded, name=None):
    """In a transaction, no command blocks."""
    words = drawer.command(name)
    name = words[0] if words[0] in drawer.table else "|".join(words[:2])
    in_transaction = drawer.chance.random() < 0.1 or name.startswith(("b", "xread"))
    node = owner_of(drawer.tag, nodes)
    if in_transaction:
        node.ask("MULTI")
    replies = [node.ask.raw(*words)[0], node.ask.raw("EXEC")[0] if in_transaction else b""]
    if not any(wire.startswith((b"-", b"*1\r\n-")) for wire in replies):
        succeeded.add(name)


def is_followed(nodes, address):
    """False for a gap, and for a log that had to be handed to a server."""
    for node in nodes:
        node.ask("DEBUG", "LOADAOF")  # a PFADD that fails halfway is not logged
    # First, since it makes the server log the removal of keys that have expired.
    theirs = report_of("scan", address, program=RELEASE)
    ours = report_of("scan", *logs_of(nodes), program=RELEASE)
    if ours["gaps"] or "was loaded into" in str(ours["notes"]):
        print(gaps(ours), ours["notes"])
        return False

    def essence(report):
        found = sorted(
            (one["database"], one["key_hex"], one["actual"]["what"]) for one in report["findings"]
        )
        return found, report["encodings"], report["counts"]["strings_read"], report["gaps"]

    assert essence(ours) == essence(theirs)
    moved = report_of("compare", address, *logs_of(nodes), program=RELEASE)
    counts = moved["counts"]
    assert (moved["findings"], counts["expiry_renewed"]) == ([], 0)
    assert counts["identical"] + counts["damaged_before"] == ours["hll_keys"]
    return True


def exercise(nodes, address, drawer, runs, between):
    succeeded = set()
    for name in drawer.names * 12:
        send(nodes, drawer, succeeded, name)
    with_a_gap = 0
    for _ in range(runs):
        for _ in range(3):
            for _ in range(80):
                send(nodes, drawer, succeeded)
            between()
        if not is_followed(nodes, address):
            with_a_gap += 1
            for node in nodes:  # or the same gap would count again
                node.ask("FLUSHALL")
                rewrite(node, drawer.chance)
        if drawer.chance.random() < 0.4:
            rewrite(drawer.chance.choice(nodes), drawer.chance)
    print(
        f"{with_a_gap} of {runs} with a gap; {len(succeeded)} of {len(drawer.names)} commands ran"
    )
    assert with_a_gap < max(2, 0.05 * runs)
    assert len(succeeded) > 0.8 * len(drawer.names), set(drawer.names) - succeeded


@QUICK_AND_LONG
@pytest.mark.parametrize("version", LINES)
def test_the_log_of_any_commands_gives_what_its_server_holds(start, redis, version, runs):
    server = start(
        *logging_flags(version), program=redis if version == "debian" else installed(version)
    )
    chance = random.Random(f"{version} {runs}")
    table = write_commands(server.ask, (start() if version == "redis@6.2.6" else server).ask)
    drawer = Drawer(chance, table, lambda *words: server.ask(*words))
    exercise(
        [server], server.url, drawer, runs, lambda: server.ask("SELECT", chance.choice([0, 0, 1]))
    )


def migrate_atomically(nodes, key, version):
    source, slot = owner_of(key, nodes), nodes[0].ask("CLUSTER", "KEYSLOT", key)
    target = nodes[1 - nodes.index(source)]
    if version.startswith("redis"):
        wait_until(
            lambda: target.ask.raw("CLUSTER", "MIGRATION", "IMPORT", slot, slot)[0][:1] != b"-"
        )
    else:
        source.ask("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", slot, slot, "NODE", target.id)
    wait_until(lambda: owner_of(key, [target, source]) is target is owner_of(key, [source, target]))
    wait_until(lambda: source.ask("CLUSTER", "COUNTKEYSINSLOT", slot) == 0)


@QUICK_AND_LONG
@pytest.mark.parametrize("version", ["redis@8.8.0", "valkey@9.1.0"])
def test_the_logs_of_a_cluster_whose_slots_move(start, version, runs):
    flags = (*logging_flags(version), "--repl-diskless-sync-delay", 0)
    nodes = cluster(start, *flags, program=installed(version))
    chance = random.Random(f"{version} {runs}")

    def dump(*words):
        return next(
            (value for wire, value in (node.ask.raw(*words) for node in nodes) if wire[:1] == b"$"),
            None,
        )

    drawer = Drawer(chance, write_commands(nodes[0].ask, nodes[0].ask), dump)

    def move_a_slot():
        if chance.random() < 0.25:
            migrate_atomically(nodes, chance.choice(drawer.tags), version)

    exercise(nodes, nodes[0].tcp, drawer, runs, move_a_slot)


def test_a_key_that_changed_its_type_is_what_it_is_now(start):
    server, old = start("--appendonly", "yes", "--appendfsync", "no"), start()
    server.ask("RPUSH", "was-a-list", "x")
    server.ask("SET", "was-a-value", SURPLUS)
    rewrite(server, random.Random(1))
    server.ask("SET", "was-a-list", ABC)
    server.ask("SADD", "set", "x")
    server.ask("SUNIONSTORE", "was-a-value", "set")
    old.ask("SET", "was-a-list", ABC)
    assert report_of("compare", old.url, *logs_of([server]))["status"] == 0
    report = report_of("scan", *logs_of([server]), "--expect", "se?")
    assert (problems(report), report["counts"]["keys"]) == ({b"set": "data.not-a-hyperloglog"}, 3)


def test_an_unknown_option_or_module_is_never_guessed_at():
    for command in (b"SET k v SOMEDAY", b"BITOP NAND k k k", b"CAS.SET k v", b"CLUSTER RESET SOFT"):
        log = wire_of([b"SET", b"k", ABC]) + wire_of(command.split())
        assert "hllcheck cannot replay the command" in gaps(report_of("scan", "-", stdin=log))
