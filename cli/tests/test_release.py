"""What was released keeps working. A release wrote each release-N/, which never changes."""

import json
import os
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
from test_generic import LOSES_A_REGISTER

RECORDS = [Path(__file__).with_name(f"release-{number}") for number in (1, 2, 3)]
FIRST, SECOND, THIRD = RECORDS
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


def as_in_third(command, redis, folder, fault, *options):
    """The report of a command on the target that the third release's files name."""
    shutil.copy(Path(__file__).with_name("faulty_server.py"), folder)
    shutil.copy(redis, folder / "redis-server")
    words = "env DB_PWD=hunter2 API_TOKEN=t0ken python3 -S faulty_server.py ./redis-server {socket}"
    # A version manager's python3 is a script that takes a tenth of a second at each start.
    env = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    target = f"cmd:{words} {fault}"
    return report_of(command, target, *options, program=RELEASE, cwd=folder, env=env)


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


@pytest.mark.parametrize("command", interface(THIRD)["flags"])
def test_every_flag_is_still_there(command):
    usage = hllcheck(command, "--help").out
    assert promised("flags", command) <= set(re.findall(r"--?[a-z][a-z-]*", usage))


@of_each_release
def test_every_requirement_keeps_its_id_and_level(record):
    now = {one["id"]: one["level"] for one in report_of("conform", "--list")["requirements"]}
    assert interface(record)["requirements"].items() <= now.items()


def test_every_generic_requirement_keeps_its_id_and_level():
    listed = report_of("conform", "--list", "--profile", "generic")["requirements"]
    now = {one["id"]: one["level"] for one in listed}
    assert interface(THIRD)["generic_requirements"].items() <= now.items()


@pytest.mark.parametrize("command", interface(THIRD)["fields"])
def test_every_json_field_is_still_there(command, redis, start, tmp_path):
    report = report_of(command, *sample_call(command, redis, start, tmp_path), program=RELEASE)
    found = fields(report)
    if command == "fuzz":  # whether the sample has a gap depends on the machine's speed
        found |= fields(report_of("fuzz", "cmd:false {port}", program=RELEASE))
    assert promised("fields", command) - found == set()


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
def test_a_baseline_covers_what_it_accepted(redis, tmp_path, fault, accepted, record):
    options = ("--only", ",".join(accepted), "--baseline", record / "baseline.txt")
    report = as_in_third("conform", redis, tmp_path, fault, *options)
    assert (report["status"], ids(report["known"])) == (0, accepted)


def test_a_baseline_covers_no_other_command(redis, tmp_path):
    options = ("--only", "pfmerge.twice", "--baseline", THIRD / "baseline.txt")
    report = as_in_third("conform", redis, tmp_path, "crash-mid-reply", *options)
    assert (report["status"], report["known"]) == (1, [])


def test_a_campaign_still_knows_the_profile_of_its_target(redis, tmp_path):
    out = shutil.copytree(THIRD / "campaign", tmp_path / "campaign")
    profiles = out / "profiles"
    profiles.write_text(profiles.read_text().replace("ertl-2025", "ertl-2019"))
    options = ("--only", "merge", "--no-seeds", "--time", 0, "--jobs", 1, "--out", out)
    as_in_third("fuzz", redis, tmp_path, "crash", *options)
    assert len(profiles.read_text().splitlines()) == 1


@of_each_release
def test_a_campaign_is_resumed_whole(redis, tmp_path, record):
    out = shutil.copytree(record / "campaign", tmp_path / "campaign")
    inputs = {file.name for file in (out / "corpus/merge").iterdir()}
    options = ("--only", "merge", "--no-seeds", "--time", 0, "--jobs", 1, "--out", out)
    run = hllcheck("fuzz", with_fault(redis, "crash"), *options, "--json", "-", program=RELEASE)
    saved = {file.name for file in (record / "campaign/findings").iterdir()}
    assert all(f"Possible bug: {name.removesuffix('.case')} " in run.err for name in saved)
    # The cases' values have no part in this crash, so all shrink to one.
    (finding,) = run.report["findings"]
    assert (run.status, finding["id"]) == (1, "crash.pfmerge.missing-key")
    assert finding["occurrences"] >= len(saved)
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


def test_glue_with_a_hello_still_builds_and_a_generic_case_replays(tmp_path):
    def replay(folder):
        call = ("replay", THIRD / "generic.case", "library:glue.c own_hll.c")
        return report_of(*call, program=RELEASE, cwd=folder)

    sound = replay(THIRD / "library")
    assert (sound["status"], sound["targets"][0]["version"]) == (0, "own_hll")
    faulty = shutil.copytree(THIRD / "library", tmp_path / "faulty")
    name, old, new = LOSES_A_REGISTER
    (faulty / name).write_text((faulty / name).read_text().replace(old, new))
    assert "law.merge-keeps-all" in ids(replay(faulty)["findings"])


@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize("record", [SECOND, THIRD], ids=lambda record: record.name)
def test_a_repair_script_still_mends_and_its_originals_raise_no_alarm(start, record):
    server = start()
    stored = json.loads((record / "repair/stored.json").read_text())
    for key, value in stored.items():
        server.ask("SET", key, bytes.fromhex(value))
    client = installed("redis@8.8.0").with_name("redis-cli")
    with (record / "repair/script.redis").open() as lines:
        subprocess.run([client, "-s", server.path], stdin=lines, check=True)
    assert server.ask("PFCOUNT", "as-hex") == server.ask("PFCOUNT", "wrong-cache") == 3
    keepers = server.ask("KEYS", "hllcheck:original:*")
    kept = {}
    for keeper in keepers:
        key, value, header = server.ask("HMGET", keeper, "key", "value", "header")
        is_whole = server.ask("HEXISTS", keeper, "value")
        kept[key.decode()] = (value if is_whole else header + server.ask("GET", key)[16:]).hex()
    assert kept == stored
    report = report_of("scan", server.url)
    assert (report["status"], report["hll_keys"]) == (0, 2)
