"""What an audit advises, under a user's own configuration."""

import re

import pytest
from servers import free_port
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
        "user default off\nuser app on >hunter2 ~app:* +@hyperloglog +mset\n"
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
    assert [remedy["verified"] for remedy in fixed["remedies"]] == [True] * 3
    assert all(one["remedies"] for one in report["findings"] + report["warnings"])
    assert on_valid_data(report)
    for dormant in on_valid_data(report):
        assert (dormant["severity"], dormant["change"]) == ("low", "remains")
        assert re.fullmatch(
            r"hll-sparse-max-bytes from \d+ to \d+", dormant["needs"]["settings"][0]
        )

    first_screen = (tmp_path / "page").read_text().split("<h2>What was compared")[0]
    assert "take this one" in first_screen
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
    assert "ACL SETUSER app -pfmerge" in bypass["remedies"][0]["text"]


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_a_regression_and_a_refused_directive_come_before_an_odd_setting(tmp_path):
    (tmp_path / "redis.conf").write_text("gopher-enabled no\nappendfsync everysec\n")
    report = audit("redis@6.2.6", "redis@8.6.1", "--config", tmp_path / "redis.conf")
    reasons = " ".join(report["decision"]["reasons"])
    assert max(reasons.index("ACL"), reasons.index("cannot roll back")) < reasons.index(
        "hll-sparse"
    )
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


def test_a_running_server_lends_its_settings(redis, start):
    report = audit(start("--hll-sparse-max-bytes", 8000).url, redis)
    assert (report["status"], report["gaps"]) == (0, [])
    assert {one["change"] for one in report["findings"]} <= {"remains"}
    assert report["verdict"]["server"] == report["verdict"]["back"] == "unknown"
    assert "hll-sparse-max-bytes 8000" in report["configuration"]["kept"]
    assert "not tested" in report["decision"]["rollback"]
    assert "none of your keys" in report["decision"]["scope"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('requirepass "hunter2\n', "redis.conf, line 1: a quote is not closed"),
        ("\ninclude /no/such/extra.conf\n", "line 2: /no/such/extra.conf is not there"),
        ("include redis.conf\n", "includes itself"),
        ("# nothing\n", "holds no directives"),
        ('{"port": 1}\n', "is this a redis.conf?"),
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
