"""The keys on which scan and compare are measured, and how."""

import json
import subprocess
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from measure import Report, cost_of, print_row

# Of each 100 keys, 60 are strings, 30 are collections, 9 are sparse and 1 is dense.
MIXED = """
for i = ARGV[1], ARGV[2] do
  local key, kind = 'app' .. i % 50 .. ':' .. i, i % 100
  if kind < 60 then redis.call('SET', key, 'value ' .. i)
  elseif kind < 70 then redis.call('RPUSH', key, i)
  elseif kind < 80 then redis.call('HSET', key, 'field', i)
  elseif kind < 90 then redis.call('SADD', key, i)
  else
    redis.call('PFADD', key, i, 'a', 'b')
    if kind == 99 then redis.call('PFDEBUG', 'TODENSE', key) end
  end
end
"""
ALL_SPARSE = """
for i = ARGV[1], ARGV[2] do redis.call('PFADD', 'app' .. i % 50 .. ':' .. i, i, 'a', 'b') end
"""


def send(programs: Path, socket: Path, *words: object) -> None:
    command = [programs / "redis-cli", "-s", socket, "-e", *words]
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)


def print_fastest(
    what: str, count: Callable[[Report], Any], times: int, *commands: Sequence[object]
) -> None:
    """A row for the fastest run of a command, beside that of a second one if there is one.

    The commands take turns, so that other load on the machine slows them alike.
    """
    runs = [[cost_of(*command) for command in commands] for _ in range(times)]
    seconds = attrgetter("seconds")
    ours, *others = (min(costs, key=seconds) for costs in zip(*runs, strict=True))
    figures = ["", "", ""]
    for theirs in others:
        ratios = ours.seconds / theirs.seconds, ours.cpu / theirs.cpu
        figures = [f"{figure:.2f}" for figure in (theirs.seconds, *ratios)]
    values = count(json.loads(ours.output))
    print_row([what, values, f"{ours.seconds:.2f}", *figures, ours.megabytes])
