"""The committed vectors: up to date, true to their schema, and true of live servers."""

import json

import jsonschema
import pytest
from support import RELEASE, ROOT, debian, hllcheck

FOLDER = ROOT / "vectors"
VECTORS = json.loads((FOLDER / "vectors.json").read_text())


def test_they_are_not_stale_and_fit_their_schema(tmp_path):
    run = hllcheck("vectors", "--out", tmp_path, "--json", "-", program=RELEASE)
    assert json.loads(run.out) == VECTORS
    for file in FOLDER.iterdir():
        assert file.read_text() == (tmp_path / file.name).read_text(), "run ci/generate.py"
    jsonschema.validate(VECTORS, json.loads((FOLDER / "vectors.schema.json").read_text()))


def joined(pieces):
    return b"".join(bytes.fromhex(piece["hex"]) * piece["repeat"] for piece in pieces)


def words(command):
    for word in command:
        if isinstance(word, dict):
            yield from (f"{word['prefix']}{n}" for n in range(word["first"], word["last"] + 1))
        else:
            yield word if isinstance(word, str) else joined(word)


def reply_to(ask, *command):
    wire, value = ask.raw(*command)
    kind = {b":": "integer", b"+": "status", b"-": "error"}[wire[:1]]
    return {kind: str(value) if kind == "integer" else value.decode()}


@pytest.mark.parametrize(("build", "profile"), [("binary", "ertl-2025"), ("built", "ertl-2019")])
def test_a_live_server_gives_what_they_expect(start, build, profile):
    ask = start(program=debian(build)).ask

    def each(section):
        assert len(VECTORS[section]) > 10
        for vector in VECTORS[section]:
            ask("FLUSHALL")
            (result,) = (one["result"] for one in vector["expected"] if profile in one["profiles"])
            yield vector, result

    for vector, result in each("hashes"):
        ask("PFADD", "k", joined(vector["element"]))
        assert ask("PFDEBUG", "GETREG", "k")[result["index"]] == result["rank"], vector["name"]
    for vector, result in each("values"):
        ask("SET", "k", joined(vector["value"]))
        assert result["estimate"] in (None, str(ask("PFCOUNT", "k"))), vector["name"]
        registers = [0] * 16384
        for first, length, value in vector["registers"]:
            registers[first : first + length] = [value] * length
        assert ask("PFDEBUG", "GETREG", "k") == registers, vector["name"]
    for vector, result in each("operations"):
        replies = [reply_to(ask, *words(command)) for command in vector["commands"]]
        assert replies == result["replies"], vector["name"]
        for key, value in result["stored"].items():
            assert ask("GET", key) == joined(value), vector["name"]
    for vector, result in each("malformed"):
        for command, reply in result.items():
            ask("SET", "k", joined(vector["value"]))
            assert reply is None or reply_to(ask, *command.split()) == reply, vector["name"]
