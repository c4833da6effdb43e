"""Naming and starting targets, and leaving nothing behind."""

import signal
import subprocess
import time

import pytest
from support import SANITIZED, environment, hllcheck, processes_under

CASE = "PFADD k a\n"


def script(path, body):
    path.write_text("#!/bin/sh\n" + body + "\n")
    path.chmod(0o755)
    return path


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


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
    command = [SANITIZED, "audit", redis, redis, "--cases", "100000000"]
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
    assert run.err.startswith("hllcheck: conda-forge has no redis-server 7.2.99. It has ")
    assert "7.2.11" in run.err


def test_a_version_cannot_be_installed_without_an_installer(tmp_path):
    bare = {"PATH": tmp_path, "HLLCHECK_CACHE": tmp_path, "MAMBA_EXE": "", "CONDA_EXE": ""}
    run = hllcheck("replay", "-", "redis@7.2.8", stdin=CASE, env=bare)
    assert run.status == 3
    assert "needs micromamba, mamba or conda" in run.err


def test_a_server_that_does_not_start_shows_its_log(tmp_path):
    broken = script(tmp_path / "broken", "echo cannot open the licence; exit 7")
    run = hllcheck("audit", broken, broken)
    assert run.status == 3
    assert (
        "does not start: it exits with status 7. Its log ends:\ncannot open the licence" in run.err
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit", "/no/such/server", "x"], "there is no program /no/such/server"),
        (["audit", "/", "x"], "/ is a folder"),
        (["audit", "redis@../x", "x"], "does not end in a version"),
        (["audit", "cmd:sleep 1", "x"], "must hold {port} or {socket}"),
        (["audit", "x", "y", "--seed", "-1"], "--seed takes a whole number"),
        (["audit", "x", "y", "--json", "/no/such/folder/r.json"], "cannot write /no/such/folder"),
        (["audit", "x"], "TO is required"),
        (["replay", "/no/such.case", "x"], "cannot read /no/such.case: No such file"),
        (["replay", "-", "x"], "-, line 2: a quote is not closed"),
        ([], "a command is needed"),
    ],
)
def test_a_wrong_call_gets_one_message(arguments, message):
    run = hllcheck(*arguments, stdin='PFADD k a\nPFADD k "b\n')
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert run.err.count("hllcheck: ") == 1
