"""A capture is read through the same unpacking as a backup, and no part of it is dropped."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from faulty_server import wire_of
from support import RELEASE, hllcheck, report_of


def capture(count, prefix=""):
    lines = ["OK", *(f'1.{n} [0 a:1] "PFADD" "k" "{n * 7919 % 10007}"' for n in range(count))]
    return "".join(f"{prefix}{line}\n" for line in lines).encode()


def tar_of(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def zip_of(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def test_each_member_is_read_or_is_a_gap(redis, tmp_path):
    members = {
        "plain.txt": capture(1),
        "packed.txt.gz": gzip.compress(capture(10)),
        "stamped.log": capture(100, "Dec 30 12:00:01 "),
        "inner.zip": zip_of("appendonly.aof", wire_of([b"PFADD", b"k", b"a"]) * 1000),
        "notes.txt": b"no capture",
    }
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/cut.gz").write_bytes(gzip.compress(capture(10_000))[:-8])
    inputs = ("--workload", "-", "--workload", tmp_path / "folder", "--cases", 0)
    report = report_of("audit", redis, redis, *inputs, stdin=tar_of(members), program=RELEASE)
    assert report["counts"]["workload_commands"] == 11_111
    assert [gap["what"] for gap in report["gaps"]] == ["All or part of standard input:notes.txt"]


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, lambda plain: bz2.compress(plain, 1)]
)
def test_a_cut_file_is_read_but_a_corrupt_one_is_refused(tmp_path, pack):
    def error_for(content):
        (tmp_path / "capture").write_bytes(content)
        run = hllcheck("audit", "no-such-target", "y", "--workload", tmp_path / "capture")
        return run.err.splitlines()[-1]

    packed = pack(capture(20_000))
    middle = len(packed) // 2
    assert "no-such-target" in error_for(packed[:middle])
    assert "--workload" in error_for(packed[:middle] + bytes(9) + packed[middle + 9 :])
