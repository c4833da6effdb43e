import subprocess

import pytest
from support import RELEASE, hllcheck, ids, report_of, with_fault

CASE = "PFADD a x y z\nPFCOUNT a\nPFMERGE d a\nPFCOUNT d\nPFADD d w\n"


def replay(target, case=CASE, timeout=30):
    options = ("--profile", "ertl-2025", "--timeout", timeout)
    return report_of("replay", "-", target, *options, stdin=case)


def test_a_sound_server_shows_nothing(redis):
    run = hllcheck("replay", "-", redis, stdin=CASE)
    assert run.status == 0
    assert "4. PFCOUNT d" in run.out
    assert "(integer) 3" in run.out


def test_the_relay_itself_is_faultless(redis):
    assert replay(with_fault(redis, "none"))["status"] == 0


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("crash", "crash.pfmerge.sparse"),
        ("crash-mid-reply", "crash.pfmerge.sparse"),
        ("silence", "hang.pfmerge.sparse"),
        ("drip", "hang.pfmerge.sparse"),
        ("flood-log", "hang.pfmerge.sparse"),
        ("hang-up", "protocol.pfmerge.sparse.disconnect"),
        ("two-replies", "protocol.pfmerge.sparse.extra-reply"),
        ("no-reply", "protocol.pfmerge.sparse.no-reply"),
        ("garbage", "protocol.pfmerge.sparse.broken-reply"),
        ("huge-array", "protocol.pfmerge.sparse.broken-reply"),
        ("deep-array", "protocol.pfmerge.sparse.broken-reply"),
        ("endless-string", "protocol.pfmerge.sparse.broken-reply"),
    ],
)
def test_a_failure_is_pinned_on_its_command(redis, fault, finding):
    report = replay(with_fault(redis, fault), timeout=1.5 if finding.startswith("hang") else 30)
    assert [(one["id"], one["step"]) for one in report["findings"]] == [(finding, 3)]
    assert report["status"] == 1


def test_a_crash_keeps_the_signal_and_the_log_as_text(redis):
    [finding] = replay(with_fault(redis, "crash"))["findings"]
    assert finding["signal"] == "SIGSEGV"
    assert "last words \\x1b[31m<b>" in finding["log"]


def test_a_death_at_clean_up_is_blamed_on_the_case(redis):
    report = replay(with_fault(redis, "crash-later"), "PFMERGE d\nEXISTS d\n")
    assert ids(report["findings"]) == {"crash.pfmerge.missing-key"}


def test_death_on_every_command_is_a_finding(redis):
    assert ids(replay(with_fault(redis, "crash-always"))["findings"]) == {"crash.pfadd.missing-key"}


def test_other_words_in_an_error_are_a_note_and_stay_text(redis):
    case = "SET k x'48594c4c010000000000000000000080'\nPFCOUNT k\n"
    run = hllcheck("replay", "-", with_fault(redis, "reword"), "--profile", "ertl-2025", stdin=case)
    assert run.status == 0
    assert "bad \\x1b[2J<script>" in run.out
    assert "\x1b" not in run.out


def test_a_case_that_tests_nothing_does_not_pass(redis):
    assert replay(redis, "SET k v\n")["status"] == 3


def test_the_script_does_the_same_in_redis_cli(redis, scratch):
    case = 'PFADD k "a b" x\'00ff22\' element(1..3,9) "e"+number(1..5)\nPFCOUNT k\n'
    script = hllcheck("replay", "-", "--script", stdin=case).out
    socket = scratch / "s"
    client = [redis.parent / "usr/bin/redis-cli", "-s", socket]
    options = ["--port", "0", "--unixsocket", socket, "--dir", scratch]
    with subprocess.Popen([redis, *options], stdout=subprocess.PIPE) as server:
        try:
            while b"ready to accept" not in server.stdout.readline().lower():
                assert server.poll() is None
            replies = subprocess.check_output(client, input=script.encode(), timeout=20)
        finally:
            server.kill()
    assert replies.split() == [b"1", b"10"]


def test_a_slow_command_gets_its_longer_time_once(redis):
    [finding] = replay(with_fault(redis, "silent-selftest"), "PFSELFTEST\n", 0.1)["findings"]
    assert finding["actual"]["what"] == "does not reply within 1.2 seconds"


@pytest.mark.slow
def test_huge_replies_to_many_commands_are_not_all_held(redis):
    options = ("--profile", "ertl-2025", "--timeout", 60)
    target = with_fault(redis, "huge-values")
    report = report_of("replay", "-", target, *options, stdin="PFADD d a\n" * 1000, program=RELEASE)
    assert "protocol.pfadd.sparse.broken-reply" in ids(report["findings"])


def test_a_case_whose_replies_would_fill_the_memory_is_refused(redis):
    case = 'SET k "x"*8000000\n' + "GET k\n" * 100_000
    run = hllcheck("replay", "-", redis, "--profile", "ertl-2025", stdin=case, program=RELEASE)
    assert run.status == 2
    assert "the case is too large: by step 102" in run.err


def test_a_very_long_case_is_read_back_less_often_and_says_so(redis):
    case = "PFADD k element(0,33)\n" + "PFCOUNT k\n" * 70_000
    report = report_of("replay", "-", redis, "--profile", "ertl-2025", stdin=case, program=RELEASE)
    assert report["status"] == 0
    assert "after 1 PF command in 8" in report["not_tested"][0]


def test_targets_are_compared_where_the_oracle_is_silent(redis):
    case = "PFADD k a b c\nEVAL \"return redis.call('PFCOUNT', KEYS[1])\" 1 k\nTIME\n"
    case += "SADD s a b\nSRANDMEMBER s\n"
    report = report_of("replay", "-", redis, with_fault(redis, "error-in-eval"), stdin=case)
    assert [one["id"] for one in report["findings"]] == ["reply.eval.unknown.acceptance"]
    assert report_of("replay", "-", redis, redis, stdin=case)["status"] == 0
