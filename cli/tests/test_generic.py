"""The generic profile, on libraries that have nothing of Redis's: sound ones, and faulty ones."""

import re
import shutil
import sys

import pytest
from support import RELEASE, ROOT, hllcheck, ids, report_of, results

EXAMPLE = ROOT / "examples/generic"
TARGET = "library:glue.c own_hll.c"
GENERIC = ("--profile", "generic", "--precision", 11)

SAYS_NOTHING = ("glue.c", '[\\"changed\\"]', "[]")
MERGING = "raise_register(into, i, other->registers[i]);"
LOSES_A_REGISTER = ("own_hll.c", MERGING, "if (i != 1234) " + MERGING)
ESTIMATING = "return raw <= 2.5 * all && zeros > 0 ? all * log(all / zeros) : raw;"
CORRECTS_FOR_32_BITS = "if (raw > 0x1p32 / 30) return -0x1p32 * log(1 - fmin(raw, 4e9) / 0x1p32);"
LISTED = "return (int64_t)hll->listed;"
RAISING = "  if (rank <= hll->registers[index]) {"
TAKING_A_HASH = "const int rank = 1 +"
DRIFTS_IN_THE_MILLIONS = "if (own_hll_count(into) > 1e6) raise_register(into, 7, 30);"
CONVERTS_ITS_SOURCE = "if (into->registers && !other->registers) give_up_the_list((void*)other);"
DROPS_ONE_IN_32768 = "if (hll->listed == 1 && *hll->list >> 17 == 5) return 0;"
MERGE_START = "  if (other->precision < into->precision) {"


def example(folder, *edits):
    """Copies the example into a folder, with each (file, old, new) applied."""
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    for name, old, new in edits:
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
    return folder


def run(folder, command, *arguments):
    return report_of(command, *arguments, program=RELEASE, cwd=folder)


def causes(report):
    return {finding["cause"] for finding in report["findings"]}


def test_a_sound_library_meets_every_law_and_its_errors_are_plotted(tmp_path):
    report = run(EXAMPLE, "conform", TARGET, *GENERIC, "--html", tmp_path / "page.html")
    assert report["status"] == 0
    unmet = {name: result for name, result in results(report).items() if result != "passed"}
    assert unmet == {"law.union-count": "not supported"}
    details = {check["id"]: check["detail"] for check in report["requirements"]}
    assert details["accuracy.changes"].startswith("at 301 elements")
    assert details["law.each-precision"].endswith("at precisions 4 to 16")
    assert details["accuracy.large-sets"].count("(limit ") == 2
    assert report["largest_count"] > 10**13
    target = report["targets"][0]
    assert (target["version"], target["profile"]) == ("own_hll", "generic")
    assert not target["advisories"]
    page = (tmp_path / "page.html").read_text()
    assert all(
        curve in page
        for curve in ("RMS error of own_hll", "theoretical RMS error", "RMS error of Redis")
    )


def test_a_running_server_is_judged_by_the_laws_and_keeps_no_key(start):
    server = start()
    only = ("--only", "law.empty,law.union-count,law.load-keeps-count")
    report = run(None, "conform", server.url, "--profile", "generic", *only)
    assert set(results(report).values()) == {"passed"}
    assert server.ask("DBSIZE") == 0


def test_one_lost_register_is_one_cause_with_a_case_that_replays(tmp_path):
    faulty = example(tmp_path / "faulty", SAYS_NOTHING, LOSES_A_REGISTER)
    only = ("--only", "law.merge-keeps-all,law.commutative")
    report = run(faulty, "conform", TARGET, *GENERIC, *only, "--out", tmp_path)
    assert ids(report["findings"]) >= {"law.merge-keeps-all", "law.commutative"}
    assert len(causes(report)) == 1
    assert report["findings"][0]["actual"]["who"] == "own_hll"
    case = tmp_path / "law.merge-keeps-all.case"
    assert len(case.read_text().splitlines()) <= 12
    assert "PFMERGE" in case.read_text()
    assert "law.merge-keeps-all" in ids(run(faulty, "replay", case, TARGET)["findings"])
    assert run(EXAMPLE, "replay", case, TARGET)["status"] == 0


