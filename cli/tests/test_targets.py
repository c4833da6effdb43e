"""Naming and starting targets, and leaving nothing behind."""

import os
import shutil
import signal
import subprocess

import pytest
from servers import wait_until
from support import RELEASE, SANITIZED, environment, hllcheck, processes_under, script

CASE = "PFADD k a\n"


@pytest.mark.parametrize(
    "template",
    ["--port {port} --bind 127.0.0.1 --dir {dir}", "--port 0 --unixsocket {socket} --save ''"],
)
def test_a_template_starts_a_server(redis, template):
    assert hllcheck("replay", "-", f"cmd:{redis} {template}", stdin=CASE).status == 0


@pytest.mark.parametrize(
    "body",
    [
        'exec SERVER "$@"',
        'trap "" TERM; setsid sleep 1000 & SERVER "$@"; sleep 1000',
        'SERVER "$@" --daemonize yes --pidfile pid',
    ],
)
def test_a_wrapper_works_and_leaves_nothing(redis, tmp_path, scratch, body):
    script(tmp_path / "my wrapper", body.replace("SERVER", str(redis)))
    arguments = ("replay", "-", "my wrapper", "--profile", "ertl-2025")
    assert hllcheck(*arguments, stdin=CASE, cwd=tmp_path, env={"TMPDIR": scratch}).status == 0
    assert processes_under(scratch) == []
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("name", ["with spaces", "long" * 40])
def test_any_scratch_path_will_do(redis, scratch, name):
    (scratch / name).mkdir()
    assert hllcheck("replay", "-", redis, stdin=CASE, env={"TMPDIR": scratch / name}).status == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_signal(redis, scratch, number):
    command = [RELEASE, "audit", redis, redis, "--cases", "60000"]
    with subprocess.Popen(command, env=environment(TMPDIR=scratch), stderr=subprocess.PIPE) as run:
        while b"Running cases" not in run.stderr.readline():
            assert run.poll() is None
        wait_until(lambda: len(processes_under(scratch)) >= 4)
        run.send_signal(number)
        assert run.wait(60) == -number
    if number == signal.SIGKILL:
        wait_until(lambda: not processes_under(scratch))
    else:
        assert processes_under(scratch) == []
        assert list(scratch.iterdir()) == []


@pytest.mark.usefixtures("_conda")
def test_an_unknown_version_lists_the_known_ones():
    run = hllcheck("audit", "redis@7.2.99", "redis@7.2.11", "-q")
    assert run.status == 2
    assert run.err.startswith("hllcheck: conda-forge has no redis-server 7.2.99. Use one of ")
    assert "7.2.11" in run.err


def test_a_version_cannot_be_installed_without_an_installer(tmp_path):
    bare = {"PATH": tmp_path, "HLLCHECK_CACHE": tmp_path, "MAMBA_EXE": "", "CONDA_EXE": ""}
    run = hllcheck("replay", "-", "redis@7.2.8", stdin=CASE, env=bare)
    assert run.status == 3
    assert "micromamba, mamba or conda must be on PATH" in run.err


def test_a_server_that_does_not_start_shows_its_log(tmp_path):
    broken = script(tmp_path / "broken", "echo cannot open the licence; exit 7")
    run = hllcheck("audit", broken, broken)
    assert run.status == 3
    assert (
        "does not start: it exits with status 7. The last lines of its log:\n"
        "cannot open the licence" in run.err
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit", "/no/such/server", "x"], "cannot find the program /no/such/server"),
        (["audit", "/", "x"], "/ is a folder"),
        (["audit", "redis@../x", "x"], "has no valid version after the @"),
        (["audit", "cmd:sleep 1", "x"], "must contain {port} or {socket}"),
        (["audit", "x", "y", "--seed", "-1"], "--seed must be an integer"),
        (["audit", "x", "y", "--json", "/no/such/folder/r.json"], "cannot write /no/such/folder"),
        (["audit", "x"], "the argument TO is missing"),
        (["scna", "dump.rdb"], "unknown command scna"),
        (["scan", "dump.rdb", "--repiar"], "unknown option --repiar"),
        (["replay", "/no/such.case", "x"], "cannot read /no/such.case: No such file"),
        (["replay", "-", "x"], "-, line 2: a closing quote is missing"),
        ([], "name a command"),
    ],
)
def test_a_wrong_call_gets_one_message(arguments, message):
    run = hllcheck(*arguments, stdin='PFADD k a\nPFADD k "b\n')
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert run.err.count("hllcheck: ") == 1


def test_a_full_disk_is_an_error_and_no_pass(redis):
    run = hllcheck("replay", "-", redis, "--json", "/dev/full", stdin=CASE)
    assert run.status == 3
    assert "cannot write /dev/full: No space left on device" in run.err


def fake_installer(folder, redis, first="true"):
    """It takes micromamba's arguments, and counts its runs."""
    body = f'echo >> {folder}/runs; mkdir -p "$4/bin"; {first}; ln -s {redis} "$4/bin/redis-server"'
    script(folder / "micromamba", body)
    return {"PATH": f"{folder}:/usr/bin:/bin", "HLLCHECK_CACHE": folder / "cache"}


def test_an_interrupted_install_is_done_again(redis, tmp_path):
    env = environment(**fake_installer(tmp_path, redis, first="sleep 1000"))
    (tmp_path / "case").write_text(CASE)
    with subprocess.Popen([SANITIZED, "replay", tmp_path / "case", "redis@1.0.0"], env=env) as run:
        wait_until((tmp_path / "cache/servers/redis-server-1.0.0/bin").exists)
        run.kill()
    env = fake_installer(tmp_path, redis)
    assert hllcheck("replay", "-", "redis@1.0.0", stdin=CASE, env=env).status == 0


def test_two_runs_share_one_install(redis, tmp_path):
    env = environment(**fake_installer(tmp_path, redis, first="sleep 1"))
    (tmp_path / "case").write_text(CASE)
    command = [SANITIZED, "replay", tmp_path / "case", "redis@1.0.0"]
    runs = [subprocess.Popen(command, env=env) for _ in range(2)]
    assert [run.wait(60) for run in runs] == [0, 0]
    assert (tmp_path / "runs").read_text() == "\n"


def test_a_user_who_is_not_root_with_a_read_only_cache(redis, scratch):
    scratch.chmod(0o777)
    program = shutil.copy(RELEASE, scratch)
    env = environment(**fake_installer(scratch, shutil.copy(redis, scratch)), TMPDIR=scratch)
    user = 65534 if os.geteuid() == 0 else None

    def replay(target):
        command = [program, "replay", "-", target]
        return subprocess.run(
            command, input=CASE, env=env, user=user, cwd=scratch, capture_output=True, text=True
        )

    assert replay("redis@1.0.0").returncode == 0
    for folder in ("cache", "cache/servers"):
        (scratch / folder).chmod(0o555)
    (scratch / "cache/servers/lock").chmod(0o444)
    assert replay("redis@1.0.0").returncode == 0
    refused = replay("redis@2.0.0")
    assert refused.returncode == 3
    assert "Permission denied" in refused.stderr
