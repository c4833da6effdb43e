"""Campaigns on real code. They are short, so each looks for what is found at once."""

import shutil
import subprocess
import time

import pytest
from support import ADVISORY, RELEASE, ROOT, debian, hllcheck, ids, report_of, with_fault

SATURATION = "crash.pfcount.saturated.float-cast-overflow"
BASELINE = ROOT / "corpus/baseline.txt"


def fuzz(*arguments, program=RELEASE):
    return report_of("fuzz", *arguments, "--jobs", 1, program=program)


def edited_tree(folder, old, new):
    """Debian's patched tree, with one edit in its HyperLogLog code."""
    shutil.copytree(debian("patched"), folder, ignore=shutil.ignore_patterns("jemalloc", "tests"))
    source = folder / "src/hyperloglog.c"
    text = source.read_text()
    assert old in text
    source.write_text(text.replace(old, new, 1))
    return f"source:{folder}"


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


@pytest.mark.parametrize("engine", ["libfuzzer", pytest.param("afl", marks=pytest.mark.slow)])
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


@pytest.mark.slow
def test_a_campaign_goes_on_after_a_memory_error(tmp_path):
    line = "int hllSparseToDense(robj *o) {"
    tree = edited_tree(
        tmp_path / "tree", line, line + " ((char *)o->ptr)[sdsalloc(o->ptr) + 1] = 0;"
    )
    report = fuzz(tree, "--only", "dense", "--no-seeds", "--time", 6)
    crashes = [one for one in report["findings"] if one["severity"] == "critical"]
    assert crashes
    assert all("heap-buffer-overflow" in one["log"] for one in crashes)
    assert report["counts"]["skipped"] > 0


@pytest.mark.slow
def test_a_tree_that_the_stand_ins_do_not_fit_is_fuzzed_whole(tmp_path):
    line = "void pfaddCommand(client *c) {"
    tree = edited_tree(tmp_path / "tree", line, line + " getExpire(c->db, c->argv[1]);")
    tarball = shutil.make_archive(tmp_path / "tree", "tar", tmp_path, "tree")
    report = fuzz(f"source:{tarball}", "--only", "add", "--no-seeds", "--time", 1)
    assert not report["in_process"]
    assert "there is none for getExpire" in report["notes"][0]
    assert report["counts"]["compared"] > 0
    assert not list((tmp_path / "tree").glob("**/*.o")), tree


@pytest.mark.slow
def test_live_servers_are_fuzzed_and_the_one_at_fault_is_named(redis):
    faulty = with_fault(redis, "count-too-high")
    report = report_of("fuzz", redis, faulty, "--only", "dense", "--time", 3, "--jobs", 1)
    assert {(one["kind"], *one["targets"]) for one in report["findings"]} == {("estimate", faulty)}


@pytest.mark.slow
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
    ("missing", "options", "advice"),
    [("clang", [], "apt-get install clang"), ("afl", ["--engine", "afl"], "apt-get install afl++")],
)
def test_a_missing_tool_is_named(tmp_path, redis, missing, options, advice):
    if missing == "afl":
        (tmp_path / "clang++").symlink_to(shutil.which("clang++"))
    run = hllcheck("fuzz", redis, *options, env={"PATH": tmp_path})
    assert run.status == 3
    assert advice in run.err


def test_wrong_folders_and_names_are_refused(tmp_path):
    (tmp_path / "corpus").mkdir()
    for arguments, message in [
        ([f"source:{tmp_path}"], "is no Redis or Valkey tree: it has no src/hyperloglog.c"),
        ([f"source:{__file__}"], "cannot unpack"),
        (["x", "--out", tmp_path], "is no campaign's"),
        (["x", "--only", "spars"], "there are sparse, "),
        ([], "fuzz needs a target"),
    ]:
        run = hllcheck("fuzz", *arguments)
        assert run.status == 2
        assert message in run.err
