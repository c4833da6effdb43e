"""The library: target, on the example in C and on copies of it with faults."""

import json
import shutil
import subprocess
import sys

import pytest
from support import RELEASE, ROOT, hllcheck, ids, report_of, results

EXAMPLES = ROOT / "examples"
TARGET = "library:library.c small_hll.c"
COUNTING = "  int holding[64] = {0};"


def example(folder, *edits):
    """Copies the example into a folder, with each (file, old, new) applied."""
    for name in ("library.c", "small_hll.c", "small_hll.h"):
        shutil.copy(EXAMPLES / name, folder)
    for name, old, new in edits:
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new, 1))


def run(folder, command, *arguments):
    return report_of(command, *arguments, program=RELEASE, cwd=folder)


def fuzz(folder, *arguments, target=TARGET):
    return run(folder, "fuzz", target, "--jobs", 1, *arguments)


def test_a_sound_library_is_held_only_to_what_it_claims():
    """It stores other bytes than Redis, ignores cached counts, and refuses damage sooner."""
    report = fuzz(EXAMPLES, "--time", 0)
    assert (report["status"], report["in_process"], report["notes"]) == (0, True, [])
    assert report["targets"][0]["profile"] == "ertl-2025"
    assert report["counts"]["compared"] > 300
    files = {one["name"]: one["lines"] for one in report["coverage"]["files"]}
    assert files["small_hll.c"]["covered"] > 0.9 * files["small_hll.c"]["total"]

    checks = results(run(EXAMPLES, "conform", "library:*.c", "--only", "pfadd,pfmerge,format"))
    assert set(checks.values()) == {"passed", "not supported"}
    assert checks["format.reads-sparse"] == "passed"


def test_an_adapter_is_held_only_to_what_it_claims():
    adapter = f"adapter:{sys.executable} adapter.py"
    report = fuzz(EXAMPLES, "--only", "sparse,commands", "--time", 0, target=adapter)
    assert (report["status"], report["findings"]) == (0, [])
    assert report["counts"]["compared"] > 30


def test_a_crash_names_its_line_and_decides_no_profile(tmp_path):
    example(tmp_path, ("small_hll.c", "if (run > SMALL_HLL_REGISTERS - index) {", "if (0) {"))
    lines = (tmp_path / "small_hll.c").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "memset" in text)
    report = fuzz(tmp_path, "--only", "sparse", "--time", 0, "--out", "out")
    assert report["targets"][0]["profile"] == "ertl-2025"
    assert {one["kind"] for one in report["findings"]} == {"crash"}
    crash = report["findings"][0]
    assert f"small_hll.c:{line}" in crash["log"]
    replayed = run(tmp_path, "replay", f"out/findings/{crash['id']}.case", TARGET)
    assert crash["id"] in ids(replayed["findings"])


def test_a_wrong_union_and_accepted_damage_are_findings(tmp_path):
    example(
        tmp_path,
        ("library.c", "size_t i = 0; i < count", "size_t i = count > 1; i < count"),
        ("small_hll.c", "return index == SMALL_HLL_REGISTERS;", "return true;"),
    )
    (tmp_path / "inputs/merge").mkdir(parents=True)
    (tmp_path / "inputs/merge/two").write_text("PFADD a x\nPFADD b y\nPFMERGE d a b\n")
    options = ["--only", "sparse,merge", "--time", 0, "--merge", "inputs", "--out", "out"]
    found = ids(fuzz(tmp_path, *options)["findings"])
    assert any(name.startswith("registers.pfmerge.") for name in found)
    assert any(name.endswith(".short-body.acceptance") for name in found)


