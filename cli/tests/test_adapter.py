"""The example adapter, whole and broken."""

import re
import shlex
import shutil
import sys

import pytest
from support import RELEASE, ROOT, hllcheck, ids, processes_under, report_of, results


def adapter(folder, old="", new=""):
    """A copy of the example with one edit."""
    files = [folder / name for name in ("adapter.py", "tiny_hll.py")]
    for file in files:
        shutil.copy(ROOT / "examples" / file.name, file)
    edited = next(file for file in files if old in file.read_text())
    edited.write_text(edited.read_text().replace(old, new, 1))
    return "adapter:" + shlex.join([sys.executable, "-S", str(files[0])])


def test_the_example_passes_each_level_that_it_aims_at(tmp_path):
    # A whole run takes it a minute, and is left to the benchmark.
    only = "commands,accuracy.union,hash,estimate.small-counts,bytes,refusal.short-body,server,"
    only += "format.writes-large,format.reads-sparse,format.ignores-reserved"
    report = report_of("conform", adapter(tmp_path), "--only", only, program=RELEASE)
    assert report["status"] == 0
    levels = report["targets"][0]["levels"]
    assert {level for level in levels if levels[level] != "passed"} == {"bytes", "server"}
    assert results(report)["keys.arity"] == "not supported"
    assert report["counts"]["passed"] > 20


@pytest.mark.parametrize(
    ("old", "new", "requirement"),
    [
        ("0xADC83B19", "0", "hash.murmur"),
        ("1 << 50", "1 << 49", "hash.top-rank"),
        ("rank <= self.registers[index]", "rank == self.registers[index]", "hash.keeps-highest"),
        ("max(pair)", "pair[1]", "pfcount.union"),
        ("0.7213475204444817", "0.7213", "estimate.small-counts"),
        ("(estimate % 1 >= 0.5)", "0", "estimate.sequences"),
        ("(byte & 3) + 1", "(byte & 1) + 1", "format.reads-sparse"),
        ("(0, 6, 12, 18)", "(18, 12, 6, 0)", "format.reads-dense"),
        ('bytes(11) + b"\\x80"', "bytes(12)", "format.writes-true-cache"),
        ("len(registers) != REGISTERS", "len(registers) < REGISTERS", "refusal.long-body"),
        ('"dump", "load"]', '"dump", "load", "identical"]', "sparse.new-key"),
    ],
)
def test_a_broken_library_fails_the_requirement_that_says_why(tmp_path, old, new, requirement):
    target = adapter(tmp_path, old, new)
    report = report_of("conform", target, "--only", requirement, program=RELEASE)
    assert ids(report["findings"]) == {requirement}
    assert len(report["findings"][0]["case"]) < 700


def test_a_union_is_passed_only_if_the_library_counts_it(tmp_path):
    only = ("--only", "pfcount.union,estimate.union,pfmerge.twice")
    dropping = adapter(
        tmp_path,
        "return union.count()",
        "union.registers[-16:] = bytes(16)\n    return union.count()",
    )
    assert ids(report_of("conform", dropping, *only, program=RELEASE)["findings"]) == {
        "estimate.union"
    }
    report = report_of("conform", adapter(tmp_path, '"count_union", ', ""), *only)
    assert list(results(report).values()) == ["not supported", "passed", "not supported"]
    assert "by merging" in report["requirements"][1]["detail"]


def text_only(folder, supports):
    target = adapter(folder, '"changed", ', supports)
    script = folder / "adapter.py"
    refusal = """
            try:
                [bytes.fromhex(element).decode() for element in request["elements"]]
            except ValueError:
                return {"error": "not UTF-8"}"""
    script.write_text(script.read_text().replace('case "add":', 'case "add":' + refusal))
    return target


def test_a_refusal_of_elements_is_quoted_as_one_cause(tmp_path):
    only = "pfadd.binary-elements,estimate.small-counts,format.writes-small"
    report = report_of("conform", text_only(tmp_path, ""), "--only", only, program=RELEASE)
    assert ["not UTF-8" in one["actual"]["what"] for one in report["findings"]] == [True] * 3
    assert len({one["cause"] for one in report["findings"]}) == 1
    assert 'add "text"' in " ".join(report["notes"])


def test_a_library_that_takes_only_text_gets_text_for_any_register(tmp_path):
    target = text_only(tmp_path, '"changed", "text", ')
    only = (
        "--only",
        "pfadd.binary-elements,hash.murmur,hash.index,hash.top-rank,format.writes-small",
    )
    assert set(results(report_of("conform", target, *only, program=RELEASE)).values()) == {"passed"}
    library = tmp_path / "tiny_hll.py"
    library.write_text(library.read_text().replace("1 << 50", "1 << 49"))
    (finding,) = report_of("conform", target, "--only", "hash.top-rank")["findings"]
    assert "element(" not in finding["case"]
    assert report_of("replay", "-", target, stdin=finding["case"], program=RELEASE)["status"] == 1


