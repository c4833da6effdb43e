"""A pass must be earned, and a sound server must get one."""

import json
import os
import resource
import shlex
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from servers import wait_until
from support import (
    ADVISORY,
    RELEASE,
    debian,
    environment,
    hllcheck,
    ids,
    processes_under,
    report_of,
    results,
    script,
    with_fault,
)
from test_adapter import MERGE, adapter


def audit(*arguments, **options):
    return report_of("audit", *arguments, "--cases", 0, program=RELEASE, **options)


def conform(*arguments, **options):
    return report_of("conform", *arguments, program=RELEASE, **options)


def fuzz(target, *arguments, **options):
    short = ("--only", "commands", "--jobs", 1)
    return report_of("fuzz", target, *short, *arguments, program=RELEASE, **options)


def finding(report, name):
    (found,) = [one for one in report["findings"] + report["warnings"] if one["id"] == name]
    return found


@pytest.mark.parametrize(
    ("fault", "kind"), [("miscount-rarely", "estimate"), ("crash-once", "crash")]
)
def test_fuzz_reports_a_fault_that_does_not_come_again(redis, tmp_path, fault, kind):
    env = {"FAULT_MARK": tmp_path / "mark"}
    report = fuzz(with_fault(redis, fault), "--time", 1, "--unsafe", env=env)
    assert report["status"] == 1
    assert (kind, False) in {(one["kind"], one["confirmed"]) for one in report["findings"]}


def test_fuzz_does_not_pass_a_server_that_is_affected(tmp_path):
    options = (debian("built"), "--time", 0, "--no-seeds")
    report = fuzz(*options, "--write-baseline", tmp_path / "known")
    assert (report["status"], report["findings"][0]["advisory"]) == (1, ADVISORY)
    assert fuzz(*options, "--baseline", tmp_path / "known")["status"] == 0


@pytest.mark.parametrize(
    ("fault", "confirmed"),
    [
        pytest.param("crash-once-in-restore", False, marks=pytest.mark.slow),
        pytest.param("crash-in-restore", True, marks=pytest.mark.slow),
    ],
)
def test_a_death_during_restore_is_a_crash(redis, tmp_path, fault, confirmed):
    report = audit(
        redis, with_fault(redis, fault), "--unsafe", env={"FAULT_MARK": tmp_path / "mark"}
    )
    death = finding(report, "migration.forward.dump-restore")
    assert (death["kind"], death["severity"], death["confirmed"]) == (
        "crash",
        "critical",
        confirmed,
    )
    assert (report["verdict"]["crashes"], report["verdict"]["forward"]) == ("found", "fails")


@pytest.mark.slow
def test_deaths_in_a_move_are_kept_and_blamed_on_the_server_that_died(redis, tmp_path):
    """It dies once on loading an AOF of the other's, and whenever a replica has come."""
    dying = script(
        tmp_path / "dying",
        f"""
if ls appendonlydir/*.2.base* && mkdir {tmp_path}/died; then kill -SEGV $$; fi
{redis} "$@" --logfile log &
while sleep 0.02 && kill -0 $!; do grep -qs 'asks for sync' log && kill -SEGV $!; done
wait $!""",
    )
    report = audit(redis, dying, "--unsafe")
    once = finding(report, "migration.forward.aof")
    assert (once["kind"], once["confirmed"], once["targets"]) == ("crash", False, [str(dying)])
    assert finding(report, "migration.back.replication")["targets"] == [str(dying)]
    assert report["migration"]["replication"]["forward"] == "works"
    assert (report["status"], report["verdict"]["crashes"]) == (1, "found")


