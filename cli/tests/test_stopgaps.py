"""Random ACL users and traffic: each stopgap is pasted as it is printed, on real servers."""

import json
import random
import re

import pytest
from servers import Client, listening, wait_until
from support import ADVISORY, RELEASE, debian, hllcheck, report_of
from test_exposure import ROOT_USER, BruteForce, random_users
from test_workload import monitored
from values import ABC, run_script

pytestmark = pytest.mark.usefixtures("_conda")

APP_RIGHTS = ("+@all -@admin", "+@read +@write +@scripting +@transaction", "+@string +pfcount")
FAILOVER_USER = "sentinel on nopass +slaveof +ping +info"
READER = "reader on nopass ~* +@read +info +select"
STORE = "return redis.call('set', KEYS[1], ARGV[1])"
COUNT = "return redis.call('pfcount', KEYS[1])"


def users_for(seed):
    chance = random.Random(seed)
    app = f"app on nopass {chance.choice(['~*', '~uv:* ~cache:*'])} {chance.choice(APP_RIGHTS)}"
    return [*random_users(seed), app, FAILOVER_USER, READER, ROOT_USER]


def random_calls(chance, names):
    """Each is a user's name and some commands that belong together."""
    kinds = [
        *([(name, "cache:1", "v")] for name in ("SET", "APPEND", "GETSET", "SETNX", "MSET")),
        *([(name, "cache:2")] for name in ("INCR", "GET", "DEL", "STRLEN")),
        *([(name, "uv:1", "uv:2")] for name in ("PFADD", "PFCOUNT", "PFMERGE")),
        [("SETBIT", "cache:3", 7, 1)],
        [("EVAL", STORE, 1, "cache:1", "v")],
        [("EVAL", COUNT, 1, "uv:1")],
        [("MULTI",), ("SETEX", "cache:1", 900, "v"), ("EXEC",)],
    ]
    kinds = chance.sample(kinds, chance.randint(6, len(kinds)))
    return [(chance.choice(names), chance.choice(kinds)) for _ in range(200)]


def failures_in(server, calls):
    """For each call, the names of its commands that got an error."""
    server.ask("FLUSHALL")
    failures = []
    for name, commands in calls:
        client = Client(server.path)
        with client.socket:
            replies = [
                (words[0], client.raw(*words)[0]) for words in [("AUTH", name, "x"), *commands]
            ]
        failures.append({command for command, wire in replies if wire.startswith(b"-")})
    return failures


def printed_blocks(out):
    """The commands and the undo of each stopgap for the old version."""
    section = out.split("If you cannot upgrade yet\n")[1].split("\n\n")[0]
    blocks = re.findall(r"((?:^ +ACL SETUSER .*\n)+)", section, re.MULTILINE)
    return list(zip(blocks[::2], blocks[1::2], strict=True))


class Nodes:
    """A primary without the fix, and its replica."""

    def __init__(self, start, users, folder):
        self.folder = folder
        (folder / "users.acl").write_text("".join(f"user {line}\n" for line in users))
        flags = ("--aclfile", folder / "users.acl", "--repl-diskless-sync-delay", 0)
        flags += ("--masteruser", "root", "--masterauth", "x", "--crash-log-enabled", "no")
        self.both = [listening(start, *flags, program=debian("built")) for _ in range(2)]
        self.primary, self.replica = self.both
        for node in self.both:
            node.ask("AUTH", "root", "x")

    def paste(self, block):
        (self.folder / "block").write_text(block)
        for node in self.both:
            login = ("--user", "root", "--pass", "x", "--no-auth-warning")
            replies = run_script(self.folder / "block", "-s", node.path, *login)
            assert replies == "OK\n" * len(block.splitlines())

    def rules(self):
        return [node.ask("ACL", "LIST") for node in self.both]

    def replicate_and_fail_over(self):
        sentinel = Client(self.replica.path)
        with sentinel.socket:
            sentinel("AUTH", "sentinel", "x")
            sentinel("SLAVEOF", "127.0.0.1", self.primary.port)
            self.primary.ask("SET", "uv:copied", ABC)
            wait_until(lambda: self.replica.ask("EXISTS", "uv:copied"))
            sentinel("SLAVEOF", "NO", "ONE")


def administrators_among(server, names):
    def may_change_rules(name):
        return server.ask.raw("ACL", "DRYRUN", name, "ACL", "SETUSER", "x")[0] == b"+OK\r\n"

    return set(filter(may_change_rules, names))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 25))]
)
def test_each_stopgap_does_what_it_says_and_can_be_undone(redis, start, tmp_path, seed):
    users = users_for(seed)
    nodes = Nodes(start, users, tmp_path)
    names = [user.split()[0] for user in users if " on " in user]
    administrators = administrators_among(nodes.primary, names)
    calls = random_calls(random.Random(seed), sorted(set(names) - administrators))
    failures = failures_in(nodes.primary, calls)
    calls = [call for call, failed in zip(calls, failures, strict=True) if not failed]
    with monitored(nodes.primary, tmp_path / "capture", login=("root", "x")):
        assert not any(failures_in(nodes.primary, calls))

    (tmp_path / "redis.conf").write_text("aclfile users.acl\n")
    inputs = ("--config", tmp_path / "redis.conf", "--workload", tmp_path / "capture")
    outputs = ("--cases", 0, "-q", "--json", tmp_path / "report")
    out = hllcheck("audit", debian("built"), redis, *inputs, *outputs, program=RELEASE).out
    report = json.loads((tmp_path / "report").read_text())
    assert not any("SETUSER" in step for step in report["decision"]["steps"])
    stopgaps = {
        "\n".join(remedy["commands"]): (remedy, finding.get("advisory") == ADVISORY)
        for finding in report["findings"]
        for remedy in finding["remedies"]
        if remedy["commands"]
    }
    original, broken_calls = nodes.rules(), []
    for commands, undo in printed_blocks(out):
        remedy, is_for_the_crash = stopgaps[re.sub(r"(?m)^ +", "", commands).strip()]
        assert remedy["verified"]
        assert administrators <= set(remedy["trusted"]) <= {*administrators, "sentinel"}
        nodes.paste(commands)
        assert administrators_among(nodes.primary, names) == administrators
        failures = failures_in(nodes.primary, calls)
        failed = set().union(*failures)
        # A user without key patterns may have sent a PFMERGE that one with patterns could send.
        assert (
            set(remedy["breaks"]) - (set() if is_for_the_crash else {"PFMERGE"} - failed) == failed
        )
        assert not failed & {"GET", "INCR", "DEL", "STRLEN"}
        nodes.replicate_and_fail_over()
        if is_for_the_crash:
            broken_calls.append(sum(map(len, failures)))
            covers_stored = "protects against values that are already stored" in remedy["text"]
            if not covers_stored:
                source = nodes.replica.url + "?user=reader&password=x"
                assert report_of("scan", source, program=RELEASE)["status"] == 0
            untrusted = [name for name in names if name not in remedy["trusted"]]
            assert not any(BruteForce(node, untrusted).kills(covers_stored) for node in nodes.both)
        nodes.paste(undo)
        assert nodes.rules() == original
    assert len(broken_calls) == 2
    assert broken_calls == sorted(broken_calls)
    assert BruteForce(nodes.primary, set(names) - administrators).kills(is_stored=False)