@pytest.mark.parametrize(
    ("old", "new", "requirement"),
    [
        (MERGING, "into->registers[i] |= other->registers[i];", "law.merge-equals-adding"),
        ("= body[i];", "= body[i] & 15;", "law.load-keeps-all"),
        (LISTED, "return hll->listed * 0.999;", "law.one-element"),
        (LISTED, DROPS_ONE_IN_32768 + LISTED, "law.one-element"),
        ("i < before; ++i", "i < before / 2; ++i", "law.mixed-precisions"),
        ("0.7213 /", "(size == 512 ? 0.66 : 0.7213) /", "accuracy.each-precision"),
        ("= body[i];", "= body[i] & 31;", "law.high-ranks"),
        (RAISING, "rank -= rank == 26;" + RAISING, "accuracy.ranks"),
        (RAISING, "rank &= 31;" + RAISING, "accuracy.ranks"),
        (ESTIMATING, CORRECTS_FOR_32_BITS + ESTIMATING, "accuracy.huge-counts"),
        (MERGE_START, DRIFTS_IN_THE_MILLIONS + MERGE_START, "law.idempotent"),
        (MERGE_START, CONVERTS_ITS_SOURCE + MERGE_START, "law.sources-alone"),
        ("i < size; ++i) {\n    hash", "i < size && i < 256; ++i) {\n    hash", "law.near"),
        ("0.7213 /", "0.7 /", "accuracy.large-sets"),
        ("hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;", "", "accuracy.ids"),
    ],
)
def test_a_fault_fails_the_requirement_that_says_why(tmp_path, old, new, requirement):
    example(tmp_path, ("own_hll.c", old, new))
    report = run(tmp_path, "conform", TARGET, *GENERIC, "--only", requirement)
    assert results(report) == {requirement: "failed"}
    assert len(causes(report)) == 1


def test_a_case_is_shown_as_calls_with_the_failing_step_marked(tmp_path):
    example(tmp_path, LOSES_A_REGISTER)
    only = ("--only", "law.merge-equals-adding")
    shown = hllcheck("conform", TARGET, *GENERIC, *only, program=RELEASE, cwd=tmp_path).out
    assert re.search(r"-> +\d+\. count\(\w+\) +# [\d,]+ elements", shown)
    assert re.search(r"\d\. merge\(", shown)
    assert "PF" not in shown


def test_a_list_that_counting_keeps_for_ever_is_found_and_its_case_replays(tmp_path):
    waits = ("own_hll.c", "> LONGEST_LIST", "> LONGEST_LIST && ++hll->cached_count > 50")
    example(tmp_path, waits, ("own_hll.c", LISTED, "hll->cached_count = 0;" + LISTED))
    report = run(tmp_path, "conform", TARGET, *GENERIC, "--only", "law.growth", "--out", tmp_path)
    assert "law.growth" in ids(report["findings"])
    case = tmp_path / "law.growth.case"
    assert "law.growth" in ids(run(tmp_path, "replay", case, TARGET)["findings"])


RAW_HASHES = ("--only", "law.high-ranks,accuracy.ranks,accuracy.huge-counts")


def test_capped_registers_are_no_bug_and_limit_the_counts(tmp_path):
    example(tmp_path, ("own_hll.c", RAISING, "rank = rank > 15 ? 15 : rank;" + RAISING))
    report = run(tmp_path, "conform", TARGET, *GENERIC, *RAW_HASHES)
    assert set(results(report).values()) == {"passed"}
    assert report["largest_count"] == 2 ** (11 + 15 - 3)


def test_a_hash_of_32_bits_must_be_stated(tmp_path):
    narrow = ("own_hll.c", "hash >> 26 |", "(hash | 1ULL << 32) >> hll->precision |")
    report = run(example(tmp_path, narrow), "conform", TARGET, *GENERIC, *RAW_HASHES)
    assert '"hash_bits":32' in report["findings"][0]["actual"]["what"]
    stated = ("glue.c", '\\"precisions', '\\"hash_bits\\":32,\\"precisions')
    report = run(example(tmp_path, narrow, stated), "conform", TARGET, *GENERIC, *RAW_HASHES)
    assert set(results(report).values()) == {"passed"}


