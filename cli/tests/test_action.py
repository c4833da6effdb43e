"""The steps of the GitHub Action, run as action.yml runs them, in a repository of a user's."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import RELEASE, ROOT, debian, environment, hllcheck, with_fault

# The user's own settings could trust every repository, or sign commits.
PLAIN_GIT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
MERGE_CHECK = "--only pfmerge.keeps-destination"


def git(folder, *words):
    settings = ["user.name=test", "user.email=test@example.invalid", "protocol.file.allow=always"]
    command = ["git", *(word for one in settings for word in ("-c", one)), *words]
    return subprocess.check_output(command, cwd=folder, env=environment(**PLAIN_GIT), text=True)


def commit(folder):
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "A change", "--allow-empty"]):
        git(folder, *words)
    return git(folder, "rev-parse", "HEAD").strip()


def write_library(folder, *, breaks_merge):
    code = (ROOT / "examples/tiny_hll.py").read_text()
    folder.mkdir(parents=True, exist_ok=True)
    code = code.replace("max(pair)", "pair[1]") if breaks_merge else code
    (folder / "tiny_hll.py").write_text(code)


class Job:
    def __init__(self, folder):
        self.repository = folder / "their repository"
        self.temp = folder / "temp"
        for made in (self.repository / ".git", self.repository / ".github/workflows", self.temp):
            made.mkdir(parents=True)
        (self.repository / ".github/workflows/ci.yml").write_text("on: push\n")
        self.files = {name: folder / name for name in ("OUTPUT", "STEP_SUMMARY", "PATH")}
        self.variables = {f"GITHUB_{name}": file for name, file in self.files.items()} | {
            "RUNNER_TEMP": self.temp,
            "GITHUB_WORKFLOW_REF": "owner/name/.github/workflows/ci.yml@refs/heads/main",
            "HLLCHECK_PROGRAM": RELEASE,
            **PLAIN_GIT,
        }

    def step(self, name, **variables):
        return subprocess.run(
            [ROOT / "ci/action", name],
            cwd=self.repository,
            env=environment(**self.variables, **variables),
            capture_output=True,
            text=True,
            check=False,
        )

    def run(self, command="conform", **inputs):
        """The status of the job."""
        inputs = {f"INPUT_{key.upper()}": text for key, text in inputs.items()}
        self.log = self.step("check", INPUT_COMMAND=command, **inputs)
        return self.log.returncode or self.step("conclude", STATUS=self.output("status")).returncode

    def output(self, name):
        return dict(line.split("=", 1) for line in self.files["OUTPUT"].read_text().splitlines())[
            name
        ]

    def summary(self):
        return self.files["STEP_SUMMARY"].read_text()

    def places(self):
        with open(self.output("sarif"), encoding="utf-8") as file:
            results = json.load(file)["runs"][0]["results"]
        places = [one["locations"][0]["physicalLocation"] for one in results]
        return {(one["artifactLocation"]["uri"], one["region"]["startLine"]) for one in places}

    def broken_adapter(self):
        folder = self.repository / "test tools"
        shutil.copytree(ROOT / "examples", folder)
        library = folder / "tiny_hll.py"
        library.write_text(library.read_text().replace("0xADC83B19", "0"))
        return f"adapter:{sys.executable} -S 'test tools/adapter.py'"


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def test_the_action_names_only_steps_inputs_and_outputs_that_the_script_has():
    action, script = (ROOT / "action.yml").read_text(), (ROOT / "ci/action").read_text()
    for in_action, in_script in [
        (r'ci/action" (\w+)', r"^step_(\w+)\(\)"),
        (r"\b(INPUT_[A-Z]+)", r"\b(INPUT_[A-Z]+)"),
        (r"steps\.(?:keys|check)\.outputs\.(\w+)", r"^ *output (\w+)"),
    ]:
        assert set(re.findall(in_action, action)) == set(
            re.findall(in_script, script, re.MULTILINE)
        )
    assert not re.search(r"run:.*\$\{\{", action), "an input in a script would be run as code"


def test_a_finding_fails_the_job_until_the_baseline_lists_it(job):
    inputs = {
        "target": job.broken_adapter() + "\r\n",
        "arguments": "--only 'hash.index,pfmerge.twice'",
    }
    assert job.run(**inputs) == 1
    assert job.places() == {("test%20tools/adapter.py", 1)}
    assert "findings to act on" in job.summary()
    assert "\n    PFADD k " in job.summary()
    assert job.run(**inputs, location="test tools/tiny_hll.py:12") == 1
    assert job.places() == {("test%20tools/tiny_hll.py", 12)}

    (job.repository / "known.txt").write_text("hash.index\n")
    assert job.run(**inputs, baseline="known.txt") == 0
    assert job.places() == set()
    assert "Known findings" in job.summary()


def test_results_on_a_built_server_go_on_the_baseline_or_else_on_the_workflow(job, redis):
    inputs = {"target": with_fault(redis, "reword"), "arguments": "--only lenient.error-texts"}
    assert job.run(**inputs) == 1
    assert job.places() == {(".github/workflows/ci.yml", 1)}
    (job.repository / "known.txt").write_text("pfadd.repeats\n")
    assert job.run(**inputs, baseline="known.txt") == 1
    assert job.places() == {("known.txt", 1)}
    assert "&#60;script&#62;" in job.summary()
    assert "\x1b" not in job.summary()


def test_the_summary_does_not_publish_the_case_of_a_death(redis):
    run = hllcheck(
        "conform", with_fault(redis, "crash"), "--only", "pfmerge.twice", "--markdown", "-"
    )
    assert "may be a vulnerability" in run.out
    assert "    PFMERGE" not in run.out


@pytest.mark.parametrize(
    ("event", "base", "is_printed"),
    [
        ("pull_request", "none", True),
        ("pull_request", "crash-mid-reply", False),
        ("pull_request", "silence", False),
        ("pull_request", None, False),
        ("push", "none", False),
    ],
)
def test_the_log_has_the_case_of_a_crash_only_if_the_pull_request_brings_it(
    job, redis, event, base, is_printed
):
    job.variables["GITHUB_EVENT_NAME"] = event
    inputs = {"target": with_fault(redis, "crash"), "arguments": "--only pfmerge.twice --timeout 1"}
    job.run(**inputs, base=with_fault(redis, base) if base else "none")
    assert "pfmerge.twice" in job.log.stdout
    assert ("      PFMERGE d" in job.log.stdout + job.log.stderr) == is_printed
    assert "PFMERGE d" in Path(job.output("reports"), "report.json").read_text()


def test_a_campaign_is_kept_for_the_cache(job):
    arguments = "--only merge --time 0"
    inputs = {"target": f"source:{debian('patched')}", "baseline": ROOT / "corpus/baseline.txt"}
    assert job.run("fuzz", arguments=arguments, **inputs) == 0
    assert (job.temp / "hllcheck/campaign/hllcheck-campaign").exists()
    assert "hllcheck fuzz: nothing to act on" in job.summary()


@pytest.mark.parametrize(
    ("inputs", "status"),
    [
        ({"command": "scan", "target": "x"}, 2),
        ({"target": " \n"}, 2),
        ({"target": "x", "arguments": "--only 'a"}, 2),
        ({"target": "x", "location": "../OUTPUT"}, 2),
        ({"target": "x", "baseline": "missing.txt"}, 2),
        ({"target": "x", "arguments": "$(touch made)"}, 2),
        ({"target": "adapter:false"}, 3),
    ],
)
def test_a_job_that_checked_nothing_fails(job, inputs, status):
    assert job.run(**inputs) == status
    assert not (job.repository / "made").exists()


def test_each_job_has_a_campaign_and_a_category_of_its_own_and_all_share_the_program(job):
    keys = []
    for target, matrix in [("a", "null"), ("b", "null"), ("a", '{"os": "arm"}')]:
        assert job.step("keys", INPUT_TARGET=target, MATRIX=matrix).returncode == 0
        keys.append([job.output(name) for name in ("program", "campaign", "category")])
    assert [len(set(column)) for column in zip(*keys, strict=True)] == [1, 3, 3]


def test_a_pull_request_fails_only_for_what_its_base_does_not_do(job):
    inputs = {
        "target": job.broken_adapter(),
        "arguments": "--only hash.index,pfmerge.keeps-destination",
    }
    job.variables["BASE_COMMIT"] = commit(job.repository)
    assert job.run(**inputs) == 0
    assert job.run(**inputs, base="none") == 1

    library = job.repository / "test tools/tiny_hll.py"
    library.write_text(library.read_text().replace("max(pair)", "pair[1]"))
    commit(job.repository)
    assert job.run(**inputs) == 1
    with open(job.output("sarif"), encoding="utf-8") as file:
        rules = {one["ruleId"] for one in json.load(file)["runs"][0]["results"]}
    assert rules == {"pfmerge.keeps-destination"}


def test_a_merge_queue_has_a_base_and_saves_no_corpus(job):
    action = (ROOT / "action.yml").read_text()
    assert re.search(r"BASE_COMMIT:.* \|\| github\.event\.merge_group\.base_sha ", action)
    assert all("merge_group" in line for line in action.splitlines() if "pull_request" in line)
    inputs = {"target": job.broken_adapter(), "arguments": "--only hash.index"}
    job.variables |= {
        "BASE_COMMIT": commit(job.repository),
        "GITHUB_SHA": commit(job.repository),
        "GITHUB_EVENT_NAME": "merge_group",
        "GITHUB_REF": "refs/heads/gh-readonly-queue/main/pr-1",
    }
    assert job.run(**inputs) == 0
    assert "Known findings" in job.summary()


@pytest.fixture
def project(tmp_path):
    """A project whose adapter is in the submodule lib/inner, which is inside the submodule lib.

    Its base has a broken merge. The change moves both submodules, and keeps that bug.
    """
    inner, lib, top = (tmp_path / "remotes" / name for name in ("inner", "lib", "top"))
    write_library(inner, breaks_merge=True)
    shutil.copy(ROOT / "examples/adapter.py", inner)
    (inner / "version").write_text("base")
    commit(inner)
    for parent, child in [(lib, "inner"), (top, "lib")]:
        parent.mkdir()
        git(parent, "init", "-q")
        git(parent, "submodule", "-q", "add", f"../{child}", child)
        base = commit(parent)
    (inner / "version").write_text("change")
    commit(inner)
    for parent, child in [(lib, "inner"), (top, "lib")]:
        git(parent / child, "pull", "-q", "--no-recurse-submodules")
        commit(parent)

    job = Job(tmp_path)
    job.variables["BASE_COMMIT"] = base
    shutil.rmtree(job.repository)
    shallow = ["--depth=1", "--recurse-submodules", "--shallow-submodules"]
    git(tmp_path, "clone", "-q", *shallow, top.as_uri(), job.repository)
    return job


def run_project(job):
    return job.run(target=f"adapter:{sys.executable} lib/inner/adapter.py", arguments=MERGE_CHECK)


def version_in_base(job):
    return (job.temp / "hllcheck/base/lib/inner/version").read_text()


def test_the_base_has_the_submodules_that_it_records(project):
    assert (project.repository / "lib/inner/version").read_text() == "change"
    assert run_project(project) == 0
    assert version_in_base(project) == "base"
    assert "Known findings" in project.summary()


def test_a_submodule_that_the_job_lacks_is_fetched_with_the_settings_of_the_job(project, tmp_path):
    git(project.repository, "submodule", "-q", "deinit", "--all")
    shutil.copytree(tmp_path / "remotes/inner", project.repository / "lib/inner")
    shutil.rmtree(project.repository / "lib/inner/.git")
    (tmp_path / "remotes").rename(tmp_path / "moved")
    old, new = ((tmp_path / name).as_uri() for name in ("remotes", "moved"))
    git(project.repository, "config", f"url.{new}.insteadOf", old)
    assert run_project(project) == 0
    assert version_in_base(project) == "base"


def test_there_is_no_base_if_a_submodule_cannot_be_fetched(project, tmp_path):
    shutil.rmtree(tmp_path / "remotes/inner")
    assert run_project(project) == 1
    assert "::warning title=hllcheck::The submodule lib/inner of the base" in project.log.stderr
    assert "Known findings" not in project.summary()


def test_the_base_can_lack_a_submodule_that_the_job_leaves_empty(job):
    inputs = {"target": job.broken_adapter(), "arguments": "--only hash.index"}
    (job.repository / "private").mkdir()
    git(job.repository, "init", "-q")
    git(job.repository, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},private")
    job.variables["BASE_COMMIT"] = commit(job.repository)
    assert job.run(**inputs) == 0
    assert "The submodule private of the base commit cannot be fetched" in job.log.stderr


def test_a_checkout_of_another_user_has_a_base_and_stays_theirs(project):
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", "1001", project.repository], check=True)
    else:
        project.variables["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    env = environment(**project.variables)
    plain = subprocess.run(["git", "log"], cwd=project.repository, env=env, capture_output=True)
    assert b"safe.directory" in plain.stderr
    before = set((project.repository / ".git").rglob("*"))
    assert run_project(project) == 0
    assert version_in_base(project) == "base"
    assert set((project.repository / ".git").rglob("*")) == before


def install_editable(job, folder):
    """Does what `pip install -e .` does, in a virtual environment. Returns the adapter's target."""
    (job.repository / "tools").mkdir()
    shutil.copy(ROOT / "examples/adapter.py", job.repository / "tools")
    (job.repository / ".gitignore").write_text(".venv\n_version.py\n")
    venv = job.repository / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "__editable__.tiny_hll.pth").write_text(f"{job.repository / folder}\n")
    return "adapter:.venv/bin/python tools/adapter.py"


