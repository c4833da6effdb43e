import subprocess

import pytest
from servers import installed
from support import HEADER, hllcheck, report_of
from values import ABC, FAULTY, store_faulty


def test_a_valid_value_shows_its_parts():
    run = hllcheck("explain", "-", stdin=ABC)
    assert run.status == 0
    assert run.out.startswith(
        "Verdict: a valid sparse HyperLogLog. The count from its registers is 3."
    )
    for part in ("XZERO", "VAL", "classic", "beta", "ertl", "16,381"):
        assert part in run.out


def test_the_estimate_comes_from_the_registers_not_the_cache():
    report = report_of("explain", "-", stdin=ABC[:8] + (999).to_bytes(8, "little") + ABC[16:])
    assert (report["valid"], report["encoding"], report["estimate"]) == (True, "sparse", 3)
    assert any("disagrees with the registers" in note for note in report["notes"])


def test_the_estimator_can_be_chosen():
    dense = b"HYLL\0" + HEADER[5:] + bytes.fromhex("411004") * 4096
    estimates = {
        report_of("explain", "-", "--estimator", name, stdin=dense.hex())["estimate"]
        for name in ("classic", "beta", "ertl")
    }
    assert len(estimates) == 3


@pytest.mark.parametrize(
    ("value", "offset"),
    [(HEADER + b"\x7f\xff\x80", 18), (HEADER + b"\x7f\xfe", 18), (b"HYLL\x02" + HEADER[5:], 4)],
)
def test_damage_has_an_offset_and_a_reason(value, offset):
    report = report_of("explain", "-", stdin=value)
    assert (report["status"], report["valid"], report["estimate"]) == (1, False, None)
    assert report["damage"]["offset"] == offset
    assert f"damaged at offset {offset}: " in report["verdict"]["summary"]


def test_a_missing_key_is_not_a_damaged_value():
    run = hllcheck("explain", "-", stdin="(nil)\n")
    assert run.status == 2
    assert "contains only a nil reply" in run.err


def test_the_diagnosis_is_that_of_scan(start):
    server = start()
    store_faulty(server.ask)
    for scanned in report_of("scan", server.url)["findings"]:
        value = FAULTY[bytes.fromhex(scanned["key_hex"])][0]
        (explained,) = report_of("explain", "-", "--format", "raw", stdin=value)["findings"]
        for field in ("id", "title", "severity", "actual"):
            assert explained[field] == scanned[field]


@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize("elements", [1500, 5000])
def test_all_that_redis_cli_and_python_print_is_read(start, elements):
    server = start()
    server.ask("PFADD", "k", *range(elements))
    count = server.ask("PFCOUNT", "k")
    client = [installed("redis@8.8.0").with_name("redis-cli"), "-2", "-s", server.path]
    for command in ("GET", "DUMP"):
        styles = ("--raw", "--no-raw", "--json", "--quoted-json", "--csv")
        texts = [subprocess.check_output([*client, style, command, "k"]) for style in styles]
        for text in [*texts, repr(server.ask(command, "k"))]:
            report = report_of("explain", "-", stdin=text)
            assert (report["status"], report["estimate"]) == (0, count), text[:40]


def test_other_text_is_refused_with_the_forms_that_are_taken():
    run = hllcheck("explain", "-", stdin='127.0.0.1:6379> GET k\n"HYLL\\x01"\n')
    assert (run.status, "a Python literal" in run.err) == (2, True)
