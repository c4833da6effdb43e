"""Campaigns on real code. They are short, so each looks for what is found at once."""

import os
import shutil
import subprocess
import time

import pytest
from support import ADVISORY, RELEASE, ROOT, debian, hllcheck, ids, report_of, script, with_fault

SATURATION = "crash.pfcount.saturated.float-cast-overflow"
BASELINE = ROOT / "corpus/baseline.txt"
PFMERGE = "void pfmergeCommand(client *c) {"


def fuzz(*arguments, program=RELEASE, **options):
    return report_of("fuzz", *arguments, "--jobs", 1, program=program, **options)


def copy_of(tree, folder):
    shutil.copytree(tree, folder, ignore=shutil.ignore_patterns("jemalloc", "tests"))
    return folder / "src/hyperloglog.c"


def edited_tree(folder, old, new):
    """Debian's patched tree, with one edit in its HyperLogLog code."""
    source = copy_of(debian("patched"), folder)
    text = source.read_text()
    assert old in text
    source.write_text(text.replace(old, new, 1))
    return f"source:{folder}"


def with_inputs(folder, name, *inputs):
    """The options of a campaign that only replays these inputs of one fuzz target."""
    (folder / "inputs" / name).mkdir(parents=True)
    for number, text in enumerate(inputs):
        (folder / "inputs" / name / str(number)).write_text(text)
    places = ["--out", folder / "out", "--merge", folder / "inputs"]
    return [*places, "--only", name, "--no-seeds", "--time", 0]


def wait_for_file(campaign, folder, pattern):
    while not list(folder.glob(pattern)):
        assert campaign.poll() is None
        time.sleep(0.05)


def test_the_corpus_covers_a_fixed_tree_and_shows_nothing_new():
    report = fuzz(f"source:{debian('patched')}", "--time", 0, "--baseline", BASELINE)
    assert (report["status"], report["in_process"], report["notes"]) == (0, True, [])
    assert [(one["id"], one["on_real_server"]) for one in report["known"]] == [
        (SATURATION, "occurs")
    ]
    assert report["targets"][0]["advisories"][ADVISORY] == "fixed"
    lines = report["coverage"]["lines"]
    assert lines["covered"] > 0.95 * lines["total"]


@pytest.mark.parametrize("engine", [pytest.param("libfuzzer", marks=pytest.mark.slow), "afl"])
def test_a_wrong_answer_is_found_shrunk_and_kept_through_a_kill(tmp_path, engine):
    tree = edited_tree(
        tmp_path / "tree", "if (max[j] == 0) continue;", "if (max[j] % 7 == 0) continue;"
    )
    out, baseline = tmp_path / "out", tmp_path / "baseline"
    options = [tree, "--only", "merge", "--no-seeds", "--out", out, "--engine", engine]
    with subprocess.Popen([RELEASE, "fuzz", *options, "--time", "300", "--jobs", "1"]) as campaign:
        wait_for_file(campaign, out, "*/**/registers.pfmerge.*.case")
        time.sleep(0.5)
        campaign.kill()

    report = fuzz(*options, "--time", 0, "--write-baseline", baseline)
    found = [one for one in report["findings"] if one["id"].startswith("registers.pfmerge.")]
    assert {one["on_real_server"] for one in found} == {"occurs"}
    assert report["fuzz_targets"][0]["corpus"] > 5
    case = out / "findings" / f"{found[0]['id']}.case"
    assert len(case.read_text().splitlines()) <= 7
    assert found[0]["id"] in ids(report_of("replay", case, tree, program=RELEASE)["findings"])
    assert fuzz(*options, "--time", 0, "--baseline", baseline)["status"] == 0


def test_a_leak_and_a_fault_that_needs_a_script_are_found(tmp_path):
    faults = """
        if (c->argc == 4) zmalloc(100);
        if (c->argc == 3 && (c->flags & CLIENT_SCRIPT)) { addReplyLongLong(c, 7); return; }"""
    tree = edited_tree(tmp_path / "tree", PFMERGE, PFMERGE + faults)
    leaking = [f"PFADD a {number}\nPFMERGE d a b\n" for number in range(50)]
    scripted = 'PFADD a x\nEVAL "return redis.pcall(unpack(ARGV))" 0 PFMERGE d a\n'
    report = fuzz(tree, *with_inputs(tmp_path, "merge", *leaking, scripted))
    found = {one["id"].split(".")[1]: one for one in report["findings"]}
    assert (set(found), report["notes"]) == ({"pfmerge", "eval"}, [])
    leak = found["pfmerge"]["id"]
    assert leak.endswith(".memory-leak")
    case = tmp_path / f"out/findings/{leak}.case"
    assert leak in ids(report_of("replay", case, tree, program=RELEASE)["findings"])


