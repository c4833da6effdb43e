"""--repair: scan, run the script with redis-cli, and scan clean."""

import base64
import json
import re
import stat

import pytest
from servers import cluster
from support import hllcheck, report_of
from values import ABC, FAULTY, HOSTILE, WRAPPING, problems, run_script

pytestmark = pytest.mark.usefixtures("_conda")


def as_utf8(value):
    return value.decode("latin-1").encode()


ENCODINGS = {
    b"latin": as_utf8,
    b"twice": lambda value: as_utf8(as_utf8(value)),
    b"hex": lambda value: value.hex().encode(),
    b"base64": base64.b64encode,
    b"json": lambda value: json.dumps(value.decode("latin-1")).encode(),
    b"python": lambda value: repr(value).encode(),
    b"utf-16": lambda value: value.decode("latin-1").encode("utf-16"),
    b"marked": lambda value: b"\xef\xbb\xbf" + as_utf8(value),
    b"cache": lambda value: value[:8] + (7).to_bytes(8, "little") + value[16:],
}


def test_the_script_mends_keeps_originals_and_expiries_and_can_run_twice(start, tmp_path):
    server = start()
    ask, script = server.ask, tmp_path / "mend.redis"
    ask("SELECT", 2)
    ask("PFADD", "dense", *range(5000))
    counts, stored = {}, {b"\"\nFLUSHALL\n']] " + HOSTILE: WRAPPING}
    for size, value, count in [
        (b"s", ABC, 3),
        (b"d", ask("GET", "dense"), ask("PFCOUNT", "dense")),
    ]:
        for name, encode in ENCODINGS.items():
            stored[size + name], counts[size + name] = encode(value), count
    for key, value in stored.items():
        ask("SET", key, value, "EX", 1000)
    expiries = {key: ask("PEXPIRETIME", key) for key in counts}
    ask("MSET", "lossy", FAULTY[b"lossy"][0], "rewritten", as_utf8(ABC))

    report = report_of("scan", server.url, "--repair", script, "--max-keys", 1)
    assert (report["counts"]["repair_sets_aside"], report["counts"]["repair_leaves"]) == (1, 1)
    assert stat.S_IMODE(script.stat().st_mode) == 0o600
    assert {key: ask("GET", key) for key in stored} == stored

    ask("SET", "rewritten", "by the application")
    assert run_script(script, "-s", server.path).count("repaired: ") == len(counts)
    assert problems(report_of("scan", server.url)).keys() == {b"lossy"}
    assert {key: ask("PFCOUNT", key) for key in counts} == counts
    assert {key: ask("PEXPIRETIME", key) for key in counts} == expiries
    assert ask("GET", "rewritten") == b"by the application"
    keepers = ask("KEYS", "hllcheck:original:*")
    kept = {
        ask("HGET", k, "key"): ask("HGET", k, "value") or ask("HGET", k, "header") for k in keepers
    }
    assert kept == {key: value[:16] if b"cache" in key else value for key, value in stored.items()}
    assert all(0 < ask("TTL", keeper) <= 1000 for keeper in keepers)

    before = {key: ask("DUMP", key) for key in ask("KEYS", "*")}
    assert "repaired" not in run_script(script, "-s", server.path)
    assert {key: ask("DUMP", key) for key in ask("KEYS", "*")} == before


def test_the_script_works_on_a_cluster_whatever_braces_a_name_has(start, tmp_path):
    nodes, script = cluster(start), tmp_path / "mend.redis"
    keys = ["a", "b", "x{a}y", "{}", "}", "{", "", "a}{b"]
    for key in keys:
        for node in nodes:
            node.ask.raw("SET", key, as_utf8(ABC))
    assert len(report_of("scan", nodes[0].tcp, "--repair", script)["findings"]) == len(keys)
    # Without -c, the other node's lines are redirected, and so fail.
    assert "MOVED" in run_script(script, "-p", nodes[0].port)
    counts = re.findall(
        r"(?m)^0 of (\d+) lines? failed", run_script(script, "-c", "-p", nodes[0].port)
    )
    assert (len(counts), sum(map(int, counts))) == (2, len(keys))
    report = report_of("scan", nodes[0].tcp)
    assert (report["status"], report["hll_keys"]) == (0, len(keys))


def test_originals_of_names_that_differ_only_in_braces_are_kept_apart(start, tmp_path):
    server, script = start(), tmp_path / "mend.redis"
    server.ask("MSET", "visits", WRAPPING, "{visits}", WRAPPING)
    hllcheck("scan", server.url, "--repair", script)
    run_script(script, "-s", server.path)
    kept = [server.ask("HMGET", keeper, "key", "value") for keeper in server.ask("KEYS", "*")]
    assert sorted(kept) == [[b"visits", WRAPPING], [b"{visits}", WRAPPING]]


def test_the_script_never_writes_to_another_database_than_it_means(start, tmp_path):
    old, new, script = start(), start("--databases", 1), tmp_path / "back.redis"
    old.ask("SELECT", 3)
    old.ask("SET", "k", ABC)
    assert hllcheck("compare", old.url, new.url, "--repair", script).status == 1
    replies = run_script(script, "-s", new.path)
    assert "cannot be selected" in replies
    assert replies.strip().endswith("ERR 1 of 1 line failed")
    assert new.ask("DBSIZE") == 0


def test_the_script_never_takes_the_place_of_an_input_or_a_report(start, tmp_path):
    server = start()
    server.ask("SAVE")
    dump, report = server.folder / "dump.rdb", tmp_path / "report"
    for options in ([dump], ["-"], ["/dev/null"], [report, "--json", report]):
        assert hllcheck("scan", dump, "--repair", *options).status == 2


@pytest.mark.parametrize("kind", ["string", "list", "long value"])
def test_a_second_run_never_overwrites_the_original_that_the_first_kept(start, tmp_path, kind):
    old, new, script = start(), start(), tmp_path / "back.redis"
    old.ask("SET", "k", ABC)

    def write(mark):
        new.ask("DEL", "k")
        value = WRAPPING + mark if kind == "long value" else mark
        new.ask("RPUSH" if kind == "list" else "SET", "k", value)

    def state():
        return {key: new.ask("DUMP", key) for key in new.ask("KEYS", "*")}

    write(b"a")
    hllcheck("compare", old.url, new.url, "--repair", script)
    assert "restored" in run_script(script, "-s", new.path)
    write(b"b")
    before = state()
    assert "skipped, because" in run_script(script, "-s", new.path)
    assert state() == before

    hllcheck("compare", old.url, new.url, "--repair", script)
    assert "restored" in run_script(script, "-s", new.path)
    assert (new.ask("PFCOUNT", "k"), len(state())) == (3, 3)
    assert before.items() - state().items() == {(b"k", before[b"k"])}


@pytest.mark.parametrize("evicted", [0, 1])
def test_without_a_known_limit_the_script_stops_at_any_eviction(start, tmp_path, evicted):
    server, script = start(), tmp_path / "mend.redis"
    server.ask("SET", "k", as_utf8(ABC))
    hllcheck("scan", server.url, "--repair", script)
    # No server here hides maxmemory from a script, so the script is given such an INFO.
    info = f"' used_memory:1 evicted_keys:{evicted}'"
    script.write_text(re.sub(r"redis\.pcall\('INFO', '\w+'\)", info, script.read_text()))
    assert ("repaired: k", "ERR stopped")[evicted] in run_script(script, "-s", server.path)
