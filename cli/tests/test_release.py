"""What was released keeps working. release-1/ was written by that release, and never changes."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest
from support import RELEASE, REPORT_SCHEMA, hllcheck, ids, report_of, results, with_fault

RECORD = Path(__file__).with_name("release-1")
INTERFACE = json.loads((RECORD / "interface.json").read_text())
# Their keys are data, not fields.
FREE_FORM = {"prefixes", "encodings"}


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
    if command == "explain":
        (folder / "value").write_text("48594c4c0100000000000000000000807fff")
        return [folder / "value"]
    return {
        "audit": [redis, miscounts, "--fail-fast"],
        "conform": [crashes, "--only", "pfmerge.twice,clients.watch-writes,pfadd.repeats"],
        "fuzz": [crashes, "--only", "merge", "--no-seeds", "--time", 1, "--jobs", 1],
        "replay": [RECORD / "merge.case", crashes],
    }[command]


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_flag_is_still_there(command):
    usage = hllcheck(command, "--help").out
    assert set(INTERFACE["flags"][command]) <= set(re.findall(r"--?[a-z][a-z-]*", usage))


def test_every_requirement_keeps_its_id_and_level():
    now = {one["id"]: one["level"] for one in report_of("conform", "--list")["requirements"]}
    assert INTERFACE["requirements"].items() <= now.items()


@pytest.mark.parametrize("command", INTERFACE["fields"])
def test_every_json_field_is_still_there(command, redis, start, tmp_path):
    report = report_of(command, *sample_call(command, redis, start, tmp_path), program=RELEASE)
    assert set(INTERFACE["fields"][command]) <= fields(report)


def test_the_vectors_keep_their_fields():
    assert set(INTERFACE["vectors"]) <= fields(json.loads(hllcheck("vectors", program=RELEASE).out))


def test_a_report_fits_the_schema():
    jsonschema.validate(json.loads((RECORD / "report.json").read_text()), REPORT_SCHEMA)


def test_a_case_replays_as_its_finding(redis):
    case = RECORD / "merge.case"
    report = report_of("replay", case, with_fault(redis, "crash"))
    assert "crash.pfmerge.bad-arguments" in ids(report["findings"])
    assert report_of("replay", case, redis)["status"] == 0


@pytest.mark.parametrize(
    ("fault", "accepted"),
    [("reword", {"lenient.error-texts"}), ("crash", {"survival.arguments", "pfmerge.twice"})],
)
def test_a_baseline_covers_what_it_accepted(redis, fault, accepted):
    options = ("--only", ",".join(accepted), "--baseline", RECORD / "baseline.txt")
    report = report_of("conform", with_fault(redis, fault), *options, program=RELEASE)
    assert (report["status"], ids(report["known"])) == (0, accepted)


def test_a_campaign_is_resumed_whole(redis, tmp_path):
    out = shutil.copytree(RECORD / "campaign", tmp_path / "campaign")
    inputs = {file.name for file in (out / "corpus/merge").iterdir()}
    options = ("--only", "merge", "--no-seeds", "--time", 0, "--jobs", 1, "--out", out)
    report = report_of("fuzz", with_fault(redis, "crash"), *options, program=RELEASE)
    assert {file.stem for file in (RECORD / "campaign/findings").iterdir()} <= ids(
        report["findings"]
    )
    assert inputs <= {file.name for file in (out / "corpus/merge").iterdir()}


def test_an_adapter_still_works():
    adapter = "adapter:" + shlex.join([sys.executable, "-S", str(RECORD / "adapter/adapter.py")])
    only = "pfadd.repeats,pfmerge.twice,format.reads-sparse,format.writes-true-cache"
    report = report_of("conform", adapter, "--only", only, program=RELEASE)
    assert set(results(report).values()) == {"passed"}
