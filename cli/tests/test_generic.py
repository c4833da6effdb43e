"""The generic profile, on libraries that have nothing of Redis's: sound ones, and faulty ones."""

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
    target = report["targets"][0]
    assert (target["version"], target["profile"]) == ("own_hll", "generic")
    assert not target["advisories"]
    page = (tmp_path / "page.html").read_text()
    assert all(curve in page for curve in ("spread of own_hll", "in theory", "spread of Redis"))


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
    assert "law.merge-keeps-all" in ids(run(faulty, "replay", case, TARGET)["findings"])
    assert run(EXAMPLE, "replay", case, TARGET)["status"] == 0


@pytest.mark.parametrize(
    ("old", "new", "requirement"),
    [
        (MERGING, "into->registers[i] |= other->registers[i];", "law.merge-equals-adding"),
        ("= body[i];", "= body[i] & 15;", "law.load-keeps-all"),
        ("return (int64_t)hll->listed;", "return hll->listed * 0.999;", "law.one-element"),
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


def test_under_the_default_profile_another_hash_and_format_are_one_finding():
    only = "pfmerge,hash.murmur,estimate.small-counts,format.writes-small,refusal.short-body"
    checked = run(EXAMPLE, "conform", TARGET, "--only", only)
    fuzzed = run(EXAMPLE, "fuzz", TARGET, "--time", 0, "--only", "add,merge", "--jobs", 1)
    for report in (checked, fuzzed):
        (finding,) = report["findings"]
        assert finding["title"].startswith("own_hll does not use Redis's hash")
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
        ("size != REGISTERS", "size > REGISTERS", "dumps", "Loading an altered dump kills own_hll"),
        ("    own_hll_free(hll);\n", "", "dumps", "leaks memory in own_hll"),
        (*LOSES_A_REGISTER[1:], "laws", "Not met: "),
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
        (("--precision", 11), "--precision needs --profile generic"),
        (("--profile", "generic", "--precision", 3), "from 4 to 20"),
        (("--profile", "generic", "--only", "pfadd"), "no requirement or level of the generic"),
    ],
)
def test_a_wrong_call_of_the_profile_is_explained(arguments, message):
    done = hllcheck("conform", TARGET, *arguments, cwd=EXAMPLE)
    assert (done.status, message in done.err) == (2, True)


def test_the_guide_lists_every_requirement():
    guide = (ROOT / "docs/generic.md").read_text()
    listed = report_of("conform", "--list", "--profile", "generic")["requirements"]
    assert [one["id"] for one in listed if f"`{one['id']}`" not in guide] == []
