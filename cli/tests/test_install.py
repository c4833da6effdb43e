"""What users get from cmake --install and the Debian package, away from the checkout."""

import json
import shutil
import subprocess

import pytest
from servers import free_port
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


def package_in(folder):
    run(
        "cpack", "--config", ROOT / "build/CPackConfig.cmake", "-G", "DEB", "-B", folder, cwd=folder
    )
    (package,) = folder.glob("hllcheck_*.deb")
    return package


@pytest.mark.slow
@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_the_package_installs_and_runs_on_a_bare_debian(tmp_path, start, release):
    """It needs root, and debootstrap."""
    sources = run("apt-get", "indextargets", "--format", "$(ORIGIN) $(LABEL) $(REPO_URI)")
    mirror = next(line.split()[2] for line in sources.splitlines() if "Debian Debian " in line)
    root = tmp_path / "root"
    run("debootstrap", "--variant=minbase", release, root, mirror)
    shutil.copy(package_in(tmp_path), root / "hllcheck.deb")
    inside = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", f"--root={root}"]
    run(*inside, "dpkg", "--install", "/hllcheck.deb")

    port = free_port()
    server = start("--port", port)
    server.ask("PFADD", "visitors", "a")
    server.ask("SAVE")
    run("tar", "-czf", root / "backup.tar.gz", "-C", server.folder, "dump.rdb")
    hllcheck_there = [*inside, "env", "--unset=TMPDIR", "hllcheck"]
    conformance = [
        "conform",
        f"redis://127.0.0.1:{port}",
        "--only",
        "pfadd.repeats",
        "--junit",
        "-",
    ]
    assert 'name="pfadd.repeats' in run(*hllcheck_there, *conformance)
    assert (
        json.loads(run(*hllcheck_there, "scan", "/backup.tar.gz", "--json", "-"))["hll_keys"] == 1
    )


def test_the_package_runs_every_command_away_from_the_checkout(tmp_path, redis, start):
    install_the_package(tmp_path)
    away = {"program": tmp_path / "usr/bin/hllcheck", "cwd": tmp_path}
    loaded = [line.split() for line in run("ldd", away["program"]).splitlines() if "=>" in line]
    from_the_system = {words[0].split(".")[0] for words in loaded if str(tmp_path) not in words[2]}
    assert from_the_system <= {"libc", "libm", "libgcc_s", "libstdc++"}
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
    assert run("bash", "-c", complete, completion) == "--match --max-keys --max-age --markdown\n"


def install_from_git(folder):
    clone = folder / "clone"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    run(clone / "ci/build")
    run("cmake", "--install", clone / "build", "--prefix", folder / "usr")
    shutil.rmtree(clone)


def install_the_package(folder):
    run("dpkg-deb", "--extract", package_in(folder), folder)


@pytest.mark.slow
@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize("install", [install_the_package, install_from_git])
def test_an_installed_program_runs_the_audit_of_the_demo(tmp_path, install):
    install(tmp_path)
    away = {"program": tmp_path / "usr/bin/hllcheck", "cwd": tmp_path}
    audit = hllcheck("audit", "redis@7.2.8", "redis@7.2.11", **away)
    assert audit.status == 0
    assert audit.out.startswith("Verdict: upgrade. You can upgrade from Redis 7.2.8 to")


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