@pytest.mark.parametrize("folder", [".", "src", "bindings/python"])
@pytest.mark.parametrize(("base_is_broken", "status"), [(False, 1), (True, 0)])
def test_the_base_imports_its_own_python_library(job, folder, base_is_broken, status):
    target = install_editable(job, folder)
    write_library(job.repository / folder, breaks_merge=base_is_broken)
    job.variables["BASE_COMMIT"] = commit(job.repository)
    write_library(job.repository / folder, breaks_merge=True)
    assert job.run(target=target, arguments=MERGE_CHECK) == status
    assert "title=hllcheck" not in job.log.stderr


def test_a_pythonpath_in_the_target_is_moved_to_the_base(job):
    shutil.copy(ROOT / "examples/adapter.py", job.repository)
    write_library(job.repository / "code", breaks_merge=True)
    job.variables |= {"BASE_COMMIT": commit(job.repository), "PYTHONDONTWRITEBYTECODE": ""}
    target = f"adapter:env PYTHONPATH=code {sys.executable} adapter.py"
    assert job.run(target=target, arguments=MERGE_CHECK) == 0
    assert list((job.temp / "hllcheck/base/code").glob("__pycache__/tiny_hll.*"))


def test_findings_count_if_the_python_base_lacks_a_generated_file(job):
    target = install_editable(job, "src")
    package = job.repository / "src/tiny_hll"
    write_library(package, breaks_merge=True)
    (package / "__init__.py").write_text("from . import _version\nfrom .tiny_hll import *\n")
    (package / "_version.py").touch()
    job.variables["BASE_COMMIT"] = commit(job.repository)
    assert job.run(target=target, arguments=MERGE_CHECK) == 1
    assert "_version" in job.log.stderr
    assert "existed before this change will also fail the job" in job.log.stderr


@pytest.mark.slow
def test_the_program_is_built_into_the_folder_that_is_cached(job):
    job.variables["HLLCHECK_PROGRAM"] = ""
    assert job.step("install", INPUT_COMMAND="conform", INPUT_TARGET="adapter:x").returncode == 0
    assert job.files["PATH"].read_text() == f"{job.temp}/hllcheck/program/bin\n"
    assert job.run(target=job.broken_adapter(), arguments="--only hash.index") == 1
