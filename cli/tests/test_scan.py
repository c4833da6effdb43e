"""The user's own data: scan, audit --data, and the page to hand over."""

import base64
import json
import re
import subprocess

import pytest
from servers import free_port, wait_until
from support import ADVISORY, HEADER, RELEASE, debian, hllcheck, ids, report_of, with_fault

HOSTILE = b"<script>document.title='owned'</script>\x1b[2J\xff\n"
DENSE = b"HYLL" + bytes(11) + b"\x80"
ABC = bytes.fromhex("60f38050b1844bfb80425a")
FAULTY = {
    b"surplus": (HEADER + b"\x7f\xff\x80", "data.damaged"),
    b"cut": (HEADER[:9], "data.damaged"),
    HOSTILE: (DENSE + bytes(100), "data.damaged"),
    b"wraps": (HEADER + b"\x7f\xff" * 147456 + b"\x80", "data.can-crash"),
    b"cache": (HEADER[:8] + b"\x09" + bytes(7) + ABC, "data.wrong-cached-count"),
    b"forged": (DENSE + b"\x3f" + bytes(12287), "data.impossible-registers"),
    b"saturated": (DENSE + b"\xb2\x2c\xcb" * 4096, "data.saturated"),
    b"latin": ((HEADER + ABC).decode("latin-1").encode(), "data.passed-through-text"),
    b"lossy": ((HEADER + ABC).decode(errors="replace").encode(), "data.passed-through-text"),
    b"base64": (base64.b64encode(HEADER + ABC), "data.passed-through-text"),
}


@pytest.fixture
def server(start):
    """Three good values, the faulty ones, and keys that only look like values."""
    running = start()
    ask = running.ask
    ask("PFADD", "visits:small", "a", "b")
    ask("PFCOUNT", "visits:small")
    ask("EXPIRE", "visits:small", 1000)
    ask("PFADD", "visits:nearly", *range(1600))
    ask("MSET", "word", "HYLLO, WORLD, AND MORE", "number", 7, "empty", "")
    ask("RPUSH", "list", HEADER)
    for key, (value, _) in FAULTY.items():
        ask("SET", key, value)
    ask("SELECT", 9)
    ask("PFADD", "other:dense", *range(45000))
    ask("SELECT", 0)
    ask("CONFIG", "RESETSTAT")
    return running


def problems(report):
    return {bytes.fromhex(one["key_hex"]): one["id"] for one in report["findings"]}


EXPECTED = {key: problem for key, (_, problem) in FAULTY.items()}


def test_each_problem_is_named_and_the_server_is_only_read(server):
    report = report_of("scan", server.url)
    assert problems(report) == EXPECTED
    assert (report["status"], report["hll_keys"]) == (1, len(FAULTY) + 3)
    assert next(one["offset"] for one in report["findings"] if one["key"] == "surplus") == 18
    assert report["prefixes"]["visits:"]["keys"] == 2
    assert report["counts"]["near_promotion"] == 1
    assert report["counts"]["without_expiry"] == report["hll_keys"] - 1
    reads = {"scan", "getrange", "strlen", "ttl", "dbsize", "select", "ping", "info"}
    assert server.ask.commands_seen() <= reads | {"config|get", "config|resetstat", "cluster|slots"}
    assert ABC.hex() not in json.dumps(report)
    assert ABC.hex() in json.dumps(report_of("scan", server.url, "--show-values"))
    assert "\x1b" not in hllcheck("scan", server.url).out


def test_a_pattern_and_an_older_estimator(server):
    report = report_of("scan", server.url, "--match", "other:*", "--from-estimator", "classic")
    assert (report["status"], report["hll_keys"]) == (0, 1)
    assert report["moves"] == [{"key": "other:dense", "database": 9, "from": 45477, "to": 45456}]


def test_read_commands_are_enough_and_a_missing_one_is_named(server):
    def scan_as(*rules):
        server.ask("ACL", "SETUSER", "u", "reset", "on", ">p", "~*", *rules)
        return report_of("scan", server.url, "--user", "u", env={"HLLCHECK_PASSWORD": "p"})

    report = scan_as("+@read")
    assert problems(report) == EXPECTED
    assert "other than 0" in report["not_tested"][0]
    assert scan_as("+@read", "+select")["hll_keys"] == len(FAULTY) + 3
    for command in ("scan", "getrange"):
        report = scan_as("+@read", f"-{command}")
        assert report["status"] == 3
        assert re.search(f"no permission.*{command}", report["verdict"]["summary"])


