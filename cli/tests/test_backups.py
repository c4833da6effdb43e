"""Backups as users have them: RDB files of every format, archives, and append-only files."""

import gzip
import hashlib
import lzma
import random
import shutil
import struct
import subprocess
import tarfile
import time

import pytest
from faulty_server import wire_of
from servers import installed, wait_until
from support import RELEASE, hllcheck, report_of
from values import ABC, EXPECTED, FAULTY, SURPLUS, gaps, problems, store_faulty

WRITERS = ["redis@6.2.6", "redis@7.2.11", "redis@7.4.7", "redis@8.6.1", "redis@8.8.0"]
# A server that lacks one of these refuses it.
OTHER_TYPES = [
    "RPUSH list a 1 " + "x" * 9000,
    "SADD numbers 1 2 3",
    "SADD words a b",
    "SADD large " + "y" * 100,
    "ZADD ranks 1 a",
    "ZADD long-ranks 1.5 " + "z" * 100 + " inf b",
    "HSET small f v",
    "HSET wide f " + "w" * 100 + " g 1",
    "HSET brief f v",
    "HEXPIRE brief 1000 FIELDS 1 f",
    "HSET brief-wide f " + "w" * 100 + " g 1",
    "HEXPIRE brief-wide 1000 FIELDS 1 f",
    "XADD stream 1-1 f v",
    "XADD stream 2-1 f v",
    "XADD stream IDMP producer item * f v",
    "XGROUP CREATE stream group 0",
    "XREADGROUP GROUP group reader STREAMS stream >",
    "XNACK stream group FAIL IDS 1 1-1",
    "ARSET array 0 short 1 3.5 " + "s" * 50,
    "ARINSERT ring a b",
    "VADD vectors VALUES 2 1 2 element",
    "MSET byte -7 short 3000 int 100000 text hello",
]
LIBRARY = "#!lua name=library\nredis.register_function('one', function() return 1 end)"


def fill(ask):
    for command in OTHER_TYPES:
        ask.raw(*command.split())
    ask.raw("FUNCTION", "LOAD", LIBRARY)
    store_faulty(ask)
    ask("SELECT", 9)
    ask("PFADD", "dense", *range(5000))
    ask("EXPIRE", "dense", 1000)
    ask("SELECT", 0)


def saved(server):
    server.ask("SAVE")
    return server.folder / "dump.rdb"


def assert_same_data(backup, server):
    report = report_of("compare", backup, server.url)
    counts = report["counts"]
    assert report["status"] == 0, report
    assert counts["identical"] + counts["damaged_before"] == counts["new_hll_keys"] > 0


@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize("writer", [*WRITERS, "valkey@9.1.0"])
def test_what_each_server_writes_is_read_as_that_server_has_it(start, writer):
    server = start("--maxmemory-policy", "allkeys-lfu", program=installed(writer))
    fill(server.ask)
    dump = saved(server)
    report = report_of("scan", dump)
    assert (problems(report), report["gaps"]) == (EXPECTED, [])
    assert report["counts"]["keys"] == server.ask("DBSIZE") + 1
    assert report["targets"][0]["version"] == writer.replace("@", " ")
    assert_same_data(dump, server)


def string(data):
    return b"\x80" + struct.pack(">I", len(data)) + data


def generated(version, records):
    return b"REDIS%04d" % version + records + b"\xff" + bytes(8)


@pytest.mark.parametrize("version", range(6, 11))
def test_a_generated_file_is_read_as_a_server_loads_it(redis, tmp_path, version):
    chance = random.Random(version)
    later = int(time.time()) + 1000
    records = b""
    for number in range(60):
        records += b"\xfe" + bytes([chance.randrange(4)])
        expiries = [b"\xfd" + struct.pack("<I", later), b"\xfc" + struct.pack("<Q", later * 1000)]
        records += chance.choice([b"", *expiries])
        one = string(b"member")
        values = [(0, string(value)) for value in (ABC, SURPLUS, b"text")]
        values += [(1, b"\x01" + one), (2, b"\x01" + one), (4, b"\x01" + one + one)]
        values += [(3, b"\x01" + one + b"\x031.5"), (0, b"\xc1\x01\x02")]
        kind, value = chance.choice(values)
        records += bytes([kind]) + string(b"key:%d" % number) + value
    file = tmp_path / "generated.rdb"
    file.write_bytes(generated(version, records))
    ours, theirs = report_of("scan", file), report_of("scan", file, "--with", redis)
    assert ours["counts"] == theirs["counts"]
    assert problems(ours) == problems(theirs) != {}


def test_expired_keys_are_read_and_marked(redis, tmp_path):
    file = tmp_path / "old.rdb"
    long_ago = b"\xfc" + struct.pack("<Q", 10**12)
    file.write_bytes(generated(9, long_ago + b"\0" + string(b"k") + string(SURPLUS)))
    report = report_of("scan", file)
    assert (report["counts"]["expired"], report["findings"][0]["expired"]) == (1, True)
    assert report["sparse_limit_is_a_guess"]
    assert "1 expired key" in gaps(report_of("scan", file, "--with", redis))


