"""What was released keeps working. A release wrote each release-N/, which never changes."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from servers import installed
from support import RELEASE, REPORT_SCHEMA, hllcheck, ids, report_of, results, with_fault

FIRST, SECOND = RECORDS = [Path(__file__).with_name(f"release-{number}") for number in (1, 2)]
of_each_release = pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
# Their keys are data, not fields.
FREE_FORM = {"prefixes", "encodings"}


def interface(record):
    return json.loads((record / "interface.json").read_text())


def promised(part, command):
    return {one for record in RECORDS for one in interface(record)[part].get(command, [])}


def fields(value, path=""):
    """Each path to a value, with that value's type."""
    if isinstance(value, list):
        return {one for item in value for one in fields(item, path + "[]")}
    if isinstance(value, dict) and path[1:] not in FREE_FORM:
        return {one for key, item in value.items() for one in fields(item, f"{path}.{key}")}
    return {f"{path} {'number' if type(value) in (int, float) else type(value).__name__}"}


def sample_call(command, redis, start, folder):
    """A call whose report has findings, and so most of the command's fields."""
    crashes, miscounts = with_fault(redis, "crash"), with_fault(redis, "count-too-high")
    if command == "scan":
        server = start()
        server.ask("PFADD", "app:good", "a")
        server.ask("SET", "app:cut", server.ask("GET", "app:good")[:-1])
        return [server.url, "--from-estimator", "classic", "--show-values"]
    if command == "compare":
        old, new = start(), start()
        for server, keys in ((old, ("same", "lost", "thinned")), (new, ("same", "extra"))):
            for key in keys:
                server.ask("PFADD", key, "a", "b")
        new.ask("PFADD", "thinned", "a")
        return [old.url, new.url]
    if command == "explain":
        (folder / "value").write_text("48594c4c0100000000000000000000807fff")
        return [folder / "value"]
    return {
        "audit": [redis, miscounts, "--fail-fast"],
        "conform": [crashes, "--only", "pfmerge.twice,clients.watch-writes,pfadd.repeats"],
        "fuzz": [crashes, "--only", "merge", "--no-seeds", "--time", 1, "--jobs", 1],
        "replay": [FIRST / "merge.case", crashes],
    }[command]


@pytest.mark.parametrize("command", interface(SECOND)["flags"])
def test_every_flag_is_still_there(command):
    usage = hllcheck(command, "--help").out
    assert promised("flags", command) <= set(re.findall(r"--?[a-z][a-z-]*", usage))


@of_each_release
def test_every_requirement_keeps_its_id_and_level(record):
    now = {one["id"]: one["level"] for one in report_of("conform", "--list")["requirements"]}
    assert interface(record)["requirements"].items() <= now.items()


@pytest.mark.parametrize("command", interface(SECOND)["fields"])
def test_every_json_field_is_still_there(command, redis, start, tmp_path):
    report = report_of(command, *sample_call(command, redis, start, tmp_path), program=RELEASE)
    assert promised("fields", command) <= fields(report)


def test_the_vectors_keep_their_fields():
    now = fields(json.loads(hllcheck("vectors", program=RELEASE).out))
    assert all(set(interface(record)["vectors"]) <= now for record in RECORDS)


@of_each_release
def test_a_report_fits_the_schema(record):
    jsonschema.validate(json.loads((record / "report.json").read_text()), REPORT_SCHEMA)


def test_a_case_replays_as_its_finding(redis):
    case = FIRST / "merge.case"
    report = report_of("replay", case, with_fault(redis, "crash"))
    assert "crash.pfmerge.bad-arguments" in ids(report["findings"])
    assert report_of("replay", case, redis)["status"] == 0


def test_a_case_keeps_its_circumstances(redis):
    case = SECOND / "script.case"
    [finding] = report_of("replay", case, with_fault(redis, "script-merge"))["findings"]
    assert f"# id: {finding['id']}" in case.read_text()
    assert finding["circumstances"] == "script"
    assert report_of("replay", case, redis)["status"] == 0


@of_each_release
@pytest.mark.parametrize(
    ("fault", "accepted"),
    [("reword", {"lenient.error-texts"}), ("crash", {"survival.arguments", "pfmerge.twice"})],
)
def test_a_baseline_covers_what_it_accepted(redis, fault, accepted, record):
    options = ("--only", ",".join(accepted), "--baseline", record / "baseline.txt")
    report = report_of("conform", with_fault(redis, fault), *options, program=RELEASE)
    assert (report["status"], ids(report["known"])) == (0, accepted)


@of_each_release
def test_a_campaign_is_resumed_whole(redis, tmp_path, record):
    out = shutil.copytree(record / "campaign", tmp_path / "campaign")
    inputs = {file.name for file in (out / "corpus/merge").iterdir()}
    options = ("--only", "merge", "--no-seeds", "--time", 0, "--jobs", 1, "--out", out)
    run = hllcheck("fuzz", with_fault(redis, "crash"), *options, program=RELEASE)
    saved = {file.name for file in (record / "campaign/findings").iterdir()}
    assert all(f"Seen: {name.removesuffix('.case')} " in run.err for name in saved)
    # The cases' values have no part in this crash, so all shrink to one.
    assert (run.status, "1 finding of 1 cause" in run.out) == (1, True)
    assert saved <= {file.name for file in (out / "findings").iterdir()}
    assert inputs <= {file.name for file in (out / "corpus/merge").iterdir()}


def test_an_adapter_still_works():
    adapter = "adapter:" + shlex.join([sys.executable, "-S", str(FIRST / "adapter/adapter.py")])
    only = "pfadd.repeats,pfmerge.twice,format.reads-sparse,format.writes-true-cache"
    report = report_of("conform", adapter, "--only", only, program=RELEASE)
    assert set(results(report).values()) == {"passed"}


def test_a_librarys_glue_still_builds_and_passes():
    only = "pfadd.repeats,pfmerge.twice,format.reads-sparse"
    call = ("conform", "library:library.c small_hll.c", "--only", only)
    report = report_of(*call, program=RELEASE, cwd=SECOND / "library")
    assert set(results(report).values()) == {"passed"}


@pytest.mark.usefixtures("_conda")
def test_a_repair_script_still_mends_and_its_originals_raise_no_alarm(start):
    server = start()
    stored = json.loads((SECOND / "repair/stored.json").read_text())
    for key, value in stored.items():
        server.ask("SET", key, bytes.fromhex(value))
    client = installed("redis@8.8.0").with_name("redis-cli")
    with (SECOND / "repair/script.redis").open() as lines:
        subprocess.run([client, "-s", server.path], stdin=lines, check=True)
    assert server.ask("PFCOUNT", "as-hex") == server.ask("PFCOUNT", "wrong-cache") == 3
    keepers = server.ask("KEYS", "hllcheck:original:*")
    kept = dict(server.ask("HMGET", keeper, "key", "value") for keeper in keepers)
    assert {key.decode(): value.hex() for key, value in kept.items()} == stored
    report = report_of("scan", server.url)
    assert (report["status"], report["hll_keys"]) == (0, 2)
