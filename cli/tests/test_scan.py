"""The user's own data: scan, audit --data, and the page to hand over."""

import json
import re
import subprocess

import pytest
from servers import wait_until
from support import ADVISORY, HEADER, RELEASE, debian, hllcheck, ids, report_of, with_fault
from values import ABC, DENSE, EXPECTED, FAULTY, HOSTILE, READS, gaps, problems, store_faulty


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
    store_faulty(ask)
    ask("SELECT", 9)
    ask("PFADD", "other:dense", *range(45000))
    ask("SELECT", 0)
    ask("CONFIG", "RESETSTAT")
    return running


def test_each_problem_is_named_and_the_server_is_only_read(server):
    report = report_of("scan", server.url)
    assert problems(report) == EXPECTED
    assert (report["status"], report["hll_keys"]) == (1, len(FAULTY) + 3)
    assert next(one["offset"] for one in report["findings"] if one["key"] == "surplus") == 18
    assert report["prefixes"]["visits:"]["keys"] == 2
    assert report["counts"]["near_promotion"] == 1
    assert report["counts"]["without_expiry"] == report["hll_keys"] - 1
    assert server.ask.commands_seen() <= READS
    assert ABC[16:].hex() not in json.dumps(report)
    assert ABC[16:].hex() in json.dumps(report_of("scan", server.url, "--show-values"))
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
    assert "other than 0" in gaps(report)
    assert report["sparse_limit_is_a_guess"]
    assert scan_as("+@read", "+select")["hll_keys"] == len(FAULTY) + 3
    for command in ("scan", "getrange"):
        report = scan_as("+@read", f"-{command}")
        assert report["status"] == 3
        assert re.search(f"no permission.*{command}", gaps(report))


def test_a_lost_connection_gives_a_partial_report(start):
    server = start()  # a faulty key that is read in time would give status 1
    server.ask("MSET", *range(2000))
    command = [RELEASE, "scan", server.url, "--rate", "50", "--json", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        wait_until(lambda: "getrange" in server.ask.commands_seen())
        server.process.kill()
        report = json.load(run.stdout)
    assert (run.returncode, report["partial"]) == (3, True)
    assert "the scan is incomplete" in report["verdict"]["summary"]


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
    assert {bytes.fromhex(one["key_hex"]) for one in changed} == {
        b"surplus",
        b"wraps",
        b"wraps-as-text",
        HOSTILE,
    }
    assert {bytes.fromhex(one["key_hex"]) for one in keyed} == {*FAULTY, HOSTILE}
    assert (report["status"], report["verdict"]["data"]) == (1, "changed")
    others = {one["change"] for one in report["findings"] if "key" not in one}
    assert others - {"remains"} == {"fixes"}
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


def test_a_nightly_scan_shows_the_backups_age_and_its_baseline_names_each_key(server, tmp_path):
    server.ask("SAVE")
    dump, baseline = server.folder / "dump.rdb", tmp_path / "known"
    report = report_of("scan", dump, "--max-age", 600, "--write-baseline", baseline)
    assert report["totals"]["nodes"][0]["saved"] <= report["started"]
    comments = [line.split("  # ")[1] for line in baseline.read_text().splitlines()[2:]]
    assert sorted(comment.split(": ", 1)[1] for comment in comments) == sorted(
        one["key"] for one in report["findings"]
    )
    assert hllcheck("scan", dump, "--baseline", baseline).status == 0
    with baseline.open("r+") as file:
        file.truncate((256 << 20) + 1)
    assert "reads at most 256 MiB" in hllcheck("scan", dump, "--baseline", baseline).err
