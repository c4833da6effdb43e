"""A change against its base or a baseline: on the example library, which is quick, and on trees."""

import json
import os
import shutil
import subprocess

import pytest
from support import RELEASE, ROOT, debian, ids, report_of
from test_fuzz import PFMERGE, copy_of, edited_tree, fuzz, with_inputs

MERGING = "    if (other->registers[i] > into->registers[i]) {"
ADDING = "  *place = (uint8_t)rank;"
COUNTING = "  int holding[64] = {0};"
OLD_ASSERTION = (ADDING, "  assert(rank != 40);\n" + ADDING)
NEW_OVERFLOW = (
    ADDING,
    "  if (rank == 41) hll->registers[SMALL_HLL_REGISTERS + size] = 0;\n" + ADDING,
)
MERGE_INPUT = "PFADD a element(16383,3) x y\nPFADD b z\nPFCOUNT b\nPFMERGE d a b\n"
PASSING_INPUTS = ["PFADD a x\nPFCOUNT a\n", "PFADD a y\nPFMERGE d a\nPFCOUNT d\n"]


class Library:
    """A copy of the example in a repository, with each (old, new) applied to small_hll.c."""

    def __init__(self, folder, *edits):
        (folder.parent / ".git").mkdir(exist_ok=True)
        folder.mkdir()
        for name in ("library.c", "small_hll.h"):
            shutil.copy(ROOT / "examples" / name, folder)
        self.code = "#include <assert.h>\n" + (ROOT / "examples/small_hll.c").read_text()
        for old, new in edits:
            assert old in self.code
            self.code = self.code.replace(old, new, 1)
        (folder / "small_hll.c").write_text(self.code)
        self.folder = folder
        self.file = f"{folder.name}/small_hll.c"
        self.target = f"library:{folder.name}/*.c"

    def line_of(self, text):
        return self.code[: self.code.index(text)].count("\n") + 1

    def replay(self, inputs, *options):
        """The report of a campaign on just these inputs. Its SARIF results are kept."""
        sarif = self.folder / "sarif"
        places = with_inputs(self.folder, "commands", *inputs)
        report = fuzz(self.target, *places, "--sarif", sarif, *options, cwd=self.folder.parent)
        self.run = json.loads(sarif.read_text())["runs"][0]
        return report

    def first_place(self):
        place = self.run["results"][0]["locations"][0]["physicalLocation"]
        return place["artifactLocation"]["uri"], place["region"]["startLine"]


def adding(*ranks):
    return [f"PFADD a element(7,{rank})\n" for rank in ranks] + PASSING_INPUTS


def test_inputs_before_and_after_a_crash_count_for_coverage(tmp_path):
    marks = "".join(f"  if (rank == {rank})\n    size += {rank};\n" for rank in range(30, 39))
    library = Library(tmp_path / "library", OLD_ASSERTION, (ADDING, marks + ADDING))
    # The fuzzer stops at the first crash, so the others happen where coverage is measured.
    crashing = [f"PFADD a element({index},40)\n" for index in range(6)]
    report = library.replay(adding(*range(30, 38)) + crashing, "--fail-fast")
    (file,) = [one for one in report["coverage"]["files"] if one["name"] == library.file]
    missed = [
        n for n in range(30, 39) if library.line_of(f"size += {n};") in file["lines"]["missed"]
    ]
    assert (report["status"], missed) == (1, [38])


def test_a_baseline_knows_a_crash_by_its_stack_and_hides_no_other(tmp_path):
    known = tmp_path / "known"
    base = Library(tmp_path / "base", OLD_ASSERTION)
    (old,) = base.replay(adding(40), "--write-baseline", known)["findings"]
    assert old["crash_state"] == ["assertion 'rank != 40'", "small_hll_add", "hllcheck_add"]
    assert base.first_place() == (base.file, base.line_of("assert(rank"))
    known.write_text(known.read_text().replace(base.target, "*"))

    moved = Library(tmp_path / "moved", OLD_ASSERTION, ("enum {", "\n\n\nenum {"))
    report = moved.replay(
        ["PFADD a element(1,35)\nPFADD a element(9,40)\n", *adding()], "--baseline", known
    )
    assert report["status"] == 0
    assert ids(report["known"]) - {old["id"]}

    broken = Library(tmp_path / "broken", OLD_ASSERTION, NEW_OVERFLOW)
    (new,) = broken.replay(adding(40, 41), "--baseline", known)["findings"]
    assert (new["id"], new["crash_state"][0]) == (old["id"], "heap-buffer-overflow")
    assert broken.first_place() == (broken.file, broken.line_of("rank == 41"))
    assert "automationDetails" not in broken.run


def test_only_what_the_base_does_not_do_counts(tmp_path):
    base = Library(tmp_path / "base", OLD_ASSERTION)
    wider = Library(
        tmp_path / "wider",
        OLD_ASSERTION,
        ("  assert(", "  rank -= rank == 41;\n  assert("),
        ("const int rank", "int rank"),
    )
    report = wider.replay(adding(40, 41), "--base", base.target)
    assert [one["on_base"] for one in report["known"]] == [True]
    assert [one["case"].splitlines()[-1] for one in report["findings"]] == ["PFADD a element(7,41)"]


