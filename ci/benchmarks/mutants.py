"""Mechanical mutants of a C file: each is one small edit of one line."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

COMPARISONS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}
LOGIC = {"&&": "||", "||": "&&"}
TYPES = {
    "int": ["short", "unsigned"],
    "long": ["int", "short"],
    "uint8_t": ["int8_t"],
    "uint64_t": ["uint32_t", "int64_t"],
    "int64_t": ["int32_t"],
    "size_t": ["unsigned short"],
    "double": ["float"],
}
STATEMENT = r"^\s*((?:\*?\w[\w\[\]>.-]*\s*(?:[-+*^|&]?=|\+\+|--)|\w+\().*;|break;|continue;)\s*$"

# On the state of Redis 7.0, where `c` is the client whose command is running.
CONDITIONS = {
    "in a cluster": "server.cluster_enabled",
    "in a script": "scriptIsRunning()",
    "in a transaction": "server.in_exec",
    "RESP3": "c->resp == 3",
    "another database": "c->db->id != 0",
    "on a replica": "server.masterhost != NULL",
    "with a replica": "listLength(server.slaves) > 0",
    "after a reload": "server.rdb_last_load_keys_loaded > 0",
    "while loading": "server.loading",
    "append-only file": "server.aof_state != AOF_OFF",
    "a child is saving": "hasActiveChildProcess()",
    "LFU": "server.maxmemory_policy & MAXMEMORY_FLAG_LFU",
    "an ACL user": "c->user && c->user != DefaultUser",
    "a tracking client": "c->flags & CLIENT_TRACKING",
    "a watched key": "dictSize(c->db->watched_keys) > 0",
    "keys with an expiry": "dictSize(c->db->expires) > 0",
    "keyspace events": "server.notify_keyspace_events",
    "a monitor": "listLength(server.monitors) > 0",
    "a blocked client": "server.blocked_clients > 0",
    "a script in a cluster": "server.cluster_enabled && scriptIsRunning()",
    "a key has lain idle": "has_lain_idle(c)",
    "busy I/O threads": "server.io_threads_active",
    "a migrating slot": "server.cluster_enabled && c->slot >= 0"
    " && server.cluster->migrating_slots_to[c->slot]",
    "after ASKING": "c->flags & CLIENT_ASKING",
    "a promoted replica": "!server.masterhost && server.second_replid_offset != -1",
    "a replica in a cluster": "server.cluster_enabled && server.masterhost",
    "a replica with a replica": "server.masterhost && listLength(server.slaves) > 0",
    "a replica that is cut off": "server.masterhost && server.repl_state != REPL_STATE_CONNECTED",
}
# Two seconds have passed in which no PF command came, on a server that holds keys.
IDLE_TEST = """
static int has_lain_idle(client *c) {
    static long long last; static int was_idle;
    if (!dictSize(c->db->dict)) was_idle = 0;
    else if (last && server.mstime - last > 2000) was_idle = 1;
    last = server.mstime;
    return was_idle;
}"""


@dataclass(frozen=True)
class Mutant:
    kind: str
    function: str
    line: int
    start: int
    end: int
    replacement: str

    @property
    def name(self) -> str:
        return f"{self.function}:{self.line}:{self.start}:{self.kind}:{self.replacement}"

    def applied_to(self, source: str) -> str:
        lines = source.split("\n")
        old = lines[self.line - 1]
        lines[self.line - 1] = old[: self.start] + self.replacement + old[self.end :]
        return "\n".join(lines)


def code_of(source: str) -> str:
    """With comments and strings blanked, so that every place stays where it is."""
    return re.sub(
        r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"',
        lambda found: re.sub(r"[^\n]", " ", found[0]),
        source,
        flags=re.DOTALL,
    )


def condition_span(line: str) -> tuple[int, int] | None:
    opening = re.search(r"\bif \(", line)
    depth = 0
    for at in range(opening.end() - 1, len(line)) if opening else ():
        depth += {"(": 1, ")": -1}.get(line[at], 0)
        if depth == 0 and opening:
            return opening.end(), at
    return None


def edits_of(line: str) -> Iterator[tuple[str, int, int, str]]:
    for found in re.finditer(r"(?<![-<>=!])(<=|>=|==|!=|<|>)(?![<>=])", line):
        yield "comparison", *found.span(), COMPARISONS[found[0]]
    for found in re.finditer(r"&&|\|\|", line):
        yield "comparison", *found.span(), LOGIC[found[0]]
    for found in re.finditer(r"(?<![\w.])(0x[0-9a-f]+|\d+)(?![\d.])", line):
        for step in (1, -1):
            if (number := int(found[0], 0) + step) >= 0:
                yield "constant", *found.span(), str(number)
    for found in re.finditer(r"\b(?:{})\b".format("|".join(TYPES)), line):
        for other in TYPES[found[0]]:
            yield "type", *found.span(), other
    if statement := re.match(STATEMENT, line):
        yield "statement", *statement.span(1), ";"
    if span := condition_span(line):
        yield "check", *span, "0"


def under_condition(mutant: Mutant, source: str, condition: str) -> str | None:
    """The source with an edit that acts only while `condition` holds, if the edit can be put so."""
    line = code_of(source).split("\n")[mutant.line - 1]
    start, end = mutant.start, mutant.end
    if mutant.kind == "comparison":
        start, end = condition_span(line) or (0, 0)
    if mutant.kind == "type" or not start <= mutant.start < end:
        return None
    old = source.split("\n")[mutant.line - 1][start:end]
    new = old[: mutant.start - start] + mutant.replacement + old[mutant.end - start :]
    choice = f"(holds() ? ({new}) : ({old}))"
    text = f"{{ if (!holds()) {old} }}" if mutant.kind == "statement" else choice
    test = f"client *c = server.current_client; return c && ({condition});"
    holds = f'#include "cluster.h"{IDLE_TEST}\nstatic int holds(void) {{ {test} }}'
    edited = replace(mutant, start=start, end=end, replacement=text).applied_to(source)
    return edited.replace("#include <math.h>", f"#include <math.h>\n{holds}", 1)


def mutants_of(source: str, seed: int) -> list[Mutant]:
    """Every mutant outside PFSELFTEST's own code, in a seeded order."""
    mutants = []
    function = ""
    for number, line in enumerate(code_of(source).split("\n"), 1):
        if named := re.match(r"#define (\w+)|struct (\w+)|\w.*?(\w+) ?\(", line):
            function = named[1] or named[2] or named[3]
        if function not in ("", "pfselftestCommand") and not line.startswith(("#include", "#if")):
            for kind, start, end, text in edits_of(line):
                mutants.append(Mutant(kind, function, number, start, end, text))
    random.Random(seed).shuffle(mutants)
    return mutants


def distinct_mutants(source: str, compiled: Callable[[str], object]) -> Iterator[Mutant]:
    """Leaves out those that do not compile, or that compile to code that was seen before."""
    seen = {None, compiled(source)}
    for mutant in mutants_of(source, seed=1):
        if (code := compiled(mutant.applied_to(source))) not in seen:
            seen.add(code)
            yield mutant
