"""The conformance suite on servers, its baselines, and its reports for CI."""

import json
import sys
from xml.etree import ElementTree

import pytest
from support import RELEASE, ROOT, debian, hllcheck, ids, report_of, results, with_fault

sys.path.append(str(ROOT / "ci"))
import generate

# Released servers have true faults here, and need no oracle to show them.
OWN_FAULTS = {"survival.any-limit", "pfdebug.one-reply", "access.key-patterns", "access.getkeys"}


def conform(*arguments, **options):
    return report_of("conform", *arguments, **{"program": RELEASE, **options})


def test_the_spec_is_in_step_with_the_suite():
    assert (ROOT / "docs/spec.md").read_text() == generate.spec(), "run ci/generate.py"
    listed = [one["id"] for one in conform("--list")["requirements"]]
    assert len(set(listed)) == len(listed) > 140


def test_redis_meets_every_requirement(redis):
    report = conform(redis)
    not_passed = {key for key, result in results(report).items() if result != "passed"}
    lacking = {f"circumstances.{name}" for name in ("no-touch", "defrag", "memory-tracking")}
    lacking.add("pfdebug.simd")
    assert not_passed <= OWN_FAULTS | lacking
    assert report["counts"]["circumstance_pairs_covered"] == 15 * report["counts"]["circumstances"]
    assert report["counts"]["not_tested"] == 0


def test_the_quick_requirements_pass_under_the_sanitizers(redis):
    only = "commands,pfdebug.decode,format.reads-any-spelling,clients,replicas,storage.aof"
    assert report_of("conform", redis, "--only", only)["status"] == 0


def test_an_older_redis_is_reported_as_such_and_passes_under_its_profile():
    old, only = (
        debian("built"),
        ("--only", "refusal.surplus-val,refusal.long-body,lenient.joined-surplus"),
    )
    report = conform(old, *only)
    older = {one["id"]: one.get("older_profile") for one in report["findings"]}
    assert older["refusal.surplus-val"] == "ertl-2019"
    assert conform(old, *only, "--profile", "ertl-2019")["status"] == 0
    crash = conform(old, "--only", "survival.totals", "--profile", "ertl-2019")["findings"]
    assert [one["kind"] for one in crash] == ["crash"]


def test_levels_are_judged_apart_and_alike_targets_are_grouped(redis):
    faulty = with_fault(redis, "count-too-high")
    only = "pfcount,estimate.every-magnitude,accuracy.union"
    report = conform(redis, faulty, redis, "--only", only)
    levels = report["targets"][1]["levels"]
    assert [levels[name] for name in ("commands", "accuracy", "estimates", "bytes")] == [
        "passed",
        "passed",
        "failed",
        "not tested",
    ]
    shown = faulty.replace("count-too-high", "***")
    assert report["tables"][0]["rows"] == [["group 1", f"{redis}, {redis}"], ["group 2", shown]]
    assert report_of("replay", "-", faulty, stdin=report["findings"][0]["case"])["status"] == 1


def test_an_update_that_parallel_clients_lose_is_seen(redis):
    report = conform(with_fault(redis, "lost-update"), "--only", "pfadd.repeats,parallel.adds")
    assert results(report) == {"pfadd.repeats": "passed", "parallel.adds": "failed"}
    assert "client 4, at the same time> PFADD" in report["findings"][0]["dialogue"]


def test_a_scenario_is_replayed_by_its_id(redis):
    assert results(report_of("replay", "clients.watch-count", redis)) == {
        "clients.watch-count": "passed"
    }
    report = report_of("replay", "clients.watch-writes", with_fault(redis, "crash"))
    assert report["findings"][0]["kind"] == "crash"
    assert "PFMERGE" in report["findings"][0]["dialogue"]


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
def test_a_server_that_hides_its_bytes_and_hangs_up_is_still_told_apart():
    only = "pfadd.repeats,pfmerge.keeps-destination,protocol,accuracy.union,cache.idle-add"
    report = conform("fakeredis@2.34.1", "--only", only)
    assert results(report)["pfadd.repeats"] == "passed"
    assert results(report)["cache.idle-add"] == "not supported"
    assert {"pfmerge.keeps-destination", "protocol.stays-open"} <= ids(report["findings"])


@pytest.mark.parametrize(("fault", "status"), [("crash-always", 1), ("refuse-all", 3)])
def test_a_server_that_cannot_work_does_not_pass(redis, fault, status):
    assert hllcheck("conform", with_fault(redis, fault), program=RELEASE).status == status


def test_a_baseline_hides_known_failures_and_reports_unexpected_passes(redis, tmp_path):
    faulty, baseline = with_fault(redis, "reword"), tmp_path / "known.txt"
    options = ("--only", "lenient.error-texts,pfadd.repeats", "--baseline", baseline)
    assert conform(faulty, *options[:2], "--write-baseline", baseline)["status"] == 1
    text = baseline.read_text() + "  PFADD.repeats\t# not any more\n"
    baseline.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    report = conform(faulty, *options)
    assert (report["status"], ids(report["known"])) == (0, {"lenient.error-texts"})
    assert [one["id"] for one in report["unexpected_passes"]] == ["pfadd.repeats"]

    baseline.write_text("pfadd.repeats\n\nno id here\n")
    run = hllcheck("conform", faulty, *options)
    assert run.status == 2
    assert "line 3" in run.err


def test_a_case_that_cannot_be_saved_does_not_lose_the_report(redis, tmp_path):
    (tmp_path / "lenient.error-texts.case").symlink_to("/dev/full")
    options = ("--only", "lenient.error-texts", "--out", tmp_path)
    run = hllcheck("conform", with_fault(redis, "reword"), *options)
    assert run.status == 3
    assert "breaks 1 requirement" in run.out
    assert "No space left on device" in run.err


@pytest.mark.parametrize(
    ("fault", "requirement"),
    [
        ("stray-write", "clients.watch-writes"),
        ("stray-write", "storage.changes"),
        ("stray-expiry", "keyspace.deadlines"),
    ],
)
def test_a_side_effect_on_a_dense_source_alone_is_seen(redis, fault, requirement):
    options = ("--only", requirement)
    assert ids(conform(with_fault(redis, fault), *options)["findings"]) == {requirement}


def test_junit_and_sarif_keep_hostile_text_as_text(redis, tmp_path):
    faulty, junit, sarif = with_fault(redis, "reword"), tmp_path / "j.xml", tmp_path / "s.sarif"
    only = "lenient.error-texts,pfadd.repeats,pfdebug.simd"
    run = hllcheck("conform", faulty, faulty, "--only", only, "--junit", junit, "--sarif", sarif)
    assert "\x1b" not in run.out

    suite = ElementTree.parse(junit).find("testsuite")
    assert [suite.get(total) for total in ("tests", "failures", "skipped")] == ["6", "2", "2"]
    assert len({(case.get("classname"), case.get("name")) for case in suite}) == 6
    assert "\\x1b[2J<script>" in suite.find("testcase/failure").text

    (one_run,) = json.loads(sarif.read_text())["runs"]
    (rule,), (result,) = one_run["tool"]["driver"]["rules"], one_run["results"]
    assert {"shortDescription", "fullDescription", "help"} <= set(rule)
    assert result["ruleId"] == rule["id"] == "lenient.error-texts"
    assert result["partialFingerprints"]["primaryLocationLineHash"]
    assert result["locations"][0]["physicalLocation"]["region"]["startLine"] == 1


def test_an_unknown_name_is_refused():
    run = hllcheck("conform", "x", "--only", "pfadd,nonsense")
    assert run.status == 2
    assert '"nonsense" is not a requirement id' in run.err
