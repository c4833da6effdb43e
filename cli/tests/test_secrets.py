"""A marker is planted in each kind of input, and looked for in everything that hllcheck writes.

An audit takes long, so test_harm.py and test_workload.py plant it in audits of their own.
"""

import hashlib
import sys

import pytest
from leaks import MARK, everything_from
from servers import listening
from support import RELEASE, ROOT, hllcheck, report_of, script, with_fault
from values import ABC, SURPLUS


def test_the_password_of_an_address(start, tmp_path):
    server = listening(start)
    server.ask("SET", "k", SURPLUS)
    server.ask("CONFIG", "SET", "requirepass", MARK)
    server.ask("CONFIG", "SET", "masterauth", MARK)
    url, wrong = (f"redis://:{word}@127.0.0.1:{server.port}" for word in (MARK, MARK + "2"))
    calls = [
        (0, "conform", url, "--only", "pfadd.repeats"),
        (3, "conform", wrong),
        (1, "scan", f"{server.url}?password={MARK}"),
        (1, "compare", url, start().url),
        (2, "fuzz", url),
    ]
    for status, *call in calls:
        assert everything_from(tmp_path, *call).status == status


WORDS = f"-a {MARK}1 --pass {MARK}2 redis://:{MARK}3@host --x='a {MARK}4' {MARK}5"


@pytest.fixture
def talkative(redis, tmp_path):
    """A template whose server crashes at PFMERGE, and then logs all that it was given."""
    relay = with_fault(redis, "crash").removeprefix("cmd:").replace("'{socket}'", "$1")
    wrapper = script(tmp_path / "server", f'{relay}; echo "$DB_PWD $OTHER"; echo "$@"; exit 139')
    return f"cmd:env DB_PWD={MARK}6 OTHER={MARK}7 {wrapper} {{socket}} {WORDS}"


def test_the_words_of_a_template(redis, talkative, tmp_path):
    run = everything_from(tmp_path, "conform", talkative, "--only", "pfmerge.twice")
    assert (run.status, "{socket} -a *** --pass *** *** --x=*** ***" in run.text) == (1, True)
    quoting = with_fault(redis, "quote-password").replace(":", f":env DB_PWD={MARK} ", 1)
    calls = [
        (1, "conform", quoting, "--only", "pfmerge.twice"),
        (1, "replay", "-", talkative),
        (1, "fuzz", talkative, "--only", "merge", "--no-seeds", "--time", 0, "--base", redis),
        (3, "conform", f"cmd:{redis} --port {{port}} {WORDS}"),
        (3, "conform", f"cmd:{redis} --port {{port}} --pass {MARK}"),
        (3, "conform", f"cmd:sh -c 'set -x; {redis} --port {{port}} --x {MARK}'"),
        (3, "conform", f"adapter:echo {WORDS}"),
        (3, "conform", f"adapter:sh -c 'echo {MARK} >&2'"),
        (2, "conform", f"cmd:DB_PWD={MARK} {redis} --port {{port}}"),
        (2, "conform", f"{redis} --port {{port}} {WORDS}"),
        (2, "conform", f"cmd:{redis} --port {{port}} '{MARK}"),
        (2, "conform", redis, "--seed", talkative),
    ]
    for status, *call in calls:
        assert everything_from(tmp_path, *call, stdin="PFMERGE d k").status == status, call


def test_a_written_baseline_matches_its_template_and_tells_two_apart(redis, tmp_path):
    crash, reword = (with_fault(redis, fault) for fault in ("crash", "crash-mid-reply"))
    options, file = ("--only", "pfmerge.twice"), tmp_path / "known"
    report = report_of("conform", crash, reword, *options, "--write-baseline", file)
    assert len({one["name"] for one in report["targets"]}) == 2
    assert report_of("conform", crash, reword, *options, "--baseline", file)["status"] == 0
    file.write_text("".join(one for one in file.open() if "(2)" not in one))
    assert report_of("conform", crash, reword, *options, "--baseline", file)["status"] == 1


def test_the_words_of_an_adapter_and_of_a_loader(start, redis, tmp_path):
    adapter = f"adapter:{sys.executable} -S {ROOT}/examples/adapter.py {WORDS}"
    assert everything_from(tmp_path, "conform", adapter, "--only", "pfadd.repeats").status == 0
    server = start()
    server.ask("SAVE")
    loader = f"cmd:env DB_PWD={MARK} {redis} --port {{port}}"
    everything_from(tmp_path, "scan", server.folder / "dump.rdb", "--with", loader)


@pytest.fixture
def marked_data(start):
    """The address of a server with the marker in its values, and its backup."""
    server = start()
    values = {"marked-tail": ABC + MARK.encode(), "header": f"HYLL{MARK * 4}", "u:text": MARK}
    server.ask("MSET", *(word for pair in values.items() for word in pair), "replaced", ABC)
    server.ask("SAVE")
    return server.url, server.folder / "dump.rdb"


def test_a_configuration_with_its_acl_file_and_its_data(redis, marked_data, tmp_path):
    digest = hashlib.sha256(MARK.encode()).hexdigest()
    users = f"user default on nopass ~* +@all\nuser app on >{MARK} #{digest} ~uv:* +@hyperloglog\n"
    (tmp_path / "users.acl").write_text(users + f"user odd on >{MARK} +no-such-command\n")
    lines = [f"{name} {MARK}" for name in ("requirepass", "masterauth", "unknown-word", "hz")]
    lines += [f"rename-command FLUSHDB {MARK}", f"aclfile {tmp_path}/users.acl"]
    (tmp_path / "redis.conf").write_text("\n".join(lines) + "\n")
    call = ("audit", redis, redis, "--cases", 0, "--config", tmp_path / "redis.conf")
    text = everything_from(tmp_path, *call, "--data", marked_data[1]).text
    assert ("unknown-word" in text, "marked-tail" in text, digest in text) == (True, True, False)
    for line in [*lines[2:4], f"requirepass {MARK} b", f"user app on #{MARK}", f"user x >{MARK} ?"]:
        (tmp_path / "brought.conf").write_text(line + "\n")
        wrapper = script(tmp_path / "run", f'exec {redis} {tmp_path}/brought.conf "$@"')
        assert everything_from(tmp_path, "conform", wrapper).status == 3


def test_a_stored_value(start, marked_data, tmp_path):
    url, dump = marked_data
    new = start()
    new.ask("SET", "replaced", MARK)
    for call in [("scan", url, "--expect", "u:*"), ("scan", dump), ("compare", dump, new.url)]:
        assert "marked-tail" in everything_from(tmp_path, *call).text


@pytest.mark.parametrize("command", ["conform", "scan"])
def test_a_mistyped_address_does_not_show_its_password(command):
    for address in (
        *(f"{scheme}app:s3cr3t@127.0.0.1:1" for scheme in ("", "redis:/", "redis//", "redis:")),
        *(f"{scheme}://:s3cr3t@127.0.0.1:1" for scheme in ("Redis", "reids", " redis", "")),
        "s3cr3t@127.0.0.1:1",
        "app:s3cr3t@redis://127.0.0.1:1",
        "redis:/app:s3cr3t127.0.0.1:1",
        "127.0.0.1:1,password=s3cr3t",
    ):
        run = hllcheck(command, address, "--json", "-", program=RELEASE)
        assert run.status == 2
        assert "s3cr3t" not in run.out + run.err