def test_a_hash_that_is_mixed_again_is_a_gap(tmp_path):
    mixing = "hash = hash_of((void*)&hash, 8);"
    example(tmp_path, ("own_hll.c", TAKING_A_HASH, mixing + TAKING_A_HASH))
    report = run(tmp_path, "conform", TARGET, *GENERIC, "--only", "accuracy.ranks")
    assert (report["status"], report["findings"]) == (3, [])


OLDER = ("--only", "stored", "--base", f"library:{EXAMPLE}/*.c")


def test_a_hash_that_changed_for_some_elements_spoils_stored_sketches(tmp_path):
    example(tmp_path, ("own_hll.c", "hash ^ element[i]", "hash ^ (int8_t)element[i]"))
    report = run(tmp_path, "conform", TARGET, *GENERIC, *OLDER, "--out", tmp_path)
    assert results(report) == {"stored.count": "passed", "stored.elements": "failed"}
    assert (report["status"], ids(report["warnings"])) == (1, {"stored.rollback"})
    case = tmp_path / "stored.elements.case"
    assert ids(run(tmp_path, "replay", case, TARGET)["findings"]) == {"stored.elements"}
    assert run(EXAMPLE, "replay", case, TARGET)["status"] == 0


def test_a_stored_sketch_must_keep_its_count(tmp_path):
    example(tmp_path, ("own_hll.c", "0.7213 /", "0.72 /"))
    report = run(tmp_path, "conform", TARGET, *GENERIC, *OLDER, "--out", tmp_path)
    assert results(report) == {"stored.count": "failed", "stored.elements": "passed"}
    case = tmp_path / "stored.count.case"
    assert run(tmp_path, "replay", case, TARGET)["status"] == 1
    assert run(EXAMPLE, "replay", case, TARGET)["status"] == 0


def test_a_base_that_crashes_on_some_elements_leaves_a_gap(tmp_path):
    example(tmp_path, ("own_hll.c", "hash ^ element[i]", "hash ^ element[i + (size == 32)]"))
    report = run(EXAMPLE, "conform", TARGET, *GENERIC, *OLDER[:-1], f"library:{tmp_path}/*.c")
    assert (report["status"], report["findings"]) == (3, [])


def test_a_new_format_that_the_base_cannot_read_is_only_a_warning(tmp_path):
    reads_both = ("own_hll.c", '"OWN", 3)', '"OW", 2)')
    example(tmp_path, ("own_hll.c", '"OWNR"', '"OW2R"'), reads_both)
    report = run(tmp_path, "conform", TARGET, *GENERIC, *OLDER)
    assert (report["status"], report["rollback"]) == (0, "failed")
    assert ids(report["warnings"]) == {"stored.rollback"}
    assert run(EXAMPLE, "conform", TARGET, *GENERIC, *OLDER)["rollback"] == "passed"


def test_too_few_registers_fail_accuracy_and_its_case_replays(tmp_path):
    options = ("--profile", "generic", "--precision", 13, "--only", "accuracy.small-sets")
    assert run(EXAMPLE, "conform", TARGET, *options, "--out", tmp_path)["status"] == 1
    case = tmp_path / "accuracy.small-sets.case"
    assert run(EXAMPLE, "replay", case, TARGET)["status"] == 1
    assert run(EXAMPLE, "replay", case, TARGET, "--precision", 11)["status"] == 0


def test_a_base_excuses_only_what_it_does_too(tmp_path):
    faulty = example(tmp_path, LOSES_A_REGISTER)
    call = ("conform", TARGET, *GENERIC, "--only", "law.merge-keeps-all", "--base")
    same = run(faulty, *call, TARGET)
    assert (same["status"], "law.merge-keeps-all" in ids(same["known"])) == (0, True)
    assert run(faulty, *call, f"library:{EXAMPLE}/*.c")["status"] == 1


