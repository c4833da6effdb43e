"""What an audit advises, under a user's own configuration."""

import hashlib
import re
from pathlib import Path

import pytest
from servers import free_port, installed
from support import ADVISORY, HEADER, RELEASE, debian, hllcheck, ids, report_of, script

CRASH = "crash.pfmerge.wrapping-total"


def audit(*arguments, **options):
    return report_of("audit", *arguments, "--cases", 0, program=RELEASE, **options)


def finding(report, name):
    return next(one for one in report["findings"] if one["id"] == name)


def on_valid_data(report):
    kinds = ("missing-key", "sparse", "promotion", "over-limit")
    return [one for one in report["findings"] if one["kind"] == "crash" and one["input"] in kinds]


def production(folder, primary_port):
    """A redis.conf that reaches out in every way, and the files that it must leave alone."""
    files = {name: folder / name for name in ("redis.pid", "redis.log", "prod.rdb", "prod.sock")}
    for file in files.values():
        file.write_text("production's")
    (folder / "conf.d").mkdir()
    (folder / "conf.d/hll.conf").write_text("HLL-Sparse-Max-Bytes 8kb\n")
    (folder / "users.acl").write_text(
        "user default off\nuser app on >hunter2\"' ~app:* +@hyperloglog +mset\n"
    )
    lines = [
        "# the cache's",
        f"dir {folder}",
        f"pidfile {files['redis.pid']}",
        f'logfile "{files["redis.log"]}"',
        f"unixsocket '{files['prod.sock']}'",
        "dbfilename prod.rdb",
        "daemonize yes",
        "save 1 1",
        f"replicaof 127.0.0.1 {primary_port}",
        'masterauth "hunter2 #1"',
        "  RequirePass hunter2",
        "rename-command CONFIG hunter2config",
        "aclfile users.acl",
        "include conf.d/*.conf",
        "maxmemory 2gb",
    ]
    (folder / "redis.conf").write_bytes("\r\n".join(lines).encode())
    return files


def assert_untouched(files, primary):
    assert {file.read_text() for file in files.values()} == {"production's"}
    assert b"total_connections_received:1\r" in primary.ask("INFO", "stats")


@pytest.mark.usefixtures("_conda")
def test_of_several_candidates_the_security_fix_is_taken(tmp_path):
    names = ("redis@7.2.8", "redis@7.4.0", "redis@7.2", "redis@7.4.7")
    report = audit(*names, "--html", tmp_path / "page")
    decision = report["decision"]
    assert (report["status"], decision["advice"], decision["to"]) == (0, "upgrade", "redis@7.2")
    assert report["targets"][2]["version"] not in ("redis 7.2.0", "redis 7.2.8")
    assert ADVISORY in decision["reasons"][0]
    assert "7.2.10" in decision["reasons"][0]
    assert [(one["advice"], one["rollback"][:10]) for one in report["candidates"]] == [
        ("prepare-first", "You cannot"),
        ("upgrade", "You can ro"),
        ("upgrade", "You cannot"),
    ]

    fixed = finding(report, CRASH)
    assert (fixed["severity"], fixed["change"], fixed["advisory"]) == (
        "critical",
        "fixes",
        ADVISORY,
    )
    assert fixed["needs"] == {"commands": ["SET", "PFMERGE"], "settings": [], "reachable": True}
    assert [(one["verified"], one.get("trusted")) for one in fixed["remedies"]] == [
        (True, None),
        (False, ["default"]),
    ]
    assert all(one["remedies"] for one in report["findings"] + report["warnings"])
    assert on_valid_data(report)
    for dormant in on_valid_data(report):
        assert (dormant["severity"], dormant["change"]) == ("low", "remains")
        assert re.fullmatch(
            r"hll-sparse-max-bytes from \d+ to \d+", dormant["needs"]["settings"][0]
        )

    assert any("element-of-2-gib" in line for line in decision["stays_open"])
    assert not any(
        "hll-sparse" in line or "ACL" in line.replace('the ACL user "default"', "")
        for line in decision["reasons"]
    )

    page = (tmp_path / "page").read_text()
    first_screen = page[page.index("<body>") : page.index("<details")]
    assert "<ol" in first_screen
    assert "(recommended)" in first_screen
    assert not re.search(r"\b(FROM|TO|opcode|sparse value)\b", first_screen)


