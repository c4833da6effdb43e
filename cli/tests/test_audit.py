import pytest
from support import ADVISORY, RELEASE, debian, hllcheck, ids, report_of, with_fault


def audit(first, second, *options, cases=0, program=RELEASE):
    return report_of("audit", first, second, "--cases", cases, *options, program=program)


def exposures(report):
    return [target["advisories"][ADVISORY] for target in report["targets"]]


def with_change(report, change):
    return [finding for finding in report["findings"] if finding["change"] == change]


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_the_2025_fix_is_seen_and_its_cases_replay(tmp_path):
    report = audit("redis@7.2.8", "redis@7.2.11", "--out", tmp_path, cases=500)
    assert exposures(report) == ["affected", "fixed"]
    assert report["verdict"]["counts"] == report["verdict"]["stored_values"] == "unchanged"
    assert report["counts"]["values_compared"] > 10000
    assert not with_change(report, "breaks") + with_change(report, "changes")
    crash, refusal = "crash.pfmerge.wrapping-total", "reply.pfmerge.surplus-val.acceptance"
    assert {crash, refusal} <= ids(with_change(report, "fixes"))
    for finding in (crash, refusal):
        case = tmp_path / f"{finding}.case"
        assert len(case.read_text()) < 300
        assert finding in ids(report_of("replay", case, "redis@7.2.8")["findings"])
        assert report_of("replay", case, "redis@7.2.11")["status"] == 0


@pytest.mark.slow
def test_a_downgrade_breaks_what_the_upgrade_fixes(redis):
    run = hllcheck(
        "audit", redis, debian("built"), "--fail-fast", "--jobs", 1, "--verbose", program=RELEASE
    )
    assert run.status == 1
    assert "Evidence: new faults\n  [medium] " in run.out
    assert "--fail-fast stopped the audit" in run.out
    assert "Running cases" in run.err
    assert "\x1b" not in run.out + run.err


@pytest.mark.slow
def test_a_vulnerable_server_against_itself_lists_only_what_kills_it(tmp_path):
    report = audit(
        debian("built"),
        debian("built"),
        "--seed",
        77,
        "--fail-on",
        "never",
        "--junit",
        tmp_path / "junit.xml",
    )
    assert 'failures="0"' in (tmp_path / "junit.xml").read_text()
    assert {(one["change"], one["kind"]) for one in report["findings"] if "case" in one} == {
        ("remains", "crash")
    }
    assert exposures(report) == ["affected", "affected"]
    assert report["status"] == 0


def test_a_wrong_count_that_does_not_come_again_is_no_pass(redis, tmp_path):
    flaky, env = with_fault(redis, "miscount-once"), {"FAULT_MARK": tmp_path / "mark"}
    report = report_of("audit", redis, flaky, "--fail-fast", "--unsafe", env=env, program=RELEASE)
    assert [(one["kind"], one["confirmed"]) for one in report["findings"]] == [("estimate", False)]
    assert (report["status"], report["verdict"]["counts"]) == (1, "changed")
    assert exposures(report) == ["unknown", "unknown"]


@pytest.mark.slow
def test_a_server_that_always_hangs_ends_the_audit_early(redis):
    silent, options = with_fault(redis, "silent-always"), ("--timeout", 0.5)
    report = audit(redis, silent, *options)
    assert {(one["kind"], one["change"]) for one in report["findings"]} == {("hang", "breaks")}
    assert report["counts"]["cases"] < 10
    assert "hangs on PFADD and PFCOUNT of a single" in report["gaps"][-1]["why"]
    backwards = hllcheck("audit", silent, redis, *options)
    assert backwards.status == 3
    assert "cannot be tested, because it hangs on PFADD" in backwards.err


@pytest.mark.slow
def test_a_known_huge_reply_is_not_asked_for_again(redis):
    report = audit(redis, with_fault(redis, "huge-values"))
    assert (report["status"], report["verdict"]["stored_values"]) == (1, "changed")
    assert any("a huge reply" in line for line in report["not_tested"])


def test_servers_that_refuse_everything_do_not_pass(redis):
    refuser = with_fault(redis, "refuse-all")
    run = hllcheck("audit", refuser, refuser)
    assert run.status == 3
    assert "cannot be tested, because a simple PFADD returns (error) ERR unknown command" in run.err


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize(
    ("first", "second", "told"),
    [
        ("redis@6.2.5", "redis@8.8.0", {"replicas.expired-key", "migration.back.rdb"}),
        ("redis@7.0.0", "redis@7.0.12", {"clients.read-only-scripts"}),
        (
            "redis@7.4.7",
            "valkey@9.1.0",
            {"migration.forward.replication", "migration.forward.dump-restore"},
        ),
    ],
)
def test_released_servers_agree_with_the_oracle_and_their_differences_are_told(first, second, told):
    report = audit(first, second, cases=1400)
    assert report["counts"]["commands"] > 30000
    # A death, or a second reply, is the server's own fault. All else would be the oracle's.
    cases = [one for one in report["findings"] + report["quirks"] if "case" in one]
    unfixed = {one["kind"] for one in cases if one.get("change") != "fixes"}
    assert unfixed <= {"crash", "protocol"}
    assert report["verdict"]["counts"] == report["verdict"]["stored_values"] == "unchanged"

    assert told <= ids(report["findings"] + report["warnings"])
    assert report["migration"]["get-set"] == {"forward": "works", "back": "works"}