def test_a_bad_file_is_named_and_an_unknown_type_is_a_gap(start, redis, tmp_path):
    server = start()
    server.ask("SET", "k", ABC)
    content = saved(server).read_bytes()
    file = tmp_path / "bad.rdb"
    for damaged, words, options in [
        (content[:-20], "is truncated or damaged", ()),
        (content[:-20], "is truncated or damaged", ("--with", redis)),
        (content.replace(b"HYLL", b"HYLX"), "checksum is wrong", ()),
        (gzip.compress(content)[:-30], "is truncated or damaged", ()),
        (b"REDIS0099" + content[9:], "Use --with to name a different server", ("--with", redis)),
        (b"", "is not an RDB file", ()),
    ]:
        file.write_bytes(damaged)
        run = hllcheck("scan", file, *options)
        assert (run.status, words in run.err) == (2, True), run.err
    file.write_bytes(generated(12, b"\x63"))
    report = report_of("scan", file)
    assert (
        report["status"],
        "opcode 99, which hllcheck does not support. Use --with" in gaps(report),
    ) == (3, True)


def test_archives_standard_input_several_files_and_a_folder(start, tmp_path):
    shards = tmp_path / "shards"
    for name in ("one", "two"):
        server = start()
        server.ask("SET", name, SURPLUS)
        (shards / name).mkdir(parents=True)
        shutil.copy(saved(server), shards / name)
    first, second = shards / "one/dump.rdb", shards / "two/dump.rdb"
    content = first.read_bytes()
    assert report_of("scan", first)["targets"][0]["sha256"] == hashlib.sha256(content).hexdigest()
    zstd = subprocess.check_output(["zstd", "-c", first])
    for packed in (content, gzip.compress(content), lzma.compress(content), zstd):
        assert problems(report_of("scan", "-", stdin=packed)).keys() == {b"one"}

    both = {b"one", b"two"}
    assert problems(report_of("scan", first, second, first)).keys() == both
    subprocess.run(["gzip", second], check=True)
    (shards / "nodes.conf").write_text("vars currentEpoch 0\n")
    (shards / "loop").symlink_to(".")
    archives = [shutil.make_archive(tmp_path / "all", form, shards) for form in ("xztar", "zip")]
    for source in (shards, *archives):
        report = report_of("scan", source)
        assert (problems(report).keys(), report["hll_keys"], report["gaps"]) == (both, 2, [])
        assert report["findings"][1]["node"].endswith("two/dump.rdb.gz")

    (shards / "cut.rdb").write_bytes(content[:30])
    (shards / "secret.rdb.enc").write_bytes(bytes(range(100)))
    report = report_of("scan", shards)
    assert (problems(report).keys(), len(report["gaps"])) == (both, 2)
    assert hllcheck("scan", shards, "--json", first).status == 2
    (tmp_path / "empty").mkdir()
    assert hllcheck("scan", tmp_path / "empty").status == 2


def test_an_archive_that_expands_without_end_is_refused(tmp_path):
    record = b"\0" + string(b"k") + string(bytes(1 << 20))
    file = tmp_path / "endless.rdb.gz"
    file.write_bytes(gzip.compress(b"REDIS0009") + gzip.compress(record) * 3000)
    run = hllcheck("scan", file, program=RELEASE)
    assert (run.status, "unpacks to more than the limit" in run.err) == (2, True)


def random_commands(ask, chance, count):
    def key():
        return f"k{chance.randrange(25)}"

    for _ in range(count):
        elements = [chance.random() for _ in range(chance.choice([0, 3, 3, 2500]))]
        payload = ask("DUMP", key()) or b""
        command = chance.choice(
            [
                *[("PFADD", key(), *elements)] * 6,
                ("PFMERGE", key(), key(), key()),
                ("PFCOUNT", key()),
                ("PFDEBUG", "TODENSE", key()),
                ("SET", key(), ABC, *chance.choice([(), ("NX",), ("EX", 900), ("KEEPTTL",)])),
                ("SETEX", key(), 500, ABC),
                ("MSET", key(), ABC, key(), "text"),
                ("APPEND", key(), chance.choice([ABC[:2], ABC[2:], "x"])),
                ("SETRANGE", key(), chance.choice([6, 17]), "\x01"),
                ("SETBIT", key(), chance.randrange(40, 64), 1),
                ("INCR", key()),
                (chance.choice(["DEL", "UNLINK", "GETDEL", "PERSIST"]), key()),
                (chance.choice(["RENAME", "RENAMENX", "COPY"]), key(), key()),
                ("COPY", key(), key(), "DB", chance.randrange(3), "REPLACE"),
                ("MOVE", key(), chance.randrange(3)),
                ("EXPIRE", key(), chance.choice([-1, 300, 7000])),
                ("RESTORE", key(), chance.choice([0, 400_000]), payload, "REPLACE"),
                ("SADD", key(), 1),
                ("SUNIONSTORE", key(), key()),
                ("SORT", key(), "STORE", key()),
                ("SELECT", chance.randrange(3)),
                (
                    "EVAL",
                    "redis.call('PFADD', KEYS[1], 1) redis.call('DEL', KEYS[2])",
                    2,
                    key(),
                    key(),
                ),
            ]
        )
        ask.raw(*command)


