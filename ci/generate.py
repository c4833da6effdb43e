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

What a Redis-compatible HyperLogLog does, as `hllcheck conform` checks it. `ci/generate.py` writes
this page from the requirements in `conformance/spec/requirements/`. An id never changes.

A value is a string: a 16-byte header, then 16,384 registers.

| bytes | hold |
| --- | --- |
| 0 to 3 | `HYLL` |
| 4 | the encoding: 0 dense, 1 sparse |
| 5 to 7 | nothing; they are written as zero |
| 8 to 15 | the cached count, little-endian; its top bit means stale |

| sparse opcode | bits | stands for |
| --- | --- | --- |
| ZERO | `00nnnnnn` | n+1 registers at 0 |
| XZERO | `01nnnnnn nnnnnnnn` | n+1 registers at 0, high bits first |
| VAL | `1vvvvvnn` | n+1 registers at v+1 |

A *whole walk* reads all of a sparse body. PFCOUNT makes one unless it has a fresh cached count, and
so do PFMERGE and turning dense. The estimators are Ertl's (arXiv:1702.01284), LogLog-Beta (Qin, Kim
and Tung, arXiv:1612.02284) and the classic one with linear counting and a bias polynomial. The
[vectors](conform.md#vectors) give worked results for each [profile](reference.md#profiles).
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
