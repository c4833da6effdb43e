"""Faults that need both rich data and a circumstance."""

import pytest
from support import HEADER, RELEASE, hllcheck, report_of, results, script, with_fault

MERGE = 'PFADD k12 a\nPFMERGE d "k"+number(1..12)\nPFCOUNT d\n'


@pytest.mark.slow
def test_an_audit_finds_a_merge_of_many_keys_that_is_wrong_only_from_a_script(redis):
    faulty = with_fault(redis, "script-merge")
    report = report_of("audit", redis, faulty, "--cases", 0, "--fail-fast", program=RELEASE)
    finding = next(one for one in report["findings"] if one.get("command") == "PFMERGE")
    assert finding["circumstances"] in ("script", "resp3-script", "one-script")
    assert "script" in finding["title"]
    assert finding["case"].startswith("# hllcheck case 2\n")
    assert report_of("replay", "-", faulty, stdin=finding["case"])["status"] == 1
    assert report_of("replay", "-", redis, stdin=finding["case"])["status"] == 0


@pytest.mark.slow
def test_a_fault_that_needs_two_circumstances_keeps_just_those(redis):
    only = "circumstances.database,circumstances.transaction,circumstances.combined"
    faulty = with_fault(redis, "selected-transaction")
    report = report_of("conform", faulty, "--only", only, program=RELEASE)
    assert list(results(report).values()) == ["failed", "passed", "passed"]
    assert report["findings"][0]["circumstances"] == "database transaction"


def test_the_wait_for_a_replica_is_no_hang_wherever_the_server_cuts_its_reads():
    # Pipelines of every length around the size of a read.
    steps = "".join(f'PFADD k "x"*{size}\nPFCOUNT k\n' for size in range(16_000, 20_600, 16))
    case = "# hllcheck case 2\n# circumstances: counted-on-replica\n" + steps
    report = report_of("replay", "-", "valkey@9.1.0", stdin=case, program=RELEASE)
    assert (report["status"], report["findings"]) == (0, [])


def test_a_fault_that_needs_no_circumstance_fails_none(redis):
    only = "estimate.decimal-strings,circumstances.transaction"
    report = report_of(
        "conform", with_fault(redis, "count-too-high"), "--only", only, program=RELEASE
    )
    assert list(results(report).values()) == ["failed", "passed"]


@pytest.mark.slow
def test_a_death_that_needs_no_circumstance_is_reported_and_not_repeated(redis):
    only = "circumstances.named,circumstances.database,circumstances.lfu"
    report = report_of("conform", with_fault(redis, "crash"), "--only", only, program=RELEASE)
    assert {(one["kind"], one["command"]) for one in report["findings"]} == {("crash", "PFMERGE")}
    assert not any("circumstances" in one for one in report["findings"])
    assert any("even without the circumstance" in one["detail"] for one in report["requirements"])


def test_many_clients_wait_for_a_server_with_a_short_backlog(redis):
    case = "# circumstances: many-clients\nPFADD k a\n"
    assert report_of("replay", "-", with_fault(redis, "none"), stdin=case)["status"] == 0


def test_a_wrong_side_effect_is_seen(redis):
    case = "# circumstances: expiring\nPFADD k element(1,33)\nPFMERGE k k\n"
    report = report_of("replay", "-", with_fault(redis, "stray-expiry"), stdin=case)
    assert [one["id"] for one in report["findings"]] == ["state.pfmerge.dense.expiry"]


def test_a_replica_that_ends_with_other_bytes_is_seen(redis, tmp_path):
    # Every second server that listens on a port, and so each replica, turns values dense.
    turn = f'mkdir {tmp_path}/m || {{ rmdir {tmp_path}/m; set -- "$@" --hll-sparse-max-bytes 0; }}'
    uneven = script(tmp_path / "server", f'[ "$2" = 0 ] || {turn}\nexec {redis} "$@"')
    case = "# circumstances: replicated\nPFADD k a\n"
    report = report_of("replay", "-", uneven, "--unsafe", stdin=case)
    assert [one["id"] for one in report["findings"]] == ["bytes.pfadd.missing-key.replica"]


@pytest.mark.parametrize(
    ("circumstances", "status"), [("", 0), ("Script,  crowded\r", 1), ("cluster", 3)]
)
def test_replay_sets_up_what_a_case_names_or_says_that_it_cannot(redis, circumstances, status):
    case = f"# circumstances: {circumstances}\n{MERGE}"
    assert (
        report_of("replay", "-", with_fault(redis, "script-merge"), stdin=case)["status"] == status
    )


def test_a_running_server_is_put_in_no_circumstance(start):
    server = start()
    run = hllcheck("replay", "-", server.url, stdin=f"# circumstances: lfu\n{MERGE}")
    assert run.status == 3
    assert "config|set" not in server.ask.commands_seen()


@pytest.mark.parametrize(
    "fault", ["crash-in-eval", "error-in-eval", pytest.param("silent-eval", marks=pytest.mark.slow)]
)
def test_trouble_in_a_set_up_is_a_gap_and_no_lack(redis, fault):
    report = report_of("conform", with_fault(redis, fault), "--only", "circumstances.script")
    assert (report["status"], results(report)) == (3, {"circumstances.script": "not tested"})


@pytest.mark.parametrize(
    ("circumstance", "steps", "status"),
    [("restored", "", 3), ("restored", f"SET k x'{HEADER.hex()}7fff'\n", 0), ("idle", "", 3)],
)
def test_a_case_in_which_a_circumstance_never_held_is_a_gap(redis, circumstance, steps, status):
    case = f"# circumstances: {circumstance}\n{steps}PFADD k a\n"
    assert report_of("replay", "-", redis, stdin=case)["status"] == status


def test_threads_that_sleep_by_default_are_woken(redis):
    only = "circumstances.io-threads,circumstances.busy-io-threads"
    report = report_of("conform", redis, "--only", only, program=RELEASE)
    assert set(results(report).values()) == {"passed"}