def test_a_base_that_is_compiled_with_the_changes_header_excuses_nothing(tmp_path):
    def header_only(folder, *edits):
        example(folder, *edits, ("glue.c", '"own_hll.h"', "<sketch.h>"))
        (folder / "include").mkdir()
        (folder / "own_hll.h").rename(folder / "include/own_hll.h")
        (folder / "own_hll.c").rename(folder / "include/sketch.h")
        return folder

    base, change = header_only(tmp_path / "base"), header_only(tmp_path / "new", LOSES_A_REGISTER)
    call = ("library:glue.c -I include", *GENERIC, "--base")
    only = ("--only", "law.merge-keeps-all")
    report = run(change, "conform", *call, f"library:{base}/glue.c -I include", *only)
    assert (report["status"], report["known"]) == (1, [])
    assert "include/sketch.h" in report["base_not_used"]
    quickly = ("--only", "laws", "--time", 1, "--jobs", 1)
    report = run(change, "fuzz", *call, f"library:{base}/glue.c -I {base}/include", *quickly)
    assert "base_not_used" not in report
    files = {one["name"]: one["lines"] for one in report["coverage"]["files"]}
    assert files["include/sketch.h"]["total"] > 100
    assert [one["file"] for one in report["changed_lines"]] == ["include/sketch.h"]


def adapter(folder, supports, sketch):
    """`sketch` defines Sketch, with add(index, rank, hash) and count(), on 2^6 registers."""
    (folder / "adapter.py").write_text(f"""
import hashlib, json, math, sys
{sketch}
sketches = {{}}
for request in map(json.loads, sys.stdin):
    reply = {{"protocol": 1, "supports": {supports!r}}} if request["op"] == "hello" else {{}}
    if request["op"] == "new":
        sketches[request["id"]] = Sketch()
    for element in request.get("elements", ()):
        bits = int.from_bytes(hashlib.md5(element.encode()).digest()[:8], "little")
        sketches[request["id"]].add(bits % 64, 59 - (bits >> 6).bit_length(), bits)
    if request["op"] == "count":
        reply["count"] = sketches[request["id"]].count()
    print(json.dumps(reply), flush=True)
""")
    return f"adapter:{sys.executable} -S {folder}/adapter.py"


RUNNING_ESTIMATOR = """
class Sketch:
    def __init__(self):
        self.registers, self.total = [0] * 64, 0
    def add(self, index, rank, bits):
        if rank > self.registers[index]:
            self.total += 64 / sum(2**-one for one in self.registers)
            self.registers[index] = rank
    def count(self):
        return self.total
"""

# It counts exactly until its buffer is full, which repeats fill too, and counting empties.
BUFFERED = """
class Sketch:
    def __init__(self):
        self.registers, self.buffer = [0] * 64, []
    def add(self, index, rank, bits):
        self.registers[index] = max(self.registers[index], rank)
        if self.buffer is not None:
            self.buffer = self.buffer + [bits] if len(self.buffer) < 50 else None
    def count(self):
        if self.buffer is not None:
            self.buffer = list(set(self.buffer))
            return len(self.buffer)
        raw, zeros = 0.709 * 4096 / sum(2**-one for one in self.registers), self.registers.count(0)
        return 64 * math.log(64 / zeros) if raw <= 160 and zeros else raw
"""
SMALL = ("--profile", "generic", "--precision", 6, "--only", "law.order,law.counting-between")


def test_a_running_estimator_must_say_so_and_is_then_held_to_the_rest(tmp_path):
    unsaid = run(None, "conform", adapter(tmp_path, [], RUNNING_ESTIMATOR), *SMALL)
    assert ids(unsaid["findings"]) == {"law.order"}
    assert '"history"' in " ".join(unsaid["notes"])
    said = run(None, "conform", adapter(tmp_path, ["history"], RUNNING_ESTIMATOR), *SMALL)
    assert results(said) == {"law.counting-between": "passed", "law.order": "not supported"}


def test_a_library_may_be_more_exact_while_small_and_stop_when_it_likes(tmp_path):
    target = adapter(tmp_path, [], BUFFERED)
    report = run(None, "conform", target, *SMALL, "--only", "accuracy.changes")
    assert set(results(report).values()) == {"passed"}


