"""Reading and mending a server near maxmemory evicts no key, and values stay private."""

import stat

import pytest
from servers import installed, listening, wait_until
from support import RELEASE, hllcheck, report_of
from values import ABC, DENSE, SURPLUS, WRAPPING, gaps, run_script

pytestmark = pytest.mark.usefixtures("_conda")

SERVERS = ["redis@6.2.6", "redis@7.2.11", "redis@8.8.0", "valkey@9.1.0"]
SOUND = DENSE + b"\x41\x10\x04" * 4096
WRONG_CACHE = SOUND[:8] + (7).to_bytes(8, "little") + SOUND[16:]
KEYS = 300


def fill(server, value):
    for number in range(KEYS):
        server.ask("SET", f"key:{number}", value)


def leave_room(server, kilobytes):
    server.ask("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    server.ask("EXISTS", server.ask.info("used_memory"))  # a command's first use takes memory
    used = int(server.ask.info("used_memory"))
    server.ask("CONFIG", "SET", "maxmemory", used + (kilobytes << 10))


@pytest.mark.parametrize("version", SERVERS)
def test_reading_keeps_within_the_room(start, version):
    old, new = start(program=installed(version)), start(program=installed(version))
    for server in (old, new):
        fill(server, SOUND)
        server.ask("SET", "long", WRAPPING * 8)
        leave_room(server, 500)
    report = report_of("scan", old.url, program=RELEASE)
    assert (report["hll_keys"], len(report["findings"]), report["gaps"]) == (KEYS + 1, 1, [])
    report = report_of("compare", old.url, new.url, program=RELEASE)
    assert (report["status"], report["counts"]["identical"]) == (0, KEYS)
    old.ask("ACL", "SETUSER", "u", "on", ">p", "~*", "+@read")
    blind = report_of("scan", old.url + "?db=0&user=u&password=p", program=RELEASE)
    assert blind["hll_keys"] == KEYS + 1
    assert [server.ask.info("evicted_keys") for server in (old, new)] == ["0", "0"]


@pytest.mark.parametrize("kilobytes", [130, 180, 240])
def test_too_little_room_is_a_gap(start, kilobytes):
    server = start()
    fill(server, SOUND)
    leave_room(server, kilobytes)
    report = report_of("scan", server.url)
    assert server.ask.info("evicted_keys") == "0"
    if report["status"] == 0:
        assert (report["hll_keys"], kilobytes > 130) == (KEYS, True)
    else:
        assert (report["status"], "free memory under its maxmemory" in gaps(report)) == (3, True)


def test_a_full_server_that_evicts_nothing_is_read(start):
    primary = listening(start, "--repl-diskless-sync-delay", 0)
    fill(primary, SOUND)
    full = ("--maxmemory", "1mb", "--maxmemory-policy", "allkeys-lru")
    replica = start("--replicaof", "127.0.0.1", primary.port, *full)
    wait_until(lambda: replica.ask.info("master_link_status") == "up")
    primary.ask("CONFIG", "SET", "maxmemory", "1mb")
    for server in (primary, replica):
        report = report_of("scan", server.url, program=RELEASE)
        assert (report["status"], report["hll_keys"]) == (0, KEYS)


@pytest.mark.parametrize("version", SERVERS)
def test_the_script_keeps_only_what_it_changes_and_stops_at_the_limit(start, tmp_path, version):
    server, script = start(program=installed(version)), tmp_path / "mend.redis"
    fill(server, WRONG_CACHE)
    hllcheck("scan", server.url, "--repair", script, program=RELEASE)
    leave_room(server, 700)
    assert run_script(script, "-s", server.path).count("repaired: ") == KEYS

    server.ask("CONFIG", "SET", "maxmemory", 0)
    fill(server, SOUND.hex())
    hllcheck("scan", server.url, "--repair", script, program=RELEASE)
    leave_room(server, 700)
    output = run_script(script, "-s", server.path)
    mended, stopped = output.count("repaired: "), output.count("too little free memory")
    assert (mended + stopped, mended > 0, stopped > 0) == (KEYS, True, True)
    assert server.ask.info("evicted_keys") == "0"

    server.ask("CONFIG", "SET", "maxmemory", 0)
    assert run_script(script, "-s", server.path).count("repaired: ") == stopped
    assert hllcheck("scan", server.url, program=RELEASE).status == 0


def test_files_that_hold_values_are_their_owners_alone(start, tmp_path):
    def mode_of(file):
        return stat.S_IMODE(file.stat().st_mode)

    server = start()
    server.ask("SET", "k", SURPLUS)
    forms = ("json", "html", "junit", "markdown", "repair")
    options = [word for form in forms for word in (f"--{form}", tmp_path / form)]
    (tmp_path / "linked").touch(0o644)
    (tmp_path / "html").symlink_to("linked")
    hllcheck("scan", server.url, *options)
    assert mode_of(tmp_path / "json") == mode_of(tmp_path / "linked") != 0o600
    hllcheck("scan", server.url, "--show-values", *options)
    hllcheck("explain", "-", "--json", tmp_path / "explained", stdin=ABC)
    assert {mode_of(file) for file in tmp_path.iterdir()} == {0o600}
