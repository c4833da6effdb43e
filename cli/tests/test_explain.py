import pytest
from support import HEADER, hllcheck, report_of

ABC = HEADER + bytes.fromhex("60f38050b1844bfb80425a")


def test_a_valid_value_shows_its_parts():
    run = hllcheck("explain", "-", stdin=ABC)
    assert run.status == 0
    assert run.out.startswith("Verdict: a valid sparse value; its registers give a count of 3.")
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
    assert "holds no value" in run.err