@pytest.mark.usefixtures("_conda")
def test_a_configuration_that_reaches_a_fault_makes_it_critical(start, tmp_path):
    port = free_port()
    primary, files = start("--port", port), production(tmp_path, port)
    (tmp_path / "conf.d/z.conf").write_text("hll-sparse-max-bytes 22\n")
    report = audit("redis@7.2.8", "redis@7.2.11", "--config", tmp_path / "redis.conf")
    assert_untouched(files, primary)
    assert "hunter2" not in str(report)
    assert (report["status"], report["decision"]["advice"], report["gaps"]) == (
        1,
        "prepare-first",
        [],
    )
    assert {"pidfile", "replicaof", "requirepass"} <= set(report["configuration"]["dropped"])
    assert "hll-sparse-max-bytes 22" in report["configuration"]["kept"]

    assert "critical" in {one["severity"] for one in on_valid_data(report)}
    assert finding(report, CRASH)["needs"]["commands"] == ["MSET", "PFMERGE"]
    bypass = finding(report, "access.key-patterns")
    assert (bypass["severity"], bypass["remedies"][0]["verified"]) == ("critical", True)
    assert bypass["remedies"][0]["commands"] == ["ACL SETUSER app -pfmerge"]
    (limit,) = {str(one["remedies"][0]["undo"]) for one in on_valid_data(report)}
    assert limit == "['CONFIG SET hll-sparse-max-bytes 22']"


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_a_refused_directive_is_a_reason_and_an_odd_setting_is_none(tmp_path):
    (tmp_path / "redis.conf").write_text("gopher-enabled no\nappendfsync everysec\n")
    report = audit("redis@6.2.6", "redis@8.6.1", "--config", tmp_path / "redis.conf")
    reasons = " ".join(report["decision"]["reasons"])
    assert ("cannot roll back" in reasons, "hll-sparse" in reasons) == (True, False)
    assert any("hll-sparse" in line for line in report["decision"]["brings"])
    assert any(" a replica of Redis " in step for step in report["decision"]["steps"])
    assert {name for name in ids(report["findings"]) if name.startswith("config.")} == {
        "config.refused.gopher-enabled"
    }
    assert (report["status"], report["decision"]["advice"]) == (1, "prepare-first")


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "status"), [("+@hyperloglog +get", 0), ("+@all -set", 1)])
def test_an_acl_puts_a_shared_fault_out_of_reach_only_if_it_is_whole(tmp_path, rules, status):
    (tmp_path / "redis.conf").write_text(f"user default on nopass ~* {rules}\n")
    report = audit(debian("built"), debian("built"), "--config", tmp_path / "redis.conf")
    assert (report["status"], finding(report, CRASH)["needs"]["reachable"]) == (status, status == 1)


@pytest.mark.slow
def test_the_way_back_to_a_vulnerable_server_is_held(redis):
    lines = hllcheck(
        "audit", redis, debian("built"), "--cases", 0, program=RELEASE
    ).out.splitlines()
    assert lines[0].startswith("Verdict: hold.")
    assert ADVISORY in "".join(lines[:5])


@pytest.mark.slow
def test_a_planted_key_is_critical(redis, start):
    server = start()
    server.ask("SET", "planted", HEADER + b"\x7f\xff" * 147456 + b"\x80")
    report = audit(debian("built"), redis, "--data", server.url, "--fail-on", "high")
    assert {one["severity"] for one in report["findings"] if "key" in one} == {"critical"}
    assert (report["status"], report["decision"]["advice"]) == (1, "prepare-first")


def test_a_wrapper_around_a_production_file_is_harmless(redis, start, tmp_path):
    port = free_port()
    primary, files = start("--port", port), production(tmp_path, port)
    (tmp_path / "redis.conf").write_text(
        (tmp_path / "redis.conf").read_text().replace("users.acl", str(tmp_path / "users.acl"))
    )
    wrapper = script(tmp_path / "wrapper", f'exec {redis} {tmp_path}/redis.conf "$@"')
    template = f"cmd:{redis} {tmp_path}/redis.conf --port {{port}}"
    report = report_of("conform", wrapper, template, "--only", "pfadd.repeats,replicas.writes")
    assert report["counts"]["passed"] >= 3
    assert_untouched(files, primary)


def test_the_decision_fits_one_screen_and_says_each_thing_once(redis):
    run = hllcheck("audit", debian("built"), redis, "--cases", 0, "-q", program=RELEASE)
    assert len(run.out.splitlines()) <= 40
    assert (run.out.count(ADVISORY + ":"), "\n  1. " in run.out, "Evidence" in run.out) == (
        1,
        True,
        False,
    )
    assert "create empty keys" in " ".join(run.out.split())
    assert "our configuration" not in " ".join(run.out.split())


@pytest.mark.usefixtures("_conda")
def test_a_lesser_new_bug_a_failing_script_and_a_refused_acl_file_are_each_named(tmp_path):
    (tmp_path / "redis.conf").write_text("aclfile users.acl\n")
    users = ["# hunter2", "user app on >hunter2 ~uv:* +@all -@admin"]
    (tmp_path / "users.acl").write_text("\n".join(users))
    body = "table.first = unpack; return redis.call('pfadd', KEYS[1], 'a')"
    (tmp_path / "capture").write_text(
        f'1.1 [0 a] "EVAL" "{body}" "1" "uv:1"\n1.2 [0 a] "PFADD" "k"\n'
    )
    inputs = ("--config", tmp_path / "redis.conf", "--workload", tmp_path / "capture")
    report = audit("redis@6.2.6", "redis@7.2.11", *inputs)
    reasons = " ".join(report["decision"]["reasons"])
    assert re.search(r"with a comment in the ACL file \(.*?\): both versions refuse to", reasons)
    assert "fails on Redis 7.2.11 (1 call) with an error: the script changes a global" in reasons
    assert "Counts and stored values stay exactly the same" in reasons
    assert finding(report, "access.key-patterns")["change"] == "breaks"
    # Only the refused comment keeps it from being "prepare-first".
    assert (report["decision"]["advice"], len(report["gaps"])) == ("unknown", 1)
    assert "hunter2" not in str(report)


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_a_candidate_gets_the_same_result_beside_a_server_that_lacks_much():
    def result(*candidates):
        report = audit("redis@7.2.8", *candidates)
        own = report["candidates"][0] if len(candidates) > 1 else report | report["decision"]
        return own["advice"], own["steps"], own["gaps"], ids(own["findings"])

    assert result("redis@7.2.11", "kvrocks@2.14.0") == result("redis@7.2.11")


