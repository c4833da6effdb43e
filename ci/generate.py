"""Writes docs/spec.md and vectors/vectors.json from build/bin/hllcheck."""

import json
import subprocess
from itertools import groupby
from operator import itemgetter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HLLCHECK = ROOT / "build/bin/hllcheck"

INTRODUCTION = """\
# The specification

This page lists the requirements that `hllcheck conform` checks on a Redis-compatible HyperLogLog.
Requirement ids never change, so you can use them with `--only` and in baselines. The *versions*
column says which versions a requirement applies to. `ci/generate.py` generates this page from
`conformance/spec/requirements/`.

## The stored value

A HyperLogLog is stored as a string: a 16-byte header, followed by 16,384 registers. The hash of an
element selects one register, and gives the element a *rank* from 1 to 51. Each register keeps the
highest rank of its elements, or 0 if it has none.

| header bytes | content |
| --- | --- |
| 0 to 3 | the magic bytes `HYLL` |
| 4 | the encoding: 0 for dense, 1 for sparse |
| 5 to 7 | reserved, and written as zero |
| 8 to 15 | the cached count, little-endian. Its top bit is set when the count is stale. |

A *dense* value stores each register in 6 bits. A *sparse* value stores runs of equal registers as
opcodes, and the runs must total exactly 16,384 registers.

| sparse opcode | bits | meaning |
| --- | --- | --- |
| ZERO | `00nnnnnn` | n+1 registers with rank 0 |
| XZERO | `01nnnnnn nnnnnnnn` | n+1 registers with rank 0 (n has its high bits first) |
| VAL | `1vvvvvnn` | n+1 registers with rank v+1 |

Redis detects damaged opcodes only when it reads them. PFMERGE, PFCOUNT of several keys and the
conversion from sparse to dense read the whole value. PFCOUNT of one key reads the whole value only
if the cached count is stale.

Redis has used three estimators to compute a count from the registers: Ertl's (arXiv:1702.01284),
LogLog-Beta (Qin, Kim and Tung, arXiv:1612.02284), and the classic estimator with linear counting
and a bias polynomial. The [test vectors](conform.md#vectors) give example inputs with the expected
results for each [profile](reference.md#profiles).
"""


def spec() -> str:
    listing = subprocess.check_output([HLLCHECK, "conform", "--list", "--json", "-"])
    lines = [INTRODUCTION]
    levels = groupby(json.loads(listing)["requirements"], itemgetter("level", "claim"))
    for number, ((level, claim), members) in enumerate(levels, 1):
        lines += [f"## Level {number}: {level}", "", claim, ""]
        for title, topic in groupby(members, itemgetter("topic_title")):
            lines += [f"### {title}", "", "| id | requirement | versions |", "| --- | --- | --- |"]
            lines += [f"| `{one['id']}` | {one['sentence']} | {one['versions']} |" for one in topic]
            lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    (ROOT / "docs/spec.md").write_text(spec())
    subprocess.run([HLLCHECK, "vectors", "--out", ROOT / "vectors"], check=True)