def test_a_tree_that_loses_a_fix_is_judged_as_before(tmp_path):
    options = ["--only", "sparse", "--no-seeds", "--time", 0, "--out", tmp_path / "out"]
    assert fuzz(f"source:{debian('patched')}", *options)["status"] == 0
    unfixed = (debian("upstream") / "src/hyperloglog.c").read_text()
    copy_of(debian("patched"), tmp_path / "tree").write_text(unfixed)
    tree = f"source:{tmp_path / 'tree'}"

    report = fuzz(tree, *options)
    assert report["profile_changes"] == [{"target": tree, "from": "ertl-2025", "to": "ertl-2019"}]
    assert report["targets"][0]["profile"] == "ertl-2025"
    assert any(name.endswith(".surplus-val.acceptance") for name in ids(report["findings"]))

    report = fuzz(tree, *options, "--profile", "ertl-2019")
    assert "profile_changes" not in report
    assert {one["advisory"] for one in report["findings"]} == {ADVISORY}


def test_a_failed_build_shows_the_first_error(tmp_path):
    tree = edited_tree(tmp_path / "tree", PFMERGE, PFMERGE + " first_typo;\n" + "later;\n" * 15)
    run = hllcheck("fuzz", tree, program=RELEASE)
    assert run.status == 3
    assert "hyperloglog.c:" in run.err
    assert "undeclared identifier 'first_typo'" in run.err


def test_the_compiler_is_the_one_that_cc_names(tmp_path):
    compiler = script(tmp_path / "cc", "echo 'error: this is my compiler' >&2; exit 1")
    run = hllcheck("fuzz", f"source:{debian('patched')}", program=RELEASE, env={"CC": compiler})
    assert run.status == 3
    assert "this is my compiler" in run.err