def test_a_library_is_told_how_little_of_a_level_it_passed(tmp_path):
    run = hllcheck("conform", exact_counter(tmp_path, ""), "--only", "commands,server")
    assert re.search(r"Level 1, commands: passed \d of \d\d\n", run.out)
    assert run.out.count("not supported:") == 2
    assert len(run.out.splitlines()) < 45


@pytest.mark.slow
def test_a_wrong_reply_of_a_library_is_no_advisory(tmp_path):
    target = adapter(tmp_path, "len(registers) != REGISTERS", "False")
    run = hllcheck("conform", target, program=RELEASE)
    assert run.status == 1
    assert "affected" not in run.out
    assert "the server" not in run.out


def exact_counter(folder, distortion):
    """The least that an adapter can be."""
    (folder / "exact.py").write_text(f"""
import json, sys
sets = {{}}
for request in map(json.loads, sys.stdin):
    if request["op"] == "reset":
        sets.clear()
    elements = sets.setdefault(request.get("id"), set())
    elements.update(request.get("elements", ()))
    count = len(elements) {distortion}
    print(json.dumps({{"protocol": 1, "supports": [], "count": count}}), flush=True)
""")
    return f"adapter:{sys.executable} -S {folder}/exact.py"


@pytest.mark.slow
@pytest.mark.parametrize(("distortion", "result"), [("", "passed"), ("* 1.006", "failed")])
def test_an_exact_counter_is_accurate_and_a_small_bias_is_not(tmp_path, distortion, result):
    only = "accuracy.bias-and-spread,accuracy.union"
    report = report_of(
        "conform", exact_counter(tmp_path, distortion), "--only", only, program=RELEASE
    )
    assert list(results(report).values()) == [result, "not supported"]


@pytest.mark.slow
def test_a_counter_that_slows_as_it_grows_is_spared_five_million(tmp_path):
    target = exact_counter(tmp_path, "; __import__('time').sleep(count * 6e-7)")
    report = report_of("conform", target, "--only", "accuracy.five-million", program=RELEASE)
    assert (report["status"], list(results(report).values())) == (3, ["not tested"])


MERGE = 'sketches[request["id"]].merge(sketches[source])'


@pytest.mark.parametrize(
    ("misdeed", "kind"),
    [
        ("1 / 0", "crash"),
        ("print('{', end='', flush=True); sys.exit(3)", "crash"),
        ("__import__('time').sleep(1000)", "hang"),
        ("while True: print(end=' ', flush=True); __import__('time').sleep(0.05)", "hang"),
        ("while True: print('noise' * 999, file=sys.stderr)", "hang"),
        ("import os, signal; signal.signal(15, signal.SIG_IGN); os.fork(); signal.pause()", "hang"),
        ("print('\\x1b[2J<b>garbage')", "protocol"),
        ("print('{}')", "protocol"),
        ("print('{\"a\":' + '[' * 10**6 + ']' * 10**6 + '}')", "protocol"),
        ("while True: print('x' * 10**6, end='')", "protocol"),
    ],
)
def test_a_misbehaving_adapter_is_a_finding(tmp_path, misdeed, kind):
    target = adapter(tmp_path, MERGE, misdeed)
    timeout = 0.5 if kind == "hang" else 20
    case = "PFADD k a\nPFMERGE d k\n"
    options = ("--profile", "ertl-2025", "--timeout", timeout, "--json", "-")
    run = hllcheck("replay", "-", target, *options, stdin=case, program=RELEASE)
    failures = [one for one in run.report["findings"] if one["kind"] != "bytes"]
    assert [(one["kind"], one["command"]) for one in failures] == [(kind, "PFMERGE")]
    assert processes_under(tmp_path) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import json", "import missing_module", "No module named 'missing_module'"),
        ('"protocol": 1', '"protocol": 2', 'must contain "protocol": 1'),
        ('"merge", "dump"', '"marge", "dump"', 'unknown feature "marge"'),
    ],
)
def test_an_adapter_that_cannot_be_used_gets_one_message(tmp_path, old, new, message):
    run = hllcheck("conform", adapter(tmp_path, old, new))
    assert run.status == 3
    assert message in run.err


def test_one_wrong_reply_is_one_cause_whatever_came_before_it(tmp_path):
    target = adapter(tmp_path, "any(raised)", "bool(raised)")
    report = report_of("conform", target, "--only", "pfadd,pfcount,pfmerge", program=RELEASE)
    assert len(report["findings"]) >= 4
    assert len({one["cause"] for one in report["findings"]}) == 1
