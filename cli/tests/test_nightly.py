"""scan and compare in a nightly job: baselines, --expect, and reports that name the keys."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from support import RELEASE, hllcheck, report_of
from values import ABC, HOSTILE, SURPLUS, gaps, problems, run_script


def test_a_baseline_knows_its_keys_in_every_backup_and_hides_no_other(start, tmp_path):
    server, empty, baseline = start(), start(), tmp_path / "known.txt"
    server.ask("MSET", *(word for number in range(5) for word in (number, SURPLUS)))
    for side in (server, empty):
        side.ask("SET", "sound", ABC)

    def backup(name):
        server.ask("SAVE")
        return shutil.copy(server.folder / "dump.rdb", tmp_path / name)

    empty.ask("SAVE")
    for command, *new in (["scan"], ["compare", empty.folder / "dump.rdb"]):
        server.ask("DEL", "later")
        options = (*new, "--max-keys", 2)
        assert (
            hllcheck(command, backup("monday"), *options, "--write-baseline", baseline).status == 1
        )
        report = report_of(command, backup("tuesday"), *options, "--baseline", baseline)
        assert (report["status"], report["counts"]["known"]) == (0, 5)
        assert "no new problem" in report["verdict"]["summary"]
        server.ask("SET", "later", SURPLUS)
        report = report_of(command, backup("wednesday"), *options, "--baseline", baseline)
        assert (report["status"], problems(report).keys()) == (1, {b"later"})


@pytest.mark.usefixtures("_conda")
def test_expect_finds_what_no_longer_starts_as_a_value(start, tmp_path):
    server = start("--appendonly", "yes", "--appendfsync", "no")
    script = tmp_path / "repair.redis"
    ask = server.ask
    ask("PFADD", "u:dense", *range(5000))
    count = ask("PFCOUNT", "u:dense")
    ask("MSET", "u:dump", ask("DUMP", "u:dense"), "u:line", ABC + b"\n", "other", "text")
    ask("MSET", "u:crlf", ask("GET", "u:dense") + b"\r\n", "u:header", ask("GET", "u:dense"))
    ask("SETRANGE", "u:header", 0, "oops")
    ask("RPUSH", "u:list", "x")
    ask("SAVE")
    expected = dict.fromkeys([b"u:dump", b"u:header", b"u:list"], "data.not-a-hyperloglog")
    expected |= dict.fromkeys([b"u:line", b"u:crlf"], "data.damaged")
    for source in (server.url, server.folder / "dump.rdb", server.folder / "appendonlydir"):
        report = report_of(
            "scan", "--expect", "u:[dh]*", "--expect", "u:l*", source, "--repair", script
        )
        assert (problems(report), report["gaps"], report["hll_keys"]) == (expected, [], 3)
        assert "header was overwritten" in json.dumps(report["findings"])
    assert run_script(script, "-s", server.path).count("repaired: ") == 3
    assert [ask("PFCOUNT", key) for key in ("u:dump", "u:crlf", "u:line")] == [count, count, 3]
    assert ask("GET", "u:line")[16:] == ABC[16:]
    report = report_of("scan", server.url, "--expect", "typo:*")
    assert (report["status"], "no matching key was found" in gaps(report)) == (3, True)


def test_every_key_of_a_long_report_is_in_its_json_and_junit(start, tmp_path):
    server, files = start(), {form: tmp_path / form for form in ("json", "junit", "markdown")}
    keys = {HOSTILE, *(b"visits:%d" % number for number in range(2500))}
    server.ask("MSET", *(word for key in keys for word in (key, SURPLUS)))
    options = [word for form, file in files.items() for word in (f"--{form}", file)]
    baseline = ("--write-baseline", tmp_path / "known")
    run = hllcheck("scan", server.url, *options, *baseline, "--show-values", program=RELEASE)
    report = json.loads(files["json"].read_text())
    assert (problems(report).keys(), "2,491 more are not shown" in run.out) == (keys, True)
    assert len({tuple(one) for one in report["findings"]}) == 1
    suite = ElementTree.parse(files["junit"]).find("testsuite")
    assert int(suite.get("failures")) == len(suite.findall("*/failure")) == len(keys) + 1
    markdown = files["markdown"].read_text()
    assert (markdown.count("| visits:") >= 49, "2,451 more" in markdown) == (True, True)
    assert "<script>" not in markdown
    hllcheck(
        "scan", server.url, *options, "--baseline", baseline[1], "--max-keys", 9999, program=RELEASE
    )
    report = json.loads(files["json"].read_text())
    assert (report["status"], len(report["known"])) == (0, len(keys))