def test_a_lost_connection_gives_a_partial_report(server):
    server.ask("MSET", *range(2000))
    command = [RELEASE, "scan", server.url, "--rate", "50", "--json", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        wait_until(lambda: "getrange" in server.ask.commands_seen())
        server.process.kill()
        report = json.load(run.stdout)
    assert (run.returncode, report["partial"]) == (3, True)
    assert "partial" in report["verdict"]["summary"]


def test_a_file_is_loaded_from_a_copy_and_a_bad_one_is_named(server, redis, tmp_path):
    server.ask("SAVE")
    dump = server.folder / "dump.rdb"
    content = dump.read_bytes()
    assert problems(report_of("scan", dump, "--with", redis)) == EXPECTED
    assert dump.read_bytes() == content
    for damaged, words in [
        (content[: len(content) // 2], "is truncated or damaged"),
        (b"REDIS0099" + content[9:], "cannot read; name another server with --with"),
        (b"", "is not an RDB file"),
    ]:
        (tmp_path / "bad.rdb").write_bytes(damaged)
        run = hllcheck("scan", tmp_path / "bad.rdb", "--with", redis)
        assert (run.status, words in run.err) == (2, True), run.err


def test_a_whole_cluster_is_scanned_from_one_node(start):
    ports = [(free_port(), free_port()) for _ in range(2)]
    nodes = [
        start("--port", port, "--cluster-enabled", "yes", "--cluster-port", bus)
        for port, bus in ports
    ]
    for node, slots in zip(nodes, [(0, 8191), (8192, 16383)], strict=True):
        node.ask("CLUSTER", "ADDSLOTSRANGE", *slots)
        node.ask("ACL", "SETUSER", "u", "on", ">p", "~*", "+@read")
    nodes[0].ask("CLUSTER", "MEET", "127.0.0.1", *ports[1])
    wait_until(lambda: all(b"cluster_state:ok" in one.ask("CLUSTER", "INFO") for one in nodes))
    nodes[0].ask("PFADD", "b", "x")
    nodes[1].ask("SET", "a", HEADER)
    for login in ("", "u:p@"):
        report = report_of("scan", f"redis://{login}127.0.0.1:{ports[0][0]}")
        assert (report["hll_keys"], problems(report)) == (2, {b"a": "data.damaged"})
    assert hllcheck("conform", f"redis://127.0.0.1:{ports[1][0]}", "--only", "pfmerge").status == 0


def rendered(page):
    """The page as a browser has it, after any script has run."""
    command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={page.parent}/profile"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    return subprocess.check_output([*command, *offline, "--dump-dom", page.as_uri()], text=True)


def test_an_audit_names_the_keys_that_change_on_a_page_that_keeps_them_as_text(server, tmp_path):
    server.ask("SET", HOSTILE, FAULTY[b"surplus"][0])
    page = tmp_path / "audit.html"
    options = ("--data", server.url, "--cases", 0, "--html", page)
    report = report_of("audit", debian("built"), debian("binary"), *options, program=RELEASE)
    keyed = [one for one in report["findings"] if "key" in one]
    changed = [one for one in keyed if one["change"] != "remains"]
    assert {bytes.fromhex(one["key_hex"]) for one in changed} == {b"surplus", b"wraps", HOSTILE}
    assert {bytes.fromhex(one["key_hex"]) for one in keyed} == {*FAULTY, HOSTILE}
    assert (report["status"], report["verdict"]["data"]) == (1, "changed")
    assert {one["change"] for one in report["findings"] if "key" not in one} == {"fixes"}
    assert report["verdict"]["forward"] == report["verdict"]["back"] == "works"
    assert report["targets"][0]["version"] == report["targets"][1]["version"]
    assert [one["advisories"][ADVISORY] for one in report["targets"]] == ["affected", "fixed"]
    assert "migration.forward.replication.replica-diverges" in ids(report["warnings"])

    dom = rendered(page)
    assert "&lt;script&gt;document.title" in dom
    assert "<script" not in dom
    assert dom.index("<h1>Verdict: ") < dom.index("<h2>Findings") < dom.index("<svg")
    assert all(target["sha256"] in dom for target in report["targets"])
    assert not re.search(r"\b(src|href)=", dom)


@pytest.mark.slow
def test_a_count_that_moves_is_named_by_its_key(start, redis):
    server = start()
    server.ask("SET", "large", DENSE + b"\x45\x51\x14" * 4096)
    server.ask("PFADD", "small", "a")
    faulty = with_fault(redis, "count-too-high")
    options = ("--data", server.url, "--cases", 0)
    report = report_of("audit", redis, faulty, *options, program=RELEASE)
    assert [(one["key"], one["id"]) for one in report["findings"] if "key" in one] == [
        ("large", "data.count-changes")
    ]
    assert report["verdict"]["counts"] == "changed"
    assert {(one["change"], one["kind"]) for one in report["findings"] if "case" in one} == {
        ("breaks", "estimate")
    }
    assert min(len(one["case"]) for one in report["findings"] if "case" in one) < 250