def test_wrong_counts_of_a_running_server_are_findings(redis, scratch):
    relay = shlex.split(with_fault(redis, "miscount-rarely").removeprefix("cmd:"))
    relay[relay.index("{socket}")] = scratch / "s"
    with subprocess.Popen(relay, stdout=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            wait_until((scratch / "s").exists)
            report = audit(redis, f"unix://{scratch}/s", "--fail-fast")
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    assert (report["status"], report["verdict"]["counts"]) == (1, "changed")


@pytest.mark.slow
def test_a_baseline_of_an_audit_covers_one_command_only(redis, tmp_path):
    (tmp_path / "known").write_text("crash.pfcount.short-body\n")
    report = audit(redis, with_fault(redis, "crash-on-damage"), "--baseline", tmp_path / "known")
    assert ids(report["known"]) == {"crash.pfcount.short-body"}
    assert "crash.pfmerge.short-body" in ids(report["findings"])


def test_an_accepted_wrong_count_does_not_hide_a_crash(tmp_path):
    known, only = tmp_path / "known", ("--only", "pfmerge.keeps-destination")
    conform(adapter(tmp_path, "max(pair)", "pair[1]"), *only, "--write-baseline", known)
    assert (
        conform(adapter(tmp_path, "max(pair)", "pair[1]"), *only, "--baseline", known)["status"]
        == 0
    )
    crashing = adapter(tmp_path, MERGE, "1 / 0")
    both = ("--baseline", known, "--write-baseline", known)
    assert [conform(crashing, *only, *both)["status"] for _ in range(2)] == [1, 0]


def test_triggers_that_were_never_stored_decide_nothing(tmp_path):
    body = f'exec {debian("built")} "$@" --user default on nopass "~*" "&*" +@all -set'
    report = fuzz(script(tmp_path / "no-set", body), "--time", 0, "--no-seeds")
    assert set(report["targets"][0]["advisories"].values()) == {"unknown"}
    assert (report["status"], report["findings"]) == (3, [])
    assert any("NOPERM" in gap["why"] for gap in report["gaps"])


@pytest.mark.slow
@pytest.mark.parametrize("order", [1, -1])
def test_what_the_safety_rule_withholds_is_no_difference(redis, start, order):
    report = audit(*[start().url, redis][::order])
    assert (report["status"], report["gaps"]) == (0, [])
    assert {one["change"] for one in report["findings"]} <= {"remains"}
    # The other target is the same build, so it stands in for the running server.
    assert (report["verdict"]["server"], report["verdict"]["forward"]) == ("unchanged", "works")


def test_a_full_disk_is_a_gap_and_no_finding(redis):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    command = [RELEASE, "audit", redis, redis, "--cases", "0", "-q", "--json", "-"]
    report = json.loads(subprocess.run(command, capture_output=True, preexec_fn=limit_files).stdout)
    assert (report["status"], report["verdict"]["forward"]) == (3, "unknown")
    assert not [name for name in ids(report["findings"]) if name.startswith("migration.")]
    assert any("disk" in gap["why"] for gap in report["gaps"])


def test_no_output_replaces_an_input_or_another_output(start, tmp_path):
    server = start()
    server.ask("PFADD", "k", "a")
    server.ask("SAVE")
    backup = (server.folder / "dump.rdb").read_bytes()
    (tmp_path / "dump.rdb").write_bytes(backup)
    (tmp_path / "soft").symlink_to("dump.rdb")
    (tmp_path / "hard").hardlink_to(tmp_path / "dump.rdb")
    (tmp_path / "dangling").symlink_to("new")
    for arguments in [
        *(
            ["scan", "dump.rdb", "--json", name]
            for name in ("dump.rdb", "./dump.rdb", "soft", "hard")
        ),
        ["scan", "soft", "--html", f"../{tmp_path.name}/dump.rdb"],
        ["audit", "x", "y", "--data", "dump.rdb", "--write-baseline", "hard"],
        ["conform", "./dump.rdb", "--junit", "soft"],
        ["conform", "x", "--baseline", "dump.rdb", "--sarif", "soft"],
        ["replay", "dump.rdb", "x", "--json", "hard"],
        ["explain", "dump.rdb", "--json", "soft"],
        ["scan", "dump.rdb", "--json", "new", "--html", "./new"],
        ["scan", "dump.rdb", "--json", "new", "--html", "dangling"],
    ]:
        run = hllcheck(*arguments, cwd=tmp_path)
        assert (run.status, "it is the same file as" in run.err) == (2, True), arguments
    assert (tmp_path / "dump.rdb").read_bytes() == backup


@pytest.mark.parametrize(
    ("arguments", "sign"),
    [
        (["audit", "SOUND", "FAULTY", "SOUND", "--cases", "100000000"], b"Running cases"),
        (["conform", "FAULTY", "--thorough", "--jobs", "1"], b"Checking requirements"),
        (
            ["fuzz", "FAULTY", "--only", "merge", "--jobs", "1", "--time", "1000"],
            b"Possible bug: crash",
        ),
    ],
)
def test_a_signal_leaves_a_report_with_a_gap(redis, tmp_path, arguments, sign):
    names = {"SOUND": redis, "FAULTY": with_fault(redis, "crash")}
    command = [RELEASE, *(names.get(word, word) for word in arguments), "--json", tmp_path / "r"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as run:
        while sign not in run.stderr.readline():
            assert run.poll() is None
        run.terminate()
        assert run.wait(60) == -signal.SIGTERM
    report = json.loads((tmp_path / "r").read_text())
    assert any("interrupted" in gap["why"] for gap in report["gaps"])
    assert report["status"] == (1 if report["findings"] else 3)
    assert report["findings"] or arguments[0] != "fuzz"
    assert "best of" not in report["verdict"]["summary"]
    assert all(candidate["gaps"] for candidate in report.get("candidates", []))


def test_a_run_that_cannot_start_still_has_a_report(tmp_path):
    report = conform(script(tmp_path / "broken", "exit 7"))
    assert (report["status"], "does not start" in report["gaps"][0]["why"]) == (3, True)


def test_a_failing_standard_output_does_not_cost_the_files(redis, tmp_path):
    command = [RELEASE, "conform", redis, "--only", "pfadd.repeats", "--json", tmp_path / "r"]
    with open("/dev/full", "wb") as full:
        assert subprocess.run(command, stdout=full).returncode == 3
    assert results(json.loads((tmp_path / "r").read_text())) == {"pfadd.repeats": "passed"}


def test_the_next_run_clears_the_folders_of_a_killed_one(redis, scratch):
    (scratch / "hllcheck-report").mkdir()
    command = [RELEASE, "fuzz", redis, "--only", "add", "--time", "1000", "-q"]
    with subprocess.Popen(command, env=environment(TMPDIR=scratch)) as run:
        wait_until(lambda: list(scratch.glob("*/corpus")))
        hllcheck("conform", "--list", env={"TMPDIR": scratch})
        assert list(scratch.glob("*/corpus"))
        run.kill()
    wait_until(lambda: not processes_under(scratch))
    hllcheck("conform", "--list", env={"TMPDIR": scratch})
    assert [one.name for one in scratch.iterdir()] == ["hllcheck-report"]


def test_one_crash_under_a_sanitizer_is_one_cause_with_its_frames(tmp_path):
    (tmp_path / "bug.c").write_text(
        "#include <stdlib.h>\nint merge_all(char *p) { return p[8]; }\n"
        "int main(void) { return merge_all(malloc(8)); }\n"
    )
    subprocess.run(
        ["clang", "-g", "-fsanitize=address", "bug.c", "-o", "bug"], cwd=tmp_path, check=True
    )
    target = adapter(tmp_path, MERGE, f"__import__('os').execv('{tmp_path}/bug', ['bug'])")
    files = {kind: tmp_path / kind for kind in ("json", "html", "junit", "sarif")}
    flags = [word for kind, file in files.items() for word in (f"--{kind}", file)]
    only = ("--only", "pfmerge.twice,pfmerge.keeps-sources,pfmerge.keeps-destination")
    run = hllcheck("conform", target, *only, *flags, program=RELEASE)
    for text in [run.out, *(file.read_text() for file in files.values())]:
        assert "heap-buffer-overflow in merge_all" in text
        assert "bug.c:3" in text
    assert run.out.count("[critical]") == 1
    assert "crashes" in run.out.splitlines()[0]
    assert len({one["cause"] for one in json.loads(files["json"].read_text())["findings"]}) == 1
    assert ElementTree.parse(files["junit"]).find("testsuite").get("failures") == "3"


@pytest.mark.parametrize(
    ("old", "new", "requirement", "kept"),
    [
        ("0.7213475204444817", "1.5", "pfmerge.keeps-destination", "PFMERGE"),
        ("max(pair)", "pair[1]", "pfmerge.keeps-destination", "PFMERGE"),
        ('bytes(11) + b"\\x80"', "bytes(12)", "format.writes-true-cache", "GET"),
    ],
)
def test_a_saved_case_keeps_its_subject_and_replays_under_its_name(
    tmp_path, old, new, requirement, kept
):
    conform(adapter(tmp_path, old, new), "--only", requirement, "--out", tmp_path)
    case = tmp_path / f"{requirement}.case"
    assert kept in case.read_text()
    assert ids(report_of("replay", case, adapter(tmp_path, old, new))["findings"]) == {requirement}
    assert report_of("replay", case, adapter(tmp_path))["status"] == 0


@pytest.mark.parametrize("more", ["", "--no-such-directive 1"])
def test_a_password_in_a_template_is_shown_nowhere(redis, tmp_path, more):
    passwords = "--masterauth 'hunter2 x' --requirepass hunter2"
    target = f"cmd:{redis} --port 0 --unixsocket {{socket}} {passwords} {more}"
    flags = [f"--{kind}={tmp_path / kind}" for kind in ("json", "html", "junit", "sarif")]
    run = hllcheck(
        "conform", target, "--only", "access.getkeys", *flags, f"--write-baseline={tmp_path}/b"
    )
    assert "--requirepass ***" in run.out + run.err
    assert "hunter2" not in run.out + run.err + "".join(
        file.read_text() for file in tmp_path.iterdir()
    )


@pytest.mark.usefixtures("_conda")
def test_requirements_that_releases_fail_do_fail():
    faults = ["survival.any-limit", "pfdebug.one-reply", "access.key-patterns", "access.getkeys"]
    report = conform("valkey@9.1.0", "--only", ",".join(faults))
    assert results(report) == dict.fromkeys(faults, "failed")