@pytest.mark.parametrize("command", ["conform", "fuzz"])
def test_a_base_counts_only_if_it_imports_its_own_library(tmp_path, command):
    """Both versions have the same bug, and the change's is installed."""
    for side in ("base", "change"):
        (tmp_path / side / "src").mkdir(parents=True)
        (tmp_path / side / "src/sketch.py").write_text(f"# {side}\n{RUNNING_ESTIMATOR}")
        adapter(tmp_path / side, [], "from sketch import Sketch")

    def importing(own, library):
        path = f"PYTHONPATH={tmp_path / library / 'src'}"
        return f"adapter:env {path} {sys.executable} -S {tmp_path / own}/adapter.py"

    only = ("law.order",) if command == "conform" else ("laws", "--time", 1, "--jobs", 1)
    call = (command, importing("change", "change"), *SMALL[:-1], *only, "--base")
    report = run(None, *call, importing("base", "change"))
    assert (report["status"], report["known"]) == (1, [])
    assert "change/src/sketch.py" in report["base_not_used"]
    report = run(None, *call, importing("base", "base"))
    assert (report["status"], "law.order" in ids(report["known"])) == (0, True)


def test_under_the_default_profile_another_hash_and_format_are_one_finding():
    only = "pfmerge,hash.murmur,estimate.small-counts,format.writes-small,refusal.short-body"
    checked = run(EXAMPLE, "conform", TARGET, "--only", only + ",survival.random-damage")
    fuzzed = run(EXAMPLE, "fuzz", TARGET, "--time", 0, "--only", "add,merge", "--jobs", 1)
    for report in (checked, fuzzed):
        (finding,) = report["findings"]
        assert finding["title"].startswith("own_hll is not compatible with Redis")
        assert "--profile generic" in finding["remedies"][0]["text"]
        assert not report["targets"][0]["advisories"]


def fuzz(folder, *arguments):
    return run(folder, "fuzz", TARGET, *GENERIC, "--jobs", 1, *arguments)


def test_a_campaign_on_a_sound_library_reads_its_own_dumps():
    report = fuzz(EXAMPLE, "--time", 2)
    assert (report["status"], report["in_process"]) == (0, True)
    assert {one["name"] for one in report["fuzz_targets"]} == {"laws", "dumps"}
    files = {one["name"]: one["lines"] for one in report["coverage"]["files"]}
    assert files["own_hll.c"]["covered"] > 0.9 * files["own_hll.c"]["total"]


@pytest.mark.parametrize(
    ("old", "new", "target", "words"),
    [
        (
            "size != registers_in",
            "size < registers_in",
            "dumps",
            "Loading a modified dump crashes own_hll",
        ),
        ("    own_hll_free(hll);\n", "", "dumps", "leaks memory in own_hll"),
        (*LOSES_A_REGISTER[1:], "laws", "The requirement "),
    ],
)
def test_a_campaign_finds_a_fault_of_the_reader_or_of_a_law(tmp_path, old, new, target, words):
    example(tmp_path, ("own_hll.c", old, new))
    report = fuzz(tmp_path, "--only", target, "--time", 60, "--fail-fast", "--out", "out")
    finding = report["findings"][0]
    assert words in finding["title"]
    replayed = run(tmp_path, "replay", f"out/findings/{finding['id']}.case", TARGET)
    assert finding["id"] in ids(replayed["findings"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--precision", 11), "--precision requires --profile generic"),
        (("--profile", "generic", "--precision", 3), "from 4 to 20"),
        (("--profile", "generic", "--only", "stored"), "Name the older version with --base"),
        (("--profile", "generic", "--only", "pfadd"), "not a requirement or level of the generic"),
    ],
)
def test_a_wrong_call_of_the_profile_is_explained(arguments, message):
    done = hllcheck("conform", TARGET, *arguments, cwd=EXAMPLE)
    assert (done.status, message in done.err) == (2, True)


def test_the_reference_lists_every_requirement():
    guide = (ROOT / "docs/conform-reference.md").read_text()
    listed = report_of("conform", "--list", "--profile", "generic")["requirements"]
    assert [one["id"] for one in listed if f"`{one['id']}`" not in guide] == []
