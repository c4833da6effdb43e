"""Servers that hllcheck did not start: the safety rule, logins and TLS."""

import signal
import subprocess

import pytest
from servers import free_port, wait_until
from support import ADVISORY, HEADER, RELEASE, debian, hllcheck, report_of, results

SMALL = ("--only", "pfadd.repeats")
SECRET = "s3cr3t/p@ss"


def test_a_vulnerable_server_with_other_data_is_left_as_it_was(start):
    server = start(program=debian("built"))
    ask = server.ask
    for key in ("k", "a", "d"):
        ask("PFADD", key, "theirs")
    before = ask("CONFIG", "GET", "*"), [ask("GET", key) for key in ("k", "a", "d")]
    ask("CONFIG", "RESETSTAT")

    report = report_of("conform", server.url, "--only", "1,3,4,5,6,7", program=RELEASE)
    audit = report_of("audit", server.url, debian("built"), "--cases", 0, program=RELEASE)

    harmless = {"pfadd", "pfcount", "pfmerge", "set", "get", "strlen", "del", "exists", "type"}
    harmless |= {"copy", "rename", "expire", "echo", "ping", "info", "config|get", "acl|list"}
    harmless |= {"multi", "exec"}
    assert ask.commands_seen() - {"config|resetstat"} <= harmless
    assert b"WRONGTYPE" not in ask("INFO", "errorstats")
    assert b"INVALIDOBJ" not in ask("INFO", "errorstats")
    assert sorted(ask("KEYS", "*")) == [b"a", b"d", b"k"]
    assert (ask("CONFIG", "GET", "*"), [ask("GET", key) for key in ("k", "a", "d")]) == before

    assert report["status"] == 0
    assert report["counts"]["passed"] > 60
    assert results(report)["survival.totals"] == results(report)["types.pfadd"] == "not tested"
    # It needs CONFIG SET, which this server does support.
    assert results(report)["survival.any-limit"] == "not tested"
    assert report["targets"][0]["levels"]["commands"] == "partial"
    assert set(report["targets"][0]["advisories"].values()) == {"unknown"}
    assert "that the server is affected" in report["targets"][0]["advisory_evidence"][ADVISORY]
    assert audit["verdict"]["counts"] == "unchanged"
    assert any("so hllcheck does not send it" in gap for gap in audit["not_tested"])


def test_a_dangerous_case_needs_unsafe(start):
    server = start()
    case = f"SET k x'{HEADER.hex()}00'\nPFCOUNT k\n"
    assert report_of("replay", "-", server.url, stdin=case)["status"] == 3
    assert "set" not in server.ask.commands_seen()
    assert report_of("replay", "-", server.url, "--unsafe", stdin=case)["status"] == 0

    settings = server.ask("CONFIG", "GET", "*"), server.ask("ACL", "LIST")
    report = report_of("conform", server.url, "--unsafe", "--only", "clients,sparse.other-limits")
    assert set(results(report).values()) == {"passed"}
    assert (server.ask("CONFIG", "GET", "*"), server.ask("ACL", "LIST")) == settings
    assert server.ask("DBSIZE") == 0
    assert hllcheck("fuzz", server.url).status == 2


def test_keys_expire_and_are_removed_after_ctrl_c(start):
    server = start()
    with subprocess.Popen([RELEASE, "conform", server.url, "--only", "accuracy"]) as run:
        wait_until(lambda: b"expires=1" in server.ask("INFO", "keyspace"))
        run.send_signal(signal.SIGINT)
    assert server.ask("DBSIZE") == 0


@pytest.mark.parametrize(("build", "verdict"), [("built", "affected"), ("binary", "unknown")])
def test_the_small_probe_can_only_convict(start, build, verdict):
    server = start(program=debian(build))
    report = report_of("conform", server.url, *SMALL, "--probe")
    assert report["targets"][0]["advisories"][ADVISORY] == verdict
    assert report["status"] == (1 if verdict == "affected" else 0)
    assert server.ask("DBSIZE") == 0


def test_the_probe_is_refused_without_a_recent_version(start):
    server = start("--rename-command", "INFO", "")
    run = hllcheck("conform", server.url, "--probe")
    assert run.status == 2
    assert "older than 5.0.4" in run.err


def test_logins_work_and_no_output_holds_the_password(start):
    port = free_port()
    server = start("--port", port)
    server.ask("ACL", "SETUSER", "app", "on", f">{SECRET}", "+@all", "~*")
    server.ask("CONFIG", "SET", "requirepass", "other")
    host = f"127.0.0.1:{port}"
    for status, words, arguments, password in [
        (0, f"redis://{host}/3", [f"redis://app:{SECRET}@{host}/3"], ""),
        (0, "passed", [f"redis://app@{host}"], SECRET),
        (0, "passed", [server.url + "?db=2", "--user", "app"], SECRET),
        (3, "password is wrong", [f"redis://:{SECRET}@{host}"], ""),
        (3, "requires a password", [server.url], ""),
        (3, "database 99", [f"redis://app:{SECRET}@{host}/99"], ""),
        (2, "port", [f"redis://app:{SECRET}@127.0.0.1:port"], ""),
        (2, "***", [server.url, "--seed", f"redis://app:{SECRET}@{host}"], ""),
    ]:
        run = hllcheck("conform", *arguments, *SMALL, env={"HLLCHECK_PASSWORD": password})
        assert (run.status, words in run.out + run.err) == (status, True), run.err
        assert "s3cr3t" not in run.out + run.err


def test_tls_verifies_the_server_and_presents_a_certificate(start, tmp_path):
    cert, key, port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x"
    name = ["-addext", "subjectAltName=DNS:cache.example"]
    subprocess.run([*request.split(), *name, "-keyout", key, "-out", cert], check=True)
    files = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert]
    start("--tls-port", port, *files)
    url = f"rediss://127.0.0.1:{port}"
    trust, sni, identity = ["--cacert", cert], ["--sni", "cache.example"], ["--cert", cert]
    for status, words, arguments in [
        (0, "passed", [url, *trust, *sni, *identity, "--key", key]),
        (3, "not trusted", [url, *sni]),
        (3, "IP address mismatch", [url, *trust]),
        (3, "client certificate", [url, *trust, *sni]),
        (3, "If the server requires TLS", [url.replace("rediss", "redis")]),
        (2, "No such file", [url, "--cacert", tmp_path / "missing"]),
    ]:
        run = hllcheck("conform", *arguments, "--only", "pfadd.long-elements")
        assert (run.status, words in run.out + run.err) == (status, True), run.err