@pytest.mark.usefixtures("_conda")
def test_a_running_server_has_a_stand_in_with_its_settings_and_users(start):
    user = ("--user", "app", "on", ">hunter2", "~uv:*", "+@hyperloglog")
    server = start("--hll-sparse-max-bytes", 8000, *user, program=installed("redis@7.4.7"))
    report = audit(server.url, "valkey@9.1.0")
    assert (report["status"], report["decision"]["advice"], report["gaps"]) == (
        1,
        "prepare-first",
        [],
    )
    assert report["stand_ins"] == [{"for": server.url, "name": "redis@7.4.7", "same_build": True}]
    assert [one["name"] for one in report["targets"]] == [server.url, "valkey@9.1.0", "redis@7.4.7"]
    assert "hll-sparse-max-bytes 8000" in report["configuration"]["kept"]
    assert hashlib.sha256(b"hunter2").hexdigest() not in str(report)
    bypass = finding(report, "access.key-patterns")
    assert (bypass["needs"]["reachable"], "app" in bypass["reached_by"]) == (True, True)
    for way in ("rdb", "replication"):
        failed = finding(report, f"migration.forward.{way}")
        assert failed["stand_in"] == "redis@7.4.7"
        assert [one["verified"] for one in failed["remedies"] if "relaxed" in one["text"]] == [True]


@pytest.mark.slow
def test_without_a_stand_in_the_advice_is_unknown(start, redis):
    hidden = start("--rename-command", "INFO", "", "--rename-command", "ACL", "")
    report = audit(hidden.url, redis)
    assert report["decision"]["advice"] == "unknown"
    assert "safety rule" in report["gaps"][0]["what"]
    assert finding(report, "access.key-patterns")["needs"]["reachable"]
    assert audit(hidden.url, redis, "--stand-in", redis)["verdict"]["forward"] == "works"


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_a_directive_that_is_refused_late_is_found_and_not_quoted(tmp_path):
    (tmp_path / "valkey.conf").write_text("log-format logfmt\nextended-redis-compatibility yes\n")
    report = audit("valkey@9.1.0", "redis@8.8.0", "--config", tmp_path / "valkey.conf")
    assert {"config.refused.log-format", "config.refused.extended-redis-compatibility"} <= ids(
        report["findings"]
    )
    assert "logfmt" not in str(report)


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_limits_that_let_in_a_huge_element_have_it_tried(tmp_path):
    (tmp_path / "redis.conf").write_text("proto-max-bulk-len 3gb\nclient-query-buffer-limit 4gb\n")
    report = audit("redis@7.2.11", "redis@7.4.7", "--config", tmp_path / "redis.conf")
    is_gap = any("element-of-2-gib" in gap["what"] for gap in report["gaps"])
    assert is_gap or "element-of-2-gib" in " ".join(report["decision"]["exposed_today"])


@pytest.mark.usefixtures("_conda")
def test_a_slower_union_is_a_finding():
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the union of Redis 8 is faster only with AVX2")
    report = audit("redis@8.8.0", "redis@7.2.11")
    (union,) = [one for one in report["costs"] if one["what"] == "PFCOUNT of 30 dense keys"]
    assert union["ratio"] > 5
    assert finding(report, "cost.time.pfcount-dense-keys")["change"] == "breaks"
    assert not [name for name in ids(report["findings"]) if name.startswith("cost.traffic")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('requirepass "hunter2\n', "redis.conf, line 1: a quote is not closed"),
        ("\ninclude /no/such/extra.conf\n", "line 2: cannot find /no/such/extra.conf"),
        ("include redis.conf\n", "includes itself"),
        ("# nothing\n", "contains no directives"),
        ('{"port": 1}\n', "Check that the file is a redis.conf"),
    ],
)
def test_a_bad_configuration_gets_one_message(tmp_path, text, message):
    (tmp_path / "redis.conf").write_text(text)
    run = hllcheck("audit", "x", "y", "--config", tmp_path / "redis.conf")
    assert (run.status, message in run.err, "hunter2" in run.err) == (2, True, False), run.err


@pytest.mark.usefixtures("_conda")
def test_a_range_stands_for_the_newest_of_each_line():
    report = report_of("replay", "-", "redis@7.2..7.4", stdin="PFADD k a\n", program=RELEASE)
    versions = [tuple(map(int, one["name"][6:].split("."))) for one in report["targets"]]
    assert [version[:2] for version in versions] == [(7, 2), (7, 4)]
    assert versions[0] >= (7, 2, 11)
