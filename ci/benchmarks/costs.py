"""Whether an audit catches bugs that only cost time, memory or traffic, and nothing else."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from measure import Build, Options, Report, print_header, print_row, run_benchmark
from redis_tree import WORK_FLAG, RedisTree

KEY = "robj *o = lookupKeyWrite(c->db, c->argv[1]); int is_ours = o && sdsEncodedObject(o);"
SEND_KEY = (
    "if (is_ours) { robj *set[4] = {shared.set, c->argv[1], "
    "createStringObject(o->ptr, sdslen(o->ptr)), "
    "shared.keepttl}; alsoPropagate(c->db->id, set, 4, PROPAGATE_REPL); decrRefCount(set[2]); }"
)
GROW_KEY = (
    'if (is_ours && o->encoding == OBJ_ENCODING_RAW && !strncmp(o->ptr, "HYLL", 4) && {})'
    "  o->ptr = sdsMakeRoomForNonGreedy(o->ptr, {});"
)

# Each gives a function of Redis 7.0 a new body, in which REAL calls the old one.
BUGS = {
    "the hash, four times": (
        "MurmurHash64A",
        "for (int i = 0; i < 3; i++) KEEP(REAL); return REAL;",
    ),
    "the estimate, three times": ("hllCount", "KEEP(REAL); KEEP(REAL); return REAL;"),
    "a union, three times": ("hllMerge", "KEEP(REAL); KEEP(REAL); return REAL;"),
    "a slow dense add": ("hllDenseAdd", "SPIN(100); return REAL;"),
    "a sparse add that walks further": ("hllSparseSet", "SPIN(4 * sdslen(o->ptr)); return REAL;"),
    "PFADD quadratic in its elements": (
        "pfaddCommand",
        "SPIN((long)c->argc * c->argc / 30); REAL;",
    ),
    "PFCOUNT quadratic in its keys": ("pfcountCommand", "SPIN((long)c->argc * c->argc * 8); REAL;"),
    "a cached count that is computed anyway": (
        "pfcountCommand",
        "REAL; if (c->argc == 2) SPIN(10000);",
    ),
    "every key with a dense key's capacity": (
        "pfaddCommand",
        "REAL;" + KEY + GROW_KEY.format(1, 12304),
    ),
    "dense keys with twice the capacity": (
        "pfaddCommand",
        "REAL;" + KEY + GROW_KEY.format("sdslen(o->ptr) == 12304", 12304),
    ),
    "merged keys with a dense key's capacity": (
        "pfmergeCommand",
        "REAL;" + KEY + GROW_KEY.format(1, 12304),
    ),
    "a union that leaks its registers": (
        "pfcountCommand",
        "REAL; if (c->argc > 2) zmalloc(16384);",
    ),
    "PFADD replicated without a change": (
        "pfaddCommand",
        "REAL; forceCommandPropagation(c, PROPAGATE_REPL);",
    ),
    "PFCOUNT always replicated": (
        "pfcountCommand",
        "REAL; if (c->argc == 2 && !scriptIsRunning()) forceCommandPropagation(c, PROPAGATE_REPL);",
    ),
    "PFMERGE replicated as its value": (
        "pfmergeCommand",
        "long long dirty = server.dirty; REAL; if (dirty == server.dirty) return;" + KEY + SEND_KEY,
    ),
}
HELPERS = """
static volatile unsigned long long sink;
#define KEEP(value) do { sink = (value); __asm__ volatile("" ::: "memory"); } while (0)
#define SPIN(times) for (long turn = 0, all = (times); turn < all; turn++) sink++
"""


def planted(source: str, function: str, body: str) -> str:
    found = re.search(
        rf"^(\w+ ){function} ?\(([^)]*)\) \{{.*?^\}}", source, re.MULTILINE | re.DOTALL
    )
    if not found:
        raise SystemExit(f"the source has no {function}")
    arguments = ", ".join(re.findall(r"(\w+)\s*(?:,|$)", found[2]))
    old = "__attribute__((noipa)) " + found[0].replace(function, "real", 1)
    new = f"{found[1]}{function}({found[2]}) {{ {body.replace('REAL', f'real({arguments})')} }}"
    return source.replace(found[0], f"{HELPERS}\n{old}\n{new}")


def cost_findings(report: Report) -> list[str]:
    return [one["id"] for one in report["findings"] if one["id"].startswith("cost.")]


def false_alarms(build: Build, server: Path, audits: int) -> None:
    with ExitStack() as stack:
        for _ in os.sched_getaffinity(0):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        reports = [build.report("audit", server, server, "--cases", 0) for _ in range(audits)]
    ratios = [cost["ratio"] for report in reports for cost in report["costs"]]
    print_header("audits against itself, every core busy", "with a cost finding", "costs", "ratios")
    alarms = sum(bool(cost_findings(report)) for report in reports)
    print_row([audits, alarms, len(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"])


def main(build: Build, options: Options) -> None:
    tree = RedisTree(options.work)
    print_header("planted bug", "cost findings", "highest ratio")
    for name, (function, body) in BUGS.items():
        if options.only in name:
            report = tree.audit(build, planted(tree.original, function, body), "--cases", 0)
            highest = max(cost["ratio"] for cost in report["costs"])
            print_row([name, ", ".join(cost_findings(report)) or "none", f"{highest:.1f}"])
    if options.audits > 0:
        print()
        false_alarms(build, tree.unchanged, options.audits)


if __name__ == "__main__":
    audits = (5, "audits of a server against itself, to count false alarms")
    run_benchmark(main, work=WORK_FLAG, audits=audits, only=("", "the bugs whose names hold this"))
