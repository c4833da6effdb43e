"""The keys on which scan and compare are measured, and how."""

import subprocess
from pathlib import Path

from measure import Cost, cost_of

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


def fastest_in_turns(times: int, *commands: list[object]) -> list[Cost]:
    """The fastest run of each command. They take turns, so that a busy spell slows them alike."""
    runs = [[cost_of(*command) for command in commands] for _ in range(times)]
    by_command = ([run[index] for run in runs] for index in range(len(commands)))
    return [min(costs, key=lambda cost: cost.seconds) for costs in by_command]