def test_a_wrong_answer_is_shrunk_and_the_changed_line_suspected_first(tmp_path):
    base = Library(tmp_path / "base")
    mistake = (MERGING, MERGING.replace("if (", "if (i != 16383 && "))
    harmless = [("double total = share;", "double total = 0 + share;"), ("/* Four", "/* The four")]
    change = Library(tmp_path / "change", mistake, *harmless)
    report = change.replay([MERGE_INPUT, *PASSING_INPUTS], "--base", base.target, "--fail-fast")
    (finding,) = report["findings"]
    steps = [line for line in finding["case"].splitlines() if line.startswith("PF")]
    assert steps == ["PFADD a element(16383,1)", "PFMERGE d a"]
    line = change.line_of("i != 16383")
    assert change.first_place() == (change.file, line)
    assert finding["suspicion"].startswith(f"{change.file}:{line}")
    (changed,) = report["changed_lines"]
    assert changed["ran"] == [change.line_of("0 + share"), line]


def test_without_a_base_the_line_that_only_failing_cases_run_is_suspected(tmp_path):
    change = Library(
        tmp_path / "change",
        (
            MERGING,
            "    if (i == 16383 && other->registers[i]) {\n      continue;\n    }\n" + MERGING,
        ),
    )
    assert change.replay([MERGE_INPUT, *PASSING_INPUTS])["status"] == 1
    assert change.first_place() == (change.file, change.line_of("continue;"))


def test_more_work_is_a_finding_and_its_count_is_the_same_each_time(tmp_path):
    base = Library(tmp_path / "base")
    slow = "  for (volatile size_t i = 0; i < size * size / 50; ++i) {}\n"
    reports = [
        Library(tmp_path / name, ("  const uint64_t hash", slow + "  const uint64_t hash")).replay(
            adding(), "--base", base.target
        )
        for name in ("one", "two")
    ]
    assert [ids(report["findings"]) for report in reports] == [{"cost.pfadd"}] * 2
    assert reports[0]["costs"] == reports[1]["costs"]
    assert sorted(cost["ratio"] > 2 for cost in reports[0]["costs"])[-2:] == [False, True]


def test_a_changed_line_that_is_not_compiled_is_a_gap(tmp_path):
    other = "#ifdef OTHER_PROCESSOR\n/* Its own\n#endif */\n"
    other += "void merge_quickly(void) {\n  all_of_it();\n}\n#endif\nenum {"
    base = Library(tmp_path / "base", ("enum {", other))
    emptied = Library(tmp_path / "emptied", ("enum {", other), ("  all_of_it();\n", ""))
    report = emptied.replay(adding(), "--base", base.target)
    assert (report["status"], report["findings"]) == (3, [])
    assert report["changed_lines"][0]["not_compiled"] == [emptied.line_of("}\n#endif\nenum")]

    reworded = Library(tmp_path / "reworded", ("enum {", other), ("Its own", "Our own"))
    report = reworded.replay(adding(), "--base", base.target)
    assert (report["status"], report["changed_lines"]) == (0, [])
    assert {cost["ratio"] for cost in report["costs"]} == {1}


def test_uninitialised_memory_is_one_cause_with_its_origin(tmp_path):
    cleared_short = "  int holding[64];\n  memset(holding, 0, TOP_RANK * sizeof(int));"
    change = Library(tmp_path / "change", (COUNTING, cleared_short))
    findings = change.replay(adding())["findings"]
    assert findings[0]["id"].endswith(".uninitialised-memory")
    assert {one["cause"] for one in findings} == {findings[0]["cause"]}
    assert "allocation of 'holding'" in findings[0]["log"]
    assert change.line_of("int holding") in [one["line"] for one in findings[0]["suspects"]]


def test_code_that_hangs_only_where_coverage_is_measured_holds_nothing_up(tmp_path):
    spin = "#if !__has_feature(address_sanitizer) && !__has_feature(memory_sanitizer)\n"
    spin += "  for (volatile int i = 0; i == 0;) {}\n#endif\n"
    report = Library(tmp_path / "change", (COUNTING, spin + COUNTING)).replay(adding())
    assert "coverage" not in report
    assert "an input hangs the code" in " ".join(report["not_tested"])


@pytest.mark.slow
def test_a_replay_whose_inputs_hang_only_in_the_fuzzer_ends_with_a_gap(tmp_path):
    declared = "#include <unistd.h>\nextern char LLVMFuzzerMutate __attribute__((weak));\nenum {"
    waiting = "  while (&LLVMFuzzerMutate && rank == 40) sleep(1);\n" + ADDING
    library = Library(tmp_path / "library", ("enum {", declared), (ADDING, waiting))
    report = library.replay([f"PFADD a element({index},40)\n" for index in range(20)])
    assert report["status"] != 0
    assert "The rest of the corpus" in {gap["what"] for gap in report["gaps"]}