def test_crashes_only_judges_nothing_on_a_live_target(redis):
    options = [with_fault(redis, "count-too-high"), "--only", "dense", "--time", 0]
    assert {one["kind"] for one in fuzz(*options)["findings"]} == {"estimate"}
    report = fuzz(*options, "--crashes-only")
    assert (report["status"], report["counts"]["compared"]) == (0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_a_few_inputs_in_each_circumstance_leave_no_gap_on_a_sound_server(redis, seed):
    report = fuzz(redis, "--no-seeds", "--time", 0, "--seed", seed)
    assert (report["status"], report["gaps"]) == (0, [])
    assert report["counts"]["run_in_circumstances"] > 0


@pytest.mark.slow
def test_a_wrong_count_that_never_comes_on_a_fresh_server_is_a_finding(tmp_path):
    line = "addReplyLongLong(c,card);"
    tree = edited_tree(
        tmp_path / "tree", line, "{ static int n; addReplyLongLong(c,card + (++n % 500 == 0)); }"
    )
    report = fuzz(tree, "--only", "sparse", "--no-seeds", "--time", 3)
    assert ("estimate", False) in {(one["kind"], one["confirmed"]) for one in report["findings"]}


@pytest.mark.slow
def test_a_campaign_goes_on_after_a_memory_error(tmp_path):
    line = "int hllSparseToDense(robj *o) {"
    edited_tree(tmp_path / "tree", line, line + " ((char *)o->ptr)[sdsalloc(o->ptr) + 1] = 0;")
    tarball = shutil.make_archive(tmp_path / "tree", "tar", tmp_path, "tree")
    report = fuzz(f"source:{tarball}", "--only", "dense", "--no-seeds", "--time", 6)
    crashes = [one for one in report["findings"] if one["severity"] == "critical"]
    assert crashes
    assert all("heap-buffer-overflow" in one["log"] for one in crashes)
    assert report["counts"]["skipped"] > 0
    assert not list((tmp_path / "tree").glob("**/*.o"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "origin",
    ["redis bullseye", "redis trixie", "redis experimental", "valkey trixie", "valkey sid"],
)
def test_other_trees_are_fuzzed_in_process(origin):
    tree = f"source:{debian('upstream', *origin.split())}"
    report = fuzz(tree, "--only", "add,merge,commands", "--time", 3)
    assert (report["in_process"], report["gaps"]) == (True, [])
    assert report["coverage"]["lines"]["covered"] > 0.7 * report["coverage"]["lines"]["total"]
    assert {one["kind"] for one in report["findings"]} <= {"crash", "protocol"}


@pytest.mark.slow
def test_a_fault_that_needs_memory_tracking_is_found_and_says_so(tmp_path):
    source = copy_of(debian("upstream", "redis", "experimental"), tmp_path / "tree")
    fault = " if (server.memory_tracking_enabled) { addReplyLongLong(c, 7); return; }"
    source.write_text(source.read_text().replace(PFMERGE, PFMERGE + fault))
    report = fuzz(f"source:{tmp_path / 'tree'}", "--only", "merge", "--no-seeds", "--time", 9)
    wrong = [one for one in report["findings"] if one["kind"] == "reply"]
    assert {(one["command"], one["circumstances"], one["on_real_server"]) for one in wrong} == {
        ("PFMERGE", "memory-tracking", "occurs")
    }


@pytest.mark.slow
def test_the_script_of_clusterfuzzlite_builds_targets_that_run_alone(tmp_path):
    (tmp_path / "hllcheck").symlink_to(ROOT)
    copy_of(debian("upstream", "valkey", "sid"), tmp_path / "tree")
    out = tmp_path / "out"
    out.mkdir()
    flags = "-O1 -fno-omit-frame-pointer -gline-tables-only -fsanitize=address,fuzzer-no-link"
    newest = next(number for number in range(40, 0, -1) if shutil.which(f"clang-{number}"))
    variables = {"CC": f"clang-{newest}", "CXX": f"clang++-{newest}"}
    variables |= {"CFLAGS": flags, "CXXFLAGS": flags}
    variables |= {"SRC": tmp_path, "WORK": tmp_path / "work", "OUT": out}
    variables |= {"LIB_FUZZING_ENGINE": "-fsanitize=fuzzer"}
    subprocess.run([ROOT / ".clusterfuzzlite/build.sh"], env=os.environ | variables, check=True)

    def run(name, *arguments, **changes):
        command = [out / name, "-max_len=131072", *arguments]
        env = os.environ | {"ASAN_OPTIONS": "detect_leaks=0", **changes}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert {"sparse", "registers", "case-text"} <= {one.stem for one in out.glob("*.options")}
    for name in ("sparse", "dense", "case-text"):
        done = run(name, "-runs=300", "-seed=1")
        assert (done.returncode, "NEW" in done.stderr) == (0, True), done.stderr
    for name in ("add", "commands"):
        done = run(name, "-runs=60000", "-seed=1")
        assert done.returncode == 0, done.stderr
    assert run(
        "commands", "-runs=600000", "-seed=1", HLLCHECK_KNOWN="", HLLCHECK_LEAST_LIMIT="0"
    ).returncode
    assert run("sparse", "-runs=3000", "-seed=1", HLLCHECK_PROFILE="classic").returncode != 0


@pytest.mark.slow
def test_live_servers_are_fuzzed_and_the_one_at_fault_is_named(redis):
    faulty = with_fault(redis, "count-too-high")
    report = report_of("fuzz", redis, faulty, "--only", "dense", "--time", 3, "--jobs", 1)
    shown = faulty.replace("count-too-high", "***")
    assert {(one["kind"], *one["targets"]) for one in report["findings"]} == {("estimate", shown)}


@pytest.mark.slow
def test_a_hang_in_the_fuzzers_own_process_is_a_finding(tmp_path):
    tree = edited_tree(tmp_path / "tree", PFMERGE, PFMERGE + " while (c->argc == 7) sleep(1);")
    places = with_inputs(tmp_path, "merge", "PFMERGE d a b c e f\n")
    report = fuzz(tree, *places, "--timeout", 0.5, "--fail-fast")
    assert ids(report["findings"]) == {"hang.pfmerge.missing-key"}


def test_a_server_that_always_hangs_is_one_finding(redis):
    report = fuzz(with_fault(redis, "silent-always"), "--time", 1000, "--timeout", 0.5)
    assert ids(report["findings"]) == {"hang.pfadd.missing-key"}


@pytest.mark.slow
def test_corpora_are_merged_and_minimised(tmp_path):
    other = tmp_path / "other/case-text"
    other.mkdir(parents=True)
    for number in range(100, 200):
        (other / str(number)).write_text(f"PFADD k {number}\n")
    options = ("--only", "case-text", "--no-seeds", "--time", 0, "--out", tmp_path / "out")
    assert fuzz(*options, "--merge", other.parent)["fuzz_targets"][0]["corpus"] == 101
    assert fuzz(*options, "--minimise")["fuzz_targets"][0]["corpus"] < 5


@pytest.mark.slow
def test_our_own_readers_survive_a_short_campaign():
    report = fuzz("--only", "case-text,explain-input,baseline-text", "--time", 3)
    assert report["status"] == 0
    assert all(target["inputs"] > 100 for target in report["fuzz_targets"])


@pytest.mark.parametrize(
    ("options", "advice"),
    [([], "the packages are clang, "), (["--engine", "afl"], "install the package afl++")],
)
def test_a_missing_tool_is_named(tmp_path, redis, options, advice):
    run = hllcheck("fuzz", redis, *options, env={"PATH": tmp_path, "CC": ""})
    assert run.status == 3
    assert advice in run.err


def test_wrong_folders_and_names_are_refused(tmp_path):
    (tmp_path / "corpus").mkdir()
    for arguments, message in [
        (
            [f"source:{tmp_path}"],
            "is not a Redis or Valkey source tree: it has no src/hyperloglog.c",
        ),
        ([f"source:{__file__}"], "cannot unpack"),
        (["x", "--out", tmp_path], "is not a campaign folder"),
        (["x", "--only", "spars"], "The fuzz targets are sparse, "),
        ([], "fuzz needs a target"),
    ]:
        run = hllcheck("fuzz", *arguments)
        assert run.status == 2
        assert message in run.err
