"""The steps of the GitHub Action, run as action.yml runs them, in a repository of a user's."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import RELEASE, ROOT, debian, environment, hllcheck, with_fault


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
    assert "Known already" in job.summary()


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
    def commit(message):
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", message]):
            user = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
            subprocess.run(["git", *user, *words], cwd=job.repository, check=True)
        return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=job.repository, text=True)

    inputs = {
        "target": job.broken_adapter(),
        "arguments": "--only hash.index,pfmerge.keeps-destination",
    }
    job.variables["BASE_COMMIT"] = commit("An old fault").strip()
    assert job.run(**inputs) == 0
    assert job.run(**inputs, base="none") == 1

    library = job.repository / "test tools/tiny_hll.py"
    library.write_text(library.read_text().replace("max(pair)", "pair[1]"))
    commit("A new fault")
    assert job.run(**inputs) == 1
    with open(job.output("sarif"), encoding="utf-8") as file:
        rules = {one["ruleId"] for one in json.load(file)["runs"][0]["results"]}
    assert rules == {"pfmerge.keeps-destination"}


@pytest.mark.slow
def test_the_program_is_built_into_the_folder_that_is_cached(job):
    job.variables["HLLCHECK_PROGRAM"] = ""
    assert job.step("install", INPUT_COMMAND="conform").returncode == 0
    assert job.files["PATH"].read_text() == f"{job.temp}/hllcheck/program/bin\n"
    assert job.run(target=job.broken_adapter(), arguments="--only hash.index") == 1
