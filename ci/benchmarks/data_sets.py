"""The keys on which scan and compare are measured."""

import subprocess
from pathlib import Path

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
