"""Who can reach a fault: random sets of ACL users, against brute force on an unfixed server."""

import contextlib
import itertools
import random

import pytest
from servers import Client, Server
from support import ADVISORY, HEADER, RELEASE, debian, report_of

VALUE = HEADER + b"\x7f\xff" * 147456 + b"\x80"
KEYS = ("uv:1", "cache:1", "tmp")
PATTERNS = ("~*", "~uv:*", "~cache:*", "%R~*", "%W~cache:*", "%RW~uv:?", "~tmp", "~[tu]*")
COMMANDS = (
    *("+@hyperloglog", "+pfcount", "+pfadd", "+pfmerge", "+@read", "+get") * 3,
    *("+set", "+mset", "+append", "+setbit", "+restore", "+@string", "+set|uv:1", "+@write"),
    *("+rename", "+copy", "+eval", "+incr", "+@hash", "+@keyspace", "+acl", "+@all"),
    *("-set", "-@write", "-@string", "-@hyperloglog", "-@dangerous", "-pfmerge"),
)
ROOT_USER = "root on nopass ~* &* +@all"
LEAST_PRIVILEGE = ["default off", "cache on nopass ~* +set", "app on nopass ~uv:* +@hyperloglog"]


def random_grant(chance):
    patterns = chance.sample(PATTERNS[1:], chance.randint(1, 2))
    keys = ["~*"] if chance.random() < 0.3 else patterns
    return " ".join(keys + chance.choices(COMMANDS, k=chance.randint(1, 2)))


def random_users(seed):
    chance = random.Random(seed)
    users = ["default off"]
    for number in range(chance.randint(1, 3)):
        state = "on" if chance.random() < 0.9 else "off"
        selectors = "".join(
            f" ({random_grant(chance)})" for _ in range(chance.choice([0, 0, 1, 2]))
        )
        users.append(f"u{number} {state} nopass {random_grant(chance)}{selectors}")
    return users


def ways_to_store(key, payload):
    script = "return redis.call('set', KEYS[1], ARGV[1])"
    return [
        *[(name, key, VALUE) for name in ("SET", "MSET", "SETNX", "MSETNX", "GETSET", "APPEND")],
        *[(name, key, 100000, VALUE) for name in ("SETEX", "PSETEX")],
        *[(name, key, 0, payload) for name in ("RESTORE", "RESTORE-ASKING")],
        ("SETRANGE", key, 0, VALUE),
        ("EVAL", script, 1, key, VALUE),
    ]


class BruteForce:
    """Tries every way that it knows to store the value, move it and use it, as every user."""

    def __init__(self, server, users):
        self.root = server.ask
        self.root("AUTH", "root", "any")
        self.root("CONFIG", "SET", "crash-memcheck-enabled", "no")
        self.server, self.names = server, [user.split()[0] for user in users]

    def clients(self, stack):
        clients = []
        for name in self.names:
            client = Client(self.server.path)
            stack.enter_context(client.socket)
            if client.raw("AUTH", name, "any")[0].startswith(b"+"):
                clients.append(client)
        for client, name in itertools.product(clients, self.names):
            client.raw("ACL", "SETUSER", name, "allkeys", "+@all")
        return clients

    def can_store(self, client, key):
        self.root("SET", key, VALUE)
        for way in ways_to_store(key, self.root("DUMP", key)):
            self.root("DEL", key)
            client.raw(*way)
            if self.root("STRLEN", key) == len(VALUE):
                return True
        # What sets one bit can set them all.
        bitwise = [("SETBIT", key, 7, 1), ("BITFIELD", key, "SET", "u8", 0, 1)]
        return any(not client.raw(*way)[0].startswith(b"-") for way in bitwise)

    def can_move(self, client, source, key):
        self.root("FLUSHALL")
        self.root("SET", source, "x")
        for name in ("RENAME", "RENAMENX", "COPY"):
            client.raw(name, source, key)
        return self.root("EXISTS", key) == 1

    def kills(self, is_stored):
        with contextlib.ExitStack() as stack:
            clients = self.clients(stack)
            held = {k for k in KEYS if is_stored or any(self.can_store(c, k) for c in clients)}
            for _, client, (source, key) in itertools.product(
                KEYS, clients, itertools.permutations(KEYS, 2)
            ):
                if source in held and self.can_move(client, source, key):
                    held.add(key)
            for client, key, other in itertools.product(clients, sorted(held), KEYS):
                self.root("FLUSHALL")
                self.root("SET", key, VALUE)
                uses = [("PFMERGE", key), ("PFMERGE", other, key), ("PFCOUNT", key, other)]
                try:
                    for use in [*uses, ("PFDEBUG", "TODENSE", key), ("PFADD", key, "a")]:
                        client.raw(*use)
                except (EOFError, OSError):
                    assert self.server.process.wait(30) < 0
                    return True
        return False


def can_kill(users, folder):
    lines = [*users, ROOT_USER]
    (folder / "real.acl").write_text("".join(f"user {line}\n" for line in lines))
    server = Server(debian("built"), "--aclfile", folder / "real.acl", "--crash-log-enabled", "no")
    try:
        return BruteForce(server, users).kills(is_stored=False)
    finally:
        server.close()


def audited(users, folder):
    (folder / "users.acl").write_text("".join(f"user {line}\n" for line in users))
    (folder / "redis.conf").write_text("aclfile users.acl\n")
    options = ("--config", folder / "redis.conf", "--cases", 0)
    return report_of("audit", debian("built"), debian("built"), *options, program=RELEASE)


def judge(users, folder):
    """Whether the users can kill the server, and whether the audit says so."""
    report = audited(users, folder)
    assert report["gaps"] == [], users
    crashes = [one for one in report["findings"] if one.get("advisory") == ADVISORY]
    (is_exposed,) = {one["needs"]["reachable"] for one in crashes}
    is_fatal = can_kill(users, folder)
    assert is_exposed or not is_fatal, users
    assert is_exposed == any(ADVISORY in line for line in report["decision"]["exposed_today"])
    assert report["status"] == 1 or not is_exposed
    return is_fatal, is_exposed


def test_one_user_stores_the_value_and_another_counts_it(tmp_path):
    assert judge(LEAST_PRIVILEGE, tmp_path) == (True, True)


@pytest.mark.parametrize("sets", [3, pytest.param(60, marks=pytest.mark.slow)])
def test_no_users_who_can_kill_the_server_are_called_safe(tmp_path, sets):
    outcomes = [judge(random_users(seed), tmp_path) for seed in range(sets)]
    safe = [is_exposed for is_fatal, is_exposed in outcomes if not is_fatal]
    print(f"{sets} sets: {len(safe)} are safe, and {sum(safe)} of those are called exposed")
    assert 0 < len(safe) < sets
    assert sum(safe) <= len(safe) / 2