def test_an_archive_without_asan_is_not_tested(tmp_path):
    library = Library(tmp_path / "library")
    for command in (
        ["clang", "-c", "-fPIC", "small_hll.c"],
        ["ar", "rc", "libplain.a", "small_hll.o"],
    ):
        subprocess.run(command, cwd=library.folder, check=True)
    library.target = "library:library/library.c library/libplain.a"
    not_tested = " ".join(library.replay(adding())["not_tested"])
    assert "Memory errors in libplain.a" in not_tested
    assert "Use of uninitialised memory" in not_tested


def test_a_merge_that_is_not_replicated_fails_the_gate_at_once(tmp_path):
    dirty = 'notifyKeyspaceEvent(NOTIFY_STRING,"pfadd",c->argv[1],c->db->id);\n    server.dirty++;'
    tree = edited_tree(
        tmp_path / "tree", dirty, dirty.replace("server.", "if (!use_dense) server.")
    )
    options = ["--base", f"source:{debian('patched')}", "--fail-fast", "--only", "merge"]
    report = fuzz(tree, *options, "--time", 300)
    (finding,) = report["findings"]
    assert (finding["command"], finding["circumstances"]) == ("PFMERGE", "replicated")
    assert report["seconds"] < 300
    code = (tmp_path / "tree/src/hyperloglog.c").read_text().splitlines()
    assert "if (!use_dense)" in code[finding["suspects"][0]["line"] - 1]


@pytest.mark.slow
def test_two_trees_share_what_is_alike_and_a_rename_hides_nothing_and_blames_nothing(tmp_path):
    fault = PFMERGE + " serverAssert(c->argc != 4);"
    base = edited_tree(tmp_path / "base", PFMERGE, fault)
    source = copy_of(tmp_path / "base", tmp_path / "tree")
    source.write_text(
        source.read_text().replace(
            fault,
            "static void mergeAll(client *c);\n"
            + PFMERGE
            + " mergeAll(c); }\n"
            + fault.replace("void pfmergeCommand", "static void mergeAll"),
        )
    )
    with (tmp_path / "tree/src/t_string.c").open("a") as other:
        other.write(f"const char *edited_in = {json.dumps(str(tmp_path))};\n")
    places = with_inputs(tmp_path, "merge", "PFMERGE d a b\n", *PASSING_INPUTS)
    report = fuzz(f"source:{tmp_path / 'tree'}", "--base", base, *places)
    assert (report["status"], len(report["known"])) == (0, 1)
    assert any("src/t_string.c" in line for line in report["not_tested"])

    builds = debian("patched").parents[2] / "builds"
    for edited in builds.glob("*/src/t_string.c"):
        if str(tmp_path) in edited.read_text():
            fresh = {
                one.name
                for one in edited.parent.glob("*.o")
                if one.stat().st_mtime > edited.stat().st_mtime
            }
            assert "t_string.o" in fresh
            assert "db.o" not in fresh
            return
    pytest.fail("the edited tree was not built")


@pytest.mark.slow
def test_a_short_clear_in_a_server_is_named_by_fuzz_and_by_conform(tmp_path):
    tree = edited_tree(
        tmp_path / "tree", "memset(max,0,sizeof(max));", "memset(max,0,HLL_REGISTERS);"
    )
    for report in (
        fuzz(tree, "--fail-fast", "--base", f"source:{debian('patched')}"),
        report_of("conform", tree, "--only", "pfcount", program=RELEASE),
    ):
        assert report["findings"][0]["id"].endswith(".uninitialised-memory")
        assert len({one["cause"] for one in report["findings"]}) == 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_the_recipe_for_rust_finds_a_read_past_the_end(tmp_path):
    guide = (ROOT / "docs/adapters.md").read_text()
    flags = guide.split("RUSTFLAGS='")[1].split("'")[0].split()
    (tmp_path / "glue.rs").write_text("""type It = *mut Vec<u8>;
        #[no_mangle] pub extern "C" fn hllcheck_new() -> It { Box::into_raw(Box::new(vec![0; 16])) }
        #[no_mangle] pub unsafe extern "C" fn hllcheck_free(it: It) { drop(Box::from_raw(it)) }
        #[no_mangle] pub extern "C" fn hllcheck_add(_: It, _: *const u8, _: usize) -> i32 { 1 }
        #[no_mangle] pub unsafe extern "C" fn hllcheck_count(it: It) -> i64 {
            *(*it).as_ptr().add((*it).len()) as i64
        }""")
    build = ["rustc", "--crate-type=staticlib", "-Cpanic=abort", "-O", *flags, "glue.rs"]
    subprocess.run(build, cwd=tmp_path, env=os.environ | {"RUSTC_BOOTSTRAP": "1"}, check=True)
    places = with_inputs(tmp_path, "commands", *PASSING_INPUTS)
    report = fuzz("library:libglue.a", *places, "--crashes-only", cwd=tmp_path)
    crash = report["findings"][0]
    assert (crash["crash_state"][0], crash["location"]) == ("heap-buffer-overflow", "glue.rs:6")
    assert not [line for line in report["not_tested"] if "Memory errors" in line]
