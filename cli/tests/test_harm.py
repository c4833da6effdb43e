"""hllcheck costs a running server no key, and leaves none behind."""

import re
import subprocess
import threading

import pytest
from leaks import MARK, everything_from
from link import CommandLink, hiding_maxmemory
from servers import Client, free_port, wait_until
from support import RELEASE, report_of, results
from values import gaps

KEYS = 20_000


def nearly_full(start, room, policy="allkeys-lru"):
    server = start("--maxmemory-policy", policy)
    server.ask("EVAL", f"for i=1,{KEYS} do redis.call('SET',i,string.rep('x',200)) end", 0)
    server.ask.info("used_memory")
    server.ask("CONFIG", "SET", "maxmemory", int(server.ask.info("used_memory")) + room)
    return server


@pytest.mark.parametrize(
    ("command", "room"), [("conform", 300_000), ("conform", 4_800_000), ("audit", 300_000)]
)
def test_no_key_is_evicted(start, redis, command, room):
    server = nearly_full(start, room)
    more = (redis, "--cases", 200) if command == "audit" else ("--only", "1,3,4,5,parallel")
    report = report_of(command, server.url, *more, program=RELEASE)
    assert (server.ask.info("evicted_keys"), server.ask("DBSIZE")) == ("0", KEYS)
    if room < 10**6:
        assert report["status"] == 3
        assert "too little free memory" in report["gaps"][0]["why"]
        assert "pfadd" not in server.ask.commands_seen()
    else:
        assert report["counts"]["passed"] > 50


def test_an_audit_evicts_no_key_and_shows_no_password(start, redis, tmp_path):
    port = free_port()
    server = nearly_full(lambda *flags: start(*flags, "--port", port), 10_000_000)
    server.ask("CONFIG", "SET", "requirepass", MARK, "masterauth", MARK)
    url = f"redis://:{MARK}@127.0.0.1:{port}"
    run = everything_from(tmp_path, "audit", url, redis, "--cases", 200, "--stand-in", redis)
    assert (server.ask.info("evicted_keys"), server.ask("DBSIZE")) == ("0", KEYS)
    assert run.report["counts"]["cases"] > 50


def pfadd_calls(server):
    calls = re.search(rb"cmdstat_pfadd:calls=(\d+)", server.ask("INFO", "commandstats"))
    return int(calls[1]) if calls else 0


def test_a_server_that_begins_to_evict_gets_no_more(start):
    server = nearly_full(start, 50_000_000)
    command = [RELEASE, "conform", server.url, "--only", "accuracy,parallel", "--thorough", "-q"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        # The first few dozen only probe the server. An eviction then ends the run with no report.
        wait_until(lambda: pfadd_calls(server) > 100)
        limit = server.ask("CONFIG", "GET", "maxmemory")[1]
        server.ask("CONFIG", "SET", "maxmemory", int(server.ask.info("used_memory")) - 3_000_000)
        wait_until(lambda: server.ask.info("evicted_keys") != "0")
        server.ask("CONFIG", "SET", "maxmemory", limit)
        out = run.communicate(timeout=100)[0]
    assert run.returncode == 3
    assert "evict" in out


@pytest.mark.parametrize("has_transactions", [True, False])
def test_no_key_is_ever_without_an_expiry(start, has_transactions):
    """The link delivers one command at a time, so a cut at any point would leave what is seen."""
    server = start(*([] if has_transactions else ["--rename-command", "MULTI", ""]))
    watcher, states = Client(server.path), []
    lock = threading.Lock()

    def look(command, reply):
        with lock:
            states.extend(re.findall(rb"keys=(\d+),expires=(\d+)", watcher("INFO", "keyspace")))
        return reply

    with CommandLink(server.path, look) as link:
        only = "pfadd.creates-key,pfadd.no-elements,pfmerge,keyspace.shards,parallel.adds"
        report = report_of("conform", link.url, "--only", only, program=RELEASE)
    assert (report["status"], results(report)["pfmerge.twice"]) == (0, "passed")
    assert (results(report)["pfadd.no-elements"] == "passed") == has_transactions
    assert len(states) > 500
    assert all(keys == expires for keys, expires in states)


def test_a_server_on_which_a_key_could_be_left_without_an_expiry_gets_none(start):
    server = start("--user", "default", "on", "nopass", "~*", "+@all", "-multi", "-set")
    report = report_of("conform", server.url, "--only", "pfadd.repeats")
    assert (report["status"], "needs MULTI" in report["gaps"][0]["why"]) == (3, True)
    assert "pfadd" not in server.ask.commands_seen()


@pytest.mark.parametrize("room", [60_000, 600_000, 3_000_000])
def test_without_a_known_limit_little_is_sent_and_one_eviction_stops_the_run(start, room):
    server = nearly_full(start, room)
    with CommandLink(server.path, hiding_maxmemory) as link:
        only = "1,3,4,accuracy.union,parallel.adds"
        report = report_of("conform", link.url, "--only", only, program=RELEASE)
    evicted = int(server.ask.info("evicted_keys"))
    assert (report["status"], evicted < 1000) == (3 if evicted else 0, True)
    if room == 60_000:
        assert "evict" in report["gaps"][0]["why"]
    if room == 3_000_000:
        assert (evicted, results(report)["accuracy.union"]) == (0, "passed")
        assert results(report)["pfadd.many-elements"] == "not tested"


def test_without_a_known_limit_one_eviction_stops_a_scan(start):
    server = nearly_full(start, 40_000)
    with CommandLink(server.path, hiding_maxmemory) as link:
        report = report_of("scan", link.url, program=RELEASE)
    assert (report["status"], "evicted" in gaps(report)) == (3, True)
    assert 0 < int(server.ask.info("evicted_keys")) < 1000
