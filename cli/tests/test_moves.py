"""Random topologies, moves and damage: compare names exactly the damaged keys, and mends them."""

import random
import shutil

import pytest
from servers import cluster, listening
from support import RELEASE, report_of
from values import ABC, DENSE, HOSTILE, WRAPPING, proxy_for, routed, run_script

pytestmark = pytest.mark.usefixtures("_conda")

OLD_KINDS = ["server", "database", "backup", "log", "cluster"]
NEW_KINDS = ["server", "database", "cluster", "shards", "proxy", "backup", "backups"]


def nothing(_ask, _key, _value):
    pass


def lose_registers(ask, key, _value):
    ask("SET", key, DENSE + bytes(12288), "KEEPTTL")
    ask("PFADD", key, "since")


def retype(ask, key, value):
    ask("DEL", key)
    ask("RPUSH", key, value)


def overwrite(change):
    return lambda ask, key, value: ask("SET", key, change(value), "KEEPTTL")


# Each with the id of its finding, and whether it needs a key that has an expiry.
CHANGES = [
    *[(nothing, None, False)] * 8,
    (lambda ask, key, _: ask("PFADD", key, "since"), None, False),
    (lambda ask, key, _: ask("PFCOUNT", key), None, False),
    (lambda ask, key, _: ask("EXPIRE", key, 90_000), None, True),
    (lambda ask, key, _: ask("DEL", key), "compare.missing", False),
    (lose_registers, "compare.registers-lost", False),
    (overwrite(lambda value: value.decode("latin-1").encode()), "compare.damaged", False),
    (overwrite(lambda value: value + b"\n"), "compare.damaged", False),
    (overwrite(lambda value: value[:-2]), "compare.damaged", False),
    (overwrite(lambda _: WRAPPING), "compare.damaged", False),
    (overwrite(lambda _: "text"), "compare.damaged", False),
    (retype, "compare.damaged", False),
    (
        overwrite(lambda value: value[:8] + bytes(8) + value[16:]),
        "compare.wrong-cached-count",
        False,
    ),
    (lambda ask, key, _: ask("PERSIST", key), "compare.expiry-lost", True),
    (lambda ask, key, _: ask("EXPIRE", key, 600), "compare.expiry-changed", False),
]


class Side:
    """`ask` reaches the node of a key, `names()` are its sources, and `clients` run a script."""

    def __init__(self, kind, start, request, folder, database):
        self.kind, self.folder, self.database = kind, folder, 0
        count = 2 if kind in ("shards", "proxy", "backups") else 1
        flags = ("--appendonly", "yes") if kind == "log" else ()
        self.nodes = (
            cluster(start)
            if kind == "cluster"
            else [listening(start, *flags) for _ in range(count)]
        )
        self.ports = [node.port for node in self.nodes[:count]]
        if kind == "proxy":
            self.nodes = [proxy_for(self.nodes, request, folder)]
            self.ports = [self.nodes[0].port]
        if kind == "database" or (kind in ("backup", "log") and database is not None):
            self.database = database or 0
            self.nodes[0].ask("SELECT", self.database)

    def ask(self, *words):
        if self.kind == "cluster":
            return routed(self.nodes)(*words)
        return self.nodes[sum(words[1]) % len(self.nodes)].ask.raw(*words)[0]

    def names(self):
        if self.kind == "log":
            return [self.nodes[0].folder / "appendonlydir"]
        if self.kind.startswith("backup"):
            for node in self.nodes:
                node.ask("SAVE")
            return [
                shutil.copy(node.folder / "dump.rdb", self.folder / f"{node.port}.rdb")
                for node in self.nodes
            ]
        suffix = f"/{self.database}" if self.kind == "database" else ""
        return [f"redis://127.0.0.1:{port}{suffix}" for port in self.ports]


def values_of(ask, chance):
    made = [ABC]
    for size in (40, 900, 6000):
        ask("PFADD", "made", *(chance.random() for _ in range(size)))
        made.append(ask("GET", "made"))
    return made


@pytest.mark.parametrize(
    "seed", [*range(7), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(7, 70))]
)
def test_any_move_is_judged_exactly_and_passes_after_its_script(start, request, tmp_path, seed):
    chance = random.Random(seed)
    old_kind, new_kind = OLD_KINDS[seed % 5], NEW_KINDS[seed % 7]
    can_map = new_kind == "database" and old_kind in ("database", "backup", "log")
    old = Side(old_kind, start, request, tmp_path, chance.choice([0, 3]) if can_map else None)
    new = Side(new_kind, start, request, tmp_path, 5 if can_map else None)
    renames = chance.choice([{}, {b"": b"app:"}, {b"day:": b"d=", b"day:1": b"one:"}])
    values, expected, grown = values_of(start().ask, chance), {}, []
    for key in [HOSTILE, b"{day:}", *(b"day:%d" % number for number in range(60))]:
        prefix = max((one for one in renames if key.startswith(one)), key=len, default=None)
        moved = key if prefix is None else renames[prefix] + key[len(prefix) :]
        change, finding, needs_expiry = chance.choice(CHANGES)
        value = chance.choice(values)
        expiry = ("EX", 5000) if needs_expiry or chance.random() < 0.3 else ()
        old.ask("SET", key, value, *expiry)
        new.ask("SET", moved, value, *expiry)
        change(new.ask, moved, value)
        if finding:
            expected[moved] = finding
        if change is lose_registers:
            grown.append(moved)
    old.ask("SET", b"no value", "text")
    new.ask("PFADD", b"fresh", "x")
    rules = [
        b"%s=%s" % (old_prefix, to.replace(b"=", b"\\=")) for old_prefix, to in renames.items()
    ]
    options = [word for rule in rules for word in ("--rename", rule.decode())]
    script, old_names = tmp_path / "back.redis", old.names()

    report = report_of(
        "compare", *old_names, *new.names(), *options, "--repair", script, program=RELEASE
    )
    found = [(bytes.fromhex(one["key_hex"]), one["id"]) for one in report["findings"]]
    assert (sorted(found), report["gaps"]) == (sorted(expected.items()), [])

    for _ in range(2):
        for port in new.ports:
            replies = run_script(script, "-c", "-p", port)
            assert "ERR" not in replies
            assert new_kind == "proxy" or replies.splitlines()[-1].startswith("0 of ")
    if len(new.ports) > 1:
        missing = [key for key, found in expected.items() if found == "compare.missing"]
        assert not any(node.ask("EXISTS", "", *missing) for node in new.nodes)
        if missing:
            run_script(tmp_path / "back.redis.missing", "-p", new.ports[0])
    report = report_of("compare", *old_names, *new.names(), *options, program=RELEASE)
    assert (report["status"], report["counts"]["arrived"]) == (0, 62), report
    assert all(new.ask("PFADD", key, "since") == b":0\r\n" for key in grown)
