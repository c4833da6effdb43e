"""What users get from cmake --install and the Debian package, away from the checkout."""

import subprocess

import pytest
from support import HEADER, ROOT, debian, hllcheck, report_of

PROGRAM = """
#include <hll/hll.hpp>
int main() {
  hll::Value value;
  value.add("a");
  return hll::estimate(hll::parse(hll::serialize(value))->registers) == 1 ? 0 : 1;
}
"""


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def test_the_package_runs_every_command_away_from_the_checkout(tmp_path, redis, start):
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (package,) = tmp_path.glob("hllcheck_*.deb")
    assert "libssl" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path)
    away = {"program": tmp_path / "usr/bin/hllcheck", "cwd": tmp_path}
    assert str(ROOT).encode() + b"/" not in away["program"].read_bytes()

    assert report_of("explain", "-", stdin=HEADER + b"\x7f\xff", **away)["valid"]
    assert report_of("conform", redis, "--only", "pfadd", **away)["status"] == 0
    assert report_of("scan", start().url, **away)["hll_keys"] == 0
    assert hllcheck("vectors", "--out", "v", **away).status == 0
    tree = f"source:{debian('patched')}"
    campaign = report_of("fuzz", tree, "--only", "merge", "--time", 0, "--html", "p.html", **away)
    assert campaign["counts"]["compared"] > 0
    assert "Coverage over time" in (tmp_path / "p.html").read_text()

    assert "\\-\\-fail\\-on" in (tmp_path / "usr/share/man/man1/hllcheck.1").read_text()
    complete = (
        'source "$0"; COMP_WORDS=(x scan --ma); COMP_CWORD=2; _hllcheck; echo ${COMPREPLY[@]}'
    )
    completion = tmp_path / "usr/share/bash-completion/completions/hllcheck"
    assert run("bash", "-c", complete, completion) == "--match --max-keys\n"


@pytest.mark.parametrize("way", ["find_package", "FetchContent"])
def test_another_project_can_use_the_oracle(tmp_path, way):
    if way == "find_package":
        run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "prefix")
        getting = "find_package(hllcheck 0.1 REQUIRED)"
    else:
        source = (
            f"GIT_REPOSITORY {ROOT.as_uri()} GIT_TAG {run('git', '-C', ROOT, 'rev-parse', '@')}"
        )
        getting = f"include(FetchContent)\nFetchContent_Declare(hllcheck {source})\n"
        getting += "FetchContent_MakeAvailable(hllcheck)"
    (tmp_path / "main.cpp").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.25)
project(user CXX)
{getting}
add_executable(user main.cpp)
target_link_libraries(user hllcheck::oracle)
""")
    options = [f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix", "-DCMAKE_UNITY_BUILD=ON", "-GNinja"]
    run("cmake", "-S", tmp_path, "-B", tmp_path / "b", *options)
    assert "fmt_DIR" not in (tmp_path / "b/CMakeCache.txt").read_text()
    run("cmake", "--build", tmp_path / "b")
    assert subprocess.run([tmp_path / "b/user"], check=False).returncode == 0