def rewrite(server):
    server.ask("BGREWRITEAOF")
    wait_until(lambda: server.ask.info("aof_rewrite_in_progress") == "0")


@pytest.mark.usefixtures("_conda")
@pytest.mark.parametrize("writer", ["redis@6.2.6", "redis@8.8.0", "valkey@9.1.0"])
@pytest.mark.parametrize("has_head", ["yes", "no"])
def test_an_append_only_file_gives_what_its_server_holds(start, writer, has_head):
    flags = ("--appendonly", "yes", "--appendfsync", "no", "--aof-use-rdb-preamble", has_head)
    server = start(*flags, program=installed(writer))
    chance = random.Random(writer + has_head)
    fill(server.ask)
    random_commands(server.ask, chance, 200)
    rewrite(server)
    random_commands(server.ask, chance, 400)
    if has_head == "no":
        server.ask("SWAPDB", 0, 1)
        server.ask("SELECT", 2)
        server.ask("FLUSHDB")
    # A PFADD that fails halfway is not logged, so the server must load its own file first.
    server.process.kill()
    server.process.wait()
    reloaded = start(*flags, "--dir", server.folder, program=installed(writer))
    wait_until(lambda: reloaded.ask.info("loading") == "0")
    assert_same_data(next(server.folder.glob("appendonly*")), reloaded)


def test_a_part_of_an_append_only_file_never_passes_as_the_whole(start, redis, tmp_path):
    server = start("--appendonly", "yes", "--appendfsync", "no", "--appendfilename", "my log.aof")
    server.ask("MSET", "early", ABC, "spoilt", ABC)
    rewrite(server)
    server.ask("APPEND", "spoilt", "x")
    folder = server.folder / "appendonlydir"
    base, increment = next(folder.glob("*.base.rdb")), next(folder.glob("*.incr.aof"))
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as archive:
        archive.add(folder, "../anywhere")
    for sources in (
        [folder],
        [base],
        folder.iterdir(),
        [tmp_path / "all.tgz"],
        [base, "--with", redis],
    ):
        report = report_of("scan", *sources)
        assert (problems(report).keys(), report["hll_keys"], report["gaps"]) == ({b"spoilt"}, 2, [])
    assert hllcheck("scan", base, "--json", increment).status == 2
    assert "no manifest" in gaps(report_of("scan", shutil.copy(base, tmp_path)))
    increment.unlink()
    assert "the file is missing" in gaps(report_of("scan", folder))


@pytest.mark.usefixtures("_conda")
def test_a_server_runs_logged_scripts_but_no_administration(redis, tmp_path):
    file = tmp_path / "old.aof"
    script = b"redis.call('SET', 'k', ARGV[1])"
    file.write_bytes(wire_of([b"EVAL", script, b"0", FAULTY[b"cut"][0]]))
    assert "EVAL" in gaps(report_of("scan", "-", stdin=file.read_bytes()))
    for options in ((), ("--with", redis)):
        report = report_of("scan", file, *options)
        assert (problems(report), report["gaps"]) == ({b"k": "data.damaged"}, [])
    file.write_bytes(wire_of([b"CONFIG", b"SET", b"maxmemory", b"0"]))
    assert "Unknown command" in gaps(report_of("scan", file, "--with", redis))


def test_valkeys_envelope_is_read_alone_and_as_a_base(start, redis, tmp_path):
    server = start()
    server.ask("SET", "k", SURPLUS)
    frame = subprocess.check_output(["lz4", "-c", "-BD", saved(server)])
    base, manifest = tmp_path / "a.aof.1.base.rdb", tmp_path / "a.aof.manifest"
    file = tmp_path / "dump.rdb"
    for path in (file, base):
        path.write_bytes(b"VCS\1\1\0\1" + frame)
    manifest.write_text(f"file {base.name} seq 1 type b\n")
    for source in ([file], [file, "--with", redis], [manifest]):
        report = report_of("scan", *source)
        assert (problems(report).keys(), report["gaps"]) == ({b"k"}, [])
    for content in (frame[:-20], b"no frame"):
        file.write_bytes(b"VCS\1\1\0\1" + content)
        assert hllcheck("scan", file).status == 2


def test_a_run_of_zeros_is_refused_at_its_start():
    run = hllcheck("scan", "-", stdin=gzip.compress(b"REDIS0009" + bytes(1000)))
    assert (run.status, "run of zeros, at byte 14" in run.err) == (2, True), run.err


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_the_seventh_layer_of_packing_is_refused(pack):
    packed = b"REDIS0009\xff" + bytes(8)
    for _ in range(6):
        packed = pack(packed)
    assert hllcheck("scan", "-", stdin=packed).status == 0
    run = hllcheck("scan", "-", stdin=pack(packed))
    assert (run.status, "more than 6 nested layers" in run.err) == (2, True), run.err
