"""Runs the commands that the README and the guides show, and compares their output with the page.

A `console` block has commands after "$ ", each followed by its output. "…" in that output stands
for any text, and line breaks do not matter. An `sh` block has only commands.
"""

import os
import re
import shlex
import shutil
import subprocess
import threading

import pytest
from servers import Client, installed, listening
from support import RELEASE, ROOT, debian, environment, script
from test_action import Job, commit
from test_generic import LOSES_A_REGISTER
from values import WRAPPING

GUIDES = ["audit", "scan", "compare", "conform", "generic", "fuzz", "ci"]
PAGES = ["README.md", *(f"docs/{name}.md" for name in GUIDES)]
# These build, install or test the checkout itself. test_install.py covers a build and an install.
RUN_ELSEWHERE = {"ci/setup build", "ci/build", "ci/test", "ci/demo", "sudo cmake --install build"}
USERS = "user default off\nuser app on >one ~* +@all -@admin\nuser admin on >two ~* +@all\n"


def blocks_in(page, languages):
    return re.findall(rf"^```({languages})\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands_in(page):
    """Each command, with the output that the page shows for it."""
    found = []
    for language, text in blocks_in(page, "console|sh"):
        for line in text.splitlines():
            if language == "sh" or line.startswith("$ "):
                found.append([line.removeprefix("$ "), ""])
            else:  # a block without a command continues the output of the one before
                found[-1][1] += line + "\n"
    return found


def missing_part(shown, output):
    """The first part of the shown text that the output lacks, or None if it has all in order."""
    rest = " ".join(output.split())
    for part in (" ".join(part.split()) for part in shown.split("…")):
        if part not in rest:
            return part
        rest = rest[rest.index(part) + len(part) :]
    return None


class Reader:
    """Someone who follows a guide. The ports that it names lead to this test's own servers."""

    def __init__(self, folder, start):
        self.folder = folder
        self.ports = {}
        self.start = lambda: listening(
            start, "--repl-diskless-sync-delay", 0, program=installed("redis@8.8.0")
        )
        (folder / "bin").mkdir()
        (folder / "bin/hllcheck").symlink_to(RELEASE)
        (folder / "examples").symlink_to(ROOT / "examples")

    def server_on(self, port):
        server = self.start()
        self.ports[port] = str(server.port)
        if port == "6379":
            client = installed("redis@8.8.0").with_name("redis-cli")
            script(self.folder / "bin/redis-cli", f'exec {client} -p {server.port} "$@"')
        for day in range(1, 31):
            server.ask("PFADD", f"visitors:2026-11-{day:02}", *range(day * 200))
        return server

    def run(self, command):
        assert "redis-cli" not in command or "| redis-cli" in command or "6379" in self.ports
        done = subprocess.run(
            ["bash", "-c", re.sub(r"\b63(79|80)\b", lambda port: self.ports[port[0]], command)],
            cwd=self.folder,
            env=environment(PATH=f"{self.folder}/bin:{os.environ['PATH']}"),
            capture_output=True,
            text=True,
            check=False,
        )
        # Status 1 is a finding, and 124 is the end of `timeout`.
        allowed = (0, 1) if "hllcheck" in command else (0, 124)
        assert done.returncode in allowed, f"{command}\n{done.stdout}{done.stderr}"
        output = done.stdout
        for named, own in self.ports.items():
            output = output.replace(f":{own}", f":{named}")
        return output


def with_damaged_keys(reader):
    server = reader.server_on("6379")
    server.ask("SAVE")
    shutil.copy(server.folder / "dump.rdb", reader.folder / "nightly.rdb")
    server.ask("SET", "upload:41", WRAPPING)
    key = "visitors:2026-11-05"
    server.ask("SET", key, server.ask("GET", key).decode("latin-1").encode())
    return server


def with_traffic(reader, request):
    server = reader.server_on("6379")
    server.ask("SET", "upload:41", WRAPPING)
    (reader.folder / "redis.conf").write_text(USERS)
    stopped = threading.Event()

    def send():
        ask = Client(server.path)
        while not stopped.wait(0.1):
            ask("PFADD", "visitors:2026-11-30", "someone")
            ask("PFCOUNT", "visitors:2026-11-30")

    sender = threading.Thread(target=send)
    sender.start()
    request.addfinalizer(sender.join)
    request.addfinalizer(stopped.set)


def with_a_bad_migration(reader):
    reader.server_on("6379")
    new = reader.server_on("6380")
    new.ask("DEL", "visitors:2026-11-03", "visitors:2026-11-07")
    new.ask("PFADD", "visitors:2026-11-07", *range(1200))
    new.ask("PFADD", "visitors:2026-11-30", *range(7000))


def with_an_old_server(folder):
    script(folder / "my-server", f'exec {installed("redis@7.2.8")} --bind 127.0.0.1 --save "" "$@"')


def with_a_library(folder):
    shutil.copytree(ROOT / "examples/generic", folder / "src")
    (folder / "test").mkdir()
    (folder / "src/glue.c").rename(folder / "test/glue.c")


@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page_print_what_it_shows(page, tmp_path, start, request):
    reader = Reader(tmp_path, start)
    with_an_old_server(tmp_path)
    {
        "docs/audit.md": lambda: with_traffic(reader, request),
        "docs/scan.md": lambda: with_damaged_keys(reader),
        "docs/compare.md": lambda: with_a_bad_migration(reader),
        "docs/fuzz.md": lambda: shutil.copytree(debian("upstream"), tmp_path / "redis"),
        "docs/ci.md": lambda: with_a_library(tmp_path),
    }.get(page, lambda: None)()
    commands = [one for one in commands_in(page) if one[0] not in RUN_ELSEWHERE]
    assert any(shown for _, shown in commands)
    for command, shown in commands:
        output = reader.run(command)
        assert missing_part(shown, output) is None, f"{command} printed:\n{output}"
        if page == "README.md":  # ci/demo adds up to five lines to this audit, and must fit in 50
            assert len(output.splitlines()) <= 45


def test_an_output_that_differs_from_the_page_is_noticed():
    assert missing_part("a\n  b … d", "x a b c d") is None
    assert missing_part("a … d … c", "a b c d") == "c"


def test_the_workflow_for_a_library_fails_a_pull_request_that_breaks_it(tmp_path):
    """Each step runs through the action's script, with fewer checks and less time."""
    workflow = blocks_in("docs/ci.md", "yaml")[0][1]
    steps = re.findall(r"command: (.+)\n +target: (.+)\n +arguments: (.+)", workflow)
    assert [command for command, _, _ in steps] == ["conform", "fuzz"]
    job = Job(tmp_path)
    with_a_library(job.repository)
    job.variables["BASE_COMMIT"] = commit(job.repository)
    name, old, new = LOSES_A_REGISTER
    source = job.repository / "src" / name
    source.write_text(source.read_text().replace(old, new))
    commit(job.repository)
    for command, target, arguments in steps:
        only = "law.merge-keeps-all,stored" if command == "conform" else "laws"
        assert job.run(command, target=target, arguments=f"{arguments} --only {only}") == 1
        assert "law." in job.summary()
    assert "the base was not used" not in job.summary().lower()


@pytest.mark.usefixtures("_conda")
def test_the_command_of_the_gitlab_job_passes_with_its_baseline(tmp_path, start):
    job = blocks_in("docs/ci.md", "yaml")[-1][1]
    (command,) = re.findall(r"- (hllcheck .+)", job)
    reader = Reader(tmp_path, start)
    with_an_old_server(tmp_path)
    reader.run(next(one for one, _ in commands_in("docs/ci.md") if "--write-baseline" in one))
    assert reader.run(command).startswith("Verdict: no new failures")
    words = shlex.split(command)
    assert "<testsuites" in (tmp_path / words[words.index("--junit") + 1]).read_text()


def anchors_in(file):
    headings = re.findall(r"^#+ (.+)", file.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / path if path else page
            if not file.exists() or (anchor and anchor not in anchors_in(file)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