def test_cpp_glue_with_four_functions_links_an_archive_and_sees_edits(tmp_path):
    example(tmp_path)
    (tmp_path / "bias.h").write_text("#define BIAS 0\n")
    (tmp_path / "my glue.cpp").write_text("""
        #include <hllcheck/library.h>
        #include "bias.h"
        extern "C" {
        #include "small_hll.h"
        }
        void* hllcheck_new() { return new small_hll{}; }
        void hllcheck_free(void* one) { delete static_cast<small_hll*>(one); }
        int hllcheck_add(void* one, const unsigned char* element, size_t size) {
          return small_hll_add(static_cast<small_hll*>(one), element, size);
        }
        int64_t hllcheck_count(void* one) {
          return small_hll_count(static_cast<small_hll*>(one)) + BIAS;
        }""")
    subprocess.run(["clang", "-O2", "-c", "small_hll.c"], cwd=tmp_path, check=True)
    subprocess.run(["ar", "rc", "libsmall.a", "small_hll.o"], cwd=tmp_path, check=True)
    target = "library:'my glue.cpp' -std=c++17 -L . -lsmall"
    report = fuzz(tmp_path, "--only", "dense", "--time", 0, target=target)
    assert (report["status"], report["counts"]["compared"] > 0) == (0, True)

    (tmp_path / "bias.h").write_text("#define BIAS 1\n")
    (tmp_path / "one.case").write_text("PFADD k a\nPFCOUNT k\n")
    assert run(tmp_path, "replay", "one.case", target)["findings"][0]["kind"] == "estimate"


@pytest.mark.slow
def test_a_fault_behind_four_comparisons_is_found(tmp_path):
    fault = """
        const uint8_t* r = hll->registers;
        if (r[100] == 7 && r[101] == 40 && r[9999] == 21 && r[16000] == 3) return 1;"""
    example(tmp_path, ("small_hll.c", COUNTING, COUNTING + fault))
    report = fuzz(tmp_path, "--only", "registers", "--no-seeds", "--time", 40)
    assert {one["kind"] for one in report["findings"]} == {"estimate"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "the library: target lists no files"),
        ("librray.c", 2, "librray.c, but there is no such file"),
        ("library.c -o x", 2, "the flag -o is not allowed"),
        (".", 2, "lists ., which is a folder"),
        ("small_hll.c", 3, "undefined reference to `hllcheck_"),
        ("library.c small_hll.c -Dcalloc=", 3, "error: "),
    ],
)
def test_a_wrong_call_is_explained(arguments, status, message):
    done = hllcheck("conform", f"library:{arguments}", program=RELEASE, cwd=EXAMPLES)
    assert done.status == status
    assert message in done.err


def test_a_failed_link_names_all_that_is_missing():
    done = hllcheck("conform", "library:small_hll.c", program=RELEASE, cwd=EXAMPLES)
    assert [done.err.count(f"hllcheck_{name}'") for name in ("new", "free", "add", "count")] == [
        1
    ] * 4


def with_hello(folder, hello, *edits):
    function = f"const char* hllcheck_hello(void) {{ return {json.dumps(hello)}; }}\n"
    example(folder, ("library.c", "void* hllcheck_new", function + "void* hllcheck_new"), *edits)


def test_a_hello_names_the_library_and_says_what_its_functions_cannot(tmp_path):
    silent = ("library.c", "add(sketch, element, size);", "add(sketch, element, size) * 0;")
    with_hello(tmp_path, '{"name": "mine 1.0",\n "supports": ["identical"]}', silent)
    report = run(tmp_path, "conform", TARGET, "--only", "commands,sparse.new-key")
    assert report["targets"][0]["version"] == "mine 1.0"
    assert ids(report["findings"]) == {"sparse.new-key"}
    assert fuzz(tmp_path, "--only", "dense", "--time", 0)["findings"][0]["kind"] == "bytes"


@pytest.mark.parametrize(
    ("hello", "message"),
    [
        ("mine 1.0", "must be a JSON object"),
        ('{"supports": ["histroy"]}', 'unknown feature "histroy"'),
        ('{"supports": ["count_union"]}', "does not define hllcheck_count_union"),
    ],
)
def test_a_wrong_hello_is_explained(tmp_path, hello, message):
    with_hello(tmp_path, hello)
    done = hllcheck("conform", TARGET, program=RELEASE, cwd=tmp_path)
    assert (done.status, message in done.err) == (3, True)
